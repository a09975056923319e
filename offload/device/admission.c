#include "device/admission.h"

#include "device/device.h"

/* The bound on the number of nodes is enough for smaller ones. */
#define SMALLEST_COUNTED ((size_t)16 << 10)

void admission_init(struct admission *admission, const struct device *device) {
  /* Where cores copy, buffers that are reused soon are still in the cache. */
  admission->most_bytes = (size_t)(device->info.copies_use_cores ? 4 : 64) << 20;
  /* However large they are: one for each kernel stream, a copy in and a copy out. */
  admission->always_admitted = device->lane_count + 2;
}

token admission_obstacle(struct admission *admission, size_t bytes) {
  if (bytes < SMALLEST_COUNTED)
    return (token){0};
  while (admission->count && token_done(admission->ring[admission->oldest].until)) {
    admission->bytes -= admission->ring[admission->oldest].bytes;
    admission->oldest = (admission->oldest + 1) % ADMISSION_SLOTS;
    admission->count--;
  }
  bool full =
      admission->count == ADMISSION_SLOTS || (admission->count >= admission->always_admitted &&
                                              admission->bytes + bytes > admission->most_bytes);
  return full ? admission->ring[admission->oldest].until : (token){0};
}

void admission_note(struct admission *admission, size_t bytes, token until) {
  if (bytes < SMALLEST_COUNTED)
    return;
  unsigned slot = (admission->oldest + admission->count++) % ADMISSION_SLOTS;
  admission->ring[slot] = (struct admitted){until, bytes};
  admission->bytes += bytes;
}
