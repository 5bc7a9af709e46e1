#!/usr/bin/env bash
# In a real terminal: escapes in memories stay harmless, and an import shows its progress.
set -euo pipefail
python tests/e2e/terminal.py -v
