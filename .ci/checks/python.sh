#!/usr/bin/env bash
# Lints all Python, and checks the types of the benchmarks.
set -euo pipefail
pip install --quiet ruff==0.17.8 mypy==2.5.0

ruff check --no-cache --config .ci/ruff.toml .
ruff format --no-cache --config .ci/ruff.toml --check benches tests
mypy --strict --cache-dir "$CI_TOOLS/mypy" benches
