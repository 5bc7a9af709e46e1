#!/usr/bin/env bash
# Installed outside the checkout, from the packaged crate and from git, Larder passes --selftest.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source .ci/tools.sh

repository=$PWD
# The shared target folder saves building the dependencies twice more. What is checked is which
# files arrive, so the debug profile serves, and takes a fraction of the time.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# Cargo takes any checkout's `larder` in a shared target folder for fresh, so it is removed first.
install_and_test() {
  local root="$outside/$1"
  shift
  cargo clean --quiet --manifest-path "$repository/Cargo.toml" --package larder
  cargo install --color never --debug --locked --root "$root" "$@" 2>&1 | tee "$outside/log"
  grep -q '^ *Compiling larder ' "$outside/log"
  selftest "$root/bin/larder"
}

cargo package --locked --no-verify --allow-dirty
package_id=$(cargo pkgid)
crate="larder-${package_id##*[#@]}"
tar -xzf "$CARGO_TARGET_DIR/package/$crate.crate" -C "$outside"
cd "$outside"

install_and_test from-crate --path "$crate"
install_and_test from-git --git "file://$repository" --rev "$(git -C "$repository" rev-parse HEAD)" larder
