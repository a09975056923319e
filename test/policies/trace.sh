#!/usr/bin/env bash
# A trace says what happened, on any device.
# shellcheck source=test/policies/common.sh
source "$(dirname "$0")/common.sh"

# What holds of every whole trace.
check_form() {
  expect "$1: the first event has the version" "$(ask '.[0] | [.name, .args.version]')" \
    '\["sluice_trace",1\]'
  expect "$1: one event on each line" "$(ask 'length + 2')" "$(wc -l <trace.json)"
  expect "$1: no operation is missing" "$(ask '[range(1; .[-1].args.operations + 1)] ==
    (of("create") + of("wait") | map(.args.op // empty) | unique)')" true
  expect "$1: tracks are named" "$(ask '(map(select(.ts) | [.pid, .tid]) | unique) -
    map(select(.name == "thread_name") | [.pid, .tid])')" '\[\]'
  expect "$1: a stream does one thing at a time" \
    "$(ask 'map(select(.pid > 0 and .dur)) | group_by(.tid) | map(overlaps) | add')" 0
  expect "$1: arrows are pairs that lead forwards" "$(ask 'of("edge") | group_by(.id)
    | all(length == 2 and .[0].ts <= .[1].ts and .[1].args.from < .[1].args.to)')" true
}

record chain mixed
check_form mixed
expect "the command is recorded" "$(ask '.[0].args.command')" '.*/scenarios mixed'
steps_at() {
  ask "map(select(.args.line == $(line_of "$1") and .cat != \"wait\")
    | \"\(.cat) \(.args.construct) \(.args.bytes // \"-\")\") | sort | join(\", \")"
}
expect "a copy in" "$(steps_at enter)" 'copy_in enter_data 1048576, create enter_data -'
expect "a kernel" "$(steps_at kernel)" 'create target -, kernel target -'
expect "an update" "$(steps_at update)" 'copy_out update 4000, create update -'
expect "a host task" "$(steps_at task)" 'create task -, host_task task -'
expect "a copy out" "$(steps_at exit)" 'copy_out exit_data 1048576, create exit_data -'
expect "the file" "$(ask 'of("kernel") | map(.args.file) | unique[]')" '.*/scenarios.c'
expect "edges and their classes" "$(ask 'edges | sort_by(.args.to)
  | map("\(.args.from)>\(.args.to) \(.name)") | join(", ")')" \
  '2>3 device, 3>4 device, 4>5 host, 5>6 host, 6>7 host'
# Twenty million dependent multiplications take far longer than a launch on any processor.
expect "a kernel's time is the device's" \
  "$(ask "of(\"kernel\") | map(select(.args.line == $(line_of kernel)).dur > 5000)")" '\[true\]'
for reason in depend taskgroup barrier; do
  expect "the line of a $reason" \
    "$(ask "waits(\"$reason\") | map(.args.line // empty) | unique[]")" "$(line_of $reason)"
done
expect "each thread waits at the barrier and at the region's end" \
  "$(ask 'waits("barrier") | map(.tid) | tally')" '[0-9]+:2 [0-9]+:2'
expect "a blocking construct" "$(ask 'waits("blocking") | map(.args.op)')" '\[1\]'

record chain finished_predecessors
check_form finished_predecessors
expect "edges from completed tasks" "$(ask 'edges | map(.args.to - .args.from) | tally')" 2:11
expect "a taskwait's line" "$(ask 'waits("taskwait") | map(.args.line) | tally')" \
  "$(line_of taskwait):12"

record chain cousins
expect "no edges between cousins" "$(ask 'edges | map(.args.to - .args.from) | tally')" 1:12

record chain far_ahead
check_form far_ahead
expect "every kernel and edge" "$(ask '[(of("kernel"), edges) | length]')" '\[3001,3000\]'
expect "a throttle" "$(ask 'waits("throttle") | map(.args.line) | unique[]')" "$(line_of increment)"

MODEL_DEVICES=2 record chain two_devices
check_form two_devices
expect "each device has its tracks" "$(ask 'of("kernel") | map(.pid) | tally')" '1:1 2:2'
expect "a wait for host data" "$(ask 'waits("host_data") | map(.args.line) | unique[]')" \
  "$(line_of reader)"
SLUICE_STREAMS=2 record chain crowded
expect "a wait for admission" "$(ask 'waits("admission") | map(.args.line) | unique[]')" \
  "$(line_of crowded)"

record critical-path mixed
check_form critical-path
finish
