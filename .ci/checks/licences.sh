#!/usr/bin/env bash
# Every dependency may ship in an MIT binary, and comes from crates.io.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
conda_tool cargo-deny 0.19.0

cargo-deny --locked check --config .ci/deny.toml licenses sources
