/* Which GPU an AMD code object was built for, and the layout of its kernels' arguments. */
#ifndef HSA_CODE_OBJECT_H
#define HSA_CODE_OBJECT_H

#include "sluice/plugin.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define CONSTRUCTOR_KERNEL "amdgcn.device.init"
#define DESTRUCTOR_KERNEL "amdgcn.device.fini"
#define DESCRIPTOR_SUFFIX ".kd"
#define TARGET_TRIPLE "amdgcn-amd-amdhsa--"

enum { OLDEST_CODE_OBJECT = 5, NEWEST_CODE_OBJECT = 6, TARGET_ROOM = 64 };

static inline int code_object_version(const sluice_image *image) {
  return ((const unsigned char *)image->bytes)[EI_ABIVERSION] + 2;
}

/* Writes a target such as "gfx90a:xnack-". The ELF header has only a number, which new GPUs would
 * outgrow any table of. The metadata, a MessagePack note that comes first, spells it out. */
static inline void code_object_target(const sluice_image *image, char *text, size_t room) {
  enum { SHORT_STRING = 0xa0, LONG_STRING = 0xd9 };
  static const char key[] = "\255amdhsa.target";
  const size_t skipped = strlen(TARGET_TRIPLE);
  const unsigned char *end = (const unsigned char *)image->bytes + image->size;
  const unsigned char *at = memmem(image->bytes, image->size, key, strlen(key));
  snprintf(text, room, "amdgcn");
  if (!at || (size_t)(end - at) < strlen(key) + 2)
    return;
  at += strlen(key);
  size_t length = *at == LONG_STRING ? *++at : *at ^ SHORT_STRING;
  if (length > skipped && length < (size_t)(end - at))
    snprintf(text, room, "%.*s", (int)(length - skipped), (const char *)at + 1 + skipped);
}

/* The processors must be the same. A feature that the image does not name may be on or off. */
static inline bool target_runs_on(const char *image, const char *device) {
  size_t length = strcspn(image, ":");
  if (length != strcspn(device, ":") || strncmp(image, device, length) != 0)
    return false;
  for (const char *feature = image + length; *feature; feature += length) {
    length = 1 + strcspn(feature + 1, ":");
    if (!memmem(device, strlen(device), feature, length))
      return false;
  }
  return true;
}

/* They follow a kernel's parameters, as far as its argument size has room. */
typedef struct hidden_arguments {
  uint32_t blocks[3];
  uint16_t threads[3];
  uint8_t unused_before_dimensions[46];
  uint16_t dimensions;
  uint8_t unused_before_shared[54];
  uint32_t dynamic_shared_bytes;
  uint8_t unused_rest[132];
} hidden_arguments;
_Static_assert(offsetof(hidden_arguments, dimensions) == 64 &&
                   offsetof(hidden_arguments, dynamic_shared_bytes) == 120 &&
                   sizeof(hidden_arguments) == 256,
               "the layout of code objects v5 and v6");

/* What LLVM 19's malloc allocates from, by raising `next`. It never frees. It traps on passing the
 * address of this variable plus `reach`, rather than the heap's start plus its size. */
#define DEVICE_HEAP_SYMBOL "__omp_rtl_device_memory_pool"
typedef struct device_heap {
  uint64_t next, reach;
} device_heap;

#endif
