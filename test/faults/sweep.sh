#!/usr/bin/env bash
# Runs the tour with the first request refused, then the second, until there are no more.
#
# usage: sweep.sh VARIABLE [SETTING=VALUE...]
# VARIABLE takes the number of the request. See shortage.c and ../models/common/refusal.h.
. "$(dirname "$0")/common.sh"

variable=$1 settings=("${@:2}")
construct='parallel region|tour\.c:[0-9]+|omp_[a-z_]+|loading the program|the end of a task|barrier|trace|completion of target tasks'
allocates='^(allocate|check_image|copy_2d|hsa_amd_memory_async_copy|cuLaunchKernel|hsa_amd_memory_pool_allocate)'

# Only builtins, for this runs thousands of times.
judge() {
  local line fatal=() errors=" " finished=false
  refused=""
  while read -r line; do
    case $line in
      refused\ *) refused=${line#* } ;;
      error\ from\ *) errors+="${line##* } " ;;
      done) finished=true ;;
      *) fail "$variable=$number: $line" ;;
    esac
  done <out
  while read -r line; do
    [[ $line == "sluice: "* ]] || fail "$variable=$number: stray output"
    [[ $line =~ ^sluice:\ ([a-z_]+): && $errors == *" ${BASH_REMATCH[1]} "* ]] ||
      [[ $line == *"going on with the other devices" ]] ||
      [[ $line == "sluice: llvm_omp_target_unlock_mem: "* ]] ||
      [[ ${OMP_TARGET_OFFLOAD:-} == default && $line == *"on the host"* ]] || fatal+=("$line")
  done <err

  if ((status == 0)); then
    $finished || fail "$variable=$number: it ended early, with success"
    ((${#fatal[@]} == 0)) || fail "$variable=$number: it went on after a failure"
    if [[ $errors == " " ]]; then ((++unharmed)); else ((++returned)); fi
  elif ((status == 4)); then
    ((${REFUSE_COUNT:-1} > 1)) || [[ ${OMP_TARGET_OFFLOAD:-} == default ]] ||
      fail "$variable=$number: one refusal made a routine fail twice"
    ((++returned))
  else
    ((status == 1)) || fail "$variable=$number: the status is $status"
    ((${#fatal[@]} == 1)) || fail "$variable=$number: expected one message"
    $finished || [[ ${fatal[0]} =~ $construct ]] ||
      fail "$variable=$number: the message names no construct"
    ((++ended))
  fi
  if [[ ${MODEL_REFUSE_AS:-} == memory && -z ${REFUSE_COUNT:-} && $refused =~ $allocates ]]; then
    [[ $status == 0 && $errors == " " ]] || fail "$variable=$number: it was not tried again"
  fi
}

test_each_in_turn() {
  local number refused unharmed=0 returned=0 ended=0
  export MODEL_DEVICES=2 "${settings[@]}"
  [[ $variable == MODEL_* ]] || PRELOAD=$BUILD/test/faults/libshortage.so
  for ((number = ${SWEEP_FROM:-1}; ; number++)); do
    export "$variable=$number"
    run tour
    judge
    [[ -n $refused ]] || break
  done
  ((number > 1 && status == 0)) || fail "nothing was refused, or the tour fails by itself"
  echo "$((number - 1)) refusals: $((unharmed - 1)) did no harm, $returned made a routine return" \
    "an error, $ended ended the program"
}

run_tests
