#!/usr/bin/env bash
# What a rank makes of its launcher's variables, and which GPU it takes on a made-up machine.
. "$(dirname "$0")/../devices/common.sh"
. "$(dirname "$0")/../devices/machine.sh"

unset "${!OMPI_@}" "${!PMI@}" "${!SLURM_@}" "${!MPI_LOCAL@}"
export MODEL_DEVICES=4 MODEL_SERIAL=$$

# machine [ALLOWED]: processor 0 has GPU 2 beside it and GPU 1 in its package; processor 1 has 3 and 0.
machine() {
  use_machine 15 "${1-0xf}" <<END
<object type="Package" os_index="0" $(sets 5)>$(domain Die 0 0 2)$(domain Die 2 2 1)</object>
<object type="Package" os_index="1" $(sets 10)>$(domain Die 1 1 3)$(domain Die 3 3 0)</object>
END
}

open_mpi() { echo OMPI_COMM_WORLD_{{,LOCAL_}RANK="$1",{,LOCAL_}SIZE="$2"}; }
mpich() { echo PMI_RANK=$(($1 + 8)) PMI_SIZE=32 MPI_LOCALRANKID="$1" MPI_LOCALNRANKS="$2"; }
slurm() {
  echo SLURM_PROCID=$(($1 + 3)) SLURM_STEP_NUM_TASKS=$(($2 + 5)) SLURM_LOCALID="$1" SLURM_NODEID=3 \
    "SLURM_STEP_TASKS_PER_NODE=1(x3),$2,2"
}
slurm_pmi2() { echo "$(slurm "$@") PMI_RANK=$(($1 + 3)) PMI_SIZE=$(($2 + 5))"; }
mpich_inside_slurm() { echo "$(slurm 0 1) $(mpich "$@")"; }

# start_rank LAUNCHER RANK RANKS PROCESSORS: it stays until descriptor 3 is closed.
start_rank() {
  local variables
  read -ra variables <<<"$("$1" "$2" "$3")"
  mkfifo "rank$2"
  on_models env "${variables[@]}" taskset -c "$4" "$BUILD/bin/sluice" run --bind-device -- \
    "$program" stay >"rank$2" 2>>err <lifeline 3>&- &
}

# The model's number is the last digit of a UUID, from 1 for AMD.
gpu_of_rank() {
  local uids
  uids=$(head -2 "rank$1" | sort -f | xargs)
  [[ $uids =~ ^cpu-0\ GPU-[-0-9a-f]*([0-9])$ ]] || fail "rank $1 has the devices '$uids'"
  rm "rank$1"
  if [[ $VENDOR == cuda ]]; then echo "${BASH_REMATCH[1]}"; else echo $((BASH_REMATCH[1] - 1)); fi
}

begin_job() { rm -f lifeline && mkfifo lifeline && exec 3<>lifeline; }
end_job() { exec 3>&- && wait; }

# in_turn LAUNCHER PROCESSORS...: each rank starts when the one before has its GPU. Lists them in out.
in_turn() {
  local rank=0 processors gpus=()
  begin_job
  for processors in "${@:2}"; do
    start_rank "$1" $rank $(($# - 1)) "$processors"
    gpus+=("$(gpu_of_rank $rank)")
    ((++rank))
  done
  end_job
  echo "${gpus[*]}" >out
}

test_the_nearest_free_gpu() {
  machine
  in_turn open_mpi 0 1 0 1 && is out "2 3 1 0"
  in_turn open_mpi 1 1 1 1 && is out "3 0 2 1"
}

test_more_ranks_than_gpus_share_evenly_under_every_launcher() {
  local launcher
  machine
  for launcher in open_mpi mpich slurm slurm_pmi2 mpich_inside_slurm; do
    in_turn $launcher 0 0 0 0 1 1 1 1
    is out "2 2 1 1 3 3 0 0"
  done
  in_turn open_mpi 0 0 0 0 0
  is out "2 1 3 0 2"
}

test_equally_near_gpus_go_by_local_rank() {
  HWLOC_SYNTHETIC="package:1 pu:2" in_turn mpich 0 1 0,1 0 1 0
  is out "0 1 2 3 0 1"
}

test_a_cgroup_does_not_hide_distances() {
  machine 0x1
  in_turn slurm 0 0
  is out "2 1"
}

test_ranks_that_start_at_once_never_share() {
  local rank
  machine
  begin_job
  for rank in 0 1 2 3; do start_rank open_mpi $rank 4 0; done
  for rank in 0 1 2 3; do gpu_of_rank $rank; done | sort | xargs >out
  end_job
  is out "0 1 2 3"
}

test_only_visible_gpus_count() {
  machine
  CUDA_VISIBLE_DEVICES=3,1 ROCR_VISIBLE_DEVICES=3,1 in_turn open_mpi 0 0
  is out "1 3"
}

test_no_fitting_gpu_is_still_said() {
  local other=70
  [[ $VENDOR == cuda ]] || other=gfx803
  MODEL_ARCH=$other SLUICE_BIND_DEVICE=1 several list
  is out cpu-0
  has err $other
}

test_every_thread_stays_on_the_ranks_one_core() {
  machine
  MODEL_KERNEL_US=20000 expect 0 on_models env SLUICE_BIND_DEVICE=on SLUICE_TRACE=t.json \
    CUDA_VISIBLE_DEVICES=2 ROCR_VISIBLE_DEVICES=2 taskset -c 1 "$program" threads
  matches out '^sluice-h'
  matches out '^sluice-trace'
  ! grep -v ' on 1$' out || fail "a thread may leave the core"
}

trace_of() {
  rm -f t.json*
  expect 0 on_models env "${@:2}" SLUICE_TRACE=t.json "$program" list
  [[ $(echo t.json*) == "$1" ]] || fail "${*:2} wrote $(echo t.json*)"
}

test_a_trace_is_named_after_its_rank() {
  trace_of t.json.rank9 PMI_RANK=9 PMI_SIZE=32
  trace_of t.json.rank5 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=6 SLURM_JOB_ID=41 SLURM_STEP_ID=2
  jq -e '.[0].args | .rank == 5 and .ranks == 6 and .job == "41.2" and .start > 1e15' \
    t.json.rank5 >/dev/null || fail "the header is wrong"
  trace_of t.json SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0 # a batch script
  trace_of t.json PMI_RANK=0 PMI_SIZE=1
  trace_of t.json PMI_RANK=4 PMI_SIZE=4
}

run_tests
