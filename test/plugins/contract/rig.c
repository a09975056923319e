#include "rig.h"

#include "common/elf_file.h"
#include "program_file.h"
#include "sluice/remote.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const sluice_plugin *plugin;
sluice_image image;
rig_device rig[DEVICES];
uint64_t *pinned;

static void *model;
static const char *kernel_names[KERNELS];
static _Atomic uint64_t *flag; /* pinned; `hold` waits for it */

/* A kernel is called __omp_offloading_DEVICE_FILE_FUNCTION_lLINE. */
static const char *find_kernel(const elf_file *file, const char *function) {
  char pattern[64];
  snprintf(pattern, sizeof pattern, "__omp_offloading_%%*x_%%*x_%s_l%%*u%%n", function);
  for (size_t i = 0; i < file->symbol_count; i++) {
    int length = 0;
    sscanf(file->symbols[i].name, pattern, &length);
    if (length && !file->symbols[i].name[length])
      return file->symbols[i].name;
  }
  errx(1, "the image has no kernel in %s", function);
}

static void load_image(const char *path) {
  static const char *const functions[KERNELS] = {"append",     "mix",    "await_flag",    "weigh",
                                                 "introspect", "reduce", "reduce_widely", "doomed"};
  program_file program;
  elf_file file;
  if (program_file_open(&program, path) || !program_file_next_image(&program, &image) ||
      elf_open(&file, image.bytes, image.size))
    errx(1, "%s holds no device image", path);
  for (int kernel = 0; kernel < KERNELS; kernel++)
    kernel_names[kernel] = find_kernel(&file, functions[kernel]);
  elf_close(&file);
}

void rig_load(const char *plugin_path, const char *program_path, const char *model_path) {
  load_image(program_path);
  void *library = NULL;
  if ((model_path && !(model = dlopen(model_path, RTLD_NOW))) ||
      !(library = dlopen(plugin_path, RTLD_NOW)))
    errx(1, "%s", dlerror());
  __typeof__(sluice_remote_plugin) *remote = dlsym(library, "sluice_remote_plugin");
  if (!(plugin = remote ? remote("cpu") : dlsym(library, SLUICE_PLUGIN_SYMBOL)))
    errx(1, "%s has no plugin table", plugin_path);
  int count = 0;
  if (plugin->abi != SLUICE_PLUGIN_ABI || plugin->open(&test_host, &count) != SLUICE_OK)
    errx(1, "cannot open the plugin: %s", last_failure());
  if (count < DEVICES)
    errx(1, "the plugin has %d devices, and the suite needs %d", count, DEVICES);
}

bool plugin_is(const char *name) {
  return strcmp(plugin->name, name) == 0;
}

void need_host_memory(void) {
  sluice_device_info info;
  assert_ok(plugin->describe(0, &info));
  if (info.is_remote) {
    print_message("a remote kernel cannot reach the host's memory\n");
    skip();
  }
}

void *model_function(const char *name) {
  if (!model)
    skip();
  return dlsym(model, name);
}

uint64_t counted(const char *event) {
  return ((uint64_t (*)(const char *))model_function("model_count"))(event);
}

static void set_up_device(int index) {
  rig_device *self = &rig[index];
  assert_ok(plugin->image_fits(index, &image));
  assert_ok(plugin->device_open(index, &self->device));
  assert_ok(plugin->module_load(self->device, &image, &self->module));
  for (int kernel = 0; kernel < KERNELS; kernel++)
    assert_ok(plugin->module_kernel(self->module, kernel_names[kernel], &self->kernels[kernel]));
  assert_ok(plugin->module_start(
      self->module, &(sluice_module_environment){.device_number = FIRST_DEVICE_NUMBER + index,
                                                 .device_count = DEVICE_COUNT}));
  for (int i = 0; i < STREAMS; i++)
    assert_ok(plugin->stream_create(self->device, SLUICE_STREAM_COMPUTE, &self->streams[i]));
  assert_ok(plugin->stream_create(self->device, SLUICE_STREAM_COPY, &self->copies));
  assert_ok(plugin->stream_create(self->device, SLUICE_STREAM_BLOCKING, &self->blocking));

  static const uint64_t zeros[CELLS];
  assert_ok(
      plugin->allocate(self->device, SLUICE_MEMORY_DEVICE, sizeof zeros, (void **)&self->cells));
  copy_in(self->blocking, self->cells, zeros, sizeof zeros);
  drain(self->blocking);
}

int rig_set_up(void **state) {
  (void)state;
  for (int index = 0; index < DEVICES; index++)
    set_up_device(index);
  size_t bytes = (CELLS + 2) * sizeof *pinned;
  assert_ok(plugin->allocate(rig[0].device, SLUICE_MEMORY_PINNED, bytes, (void **)&pinned));
  memset(pinned, 0, bytes);
  flag = (_Atomic uint64_t *)&pinned[CELLS];
  return 0;
}

static void each_stream(void (*visit)(sluice_stream *)) {
  for (int index = 0; index < DEVICES; index++) {
    for (int i = 0; i < STREAMS; i++)
      visit(rig[index].streams[i]);
    visit(rig[index].copies);
    visit(rig[index].blocking);
  }
}

static bool healthy;

static void settle(sluice_stream *stream) {
  healthy &= plugin->sync(stream, stream->submitted, false) == SLUICE_OK;
}

int rig_tear_down(void **state) {
  healthy = !*state; /* a test that ruins the driver says so through its state */
  let_go();
  each_stream(settle);
  each_stream(plugin->stream_destroy);
  plugin->release(rig[0].device, SLUICE_MEMORY_PINNED, pinned);
  for (int index = 0; index < DEVICES; index++) {
    plugin->release(rig[index].device, SLUICE_MEMORY_DEVICE, rig[index].cells);
    if (rig[index].module)
      plugin->module_unload(rig[index].module);
    plugin->device_close(rig[index].device);
  }
  assert_true(healthy || *state);
  /* The tests that ruin the driver run last, for a ruined one frees nothing. */
  if (model && healthy)
    assert_int_equal(counted("create"), counted("destroy"));
  return 0;
}

uint64_t launch_kernel(const rig_device *device, sluice_stream *stream, kernel_id kernel,
                       const uint64_t *arguments, size_t count) {
  static const ptrdiff_t offsets[16];
  void *bases[16];
  for (size_t i = 0; i < count; i++)
    bases[i] = (void *)arguments[i];
  uint64_t position = stream->submitted + 1;
  assert_ok(plugin->launch(
      stream, &(sluice_launch){.kernel = device->kernels[kernel],
                               .argument_count = count,
                               .bases = bases,
                               .offsets = offsets,
                               .has_teams = kernel == REDUCE || kernel == REDUCE_WIDELY}));
  assert_true(stream->submitted >= position);
  return position;
}

static uint64_t copy(sluice_stream *stream, sluice_copy described) {
  uint64_t position = stream->submitted + 1;
  assert_ok(plugin->copy(stream, &described));
  assert_int_equal(stream->submitted, position);
  return position;
}

uint64_t copy_in(sluice_stream *stream, void *to, const void *from, size_t bytes) {
  return copy(stream,
              (sluice_copy){.direction = SLUICE_TO_DEVICE, .to = to, .from = from, .bytes = bytes});
}

uint64_t copy_out(sluice_stream *stream, void *to, const void *from, size_t bytes) {
  return copy(stream,
              (sluice_copy){.direction = SLUICE_TO_HOST, .to = to, .from = from, .bytes = bytes});
}

void drain(sluice_stream *stream) {
  assert_ok(plugin->sync(stream, stream->submitted, false));
  assert_int_equal(stream->completed, stream->submitted);
}

uint64_t fetch(sluice_stream *stream, const void *cell) {
  uint64_t *landing = &pinned[CELLS + 1];
  copy_out(stream, landing, cell, sizeof *landing);
  drain(stream);
  return *landing;
}

void poll_until(sluice_stream *stream, uint64_t position) {
  for (time_t deadline = time(NULL) + 30; stream->completed < position; usleep(50)) {
    assert_true(time(NULL) < deadline);
    assert_ok(plugin->poll(stream));
  }
}

uint64_t hold(const rig_device *device, sluice_stream *stream) {
  need_host_memory();
  return LAUNCH(device, stream, AWAIT_FLAG, word(flag));
}

void let_go(void) {
  *flag = 1;
}
