#!/usr/bin/env bash
# examples/halo under Open MPI's mpiexec, over shared memory. The program checks every cell.
. "$(dirname "$0")/../tools/common.sh"

if [[ $("$MPIEXEC" --version) != *Open* ]]; then
  echo "skipped: this uses options of Open MPI's mpiexec"
  exit 77
fi
sluice=$BUILD/bin/sluice
halo=$BUILD/test/ranks/$FLAVOUR/halo
export OMP_TARGET_OFFLOAD=mandatory

launch() {
  local model=()
  [[ $FLAVOUR != sm90 ]] || model=(LD_LIBRARY_PATH="$BUILD/test/models/cuda" MODEL_DEVICES=4
    MODEL_TWIN="$BUILD/test/ranks/cpu19/halo" MODEL_SERIAL=$$)
  env "${model[@]}" TMPDIR="$PWD" timeout -k 5 120 "$MPIEXEC" --allow-run-as-root --oversubscribe \
    --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo "$@" </dev/null
}

# solves RANKS STEPS [COMMAND...]
solves() {
  expect 0 launch -n "$1" "${@:3}" "$sluice" run --bind-device -- "$halo" "$2" 5 24
  is out "$1 ranks, $2 steps: 0 of $(($1 * 120)) cells are wrong"
}

test_results() {
  OMP_NUM_THREADS=1 solves 1 40
  OMP_NUM_THREADS=2 solves 2 41
  OMP_NUM_THREADS=1 SLUICE_POLICY=chaos solves 4 20
}

# Each rank has one thread, which must also run the tasks that start its messages.
test_two_ranks_on_one_core() {
  local core
  core=$(taskset -cp $$ | grep -oE '[0-9]+$')
  solves 2 400 taskset -c "$core"
}

test_traces_are_merged() {
  echo stale >run.json
  OMP_NUM_THREADS=1 SLUICE_TRACE=run.json solves 3 10
  [[ $(echo run.json*) == "run.json.rank0 run.json.rank1 run.json.rank2" ]] || fail "$(ls)"
  expect 0 "$sluice" report run.json --json - --svg run.svg
  is err ""
  jq -e '.complete and [.ranks[].rank] == [0, 1, 2] and .edges.host > 0 and .edges.device > 0 and
    [.devices[] | [.rank, .kernels]] == [[0, 30], [1, 30], [2, 30]]' out >/dev/null ||
    fail "the report is wrong"
  is_svg run.svg
}

# Rank 1 sends nothing until rank 0 has computed its interior.
test_kernels_run_while_messages_are_under_way() {
  local run=("$sluice" run --trace run.json -- "$halo" 3 5 24) job
  OMP_NUM_THREADS=1 launch -n 1 "${run[@]}" : \
    -n 1 env LD_PRELOAD="$BUILD/test/ranks/libheld-messages.so" "${run[@]}" >out 2>err &
  job=$!
  until grep -qs '"cat":"kernel"' run.json.rank0; do
    kill -0 "$job" || fail "no kernel ran without rank 1's messages"
    sleep 0.05
  done
  cp run.json.rank0 early.json
  touch release
  wait "$job" || fail "the job failed"
  is out "2 ranks, 3 steps: 0 of 240 cells are wrong"
  ! grep -q '"cat":"copy_in".*"construct":"update"' early.json || fail "a halo had arrived"
  matches run.json.rank0 '"cat":"copy_in".*"construct":"update"'
}

run_tests
