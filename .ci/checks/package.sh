#!/usr/bin/env bash
# Installed outside the checkout, from the packaged crate and from git, Larder passes --selftest.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh

repository=$PWD
# The shared target folder saves building the dependencies twice more.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

cargo package --locked --no-verify --allow-dirty
package_id=$(cargo pkgid)
crate="larder-${package_id##*[#@]}"
tar -xzf "$CARGO_TARGET_DIR/package/$crate.crate" -C "$outside"
cd "$outside"

cargo install --locked --root "$outside/from-crate" --path "$crate"
selftest "$outside/from-crate/bin/larder"

cargo install --locked --root "$outside/from-git" \
  --git "file://$repository" --rev "$(git -C "$repository" rev-parse HEAD)" larder
selftest "$outside/from-git/bin/larder"
