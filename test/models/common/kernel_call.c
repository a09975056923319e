/* Runs a kernel's twin, and checks what the real kernel would rely on and the twin does not. */
#include "image.h"

#include "support/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

void kernel_call_begin(kernel_call *call, model_image *image, const char *name, kernel_role role,
                       const uint64_t *parameters, size_t count) {
  *call = (kernel_call){.image = image, .name = name, .role = role, .word_count = count};
  call->words = model_new((count + 1 + CALL_REGISTER_WORDS) * sizeof *call->words);
  call->used = model_new((count + 1) * sizeof *call->used);
  for (size_t i = 0; i < count; i++) {
    call->words[i] = (void *)parameters[i];
    if ((call->used[i] = region_at(call->words[i])))
      call->used[i]->uses++;
  }
  image->uses++;
}

void kernel_call_end(kernel_call *call) {
  for (size_t i = 0; i < call->word_count; i++)
    if (call->used[i])
      call->used[i]->uses--;
  call->image->uses--;
  free(call->words);
  free(call->used);
}

/* Addresses differ from run to run, so the log gives only their kind. */
void kernel_call_log(const kernel_call *call, uint64_t operation, unsigned queue,
                     const launch_shape *shape) {
  char arguments[4096] = "";
  size_t length = 0;
  for (size_t i = 0; model_logs() && i < call->word_count && length < sizeof arguments - 32; i++) {
    if (memory_is_device_address(call->words[i]) || region_is_on_device(call->used[i]))
      length += sprintf(arguments + length, "device,");
    else
      length += sprintf(arguments + length, "%#" PRIxPTR ",", (uintptr_t)call->words[i]);
  }
  model_note(EVENT_LAUNCH,
             "operation=%" PRIu64 " queue=%u kernel=%s grid=%u,%u,%u block=%u,%u,%u shared=%u "
             "arguments=%s",
             operation, queue, call->name, shape->blocks[0], shape->blocks[1], shape->blocks[2],
             shape->threads[0], shape->threads[1], shape->threads[2], shape->dynamic_shared_bytes,
             arguments);
}

static void *require_on_device(const kernel_call *call, uint64_t address, size_t bytes,
                               const char *what) {
  const region *found = region_holding((void *)address, bytes, call->name);
  MODEL_REQUIRE(region_is_on_device(found) && found->device == call->image->device,
                "%s: its %s is not in its device's memory", call->name, what);
  return (void *)address;
}

static void check_device_environment(const kernel_call *call) {
  const region *variable = image_variable(call->image, DEVICE_ENVIRONMENT_SYMBOL);
  if (!variable)
    return;
  const device_environment *seen = (const device_environment *)variable->start;
  MODEL_REQUIRE(seen->device_count, "%s: the device environment has not been written", call->name);
  if (seen->indirect_count) {
    const sluice_indirect_function *table = require_on_device(
        call, seen->indirect_table, seen->indirect_count * sizeof *table, "indirect-call table");
    for (size_t i = 0; i < seen->indirect_count; i++)
      MODEL_REQUIRE(table[i].device && (!i || table[i - 1].host <= table[i].host),
                    "%s: the indirect-call table is unsorted or incomplete", call->name);
  }
  model_note(EVENT_ENVIRONMENT,
             "debug=%u devices=%u device=%u shared=%u clock=%" PRIu64 " indirect=%" PRIu64
             " parallelism=%" PRIu64,
             seen->debug, seen->device_count, seen->device_number, seen->dynamic_shared_bytes,
             seen->clock_hertz, seen->indirect_count, seen->hardware_parallelism);
}

/* Leaves the counters as a kernel in mid-flight would, so that sharing them is noticed. */
static void take_launch_environment(const kernel_call *call) {
  const elf_symbol *symbol =
      elf_find_suffixed(&call->image->file, call->name, KERNEL_ENVIRONMENT_SUFFIX);
  kernel_environment kernel = {0};
  if (symbol && symbol->contents)
    memcpy(&kernel, symbol->contents, MIN(sizeof kernel, symbol->entry.st_size));
  if (!reduction_bytes(&kernel))
    return;
  launch_environment *launch =
      require_on_device(call, (uintptr_t)call->words[0], sizeof *launch, "launch environment");
  MODEL_REQUIRE(!launch->counters[0] && !launch->counters[1],
                "%s: the counters of its launch environment are not zero", call->name);
  launch->counters[0] = launch->counters[1] = 1;
  memset(require_on_device(call, launch->reduction_buffer, reduction_bytes(&kernel),
                           "reduction buffer"),
         0x5a, reduction_bytes(&kernel));
}

static void prepare(const kernel_call *call) {
  MODEL_LOCKED();
  model_image *image = call->image;
  if (call->role == KERNEL_CONSTRUCTS) {
    MODEL_REQUIRE(!image->constructed, "the module's constructors ran twice");
    image->constructed = true;
  }
  MODEL_REQUIRE(image->constructed, "%s ran before the module's constructors", call->name);
  /* A hand-written program that borrows an OpenMP kernel owes it no environment. */
  if (image->twin.is_plain)
    return;
  /* LLVM 22 writes the device environment only after the constructors have run. */
  if (call->role != KERNEL_ORDINARY)
    return;
  if (!image->has_run)
    check_device_environment(call);
  image->has_run = true;
  take_launch_environment(call);
}

bool kernel_call_run(const kernel_call *call) {
  if (model.kernel_microseconds)
    usleep(model.kernel_microseconds);
  if (model.failing_kernel && strstr(call->name, model.failing_kernel))
    return false;
  prepare(call);
  twin *stand_in = &call->image->twin;
  if (call->role == KERNEL_CONSTRUCTS) {
    twin_construct(stand_in);
  } else if (call->role == KERNEL_DESTRUCTS) {
    twin_destruct(stand_in);
  } else {
    void *function = twin_symbol(stand_in, call->name);
    MODEL_REQUIRE(function, "no file in MODEL_TWIN has the kernel %s", call->name);
    /* A plain twin's functions lack an OpenMP kernel's first parameter. */
    size_t skipped = stand_in->is_plain && call->word_count &&
                     elf_find_suffixed(&call->image->file, call->name, KERNEL_ENVIRONMENT_SUFFIX);
    twin_call(stand_in, function, call->word_count - skipped, call->words + skipped);
  }
  return true;
}
