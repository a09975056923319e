#!/usr/bin/env bash
# What only AMD GPUs have to get right.
. "$(dirname "$0")/common.sh"

# The model refuses a code object that does not fit.
test_images_are_matched_by_processor_and_features() {
  local target
  for target in gfx90a:sramecc-:xnack+ gfx906:sramecc+:xnack+ gfx999,gfx90a; do
    MODEL_ARCH=$target several list
    (($(wc -l <out) == 3)) || fail "no image ran on $target"
  done
  for target in gfx906:sramecc+:xnack- gfx90 gfx90ab; do
    MODEL_ARCH=$target several list
    (($(wc -l <out) == 1)) || fail "an image ran on $target"
    has err "AMD GPU 0 is $target"
  done
}

test_more_than_five_edges_chain_barrier_packets() {
  MODEL_DEVICES=8 MODEL_KERNEL_US=200 several gather {0..7}
  grep -A3 '^packet barrier signals=5' log | grep -q '^packet barrier signals=2' ||
    fail "no kernel waited for seven signals"
}

test_without_peer_access_copies_go_through_the_host() {
  MODEL_PEERS=0 MODEL_DEVICES=3 several buffer 0 1 2
  (($(logged 'copy .*direction=across') == 0)) || fail "a copy went directly"
}

test_pinned_memory_comes_from_the_nearest_processor() {
  local gpu
  for gpu in 0 1; do
    several mapped-ring $gpu
    [[ $(grep '^place pool=' log | sort -u) == "place pool=$gpu" ]] || fail "GPU $gpu's is far"
  done
}

test_a_failed_copy_is_reported() {
  MODEL_FAIL_COPY=4 expect 1 on_models "$program" mapped-ring 0 1
  has err "a copy failed"
}

run_tests
