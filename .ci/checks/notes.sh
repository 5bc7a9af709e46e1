#!/usr/bin/env bash
# The benchmark of Bear and Obsidian still runs, and one edited note is all that is indexed again.
set -euo pipefail
python benches/notes.py --sizes 200
# So does that of conversations, which also finds every exchange and one that was just added.
python benches/conversations.py --megabytes 2
