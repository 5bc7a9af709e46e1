#!/usr/bin/env bash
# Mermaid and Graphviz (built for WebAssembly) parse exported whiteboards, whatever the titles hold.
set -euo pipefail
folder="$CI_TOOLS/diagrams"
mkdir -p "$folder"
npm install --silent --no-audit --no-fund --prefix "$folder" \
  mermaid@11.17.2 jsdom@24.1.3 @viz-js/viz@3.31.0
# Node looks for packages beside the script.
cp tests/e2e/heptabase_diagrams.mjs "$folder/"
node "$folder/heptabase_diagrams.mjs"
