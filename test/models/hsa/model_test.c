/* The model must be able to fail a test: it stops misuse, and reorders what is left unordered.
 *
 * usage: hsa-model-test PROGRAM, where PROGRAM holds the contract suite's kernels for gfx90a. */
#include "common/environment.h"
#include "hsa/code_object.h"
#include "scenes.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

#define SYSTEM_FENCES                                                                              \
  (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |                             \
   HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)
enum { UNORDERED = SYSTEM_FENCES, ORDERED = SYSTEM_FENCES | 1 << HSA_PACKET_HEADER_BARRIER };

/* Of the kernel in `append`, which does *cell = *cell * 31 + digit. */
typedef struct append_arguments {
  uint64_t environment, *cell, digit;
  hidden_arguments hidden;
  uint64_t padding;
} append_arguments;

static sluice_image code;
static hsa_agent_t agents[4], host, gpu;
static hsa_amd_memory_pool_t pools[8];
static hsa_queue_t *queue;
static hsa_executable_t executable;
static hsa_signal_t gate, done[2]; /* only the host lowers the gate */
static uint64_t *cell, *peer_cell, *pinned;
static append_arguments *arguments;

static void must(hsa_status_t result) {
  if (result != HSA_STATUS_SUCCESS)
    _exit(BROKEN);
}

static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void *count) {
  pools[(*(int *)count)++] = pool;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_agent(hsa_agent_t agent, void *pool_count) {
  agents[*(int *)pool_count / 2] = agent;
  return hsa_amd_agent_iterate_memory_pools(agent, note_pool, pool_count);
}

static void allocate(int pool, bool on_host, void **memory) {
  must(hsa_amd_memory_pool_allocate(pools[pool], 4096, 0, memory));
  if (on_host)
    must(hsa_amd_agents_allow_access(1, &gpu, NULL, memset(*memory, 0, 4096)));
}

/* Two processors come first, then the GPUs, and each has two pools. */
void open_driver(void) {
  must(hsa_init());
  must(hsa_iterate_agents(note_agent, &(int){0}));
  host = agents[0];
  gpu = agents[2];
  allocate(0, true, (void **)&pinned);
  allocate(1, true, (void **)&arguments);
  allocate(4, false, (void **)&cell);
  allocate(6, false, (void **)&peer_cell);
  must(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
  must(hsa_signal_create(1, 0, NULL, &gate));
  for (int i = 0; i < 2; i++)
    must(hsa_signal_create(1, 0, NULL, &done[i]));
}

static void await(hsa_signal_t signal) {
  while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED)) {
  }
}

static void upload(const void *from, const hsa_signal_t *after, hsa_signal_t signal) {
  must(
      hsa_amd_memory_async_copy(cell, gpu, from, host, sizeof *cell, after != NULL, after, signal));
}

static void push(const void *packet) {
  uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  memcpy((char *)queue->base_address + index % queue->size * 64, packet, 64);
  hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void barrier(hsa_signal_t awaited) {
  push(&(hsa_barrier_and_packet_t){.header = UNORDERED | HSA_PACKET_TYPE_BARRIER_AND,
                                   .dep_signal = {[4] = awaited}});
}

static uint64_t look_up(const char *part, const char *suffix, hsa_executable_symbol_info_t what) {
  elf_file file;
  hsa_executable_symbol_t symbol = {0};
  uint64_t value = 0;
  if (elf_open(&file, code.bytes, code.size))
    _exit(BROKEN);
  for (size_t i = 0; i < file.symbol_count; i++)
    if (strstr(file.symbols[i].name, part) && strstr(file.symbols[i].name, suffix))
      must(hsa_executable_get_symbol_by_name(executable, file.symbols[i].name, &gpu, &symbol));
  elf_close(&file);
  must(hsa_executable_symbol_get_info(symbol, what, &value));
  return value;
}

static hsa_kernel_dispatch_packet_t packet_for(const char *kernel, void *its_arguments,
                                               hsa_signal_t signal) {
  return (hsa_kernel_dispatch_packet_t){
      .header = ORDERED | HSA_PACKET_TYPE_KERNEL_DISPATCH,
      .setup = 1,
      .workgroup_size_x = 1,
      .workgroup_size_y = 1,
      .workgroup_size_z = 1,
      .grid_size_x = 1,
      .grid_size_y = 1,
      .grid_size_z = 1,
      .private_segment_size = 64,
      .kernel_object = look_up(kernel, DESCRIPTOR_SUFFIX, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT),
      .kernarg_address = its_arguments,
      .completion_signal = signal};
}

static const hidden_arguments one_thread = {
    .blocks = {1, 1, 1}, .threads = {1, 1, 1}, .dimensions = 1};

static void start_module(void) {
  hsa_code_object_reader_t reader;
  must(hsa_code_object_reader_create_from_memory(code.bytes, code.size, &reader));
  must(hsa_executable_create_alt(HSA_PROFILE_FULL, 0, NULL, &executable));
  must(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
  must(hsa_executable_freeze(executable, NULL));
  ((device_environment *)look_up(DEVICE_ENVIRONMENT_SYMBOL, "",
                                 HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS))
      ->device_count = 1;
  hsa_kernel_dispatch_packet_t packet = packet_for(
      CONSTRUCTOR_KERNEL, memcpy(&arguments[2], &one_thread, sizeof one_thread), done[0]);
  push(&packet);
  await(done[0]);
  hsa_signal_store_relaxed(done[0], 1);
}

/* Number 0 or 1, which appends the digit 1 or 2. */
static hsa_kernel_dispatch_packet_t append(int number) {
  if (!executable.handle)
    start_module();
  arguments[number] = (append_arguments){NO_LAUNCH_ENVIRONMENT, pinned, number + 1, one_thread, 0};
  return packet_for("_append_", &arguments[number], done[number]);
}

static void push_behind_the_gate(void) {
  hsa_kernel_dispatch_packet_t packet = append(0);
  barrier(gate);
  push(&packet);
}

static void reset_a_signal_that_a_packet_awaits(void) {
  upload(pinned, NULL, done[0]);
  barrier(gate);
  barrier(done[0]);
  await(done[0]);
  hsa_signal_store_relaxed(done[0], 1);
}

static void reset_a_signal_of_queued_work(void) {
  upload(pinned, &gate, done[0]);
  hsa_signal_store_relaxed(done[0], 1);
}

static void destroy_a_signal_that_a_copy_awaits(void) {
  upload(pinned, &gate, done[0]);
  hsa_signal_destroy(gate);
}

static void reuse_a_signal_without_a_reset(void) {
  upload(pinned, NULL, done[0]);
  await(done[0]);
  upload(pinned, NULL, done[0]);
}

static void wait_for_a_later_copy(void) {
  upload(pinned, &done[1], done[0]);
  upload(pinned, NULL, done[1]);
}

static void copy_pageable_memory(void) {
  upload(&(uint64_t){0}, NULL, done[0]);
}

static void copy_locked_memory_by_its_host_address(void) {
  static uint64_t locked;
  must(hsa_amd_memory_lock(&locked, sizeof locked, NULL, 0, &(void *){0}));
  upload(&locked, NULL, done[0]);
}

static void copy_from_a_peer_without_access(void) {
  hsa_amd_memory_async_copy(cell, gpu, peer_cell, agents[3], 8, 0, NULL, done[0]);
}

static void free_memory_in_use(void) {
  upload(pinned, &gate, done[0]);
  hsa_amd_memory_pool_free(pinned);
}

static void announce_an_unwritten_packet(void) {
  hsa_queue_add_write_index_relaxed(queue, 1);
  barrier(gate);
}

static void overflow_the_queue(void) {
  for (uint32_t i = 0; i <= queue->size; i++)
    barrier(gate);
}

static void change_queued_arguments(void) {
  push_behind_the_gate();
  arguments[0].digit++;
  hsa_signal_store_relaxed(gate, 0);
  await(done[0]);
}

static void destroy_an_executable_in_use(void) {
  push_behind_the_gate();
  hsa_executable_destroy(executable);
}

#define SPOILT_PACKET(name, change)                                                                \
  static void name(void) {                                                                         \
    hsa_kernel_dispatch_packet_t packet = append(0);                                               \
    (change);                                                                                      \
    push(&packet);                                                                                 \
  }
SPOILT_PACKET(count_blocks_instead_of_threads, packet.workgroup_size_x = 64)
SPOILT_PACKET(leave_out_the_hidden_arguments, arguments[0].hidden.blocks[0] = 0)
SPOILT_PACKET(use_the_wrong_pool, packet.kernarg_address = pinned)
SPOILT_PACKET(leave_out_the_fences, packet.header &= ~SYSTEM_FENCES)

static void misuse_is_stopped_and_named(void **state) {
  (void)state;
  static const misuse cases[] = {
      {reset_a_signal_that_a_packet_awaits, "still awaited"},
      {reset_a_signal_of_queued_work, "yet to complete"},
      {destroy_a_signal_that_a_copy_awaits, "still awaited"},
      {reuse_a_signal_without_a_reset, "not reset"},
      {wait_for_a_later_copy, "can deadlock"},
      {copy_pageable_memory, "nor pinned"},
      {copy_locked_memory_by_its_host_address, "nor pinned"},
      {copy_from_a_peer_without_access, "not been given access"},
      {free_memory_in_use, "still uses"},
      {announce_an_unwritten_packet, "unwritten packet"},
      {overflow_the_queue, "overflowed"},
      {change_queued_arguments, "arguments changed"},
      {destroy_an_executable_in_use, "still queued"},
      {count_blocks_instead_of_threads, "whole number of blocks"},
      {leave_out_the_hidden_arguments, "hidden arguments"},
      {use_the_wrong_pool, "pool for arguments"},
      {leave_out_the_fences, "system-scope release"},
  };
  expect_all_stopped(cases, sizeof cases / sizeof *cases);
}

/* The scenes below exit with the number of whichever ran last, 1 or 2. */
static void run_two_kernels(unsigned header, bool with_barrier) {
  hsa_kernel_dispatch_packet_t packets[] = {append(0), append(1)};
  for (int i = 0; i < 2; i++) {
    packets[i].header = header | HSA_PACKET_TYPE_KERNEL_DISPATCH;
    if (i && with_barrier)
      barrier(done[0]);
    push(&packets[i]);
  }
  await(done[0]);
  await(done[1]);
  _exit((int)(*pinned % 31));
}

static void kernels_race(void) {
  run_two_kernels(UNORDERED, false);
}

static void kernels_with_barrier_bits(void) {
  run_two_kernels(ORDERED, false);
}

static void kernels_with_a_barrier_packet(void) {
  run_two_kernels(UNORDERED, true);
}

static void a_queue_is_ordered_only_by_barriers(void **state) {
  (void)state;
  assert_int_equal(values_seen(kernels_race), 1 << 1 | 1 << 2);
  assert_int_equal(values_seen(kernels_with_barrier_bits), 1 << 2);
  assert_int_equal(values_seen(kernels_with_a_barrier_packet), 1 << 2);
}

static void run_two_copies(const hsa_signal_t *between) {
  pinned[0] = 1;
  pinned[1] = 2;
  upload(&pinned[0], NULL, done[0]);
  upload(&pinned[1], between, done[1]);
  must(hsa_amd_memory_async_copy(pinned, host, cell, gpu, sizeof *cell, 2, done, gate));
  await(gate);
  _exit((int)*pinned);
}

static void copies_race(void) {
  run_two_copies(NULL);
}

static void copies_with_a_signal(void) {
  run_two_copies(&done[0]);
}

static void copies_are_ordered_only_by_signals(void **state) {
  (void)state;
  assert_int_equal(values_seen(copies_race), 1 << 1 | 1 << 2);
  assert_int_equal(values_seen(copies_with_a_signal), 1 << 2);
}

int main(int argc, char **argv) {
  code = scenes_image(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(misuse_is_stopped_and_named),
      cmocka_unit_test(a_queue_is_ordered_only_by_barriers),
      cmocka_unit_test(copies_are_ordered_only_by_signals),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
