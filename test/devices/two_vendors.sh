#!/usr/bin/env bash
# CUDA devices 0 and 1, HSA devices 2 and 3, and the CPU device 4, in one process.
. "$(dirname "$0")/common.sh"

test_each_device_gets_its_image() {
  several list
  [[ $(tr '\n' ' ' <out) =~ ^(GPU-[0-9a-f]{8}-[-0-9a-f]+\ ){2}(GPU-[0-9a-f]{16}\ ){2}[^G][^\ ]*\ $ ]] ||
    fail "expected two GPUs of each vendor and the CPU device"
  CUDA_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES='' several list
  (($(wc -l <out) == 2)) || fail "expected one GPU and the CPU device"
}

test_only_edges_within_a_vendor_are_device_edges() {
  edges device ring 0 1
  edges device ring 2 3
  edges host mapped-ring 0 2
  edges host mapped-ring 1 3 4
}

test_data_reaches_every_device() {
  local seed
  for seed in 1 2 3; do
    MODEL_SEED=$seed several mapped-ring
  done
  several buffer 0 2 1 3 4 2 3 0 1
  several variable 0 3
}

run_tests
