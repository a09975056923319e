#include "image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { VARIABLE_ALIGNMENT = 16 };

static bool is_variable(const elf_symbol *symbol) {
  return ELF64_ST_TYPE(symbol->entry.st_info) == STT_OBJECT && symbol->entry.st_size;
}

static void place_variables(model_image *image) {
  const elf_file *file = &image->file;
  size_t total = 1;
  for (size_t i = 0; i < file->symbol_count; i++)
    if (is_variable(&file->symbols[i]) && !twin_symbol(&image->twin, file->symbols[i].name))
      total += roundup(file->symbols[i].entry.st_size, VARIABLE_ALIGNMENT);
  char *next = image->own_data = model_new(total);
  image->variables = model_new((file->symbol_count + 1) * sizeof *image->variables);

  for (size_t i = 0; i < file->symbol_count; i++) {
    const elf_symbol *symbol = &file->symbols[i];
    if (!is_variable(symbol))
      continue;
    size_t bytes = symbol->entry.st_size;
    char *address = twin_symbol(&image->twin, symbol->name);
    if (!address) {
      address = next;
      next += roundup(bytes, VARIABLE_ALIGNMENT);
      if (symbol->contents)
        memcpy(address, symbol->contents, bytes);
      /* The twin's functions stand in for the image's, so any value that can be recognised will
       * do for the address of a constructor or destructor. */
      if (bytes == sizeof address && strstr(symbol->name, "_array_object_"))
        memcpy(address, &symbol->name, bytes);
    }
    image->variables[i] = region_adopt(REGION_VARIABLE, image->device, address, bytes);
  }
}

model_image *image_load(const void *bytes, size_t size, int device,
                        const char *constructor_kernel) {
  model_image *image = model_new(sizeof *image);
  image->device = device;
  const char *fault = elf_open(&image->file, memcpy(model_new(size), bytes, size), size);
  MODEL_REQUIRE(!fault, "the image cannot be read: %s", fault);
  twin_load(&image->twin, &image->file);
  image->constructed = !elf_find_symbol(&image->file, constructor_kernel);
  if (image->constructed)
    twin_construct(&image->twin);

  MODEL_LOCKED();
  model.joins_idle_workers |= image->twin.may_pause;
  place_variables(image);
  const region *environment = image_variable(image, DEVICE_ENVIRONMENT_SYMBOL);
  if (environment)
    twin_attach_environment(&image->twin, (device_environment *)environment->start);
  model_note(EVENT_CREATE, "module");
  return image;
}

void image_unload(model_image *image, const char *call) {
  MODEL_REQUIRE(!image->uses, "%s: kernels of the module are still queued", call);
  for (size_t i = 0; i < image->file.symbol_count; i++)
    if (image->variables[i])
      region_release(image->variables[i], call);
  free(image->variables);
  free(image->own_data);
  free((void *)image->file.bytes);
  elf_close(&image->file);
  elf_close(&image->twin.file);
  model_note(EVENT_DESTROY, "module");
}

region *image_variable(const model_image *image, const char *name) {
  const elf_symbol *symbol = elf_find_symbol(&image->file, name);
  return symbol ? image->variables[symbol - image->file.symbols] : NULL;
}
