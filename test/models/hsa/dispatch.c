/* Checks a dispatch packet and its arguments against the kernel's metadata. */
#include "dispatch.h"

#include "hsa/code_object.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

static launch_shape shape_of(const hsa_kernel_dispatch_packet_t *packet,
                             const model_symbol *symbol) {
  const kernel_metadata *kernel = &symbol->kernel;
  const char *name = symbol->name;
  uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
  launch_shape shape = {
      .threads = {packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z},
      .dynamic_shared_bytes = packet->group_segment_size - kernel->shared_bytes};
  MODEL_REQUIRE(packet->setup >= 1 && packet->setup <= 3 && !packet->reserved0 &&
                    !packet->reserved2,
                "%s: its packet has bad dimensions or reserved fields", name);
  for (int axis = 0; axis < 3; axis++) {
    MODEL_REQUIRE(grid[axis] && shape.threads[axis] && grid[axis] % shape.threads[axis] == 0 &&
                      (axis < packet->setup || grid[axis] == 1),
                  "%s: its grid is not a whole number of blocks in its dimensions", name);
    shape.blocks[axis] = grid[axis] / shape.threads[axis];
  }
  MODEL_REQUIRE((uint64_t)shape.threads[0] * shape.threads[1] * shape.threads[2] <=
                    kernel->max_threads,
                "%s: its blocks are larger than it was compiled for", name);
  MODEL_REQUIRE(packet->group_segment_size >= kernel->shared_bytes &&
                    packet->group_segment_size <= SHARED_BYTES,
                "%s: a group segment of %u bytes", name, packet->group_segment_size);
  MODEL_REQUIRE(packet->private_segment_size >= kernel->private_bytes + kernel->stack_is_dynamic,
                "%s: its private segment is too small", name);
  return shape;
}

/* The offsets are spelt out here, so that they check the plugin's struct. */
static void check_hidden(const dispatch *self, const kernel_metadata *kernel,
                         const launch_shape *shape, uint16_t dimensions) {
  enum { BLOCKS = 0, THREADS = 12, DIMENSIONS = 64, DYNAMIC_SHARED = 120, BYTES = 256 };
  char seen[BYTES] = {0}, expected[BYTES] = {0};
  size_t bytes = MIN(kernel->hidden_bytes, BYTES);
  memcpy(seen, self->announced + kernel->hidden_offset, bytes);
  memcpy(expected + BLOCKS, shape->blocks, sizeof shape->blocks);
  for (size_t axis = 0; axis < 3; axis++)
    memcpy(expected + THREADS + 2 * axis, &shape->threads[axis], 2);
  memcpy(expected + DIMENSIONS, &dimensions, sizeof dimensions);
  /* LLVM leaves out what the user's setting adds. */
  uint32_t shared;
  memcpy(&shared, seen + DYNAMIC_SHARED, sizeof shared);
  shared = MIN(shared, shape->dynamic_shared_bytes);
  memcpy(expected + DYNAMIC_SHARED, &shared, sizeof shared);
  for (size_t at = 0; at < bytes; at++)
    MODEL_REQUIRE(seen[at] == expected[at], "%s: byte %zu of its hidden arguments is wrong",
                  self->call.name, at);
}

static void take_arguments(dispatch *self, const void *address, int gpu, const char *name) {
  self->announced = model_new(self->argument_bytes + 1);
  if (!self->argument_bytes)
    return;
  self->arguments = memory_reach(gpu, address, self->argument_bytes, &self->argument_memory, name);
  MODEL_REQUIRE(self->argument_memory->holds_arguments && (uintptr_t)address % 16 == 0,
                "%s: its arguments are misaligned or not in the pool for arguments", name);
  self->argument_memory->uses++;
  memcpy(self->announced, self->arguments, self->argument_bytes);
}

static kernel_role role_of(const char *name) {
  if (strcmp(name, CONSTRUCTOR_KERNEL) == 0)
    return KERNEL_CONSTRUCTS;
  return strcmp(name, DESTRUCTOR_KERNEL) == 0 ? KERNEL_DESTRUCTS : KERNEL_ORDINARY;
}

void dispatch_begin(dispatch *self, const hsa_kernel_dispatch_packet_t *packet, int gpu,
                    uint64_t operation, unsigned queue) {
  const model_symbol *symbol = handle_check(packet->kernel_object, HANDLE_SYMBOL, "a dispatch");
  const kernel_metadata *kernel = &symbol->kernel;
  MODEL_REQUIRE(!symbol->variable && symbol->image->device == gpu,
                "%s is not a kernel of the queue's GPU", symbol->name);
  launch_shape shape = shape_of(packet, symbol);
  self->argument_bytes = kernel->argument_bytes;
  take_arguments(self, packet->kernarg_address, gpu, symbol->name);
  kernel_call_begin(&self->call, symbol->image, symbol->name, role_of(symbol->name),
                    (const uint64_t *)self->announced, kernel->parameter_count);
  check_hidden(self, kernel, &shape, packet->setup);
  for (size_t i = 0; i < kernel->parameter_count; i++) {
    region *used = self->call.used[i];
    if (used && used->kind == REGION_PINNED)
      memory_reach(gpu, self->call.words[i], 1, &used, symbol->name);
  }
  kernel_call_log(&self->call, operation, queue, &shape);
  model_note(EVENT_PACKET, "dispatch fences=%#x dimensions=%u private=%u group=%u",
             packet->header >> HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE, packet->setup,
             packet->private_segment_size, packet->group_segment_size);
}

static void check_arguments_are_unchanged(const dispatch *self) {
  MODEL_REQUIRE(!self->arguments ||
                    memcmp(self->arguments, self->announced, self->argument_bytes) == 0,
                "%s: its arguments changed before it had finished", self->call.name);
}

bool dispatch_run(const dispatch *self) {
  check_arguments_are_unchanged(self);
  return kernel_call_run(&self->call);
}

void dispatch_end(dispatch *self) {
  check_arguments_are_unchanged(self);
  if (self->argument_memory)
    self->argument_memory->uses--;
  kernel_call_end(&self->call);
  free(self->announced);
}

/* As in LLVM 19's device library, with its mistaken bound. */
static uintptr_t heap_allocate(uintptr_t bytes, void *variable) {
  device_heap *heap = variable;
  bytes = roundup(bytes, 16);
  uint64_t start = atomic_fetch_add((_Atomic uint64_t *)&heap->next, bytes);
  if (start + bytes > (uintptr_t)heap + heap->reach)
    queue_trap();
  MODEL_LOCKED();
  MODEL_REQUIRE(region_is_on_device(region_holding((void *)start, bytes, "malloc")),
                "malloc has left its heap, or was given none");
  return start;
}

static uintptr_t heap_free(uintptr_t address, void *unused) {
  (void)address, (void)unused;
  return 0;
}

void heap_attach(model_image *image) {
  const region *variable = image_variable(image, DEVICE_HEAP_SYMBOL);
  if (!variable)
    return;
  twin_replace_import(&image->twin, "malloc", heap_allocate, variable->start);
  twin_replace_import(&image->twin, "free", heap_free, NULL);
}
