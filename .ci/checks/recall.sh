#!/usr/bin/env bash
# Search by words keeps its recall@10 on both sets, and the block still holds the answers.
set -euo pipefail
python benches/recall.py --min locomo=62 --min cosqa=59 \
  --min-context locomo=58 --min-context cosqa=56
