#!/usr/bin/env bash
# A remote job from the outside: its output, its status, and what it sends.
# shellcheck source=common.sh
source "$SOURCE/test/remote/common.sh"

# count WORDS prints the number that --stats has before them.
count() { grep -oE "[0-9]+ $1" err | grep -oE '^[0-9]+' || fail "no count of $1"; }
at_most() { (($(count "$1") <= $2)) || fail "more than $2 $1"; }

test_output_appears_once() {
  expect 0 remote 3 "$SCENES" print
  sort -o out out
  is out $'from device 0\nfrom device 1\nfrom the program'
  is err ''
}

test_a_program_that_never_offloads_has_the_jobs_status() {
  expect 0 remote 3 echo once
  is out once
  expect 7 remote 2 sh -c 'exit 7'
  expect 127 remote 2 ./absent
  has err 'cannot run ./absent'
}

test_every_way_to_end_releases_the_servers() {
  local way
  for way in by_exit by_quick_exit at_once beside_a_waiting_thread after_counting_devices; do
    expect 0 remote 3 "$SCENES" "end_$way"
    is err ''
  done
  STATUS=5 expect 5 remote 3 "$SCENES" end_by_exit
  STATUS=6 expect 6 remote 2 "$SCENES" end_at_once
  ends_in_failure remote 3 "$SCENES" end_by_abort
  lacks err 'the server on rank'
  ends_in_failure remote 2 "$SCENES" end_by_exec
  has err 'rank 0 has not ended in order'
}

test_an_exit_leaves_no_server_waiting_for_the_rest_of_an_image() {
  PLUGIN=$BUILD/lib/sluice/plugin-mpi.so expect 0 remote 2 "$SCENES" end_while_an_image_is_sent
}

test_an_exit_abandons_large_copies() {
  expect 0 remote 2 "$SCENES" end_with_large_copies_pending
  is err ''
  MPI_TRANSPORT=tcp expect 0 remote 2 "$SCENES" end_with_large_copies_pending
  is err ''
}

test_a_forked_child_leaves_the_job_to_its_parent() {
  expect 0 remote 2 "$SCENES" forks
  has err 'does not work in the child of a fork'
}

test_only_the_first_program_of_a_script_gets_the_devices() {
  # shellcheck disable=SC2016 # the inner shell expands it
  expect 1 remote 2 sh -c '"$0" print && "$0" chain' "$SCENES"
  has out 'from device 0'
  has err "another process has taken this job's remote devices"
}

test_an_mpi_program_is_refused() {
  expect 1 remote 2 "$IMPOSTOR" stranger
  has err 'the program calls MPI_Init'
  has err 'without --remote'
}

test_one_rank_is_told_what_it_needs() {
  expect 2 remote 1 true
  has err 'needs at least two ranks'
  expect 2 "$BUILD/bin/sluice" run --remote true
  has err 'mpiexec -n 2 sluice run --remote'
}

test_binding_to_one_gpu_is_refused() {
  ends_in_failure remote 2 --bind-device "$SCENES" chain
  has err 'does not go with --remote'
}

test_idle_ranks_do_not_spin() {
  expect 0 remote 2 "$SCENES" rest
}

test_a_pause_ends_the_threads_of_rank_0() {
  expect 0 remote 2 "$SCENES" pauses
}

# 20,000 kernels.
test_a_chain_is_sent_ahead_in_batches() {
  expect 0 remote 2 --stats "$SCENES" chain
  at_most 'host edges' 0
  at_most 'host waits' 200
  at_most 'messages,' 2000
  at_most calls 50
}

test_a_small_value_goes_from_one_kernel_to_the_next_on_the_server() {
  expect 0 remote 2 --stats "$SCENES" copying_chain
  at_most 'copies held back' 0
  at_most 'host waits' 200
}

# 300 copies of 64 KiB, and as many kernels.
test_copies_and_edges_between_servers_pass_rank_0_by() {
  expect 0 remote 4 --stats "$SCENES" relay
  at_most 'host edges' 0
  at_most postponed 0
  at_most 'host waits' 10
  at_most 'bytes copied through rank 0' 8
}

test_a_trace_has_the_servers_times() {
  expect 0 remote 3 --trace trace.json "$SCENES" relay
  is err ''
  expect 0 "$BUILD/bin/sluice" report trace.json
  jq '[.[] | select(.cat == "kernel" and .dur > 0)] | length' trace.json >out
  is out 300
}

test_info_lists_the_servers_devices() {
  expect 0 remote 3 --cpu-devices 2 "$BUILD/bin/sluice" info
  has out 'cpu device 1: CPU on rank 1'
  has out 'cpu device 3: CPU on rank 2'
}

# Open MPI passes few variables on to other machines.
test_a_server_has_the_programs_settings_unless_it_has_its_own() {
  local rank=("$BUILD/bin/sluice" run --remote)
  expect 0 "$SOURCE/test/remote/local-mpiexec" \
    -n 1 env SLUICE_CPU_DEVICES=3 "${rank[@]}" "$BUILD/bin/sluice" info : \
    -n 1 "${rank[@]}" true : -n 1 "${rank[@]}" --cpu-devices 2 true
  has out 'cpu device 2: CPU on rank 1'
  has out 'cpu device 4: CPU on rank 2'
  lacks out 'cpu device 5'
}

run_tests
