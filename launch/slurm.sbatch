#!/usr/bin/env bash
# Usage, with this package's environment active, from a folder that the nodes share:
#   sbatch launch/slurm.sbatch train mtd3co-large --out runs/large
# The job saves its work two minutes before the time limit. Submit it again, unchanged, to go on.
#SBATCH --job-name=mec-rllib
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@120
set -euo pipefail

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
port=$((20000 + SLURM_JOB_ID % 10000)) # above Ray's worker ports
export RAY_ADDRESS="${nodes[0]}:$port" RAY_USAGE_STATS_ENABLED=0
# Other users of these nodes must not be able to run code on this cluster.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN

start_node() {
  srun --nodes=1 --ntasks=1 --nodelist="$1" ray start --block --num-cpus="$SLURM_CPUS_PER_TASK" "${@:2}" &
}
start_node "${nodes[0]}" --head --port="$port" --include-dashboard=false
for _ in $(seq 60); do ray health-check 2> /dev/null && break || sleep 2; done
for node in "${nodes[@]:1}"; do start_node "$node" --address="$RAY_ADDRESS"; done
python - "${#nodes[@]}" << 'WAIT'
import sys, time, ray
ray.init()
deadline = time.monotonic() + 300
while len(ray.nodes()) < int(sys.argv[1]) and time.monotonic() < deadline:
    time.sleep(1)
WAIT

# Slurm signals only this process, and ends the nodes' Ray when it exits.
exec mec-rllib "$@" --resume
