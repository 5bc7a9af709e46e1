#!/usr/bin/env bash
# Search by meaning works with the real default model, fetched as a user would fetch it.
set -euo pipefail
export HF_HOME="$CI_TOOLS/huggingface"
python tests/e2e/meaning.py

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
XDG_CONFIG_HOME="$work" "$LARDER" --json model fetch >"$work/fetched.json"
model=$(python -c 'import json, sys; print(json.load(sys.stdin)["path"])' <"$work/fetched.json")

# Embedding both sets takes 20 minutes of a core, so CI asks about one conversation.
gzip -dc "$SHARED/data/locomo.jsonl.gz" | sed -n 1p >"$work/conversation.jsonl"
python benches/recall.py --model "$model" "$work/conversation.jsonl" --min conversation=68
