#!/usr/bin/env bash
# Search by meaning works with the real default model, fetched as a user would fetch it.
set -euo pipefail
export HF_HOME="$CI_TOOLS/huggingface"
python tests/e2e/meaning.py

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fetch() {
  XDG_CONFIG_HOME="$work" XDG_CACHE_HOME="$work" "$LARDER" --json model fetch "$1" |
    python -c 'import json, sys; print(json.load(sys.stdin)["path"])'
}
model=$(fetch default)

# Embedding the whole sets takes a quarter of an hour, so CI asks about one conversation.
gzip -dc "$SHARED/data/locomo.jsonl.gz" | sed -n 1p >"$work/conversation.jsonl"
python benches/recall.py --model "$model" "$work/conversation.jsonl" --min conversation=68
python benches/context.py "$model" fastmcp --every 4

# ONNX Runtime is the reference for the vectors and the time. The small model has an ONNX export.
pip install --quiet onnx==1.24.0 onnxruntime==1.32.0 tokenizers==0.23.3
model=$(fetch mini)
onnx=$(python -c 'import sys, huggingface_hub as hub; print(hub.hf_hub_download(*sys.argv[1:]))' \
  Xenova/all-MiniLM-L6-v2 onnx/model.onnx)
python benches/indexing.py "$model" "$onnx" --kilobytes 80 \
  --max-ratio 2 --min-cosine 0.99 --max-private-mb 50
