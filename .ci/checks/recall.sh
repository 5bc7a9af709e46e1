#!/usr/bin/env bash
# Search by words keeps its recall on every set, and the block still holds the answers.
set -euo pipefail
python benches/recall.py learnings xquad --min learnings=47 \
  --min-first xquad-de=90.8 --min-first xquad-es=92.5 --min-first xquad-ru=90 --min-first xquad-ar=86
python benches/recall.py locomo cosqa --min locomo=62 --min cosqa=59 \
  --min-context locomo=56 --min-context cosqa=56
