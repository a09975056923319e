#include "common/reduction_space.h"

#include "common/host.h"

#include <stdlib.h>

enum { BUFFER_OFFSET = 256, SMALLEST_BUFFER = 64 << 10 };

sluice_status reduction_space_reserve(reduction_space **space, sluice_device *device,
                                      size_t bytes) {
  if (*space && (*space)->buffer_bytes >= bytes)
    return SLUICE_OK;
  reduction_space *grown = calloc(1, sizeof *grown);
  if (!grown)
    return PLUGIN_NO_HOST_MEMORY();
  for (grown->buffer_bytes = SMALLEST_BUFFER; grown->buffer_bytes < bytes;)
    grown->buffer_bytes *= 2;
  sluice_status status = sluice_plugin_table.allocate(
      device, SLUICE_MEMORY_DEVICE, BUFFER_OFFSET + grown->buffer_bytes, &grown->environment);
  if (status != SLUICE_OK) {
    free(grown);
    return status;
  }
  grown->buffer = (char *)grown->environment + BUFFER_OFFSET;
  grown->outgrown = *space;
  *space = grown;
  return SLUICE_OK;
}

void reduction_space_release(reduction_space *space, sluice_device *device) {
  for (reduction_space *next; space; space = next) {
    next = space->outgrown;
    sluice_plugin_table.release(device, SLUICE_MEMORY_DEVICE, space->environment);
    free(space);
  }
}
