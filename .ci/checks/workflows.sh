#!/usr/bin/env bash
# Lints the GitHub workflows and the scripts of .ci.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
conda_tool actionlint 1.7.12
conda_tool shellcheck 0.11.0

actionlint .github/workflows/*.yml
shellcheck --severity warning --external-sources .ci/run .ci/*.sh .ci/checks/*.sh packaging/*.sh
