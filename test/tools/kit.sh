#!/usr/bin/env bash
# The GPU kit of a FLAVOUR, assembled and run on its driver model.
. "$(dirname "$0")/common.sh"

test_kit_on_the_model() {
  local kit="$PWD/my kit" sample supplied='lib[cm]\.so' by_hand=' .* [0-9.]+ +[0-9.]+x$'
  [[ $FLAVOUR == sm90 ]] || supplied+='|libstdc|libgcc_s' by_hand=''
  expect 0 "$SOURCE/scripts/kit/assemble" "$BUILD" "$kit" "$FLAVOUR"
  expect 0 find "$kit" -type l -exec realpath -e {} +
  ! grep -vF "$kit/" out || fail "a link leaves the kit"
  expect 0 env LD_LIBRARY_PATH="$kit/bench/$FLAVOUR/llvm:$kit/lib:$kit/support" \
    ldd "$kit"/{bin/sluice,lib/sluice/*.so,bench/"$FLAVOUR"/chain}
  ! grep -F '=>' out | grep -vF "=> $kit/" | grep -vE "^\s($supplied)" ||
    fail "a library is missing"

  # ctest runs the test programs anyway, so one that needs helper libraries is enough here.
  sample=$(grep ^shared_libraries "$kit/tests.list")
  script "$kit/tests/skips" <<<"exit 77"
  script "$kit/tests/fails" <<<"exit 1"
  printf '%s\nskips\tnone\n' "$sample" >"$kit/tests.list"
  expect 0 "$kit/check" --model
  has out "not a GPU"
  has out "tests: 1 passed, 0 failed, 1 skipped"
  matches out "^chain +us/kernel( +[-0-9.]+){4}$by_hand"
  has results/bench.json "not a GPU"

  printf '%s\nfails\tnone\n' "$sample" >"$kit/tests.list"
  jq '.workloads |= .[:1]' "$BUILD/bench/workloads.json" >"$kit/bench/workloads.json"
  expect 1 "$kit/check" --model
  has out "failed: fails (exit status 1"
}

run_tests
