#!/usr/bin/env bash
# Threads and pinned memory on a made-up machine with two packages, each of one processor.
. "$(dirname "$0")/common.sh"
. "$(dirname "$0")/machine.sh"

# machine GPU: that one is beside processor 1 and node 0, which every real machine has too, and the
# other beside processor 0 and node 1.
machine() {
  use_machine 3 0x3 <<END
$(domain Package 0 1 $((1 - $1)))
$(domain Package 1 0 "$1")
END
}

test_info_shows_where_things_go() {
  machine 0
  MODEL_DEVICES=3 expect 0 on_models taskset -c 0,1 "$BUILD/bin/sluice" info
  matches out "$VENDOR device 0: .* processors 1, NUMA nodes 0, pinned memory on node 0$"
  matches out "$VENDOR device 1: .* processors 0, NUMA nodes 1, pinned memory on node 1$"
  matches out "$VENDOR device 2: .* processors 0-1, NUMA nodes 0-1$"
}

helpers_are() {
  MODEL_KERNEL_US=20000 expect 0 on_models taskset -c "$1" "$program" helpers 0 1
  sort -u -o out out
  is out "$(printf 'helper 0 on %s\nhelper 1 on %s' "$2" "$3")"
}

test_helpers_run_beside_their_gpu_but_inside_the_process() {
  machine 0
  helpers_are 0,1 1 0
  machine 1
  helpers_are 0,1 0 1
  helpers_are 1 1 1
}

# The model notes the node that the kernel was asked to prefer. The runtime's buffers are of 1 MiB.
test_pinned_memory_is_asked_of_the_gpus_node() {
  local gpu
  for gpu in 0 1; do
    machine $gpu
    several mapped-ring $gpu
    if (($(logged 'place policy=unknown') > 0)); then
      echo "this machine hides memory policies, so they are not checked"
      return
    fi
    (($(logged 'place policy=node-0 bytes=1048576') > 0)) || fail "GPU $gpu's buffers are elsewhere"
    several ring $gpu
    (($(logged 'place policy=node-0 bytes=4$') > 0)) || fail "the program's own is elsewhere"
    several mapped-ring $((1 - gpu))
    (($(logged 'place policy=node-0') == 0)) || fail "the other GPU's buffers are on node 0"
  done
}

run_tests
