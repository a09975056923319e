/* An input is a device image. It goes through all that the three plugins read from one. */
#include "common/launch_shape.h"
#include "cpu/image.h"
#include "cuda/cubin.h"
#include "fuzz.h"
#include "hsa/code_object.h"

#include <stdarg.h>

static sluice_status format_failure(sluice_status status, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  CHECK(vsnprintf(text, sizeof text, format, arguments) > 0);
  va_end(arguments);
  return status;
}

/* cpu/image.c is compiled to call these, so that it parses an image but runs none of it. */
void *refuse_to_load(const char *name, int flags) {
  (void)name, (void)flags;
  return NULL;
}

char *reason_for_refusal(void) {
  return "nothing is loaded";
}

static bool lies_inside(const sluice_image *image, const void *start, size_t bytes) {
  size_t offset = (uintptr_t)start - (uintptr_t)image->bytes;
  return offset <= image->size && bytes <= image->size - offset;
}

static void check_kernel(const elf_file *file, const char *name) {
  kernel_environment environment;
  if (kernel_environment_read(file, name, &environment) || environment.mode == MODE_BARE)
    return;
  const grid_limits device = {32, 128, 1024, 3200, INT32_MAX};
  kernel_sizing sizing = kernel_sizing_make(&environment, device);
  launch_shape shape =
      launch_shape_choose(&sizing, &(sluice_launch){.has_teams = true, .trip_count = 1000000});
  CHECK(shape.threads[0] >= 1 && shape.threads[0] <= device.max_threads && shape.blocks[0] >= 1);
  CHECK(reduction_bytes(&environment) < SIZE_MAX / 2);
}

static void read_as_gpu_image(const sluice_image *image) {
  elf_file file;
  if (gpu_image_open(image, &file))
    return;
  for (size_t i = 0; i < file.symbol_count; i++) {
    const elf_symbol *symbol = &file.symbols[i];
    CHECK(lies_inside(image, symbol->name, strlen(symbol->name) + 1));
    CHECK(!symbol->contents || lies_inside(image, symbol->contents, symbol->entry.st_size));
    const elf_symbol *found = elf_find_symbol(&file, symbol->name);
    CHECK(found && strcmp(found->name, symbol->name) == 0);
    check_kernel(&file, symbol->name);
  }
  size_t bytes;
  const void *section = elf_find_section(&file, ".text", &bytes);
  CHECK(!section || lies_inside(image, section, bytes));
  elf_close(&file);
}

/* The runtime has checked that there is a whole header before it asks these. */
static void read_architecture(const sluice_image *image) {
  Elf64_Ehdr header;
  memcpy(&header, image->bytes, sizeof header);
  CHECK(cubin_runs_on(cubin_architecture(&header), cubin_architecture(&header)));
  char target[TARGET_ROOM];
  code_object_target(image, target, sizeof target);
  CHECK(code_object_version(image) > 0 && target_runs_on(target, target));
  CHECK(!target_runs_on(target, "gfx90a:xnack-") || strncmp(target, "gfx90a", 6) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const sluice_host host = {.fail = format_failure};
  plugin_host = &host;
  uint8_t *misaligned = malloc(size + 1);
  CHECK(misaligned);
  const sluice_image image = {memcpy(misaligned + 1, data, size), size};
  read_as_gpu_image(&image);
  if (size >= sizeof(Elf64_Ehdr))
    read_architecture(&image);
  cpu_image loaded;
  CHECK(image_open(&image, &loaded) != SLUICE_OK);
  free(misaligned);
  return 0;
}
