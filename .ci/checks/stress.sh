#!/usr/bin/env bash
# Short runs of the stress tests: under kills, and under damage and restores.
set -euo pipefail
python benches/stress.py --seconds 45 --memories 5000
python benches/stress_recovery.py --rounds 20 --memories 500
