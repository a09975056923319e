#!/usr/bin/env bash
# SLUICE_WATCHDOG. Each program stands still until the script has seen what it expects.
. "$(dirname "$0")/common.sh"

# start CASE; the program's input stays open until `finish`.
start() {
  exec {input}> >(
    run stalls "$1"
    echo "$status" >status
  )
  runner=$!
}

finish() {
  exec {input}>&-
  wait "$runner"
  is status 0
  matches out '^done$'
}

# eventually FILE PATTERN...
eventually() {
  local pattern
  for pattern in "${@:2}"; do
    until grep -qE -- "$pattern" "$1"; do
      [[ ! -e status ]] || fail "$1 does not match '$pattern'"
      sleep 0.02
    done
  done
}

at() { printf 'at [^ ]*%s' "$(place stalls "$1")"; }
position='position [0-9]+ of stream [0-9]+ on device 0'

test_a_stuck_kernel_and_all_that_stands_behind_it() {
  SLUICE_WATCHDOG=20ms start stuck_kernel
  eventually err '^sluice: watchdog: nothing has moved for 20 ms, and 3 operations are pending$' \
    "\[1\.1\] target region $(at 'the stuck kernel') is at $position$" \
    "\[1\.2\] target region $(at 'the next kernel') is at $position; waits for \[1\.1\]$" \
    "\[1\.3\] host task $(at 'the task behind it'); waits for \[1\.2\]$" \
    "\[1\.4\] target update $(at 'the update') is not issued yet to device 0; waits for host task $(at 'the task behind it'), by a dependence on 0x" \
    'stream [0-9]+ on device 0 has completed [0-9]+ of [0-9]+ positions'
  finish
}

test_a_full_queue_does_not_stop_the_report() {
  SLUICE_WATCHDOG=20ms start long_chain
  eventually err "$(at 'the stuck kernel') is at" 'and [0-9]{3,} later siblings'
  finish
}

test_a_blocking_region() {
  SLUICE_WATCHDOG=' 20 MS ' start stuck_region
  eventually err '1 operation is pending' \
    "target region $(at 'the stuck region') is blocking its thread, on device 0"
  finish
}

test_a_stuck_host_task_is_reported_once() {
  SLUICE_WATCHDOG=20ms start stuck_host_task
  eventually err '2 operations are pending' \
    "\[1\.1\] .* is not issued yet to device 0; waits for host task $(at 'the stuck task')" \
    '\[1\.2\] .* is not issued yet to device 0; waits for \[1\.1\]$'
  sleep 0.2
  (($(grep -c '2 operations are pending' err) == 1)) || fail "it was repeated"
  finish
}

test_an_idle_program_is_no_stall() {
  SLUICE_WATCHDOG=20ms start idle
  eventually out idle
  sleep 0.1 # for a report on the first kernel, if this machine is that slow
  cp err before
  sleep 0.2
  cmp err before || fail "it reported with nothing pending"
  finish
}

test_it_is_off_unless_set() {
  for value in "" 0 Off; do
    rm -f status
    SLUICE_WATCHDOG=$value start stuck_host_task
    sleep 0.1
    finish
    is err ""
  done
}

test_a_bad_time_is_named() {
  for value in 0.5 -1 soon 5days 9999999999999h; do
    SLUICE_WATCHDOG=$value stops "SLUICE_WATCHDOG is '$value', but must be .* 500ms" stalls idle
  done
}

run_tests
