#!/usr/bin/env bash
# `sluice replay --devices`, against times that can be worked out by hand.
. "$(dirname "$0")/../tools/common.sh"

sluice=$BUILD/bin/sluice
sample=$SOURCE/test/traces/made-up.json

out_is() { jq -e "$1" out >/dev/null || fail "not so: $1"; }
replay() { expect 0 "$sluice" replay "$@" --policy chain --event 0 --wake 0 --json -; }

# 100 kernels of 10 us in four chains.
test_one_thread_feeds_all_devices() {
  "$SOURCE/test/traces/generate" 400 >chains.json
  replay chains.json --devices 256 --launch 0
  out_is '.simulation and .machine.devices == 256 and .policies[0].makespan_ns == 250000'
  replay chains.json --devices 256 --launch 1us
  out_is '.policies[0].makespan_ns == 256 * 100 * 1000 + 10000'
}

# The sample copies 40000 bytes to its device.
test_a_shared_link_carries_every_devices_copies() {
  replay "$sample" --devices 8 --bandwidth 1MB/s
  out_is '.work_bound_ns == 40e6 and .policies[0].makespan_ns < 60e6'
  replay "$sample" --devices 8 --bandwidth 1MB/s --shared-link
  out_is '.machine.shared_link and .work_bound_ns == 320e6 and .policies[0].makespan_ns >= 320e6'
}

test_the_recorded_count_changes_nothing() {
  jq -c '.[] | (.args.device | numbers) = 5' "$sample" >moved.json
  replay "$sample"
  jq .policies out >expected
  replay moved.json --devices 1
  out_is ".policies == $(cat expected)"
}

test_refusals() {
  expect 2 "$sluice" replay "$sample" --devices 257
  jq -c '.[] | (.args | select(.op == 2) | .device | numbers) = 1' "$sample" >two.json
  expect 1 "$sluice" replay two.json --devices 3
  has err "multiple of the 2"
  expect 1 "$sluice" replay "$sample" --devices 2 --operations 7-
  has err "uses no device"
  "$SOURCE/test/traces/generate" 400000 >big.json
  expect 1 "$sluice" replay big.json --devices 256
  has err "--operations"
}

test_the_manual_has_the_scripts_table() {
  expect 0 "$SOURCE/scripts/project-devices"
  [[ $(grep -cxFf out "$SOURCE/docs/clusters.md") -ge $(($(wc -l <out) - 1)) ]] ||
    fail "docs/clusters.md has another table"
}

run_tests
