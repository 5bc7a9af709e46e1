#!/usr/bin/env bash
# Type-checks and lints for macOS and Windows, tests included, and here without the model.
# Nothing is linked, so no SDK is needed, and stand-ins take the place of the C compiler.
set -euo pipefail
cargo clippy --locked --all-targets --no-default-features -- -D warnings

# There is no standard library of Rust 1.95 for macOS on conda-forge.
rust="$CI_TOOLS/conda/rust-cross"
[ -d "$rust/bin" ] || micromamba create --quiet --yes --prefix "$rust" --channel conda-forge \
  rust=1.96.0 rust-std-aarch64-apple-darwin=1.96.0 rust-std-x86_64-pc-windows-msvc=1.96.0=unix_0

archiver="$CI_TOOLS/empty-archive"
cat >"$archiver" <<'SCRIPT'
#!/bin/sh
for argument; do
  case $argument in
    -out:*) : >"${argument#-out:}" ;;
    *.a) : >"$argument" ;;
  esac
done
SCRIPT
chmod +x "$archiver"

# Its build script needs a real compiler, and is skipped by naming its library.
ring=$(cargo pkgid --locked ring)
ring=${ring##*@}
for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
  env PATH="$rust/bin:$PATH" CARGO_TARGET_DIR="$CI_TOOLS/cross" \
    "CC_${target//-/_}=true" "AR_${target//-/_}=$archiver" \
    cargo clippy --locked --all-targets --target "$target" \
    --config "target.$target.ring_core_${ring//./_}_.rustc-link-lib=[]" -- -D warnings
done
