#!/usr/bin/env bash
#   DOOMED   doomed.c, built for a GPU whose driver model is in MODEL
# shellcheck source=common.sh
source "$SOURCE/test/remote/common.sh"

test_a_fault_on_a_served_gpu_names_the_rank() {
  LD_LIBRARY_PATH=$MODEL MODEL_DEVICES=1 MODEL_FAIL_KERNEL=doomed expect 1 remote 3 "$DOOMED"
  matches err '^sluice: .*rank 2: .*failed'
  lacks out survived
}

run_tests
