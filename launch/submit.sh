#!/usr/bin/env bash
# Usage: launch/submit.sh DASHBOARD_URL COMMAND...
#   launch/submit.sh http://127.0.0.1:8265 train mtd3co-large --out /shared/runs/large
# --out must be on storage that you can read, and for a sweep on storage that every node shares.
set -euo pipefail
address=$1
shift
cd "$(dirname "$0")/.."
exec ray job submit --address "$address" --runtime-env launch/runtime-env.yaml -- python -m mec_rllib "$@"
