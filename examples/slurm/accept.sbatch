#!/bin/bash
# Checks every GPU of an allocation, and judges the nodes against each other:
#
#   sbatch --nodelist 'gpu[01-64]' --gpus-per-node 8 accept.sbatch [FOLDER]
#
# FOLDER must be new, and on a file system that all the nodes share. The bad nodes are left in
# FOLDER.bad and the whole report in FOLDER.html. The job fails if any node does.
#
# If all_reduce_perf of nccl-tests is on the PATH, built with MPI=1, it also runs on pairs of nodes.
# Set SLURM_MPI_TYPE where srun's default does not suit that MPI.
#SBATCH --job-name=gpugauge
#SBATCH --exclusive
#SBATCH --ntasks-per-node=1
#SBATCH --time=15
#SBATCH --no-kill

results=${1:-gpugauge-$SLURM_JOB_ID}
results=${results%/}

# An earlier run's report would speak for a node that is silent now.
mkdir "$results" || exit 2

# A bad node must not end the other nodes' tasks. `fleet` reads its verdict from its report.
srun --kill-on-bad-exit=0 --wait=0 gpugauge --timeout 2m -o "$results/%h.json" >/dev/null

# The first line names the nodes even of a run that never starts.
run_pair() {
    {
        echo "# nccl-tests between $1 and $2"
        NCCL_DEBUG=INFO srun --nodes 2 --ntasks 2 --nodelist "$1,$2" --kill-on-bad-exit=1 --time 3 \
            all_reduce_perf -b 256M -e 2G -f 2 -g "${SLURM_GPUS_ON_NODE:-1}" </dev/null
    } >"$results/pair-$1-$2.log" 2>&1
}

# Three rounds of a tournament give each node two or three partners, which singles a bad one out.
if command -v all_reduce_perf >/dev/null; then
    mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
    seats=$(((${#nodes[@]} - 1) | 1))
    for ((round = 0; round < 3 && round < seats; round++)); do
        for ((i = 0; i < seats; i++)); do
            j=$(((round + seats - i) % seats))
            ((j == i)) && j=$seats
            ((i < j && j < ${#nodes[@]})) && run_pair "${nodes[i]}" "${nodes[j]}" &
        done
        wait
    done
fi

fleet=(gpugauge fleet "$results" --expect-hosts "$SLURM_JOB_NODELIST")
"${fleet[@]}" --format nodelist >"$results.bad"
"${fleet[@]}" -o "$results.html"
