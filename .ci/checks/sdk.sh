#!/usr/bin/env bash
# The official Python SDK drives every memory tool, in both eras of the protocol.
set -euo pipefail
# Its own environment: other checks install servers that need another version of the SDK.
python -m venv "$CI_TOOLS/sdk"
"$CI_TOOLS/sdk/bin/pip" install --quiet mcp==2.4.1
"$CI_TOOLS/sdk/bin/python" tests/e2e/sdk.py -v
