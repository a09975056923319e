#!/usr/bin/env bash
# Whatever goes wrong on one rank ends the job, with a message that names the rank.
#   IMPOSTOR, UNIFIED   impostor.c, and a program that requires unified shared memory
# shellcheck source=common.sh
source "$SOURCE/test/remote/common.sh"

mpiexec=$SOURCE/test/remote/local-mpiexec
rank=(-n 1 "$BUILD/bin/sluice" run --remote "$SCENES" chain)

# Each takes the impostor's role, and words of the message.
as_program() {
  ends_in_failure "$mpiexec" -n 1 "$IMPOSTOR" "$1" : "${rank[@]}"
  matches err "^sluice: rank 1 got a malformed message from rank 0: .*$2"
}

as_server() {
  ends_in_failure "$mpiexec" "${rank[@]}" : -n 1 "$IMPOSTOR" "$1"
  matches err "^sluice: rank 0 got a malformed message from rank 1: .*$2"
}

test_a_killed_server() {
  ends_in_failure remote 4 "$SCENES" server_is_killed
  matches err '^sluice: the server on rank 3 \(.*\) died: Killed$'
  (($(grep -c '^sluice:' err) == 1)) || fail "more than one rank was blamed"
}

test_a_kernel_that_exits() {
  ends_in_failure remote 3 "$SCENES" kernel_exits
  matches err 'the server on rank 2 .* exited with status 0'
}

test_a_kernel_that_reads_a_host_address() {
  ends_in_failure remote 2 "$SCENES" kernel_reads_a_host_address
  matches err 'the server on rank 1 .* died: .*only mapped data'
}

test_unified_shared_memory_is_refused() {
  expect 1 remote 2 "$UNIFIED"
  has err 'requires unified_shared_memory, which a remote device cannot give'
}

test_another_version() {
  ends_in_failure "$mpiexec" "${rank[@]}" : -n 1 "$IMPOSTOR" other-version
  matches err '^sluice: rank 1 has Sluice 99.0.0 .* but rank 0 has'
  ends_in_failure "$mpiexec" -n 1 "$IMPOSTOR" other-protocol : "${rank[@]}"
  matches err '^sluice: rank 0 has Sluice .*protocol 3.* but rank 1 has .*protocol 2'
}

test_broken_framing() {
  local side
  for side in as_program as_server; do
    $side stranger 'no greeting'
    $side oversized 'larger than the limit of 262144 bytes'
    $side cut-short 'cut short'
    $side unknown-kind 'kind 99'
    $side empty-record 'only 0 bytes'
    $side wrong-side 'no business'
  done
}

test_bad_orders() {
  as_program unknown-device 'no device 5'
  as_program unknown-kernel 'no kernel 0'
  as_program unknown-stream 'no stream 1'
  as_program missing-arguments '3 arguments'
  as_program missing-data '64 bytes'
  as_program beyond-ring 'does not fit the ring'
  as_program future-position 'no position 9'
  as_program missing-settings "the program's settings"
  as_program huge-image 'larger than the limit'
}

test_a_server_takes_orders_only_from_rank_0() {
  ends_in_failure "$mpiexec" "${rank[@]}" : "${rank[@]}" : -n 1 "$IMPOSTOR" usurper
  has err 'rank 1 got a malformed message from rank 2: that rank has no business'
}

test_bad_answers() {
  as_server unknown-stream 'no stream 3'
  as_server odd-reply 'reply'
}

run_tests
