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
[[ $LD_LIBRARY_PATH == */llvm ]] || who=sluice${SLUICE_POLICY-}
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

test_policy_sweep() {
  workload one offload <<'END'
case $who in sluiceserial) took 8 ;; sluicechaos) exit 1 ;; sluice*) took 2 ;; *) took 4 ;; esac
END
  expect 0 bin/sluice bench -r 2 --policy 'chain, serial' --json results.json --svg chart.svg \
    --label '<a> & b'
  matches out '^one +2\.000 +0% +8\.000 +0%$'
  result_is '.workloads[0].runs.serial.median == 8'
  is_svg chart.svg
  has chart.svg ">2.00x<"
  has chart.svg ">0.50x<"
  expect 1 bin/sluice bench -r 1 --policy all
  has out "one, chaos: 1 of 1 runs gave no time"
  expect 2 bin/sluice bench --policy serail
  has err round-robin
}

# With a fixed cost per task, efficiency is 50% where a task takes as long as that cost.
test_half_efficiency() {
  workload graphs offload <<'END'
case $who in
  sluice) took $(($4 / 1000 + 4)) ;;
  sluicechain) took $(($4 / 1000)) ;;
  llvm) took $(($4 / 1000 + 100)) ;;
  *) took $(($4 == 8000 ? 32 : $4 / 1000)) ;;
esac
END
  expect 0 bin/sluice bench -r 1 --graph FFT --width 3 --depth 5 --workers 2 --policy chain \
    --task-length 2us,8us,0.032ms --json results.json --svg chart.svg
  has bench/cpu22/graphs.log "sluice fft 3 5 8000 2"
  matches out '^  Sluice +33% +67% +89% +4\.00 us$'
  matches out '^  chain .* <= 2\.00 us$'
  matches out '^  LLVM default .* > 32\.0 us$'
  matches out '^  LLVM best +100% +25% +100% +12\.7 us$'
  result_is '.graphs.shapes.fft.Sluice.half_efficiency_ns == 4000'
  is_svg chart.svg
  expect 2 bin/sluice bench --graph ring
  has err "stencil, fft, tree, random"
  expect 2 bin/sluice bench --graph fft --task-length 2us,1us
  expect 2 bin/sluice bench --graph fft tree
  expect 2 bin/sluice bench --width 4
}

test_progress_only_on_a_terminal() {
  workload one offload <<<"took 1"
  expect 0 env script -qec "bin/sluice bench -r 2" /dev/null
  has out " 50%  one, "
}

run_tests
