#!/usr/bin/env bash
# Several GPUs of one vendor, and the CPU device beside them.
. "$(dirname "$0")/common.sh"

test_edges_between_gpus_stay_on_the_devices() {
  local count gpus
  for count in 2 8; do
    mapfile -t gpus < <(seq 0 $((count - 1)))
    MODEL_DEVICES=$count edges device ring "${gpus[@]}"
    (($(logged 'launch ') >= 50 * count && $(logged 'order ') > 0)) || fail "the log is too short"
    ((4 * $(logged 'wait |poll ') <= $(logged 'launch '))) ||
      fail "$(logged 'wait |poll ') host waits and polls with $count devices"
  done
}

test_results_hold_in_any_order() {
  local seed pattern
  for seed in 1 2 3; do
    for pattern in ring gather mapped-ring; do
      MODEL_SEED=$seed MODEL_DEVICES=8 several $pattern {0..7}
    done
  done
}

test_edges_to_the_cpu_device_are_host_edges() {
  edges host mapped-ring 0 2
}

test_a_thread_can_exit_after_using_a_gpu_and_the_cpu_device() {
  several exit 0 2
  (($(wc -l <out) == 2)) || fail "the output was lost"
}

test_peers_copy_directly() {
  MODEL_DEVICES=8 several buffer {0..7}
  (($(logged 'copy .*direction=across bytes=2800000') == 7)) || fail "a copy went through the host"
  several variable 1 0
  several buffer 0 2 1
}

test_the_vendors_variable_chooses_and_orders_devices() {
  local variable=CUDA_VISIBLE_DEVICES
  [[ $VENDOR == cuda ]] || variable=ROCR_VISIBLE_DEVICES
  export MODEL_DEVICES=8
  several list
  (($(sort -u out | wc -l) == 9)) || fail "expected 8 GPUs and the CPU device"
  mapfile -t all <out
  export "$variable=5,2"
  several list
  is out "$(printf '%s\n' "${all[5]}" "${all[2]}" "${all[8]}")"
}

run_tests
