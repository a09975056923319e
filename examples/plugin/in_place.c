/* The smallest device plugin. Its two devices run x86-64 images, and finish each copy and kernel
 * inside the call that submits it. A real one queues the work, and raises `completed` later.
 *
 *   cc -shared -fPIC $(pkg-config --cflags sluice) in_place.c -o in_place.so
 *   SLUICE_PLUGIN=./in_place.so sluice run -- ./solver
 *
 * Kernels run on the program's own threads, so they must not use `teams` or `parallel`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sluice/plugin.h>

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEVICES = 2, ALIGNMENT = 256, REGISTER_WORDS = 6, STACK_WORDS = 58 };

struct sluice_device {
  int index;
};

/* The file stays open, for dlopen would take another image of the same name for this one. */
struct sluice_module {
  int file;
  void *library;
};

static const sluice_host *host;
static sluice_device devices[DEVICES] = {{0}, {1}};

static sluice_status open_plugin(const sluice_host *given, int *device_count) {
  host = given;
  *device_count = DEVICES;
  return SLUICE_OK;
}

static sluice_status describe(int index, sluice_device_info *info) {
  *info = (sluice_device_info){.name = "In-place example",
                               .architecture = "x86-64",
                               .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                               .compute_streams = 1,
                               .copies_pageable = true};
  snprintf(info->uid, sizeof info->uid, "in-place-%d", index);
  return SLUICE_OK;
}

static sluice_status image_fits(int index, const sluice_image *image) {
  Elf64_Ehdr header;
  memcpy(&header, image->bytes, sizeof header);
  if (header.e_machine != EM_X86_64)
    return host->fail(SLUICE_UNSUPPORTED, "in-place device %d runs x86-64, not ELF machine %d",
                      index, header.e_machine);
  return SLUICE_OK;
}

static sluice_status device_open(int index, sluice_device **device) {
  *device = &devices[index];
  return SLUICE_OK;
}

static void device_close(sluice_device *device) {
  (void)device;
}

static void module_unload(sluice_module *module) {
  if (module->library)
    dlclose(module->library);
  if (module->file >= 0)
    close(module->file);
  free(module);
}

static sluice_status module_load(sluice_device *device, const sluice_image *image,
                                 sluice_module **loaded) {
  sluice_module *module = calloc(1, sizeof *module);
  if (!module)
    return host->fail(SLUICE_NO_MEMORY, "no memory to load an image");
  char path[32];
  module->file = memfd_create("image", MFD_CLOEXEC);
  snprintf(path, sizeof path, "/proc/self/fd/%d", module->file);
  if (write(module->file, image->bytes, image->size) != (ssize_t)image->size ||
      !(module->library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) {
    module_unload(module);
    return host->fail(SLUICE_FAILED, "cannot load an image on in-place device %d", device->index);
  }
  *loaded = module;
  return SLUICE_OK;
}

static sluice_status module_variable(sluice_module *module, const char *name, void **address,
                                     size_t *bytes) {
  Dl_info where;
  const Elf64_Sym *symbol;
  void *found = dlsym(module->library, name);
  if (!found || !dladdr1(found, &where, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
    return host->fail(SLUICE_NOT_FOUND, "the image has no symbol %s", name);
  *address = found;
  *bytes = symbol->st_size;
  return SLUICE_OK;
}

static sluice_status module_kernel(sluice_module *module, const char *name,
                                   sluice_kernel **kernel) {
  size_t bytes;
  return module_variable(module, name, (void **)kernel, &bytes);
}

static sluice_status module_start(sluice_module *module, const sluice_module_environment *around) {
  (void)module, (void)around; /* dlopen has run the constructors */
  return SLUICE_OK;
}

static sluice_status allocate(sluice_device *device, sluice_memory kind, size_t bytes,
                              void **address) {
  (void)kind;
  if (posix_memalign(address, ALIGNMENT, bytes) != 0)
    return host->fail(SLUICE_NO_MEMORY, "device %d lacks %zu bytes", device->index, bytes);
  return SLUICE_OK;
}

static void release(sluice_device *device, sluice_memory kind, void *address) {
  (void)device, (void)kind;
  free(address);
}

static sluice_status stream_create(sluice_device *device, sluice_stream_kind kind,
                                   sluice_stream **stream) {
  (void)device, (void)kind;
  *stream = calloc(1, sizeof **stream);
  return *stream ? SLUICE_OK : host->fail(SLUICE_NO_MEMORY, "no memory for a stream");
}

static void stream_destroy(sluice_stream *stream) {
  free(stream);
}

/* `submitted` comes last, for it lets the next thread in. */
static sluice_status finish_position(sluice_stream *stream) {
  uint64_t position = atomic_load_explicit(&stream->submitted, memory_order_relaxed) + 1;
  atomic_store_explicit(&stream->completed, position, memory_order_release);
  atomic_store_explicit(&stream->submitted, position, memory_order_release);
  return SLUICE_OK;
}

static sluice_status copy(sluice_stream *stream, const sluice_copy *what) {
  if (what->bytes)
    memmove(what->to, what->from, what->bytes);
  return finish_position(stream);
}

/* Each parameter is one word, and a function ignores those that it does not have. */
static sluice_status launch(sluice_stream *stream, const sluice_launch *what) {
  typedef struct {
    void *words[STACK_WORDS];
  } on_stack;
  union {
    void *words[REGISTER_WORDS + STACK_WORDS];
    struct {
      void *in_registers[REGISTER_WORDS];
      on_stack rest;
    };
  } call = {{0}};
  size_t first = what->without_environment ? 0 : 1; /* these kernels never read it */
  if (first + what->argument_count > REGISTER_WORDS + STACK_WORDS)
    return host->fail(SLUICE_UNSUPPORTED, "a kernel has too many arguments for this device");
  for (size_t i = 0; i < what->argument_count; i++)
    call.words[first + i] = what->bases[i];
  void **r = call.in_registers;
  ((void (*)(void *, void *, void *, void *, void *, void *, on_stack))what->kernel)(
      r[0], r[1], r[2], r[3], r[4], r[5], call.rest);
  return finish_position(stream);
}

/* Whatever has been submitted is complete, so nothing is left to these four. */

static sluice_status wait_for(sluice_stream *stream, sluice_stream *other, uint64_t position) {
  (void)stream, (void)other, (void)position;
  return SLUICE_OK;
}

static sluice_status mark(sluice_stream *stream, uint64_t position) {
  (void)stream, (void)position;
  return SLUICE_OK;
}

static sluice_status poll_stream(sluice_stream *stream) {
  (void)stream;
  return SLUICE_OK;
}

static sluice_status sync_stream(sluice_stream *stream, uint64_t position, bool patient) {
  (void)stream, (void)position, (void)patient;
  return SLUICE_OK;
}

__attribute__((visibility("default"))) const sluice_plugin sluice_plugin_table = {
    .abi = SLUICE_PLUGIN_ABI,
    .name = "in-place",
    .waits_across_devices = true,
    .open = open_plugin,
    .describe = describe,
    .image_fits = image_fits,
    .device_open = device_open,
    .device_close = device_close,
    .module_load = module_load,
    .module_variable = module_variable,
    .module_kernel = module_kernel,
    .module_start = module_start,
    .module_unload = module_unload,
    .allocate = allocate,
    .release = release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .copy = copy,
    .launch = launch,
    .wait = wait_for,
    .mark = mark,
    .poll = poll_stream,
    .sync = sync_stream,
};
