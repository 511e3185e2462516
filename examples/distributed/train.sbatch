#!/usr/bin/env bash
# Submit it from the checkout, once the example is built. Its arguments go to the example:
#   sbatch examples/distributed/train.sbatch --data s3://bucket/shards --lanes 24
# Submitted again, with any --nodes whose tasks divide the batch size, it goes on from its checkpoint.
#SBATCH --job-name=stoker
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --requeue
set -euo pipefail

# The processes of a node share one cache, which belongs on that node's own disk.
export BURN_STOKER_CACHE=${BURN_STOKER_CACHE:-${TMPDIR:-/tmp}/burn-stoker-$USER}
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "${CARGO_TARGET_DIR:-target}/release/examples/distributed" "$@"
