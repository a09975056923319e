#!/usr/bin/env bash
# finds_mistakes.sh RUN SANITIZER PROGRAM shows that a sanitized run can fail, on mistakes.c.
set -euo pipefail
run=("$@")

# expect MISTAKE PATTERN... needs a failure, and a line of the report for each pattern.
expect() {
  local mistake=$1 report pattern
  shift
  if report=$("${run[@]}" "$mistake" 2>&1); then
    echo "$mistake was not reported"
    exit 1
  fi
  for pattern; do
    if ! grep -qE "$pattern" <<<"$report"; then
      printf '%s\n%s: the report above lacks "%s"\n' "$report" "$mistake" "$pattern"
      exit 1
    fi
  done
}

"${run[@]}" make_no_mistake
if [[ $2 == thread ]]; then
  expect read_beside_a_copy_back 'ThreadSanitizer: data race' 'memory_copy|unpack'
else
  expect copy_into_a_freed_buffer use-after-poison
  expect pass_a_misaligned_array 'offload/.*runtime error: load of misaligned'
  expect leak_in_a_task 'LeakSanitizer: detected memory leaks'
  # Only the CPU device's kernels are instrumented.
  [[ $3 != *-address ]] || expect write_past_a_buffer use-after-poison __omp_offloading
fi
