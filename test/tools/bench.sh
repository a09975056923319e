#!/usr/bin/env bash
# The arithmetic and the verdicts of `sluice bench`, on scripts that print made-up times.
. "$(dirname "$0")/common.sh"

# workload NAME KIND: its body, on standard input, sees the contender in $who.
workload() {
  if [[ ! -d bin ]]; then
    cp -a "$BUILD/bin" "$BUILD/lib" .
    mkdir -p bench/cpu22/llvm
    ln -s "$BUILD/lib/libomp.so.5" bench/cpu22/llvm
  fi
  {
    cat <<'END'
who=llvm${LIBOMP_NUM_HIDDEN_HELPER_THREADS-}${LIBOMP_USE_HIDDEN_HELPER_TASK-}
[[ $LD_LIBRARY_PATH == */llvm ]] || who=sluice
[[ $OMP_TARGET_OFFLOAD == mandatory ]] || exit 9
echo "$who $*" >>"$0.log"
run=$(grep -c "^$who " "$0.log")
took() { echo "$1 us per kernel"; }
END
    cat
  } | script "bench/cpu22/$1"
  jq -n --arg name "$1" --arg kind "$2" '{$name, $kind, program: $name, cpu: "7 8", tiny: "1"}' \
    >>entries
  jq -s '{version: 1, workloads: .}' entries >bench/workloads.json
}

result_is() { jq -e "$1" results.json >/dev/null || fail "not so: $1"; }

test_medians_best_and_mean() {
  workload first offload <<'END'
times=(0 1 50 2)
case $who in sluice) took "${times[run]}" ;; llvm2) took 4 ;; *) took 10 ;; esac
END
  workload second offload <<'END'
case $who in sluice) took 1 ;; llvm0) took 8 ;; *) took 20 ;; esac
END
  workload third host <<'END'
case $who in sluice) took 1 ;; llvm) took 100 ;; *) exit 1 ;; esac
END
  expect 0 env LIBOMP_USE_HIDDEN_HELPER_TASK=0 bin/sluice bench -r 3 --label 'a "b"' \
    --json results.json
  is err ""
  matches out '^first +us/kernel +2\.000 .* 10\.0 +4\.000 +2 helpers +5\.00x +2\.00x$'
  has out "LLVM's default: 10.00x (2 of 2"
  has out "LLVM's best: 4.00x (2 of 2"
  result_is '.version == 1 and .label == "a \"b\"" and .mean_offload_speedup.against_best == 4'
  result_is '.workloads[0].runs.Sluice.samples == [1, 2, 50]'
  (($(head -5 bench/cpu22/first.log | sort -u | wc -l) == 5)) || fail "runs were not interleaved"
}

test_baseline_failures_are_not_wins() {
  workload broken offload <<'END'
case $who in
  sluice) took 1 ;;
  llvm) kill -SEGV $$ ;;
  llvm1) exec sleep 60 ;;
  llvm2) took 5; exit 1 ;;
  llvm0) echo "no time here" ;;
esac
END
  workload flaky offload <<'END'
case $who$run in sluice*) took 1 ;; llvm11) kill -ABRT $$ ;; llvm12) took 3 ;; *) took 9 ;; esac
END
  expect 0 bin/sluice bench -r 2 -t 1 --json results.json
  matches out '^broken .* crashed +crashed .* - +-$'
  has out "broken, LLVM 1 helper: 1 of 1 runs gave no time; the last timed out"
  has out "no time here"
  matches out '^flaky .* 3\.000\* 1 helper'
  has out "LLVM's best: 3.00x (1 of 2"
  result_is '.workloads[0].speedup.against_best == null'
}

test_one_failure_of_sluice_fails() {
  workload wrong offload <<'END'
[[ $who$run != sluice2 ]] || { echo "wrong result" >&2; exit 1; }
took 1
END
  expect 1 bin/sluice bench -r 2
  matches out '^wrong .* - +-$'
  has out "wrong, Sluice: 1 of 2 runs gave no time; the last failed: wrong result"
}

test_selection_and_bad_input() {
  workload one offload <<<"took 1"
  workload two host <<<"took 1"
  expect 0 bin/sluice bench -r 1 host
  lacks out "one "
  has bench/cpu22/two.log "sluice 7 8"
  expect 0 bin/sluice bench -r 1 --tiny one
  has bench/cpu22/one.log "sluice 1"
  expect 2 bin/sluice bench three
  has err "  two"
  expect 2 bin/sluice bench -r 0
  expect 1 bin/sluice bench --flavour cpu7
  has err cpu7
  expect 1 bin/sluice bench --json absent/results.json
  has err absent/results.json
  echo '{"version": 2, "workloads": []}' >bench/workloads.json
  expect 1 bin/sluice bench
  has err "version 2"
}

run_tests
