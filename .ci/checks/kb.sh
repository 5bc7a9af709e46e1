#!/usr/bin/env bash
# The kb toolset answers a seeded sequence of calls as the real mcp-kb-sqlite does.
set -euo pipefail
python -m venv "$CI_TOOLS/kb-differential"
"$CI_TOOLS/kb-differential/bin/pip" install --quiet mcp-kb-sqlite==0.2.1 mcp==2.4.1
KB_SERVER="$CI_TOOLS/kb-differential/bin/mcp-kb-sqlite" PYTHONPATH=benches \
    python -B tests/e2e/kb_differential.py -v
