#!/usr/bin/env bash
# `sluice`, `sluice run` and `sluice info`, with programs that know nothing of OpenMP.
# shellcheck disable=SC2016 # the programs expand their own variables
. "$(dirname "$0")/common.sh"
sluice=$BUILD/bin/sluice
lib=$(realpath "$BUILD")/lib

test_help_and_version() {
  local command
  for command in "" $(commands_of "$sluice"); do
    # shellcheck disable=SC2086 # the first is no word
    set -- $command
    expect 0 "$sluice" "$@" --help
    has out "Examples:"
    mv out help
    expect 0 "$sluice" help "$@"
    is out "$(cat help)"
    expect 0 "$sluice" "$@" --version
    matches out '^sluice [0-9]+\.[0-9]+\.[0-9]+$'
    expect 2 "$sluice" "$@" --no-such-option
    has err "--no-such-option"
    is out ""
  done
}

test_a_full_disk_is_a_failure() {
  local arguments
  for arguments in --help --version info; do
    expect 1 sh -c '"$0" "$1" >/dev/full' "$sluice" $arguments
  done
}

test_pipes_get_plain_text() {
  local trace=$SOURCE/test/traces/version-1.json
  export TERM=xterm-256color
  { "$sluice" --help && "$sluice" info && "$sluice" report "$trace" && "$sluice" replay "$trace" &&
    "$sluice" bench --tiny --repetitions 1 --budget 5 chain; } 2>&1 | cat >out || true
  has out "Simulation"
  lacks out $'\033'
  lacks out $'\r'
}

test_usage_errors() {
  expect 2 "$sluice"
  has err "Commands:"
  expect 2 "$sluice" walk
  has err "unknown command 'walk'"
  expect 2 "$sluice" run
  has err "no program"
  expect 2 "$sluice" run --fast true
  has err "--fast"
  expect 2 "$sluice" info extra
}

test_run_is_silent_and_transparent() {
  expect 0 "$sluice" run -- cat <<<"input"
  is out input
  is err ""
  expect 0 "$sluice" run printf '[%s]' --stats 'a b' '' -- '$x'
  is out '[--stats][a b][][--][$x]'
}

test_exit_status() {
  expect 42 "$sluice" run -- sh -c 'exit 42'
  expect 127 "$sluice" run -- ./absent
  has err ./absent
  touch plain
  expect 126 "$sluice" run -- ./plain
  has err ./plain
}

test_signals() {
  expect 143 "$sluice" run -- sh -c 'kill -TERM $$'
  mkfifo ready
  "$sluice" run -- sh -c 'trap "exit 7" USR1; echo >ready; while :; do sleep 0.05; done' &
  read -r <ready
  kill -USR1 $!
  expect 7 wait $!
}

test_callers_paths_are_kept() {
  expect 0 env LD_LIBRARY_PATH=/one:/two "$sluice" run printenv LD_LIBRARY_PATH
  is out "$lib:/one:/two"
  expect 0 env LD_LIBRARY_PATH= "$sluice" run printenv LD_LIBRARY_PATH
  is out "$lib"
  expect 0 env LD_PRELOAD=libm.so.6 "$sluice" run printenv LD_PRELOAD
  matches out '^libm\.so\.6:.*libsluice-preload-omp\.so'
}

test_options_set_variables() {
  expect 0 env SLUICE_STREAMS=9 "$sluice" run --cpu-devices 2 --streams=3 --stats -- env
  has out SLUICE_CPU_DEVICES=2
  has out SLUICE_STREAMS=3
  has out SLUICE_STATS=1
}

test_unusable_prefix_runs_nothing() {
  mkdir a:b broken
  cp -a "$BUILD/bin" "$BUILD/lib" a:b
  expect 126 a:b/bin/sluice run echo ran
  has err "':'"
  mv a:b/* broken
  rm broken/lib/libsluice-preload-target19.so
  expect 126 broken/bin/sluice run echo ran
  has err libsluice-preload-target19.so
  is out ""
}

test_info() {
  expect 0 env SLUICE_STREAMS=3 "$sluice" info
  is err ""
  matches out '[Cc][Pp][Uu]'
  has out libomp
  has out SLUICE_CPU_DEVICES
  has out SLUICE_STATS
  matches out 'SLUICE_STREAMS.*\b3\b'
}

test_info_names_a_broken_plugin() {
  cp -a "$BUILD/bin" "$BUILD/lib" .
  echo "not a library" >lib/sluice/plugin-cpu.so
  bin/sluice info >out 2>&1 || (($? < 126)) || fail "it crashed"
  matches out 'plugin-cpu\.so.*(too short|invalid ELF)'
}

run_tests
