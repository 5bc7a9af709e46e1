#!/usr/bin/env bash
# A short run of the stress test. By itself it runs for ten minutes on 100,000 memories.
set -euo pipefail
python benches/stress.py --seconds 45 --memories 5000
