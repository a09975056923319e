#!/usr/bin/env bash
# Failures on the device, and habits of the real drivers that the models imitate.
. "$(dirname "$0")/common.sh"

test_a_failed_kernel_is_named_whoever_notices() {
  export MODEL_FAIL_KERNEL=_doomed_ MODEL_DEVICES=2
  for MODEL_SEED in 1 2 3; do
    export MODEL_SEED
    for way in taskwait taskwait_depend taskgroup host_task blocking_region other_device routine \
      lack_of_memory exit; do
      stops "$(place drivers 'the failing kernel')" drivers by_$way
    done
  done
}

test_the_serial_policy_names_it_alone() {
  MODEL_FAIL_KERNEL=_doomed_ SLUICE_POLICY=serial \
    stops "^sluice: target region at [^,]*$(place drivers 'the failing kernel') failed" \
    drivers by_taskwait
}

test_a_copy_waits_for_many_streams() {
  MODEL_KERNEL_US=20000 SLUICE_STREAMS=12 SLUICE_POLICY=round-robin succeeds drivers fan_in
}

test_an_exit_handler_offloads() {
  succeeds drivers exit_handler
  is err ""
}

if [[ $MODEL == cuda ]]; then
  test_the_host_synchronises_after_a_kernel_that_prints() {
    for MODEL_SEED in 1 2 3 4; do
      export MODEL_SEED
      MODEL_LOG=log succeeds drivers printing
      awk '$1 == "poll" || $1 == "wait" { last = $1 } END { exit last != "wait" }' log ||
        fail "the host learnt of the end by polling, which leaves the output on the GPU"
    done
  }
fi

run_tests
