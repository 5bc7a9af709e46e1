#!/usr/bin/env bash
# Builds the wheel and the desktop bundle, and uses each outside the checkout with no Rust on PATH.
set -euo pipefail
pip install --quiet maturin==1.17.0 uv==0.13.15 pipx==1.21.8
dist="$CI_TOOLS/dist"
rm -rf "$dist"

maturin build --release --out "$dist"
bash packaging/bundle.sh "$LARDER" "$dist/larder.mcpb"
npx --yes @anthropic-ai/mcpb@2.1.2 unpack "$dist/larder.mcpb" "$dist/bundle"
DIST="$dist" python tests/e2e/packages.py -v
