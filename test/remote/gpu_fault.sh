#!/usr/bin/env bash
#   DOOMED   doomed.c, built for a GPU whose driver model is in MODEL
# shellcheck source=common.sh
source "$SOURCE/test/remote/common.sh"

test_a_fault_on_a_served_gpu_names_the_rank() {
  LD_LIBRARY_PATH=$MODEL MODEL_DEVICES=1 MODEL_FAIL_KERNEL=doomed expect 1 remote 3 "$DOOMED"
  matches err '^sluice: .*rank 2: .*failed'
  lacks out survived
}

# The model refuses a stack of this size, which shows that the server has asked for it.
test_a_served_gpu_gets_the_programs_stack_size() {
  local rank=("$BUILD/bin/sluice" run --remote "$DOOMED")
  LD_LIBRARY_PATH=$MODEL MODEL_DEVICES=2 expect 1 "$SOURCE/test/remote/local-mpiexec" \
    -n 1 env LIBOMPTARGET_STACK_SIZE=1GiB "${rank[@]}" : -n 1 "${rank[@]}"
  matches err '^sluice: .*rank 1: .*the stack size that is set'
}

run_tests
