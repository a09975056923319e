#!/usr/bin/env bash
# `sluice report` on the traces of several ranks, each made from the made-up sample.
. "$(dirname "$0")/../tools/common.sh"

sluice=$BUILD/bin/sluice
sample=$SOURCE/test/traces/made-up.json

out_is() { jq -e "$1" out >/dev/null || fail "not so: $1"; }

# rank N RANKS MICROSECONDS_LATE [FILTER]
rank() {
  jq -c ".[0].args += {rank: $1, ranks: $2, job: \"${JOB-7}\", machine: \"node$1\",
    start: (1.8e15 + $3)} | .[] | ${4-.}" "$sample" >"${NAME-t.json}.rank$1"
}

test_figures() {
  rank 0 2 0
  rank 1 2 50 'if .cat == "kernel" and .args.line == 50 then .dur += 10 else . end'
  expect 0 "$sluice" report t.json --json -
  is err ""
  out_is '.complete and .operations == 12 and .edges == {device: 4, host: 2}'
  out_is '[.ranks[] | [.rank, .machine, .operations, .start_ns]] ==
    [[0, "node0", 6, 0], [1, "node1", 6, 50000]] and .ranks[0].end_ns == 200000'
  out_is '.run_ns == .ranks[1].end_ns and .ranks[0].hidden_copy_share == 0.4'
  out_is '[.devices[] | [.rank, .device, .kernel_ns]] == [[0, 0, 75000], [1, 0, 85000]]'
  out_is '.critical_path | .rank == 1 and .length_ns == 110000'
  out_is '.waits[0] | .line == 40 and .count == 2 and .time_ns == 94000'
  cp out expected
  expect 0 "$sluice" report t.json.rank1 t.json.rank0 --json -
  cmp -s out expected || fail "naming the files gave another result"
}

test_summary_and_pictures() {
  local n
  for n in {0..11}; do rank "$n" 12 0 "if .cat == \"kernel\" then .dur -= $n / 2 else . end"; done
  expect 0 "$sluice" report t.json --svg t.svg --dot t.dot
  [[ $(grep -oE '^ +[0-9]+  node[0-9]+' out | xargs) == "0 node0 1 node1 10 node10 11 node11" ]] ||
    fail "the table lacks the busiest and idlest ranks"
  has out "all 12 ranks"
  has out "Critical path: rank 0, 100 us"
  (($(wc -l <out) <= 24 && $(wc -L <out) <= 80)) || fail "the summary does not fit a screen"
  is_svg t.svg
  has t.svg "rank 10, device 0: CPU"
  has t.dot 'n60 [label="rank 10, 1: target'
  has t.dot "n60 -> n62;"
}

test_operations_are_chosen_in_each_rank() {
  rank 0 2 0 && rank 1 2 0
  expect 0 "$sluice" report t.json --operations 2-3 --json -
  out_is '[.ranks[].operations] == [2, 2] and .edges.device == 2'
}

test_one_rank_alone() {
  rank 0 2 0 && rank 1 2 0
  "$sluice" report "$sample" --json expected >/dev/null
  expect 0 "$sluice" report t.json.rank1 --json -
  cmp -s out expected || fail "one rank is not read as a plain trace"
  expect 0 "$sluice" replay t.json.rank1
  expect 1 "$sluice" replay t.json
  has err "such as t.json.rank0"
}

test_files_of_earlier_jobs_are_left_out() {
  rank 3 4 0 && JOB=6 rank 1 3 0
  rank 0 3 900 && rank 2 3 901
  cp t.json.rank0 t.json.rank0.4242
  expect 0 "$sluice" report t.json --json -
  out_is '[.ranks[].rank] == [0, 2]'
  has err "leaving out t.json.rank1"
  has err "leaving out t.json.rank3"
  has err "no trace of rank 1"
}

test_ranks_far_apart() {
  rank 0 2 0 && rank 1 2 3600e6
  expect 0 "$sluice" report t.json
  has err "t.json.rank0 began 60 minutes before t.json.rank1"
  rank 1 2 1e14
  expect 1 "$sluice" report t.json
  has err "days before"
}

test_a_truncated_rank() {
  rank 0 2 0 && rank 1 2 0 'select(.name != "sluice_end")'
  expect 0 "$sluice" report t.json --json -
  has err "t.json.rank1 is truncated"
  out_is '[.complete, .ranks[].complete] == [false, true, false]'
}

test_names_stay_text() {
  export NAME='a[1] *.json'
  rank 0 2 0 '.args.machine = "\u001b[2J"' && rank 1 2 0
  expect 0 "$sluice" report "$NAME"
  has out "?[2J"
}

test_refusals() {
  rank 0 2 0 && rank 1 2 0
  expect 1 "$sluice" report t.json.rank0 "$sample"
  has err "not the trace of an MPI rank"
  expect 1 "$sluice" report t.json.rank0 ./t.json.rank0
  has err "both of rank 0"
  expect 1 "$sluice" report t.json.rank0 <(cat t.json.rank1)
  has err "must be files"
  expect 1 "$sluice" report t.json --json t.json.rank1
  has err "would destroy the trace"
  rank 1 2 0 '(.args | .op | numbers) *= 1e13'
  expect 1 "$sluice" report t.json
  has err '"op" is too large'
  rank 2 2 0
  expect 1 "$sluice" report t.json
  has err '"rank" is not a number from 0 to 1'
}

run_tests
