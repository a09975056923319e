#!/usr/bin/env bash
# Exhausts the device memory and the pinned memory of a driver model.
. "$(dirname "$0")/common.sh"

export MODEL_MEMORY=$((16 << 20))

quietly() {
  succeeds memory "$1"
  is err ""
}

test_idle_blocks_go_back() { quietly idle_blocks; }
test_idle_slabs_go_back() { quietly small_blocks; }
test_queued_frees_are_awaited() { quietly queued_frees; }
test_a_routine_waits_for_delayed_frees() { quietly delayed_frees_then_routine; }
test_the_plugin_gets_memory_from_the_pool() { quietly plugin_memory; }
test_a_routine_returns_null() { quietly probing; }

test_a_task_waits_for_delayed_frees() {
  for policy in chain round-robin critical-path; do
    SLUICE_POLICY=$policy MODEL_KERNEL_US=5000 SLUICE_STREAMS=1 quietly delayed_frees
    SLUICE_POLICY=$policy MODEL_KERNEL_US=5000 quietly delayed_frees
  done
}

test_copies_go_without_pinned_memory() {
  # HSA cannot launch a kernel without some.
  local least=0
  [[ $MODEL != hsa ]] || least=$((3 << 19))
  MODEL_PINNED=$least quietly unstaged
  MODEL_PINNED=$((3 << 20)) quietly unstaged
}

test_another_device_gives_pinned_memory_back() {
  MODEL_DEVICES=2 MODEL_PINNED=$((12 << 20)) quietly pinned_by_sibling
}

test_too_much_ends_the_program() {
  for OMP_TARGET_OFFLOAD in mandatory default; do
    stops "$(place memory 'the blocking region'): .*out of memory for 'begin" memory oversized
    stops "$(place memory 'the task'): .*out of memory for 'begin" memory oversized_task
  done
}

run_tests
