#!/usr/bin/env bash
# An acknowledged write has been synced to disk.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
debian_tool strace

python tests/e2e/synced.py -v
