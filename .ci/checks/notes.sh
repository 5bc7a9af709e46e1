#!/usr/bin/env bash
# The benchmark of Bear and Obsidian still runs, and one edited note is all that is indexed again.
set -euo pipefail
python benches/notes.py --sizes 200
