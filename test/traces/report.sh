#!/usr/bin/env bash
# `sluice report` and `sluice replay`, on stored and made-up traces.
. "$(dirname "$0")/../tools/common.sh"

sluice=$BUILD/bin/sluice
here=$SOURCE/test/traces
sample=$here/made-up.json

out_is() { jq -e "$1" out >/dev/null || fail "not so: $1"; }

# edit FILTER: the sample, with a jq filter applied to each event.
edit() { jq -c ".[] | $1" "$sample" >edited.json; }

refused() {
  local command
  for command in report replay; do
    expect 1 "$sluice" "$command" "$1"
    has err "$1"
    has err "$2"
    is out ""
  done
}

test_figures() {
  expect 0 "$sluice" report "$sample" --json -
  is err ""
  out_is '.version == 1 and .complete and .operations == 6 and .run_ns == 200000'
  out_is '.devices == [{device: 0, name: "device 0: CPU", busy_ns: 105000, kernels: 3,
    kernel_ns: 75000, copies: 3, copy_ns: 50000, bytes: 50000, hidden_copy_share: 0.4}]'
  out_is '.edges == {device: 2, host: 1}'
  out_is '.launches == {count: 5, median_host_ns: 1000, mean_device_ns: 24000}'
  out_is '.critical_path | .length_ns == 100000 and .dependences_only_ns == 75000 and
    [.sites[] | [.line, .time_ns]] == [[10, 60000], [50, 25000], [20, 10000], [30, 5000]]'
  out_is '[.waits[] | [.line, .reason, .time_ns]] ==
    [[40, "taskwait", 94000], [30, "host_edge", 86000], [50, "blocking", 28000]]'
}

test_summary() {
  expect 0 "$sluice" report "$sample"
  has out "busy for 105 us"
  has out "40% hidden behind kernels"
  has out "2 ordered by the device, 1 by the host"
  has out "Critical path: 100 us, 50% of the run, through 4 operations"
  matches out '28\.0 us +14% +1x +solver\.c:50 +construct without nowait'
  has out "Add nowait and depend"
  (($(wc -l <out) <= 24 && $(wc -L <out) <= 80)) || fail "the summary does not fit a screen"
}

test_launches_too_small_to_overlap() {
  expect 0 "$sluice" report "$sample"
  lacks out "A launch takes"
  edit 'if .pid == 1 then .dur = 0.2 else . end'
  expect 0 "$sluice" report edited.json
  has out "A launch takes 1.00 us to queue but 200 ns to run"
}

test_overlapping_waits_count_once() {
  edit 'if .name == "host_edge" then ., (.ts += 4) else . end'
  expect 0 "$sluice" report edited.json --json -
  out_is '.waits[1] | .count == 2 and .time_ns == 90000'
}

test_pictures() {
  expect 0 "$sluice" report "$sample" --svg all.svg --dot graph.dot
  is_svg all.svg
  matches all.svg '<rect x="268.0" [^>]* width="143.3" [^>]*><title>kernel, solver.c:10, 40.0 us<'
  has graph.dot "n0 -> n2;"
  has graph.dot "n2 -> n3 [style=dashed"
  has graph.dot "n4 -> n5 [style=dotted"
  expect 0 "$sluice" report "$sample" --svg - --from 160us --to '0.2 ms'
  has out solver.c:50
  lacks out solver.c:10
}

test_part_of_a_trace() {
  expect 0 "$sluice" report "$sample" --operations 2-3 --json -
  out_is '.operations == 2 and .edges == {device: 1, host: 0} and .critical_path.length_ns == 60000'
  expect 0 "$sluice" report "$sample" --operations 7- --svg empty.svg --dot empty.dot
  has out "0 operations"
  lacks empty.svg nan
}

test_other_spellings_give_the_same() {
  "$sluice" report "$sample" --json expected >/dev/null
  sed 's/$/\r/' "$sample" >crlf.json
  { printf '\xef\xbb\xbf' && sed 's/^/  /; G' "$sample"; } >spaced.json
  { head -2 "$sample" && tail -n +3 "$sample" | tac; } >reversed.json
  edit '(.future = [1]), {ph: "C", cat: "future"}, {ph: "X", cat: "wait", name: "future"}'
  jq -S . "$sample" >pretty.json
  jq -c . "$sample" >flat.json
  for file in pretty.json flat.json crlf.json spaced.json reversed.json edited.json -; do
    expect 0 "$sluice" report "$file" --json - <"$sample"
    cmp -s out expected || fail "$file gave another result"
  done
}

test_truncated_anywhere() {
  for ((bytes = 110; bytes < $(wc -c <"$sample") - 8; bytes += 97)); do
    head -c "$bytes" "$sample" >cut.json
    expect 0 "$sluice" report cut.json --svg cut.svg --dot cut.dot
    has err "cut.json is truncated"
    expect 0 "$sluice" replay cut.json
    has out "truncated trace"
  done
  head -c 100000 /dev/zero >>cut.json
  expect 0 "$sluice" report cut.json --json -
  out_is '(.complete | not) and .operations == 6'
}

test_foreign_files() {
  refused absent.json "No such file"
  refused . "Is a directory"
  touch empty.json && refused empty.json "it is empty"
  refused "$sluice" "is not a Sluice trace"
  echo '[{"ph":"X","name":"paint","ts":1}]' >other.json && refused other.json "not a Sluice trace"
  gzip -c "$sample" >packed.json && refused packed.json compressed
  iconv -t UTF-16 "$sample" >wide.json && refused wide.json UTF-16
  jq '{traceEvents: .}' "$sample" >wrapped.json && refused wrapped.json "not a Sluice trace"
  edit '.args.version = 2' && refused edited.json "format version 2"
  cat "$sample" "$sample" >twice.json && refused twice.json "a second trace"
}

test_damaged_and_oversized() {
  sed '9s/"ts"/ts/' "$sample" >damaged.json && refused damaged.json ":9: the event is damaged"
  edit 'if .ph == "X" then .args.file = "x" * 70000 else . end'
  refused edited.json "longer than 64 KiB"
  edit '.ts = 1e300' && refused edited.json '"ts" is not a number from 0'
  edit '.dur = -1' && refused edited.json '"dur" is not'
  edit '.pid = 4000000000' && refused edited.json '"pid" is not'
  edit 'del(.args.op)' && refused edited.json '"op" is missing'
  edit '.args.from = 9' && refused edited.json "does not lead to a later operation"
}

test_large_numbers_take_no_memory() {
  edit '.tid += 1e14 | (.args | .op, .from, .to | numbers) *= 1e13'
  ulimit -v 100000
  expect 0 "$sluice" report edited.json --json - --svg big.svg --dot big.dot
  out_is '.operations == 6 and .critical_path.length_ns == 100000'
}

test_hostile_names_stay_text() {
  local name='"<script>&lt;\"]; x -> y \\N}\u001b[2J\n%n\u202e\u009b\uffff é"' file
  for field in file kernel; do
    edit "if .cat == \"wait\" then . else del(.args.file) |
      (.args | .$field, .name, .command, .policy, .construct) = $name end"
    expect 0 "$sluice" report edited.json --svg t.svg --dot t.dot --json t.json
    "$sluice" replay edited.json >>out
    for file in out t.svg t.dot; do
      has "$file" "?[2J?%n??? é"
      ! LC_ALL=C grep -qP '[\x00-\x09\x0b-\x1f]|\xc2\x9b|\xe2\x80\xae' "$file" || fail "$file is raw"
    done
    is_svg t.svg
    lacks t.svg "<script"
    has t.dot '<script>&amp;lt;\"]; x -> y \\N'
    jq -e ".command == $name and .critical_path.sites[0].$field == $name" t.json >/dev/null
  done
}

test_bad_options() {
  cp "$sample" trace.json
  expect 1 "$sluice" report trace.json --json ./trace.json
  expect 1 "$sluice" replay trace.json --json ./trace.json
  cmp -s trace.json "$sample" || fail "the trace was overwritten"
  expect 1 "$sluice" report trace.json --svg /dev/full
  has err "cannot write /dev/full"
  expect 2 "$sluice" report
  expect 2 "$sluice" report trace.json --from 5
  has err "20ms"
  expect 2 "$sluice" report trace.json --from 1s
  expect 2 "$sluice" report trace.json --operations 5-2
  expect 2 "$sluice" replay trace.json --bandwidth 0
  expect 2 "$sluice" replay trace.json --policy chian
  has err round-robin
}

test_replay_follows_the_machine() {
  local free=(--launch 0 --event 0 --wake 0 --json -)
  "$here/generate" 400 >chains.json
  expect 0 "$sluice" replay chains.json --streams 4 "${free[@]}"
  out_is '.simulation and .lower_bound_ns == 250000 and (.policies | length) >= 6'
  out_is '.policies | map({(.policy): .makespan_ns}) | add | .chain == 250000 and .serial == 1000000'
  expect 0 "$sluice" replay chains.json --streams 1 --policy chain "${free[@]}"
  out_is '.lower_bound_ns == 1000000 and .policies[0].makespan_ns == 1000000'
}

test_replay_defaults_come_from_the_trace() {
  expect 0 "$sluice" replay "$sample" --json first.json
  has out "Simulation, not measurement"
  has out "--streams 2 --copy-engines 2 --bandwidth 1GB/s --launch 1us"
  expect 0 "$sluice" replay "$sample" --json -
  cmp -s out first.json || fail "two replays differ"
  out_is '([.policies[].makespan_ns] | min) >= .lower_bound_ns'
  expect 0 "$sluice" replay "$sample" --bandwidth 1MB/s --json -
  out_is '.lower_bound_ns >= 40000000'
}

# A step that is quadratic in the events would pass neither limit.
test_cost_is_in_proportion() {
  "$here/generate" 200000 >big.json
  ulimit -v 100000 -t 30
  expect 0 "$sluice" report big.json --json - --svg big.svg --dot big.dot
  out_is '.operations == 50000 and .critical_path.length_ns == 125000000'
  has err "first 500 of 50000"
  (($(cat big.svg big.dot | wc -c) < 200000)) || fail "the pictures grow with the trace"
  expect 0 "$sluice" replay big.json --policy chain --json -
  out_is '.recorded.operations == 50000'
}

test_too_large_for_memory() {
  "$here/generate" 400000 >big.json
  ulimit -d 24000
  expect 1 "$sluice" report big.json
  has err "too large for the memory"
  expect 0 "$sluice" report big.json --operations 1000-2000
}

# Version 1, as the first release recorded it. Every later release must open this file.
test_version_1_stays_readable() {
  expect 0 "$sluice" report "$here/version-1.json" --json - --svg old.svg --dot old.dot
  is err ""
  out_is '.complete and .devices[0].kernels == 7 and .devices[0].bytes == 20484'
  out_is '.operations == 14 and .edges == {device: 11, host: 3} and .waits[0].line == 19'
  expect 0 "$sluice" replay "$here/version-1.json"
}

run_tests
