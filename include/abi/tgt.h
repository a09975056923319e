/* The types that clang and flang pass to libomptarget. */
#ifndef ABI_TGT_H
#define ABI_TGT_H

#include <stdint.h>

typedef struct tgt_image {
  const char *begin, *end;
  const char *entries_begin, *entries_end;
} tgt_image;

/* One per executable or shared library. */
typedef struct tgt_descriptor {
  int32_t image_count;
  const tgt_image *images;
  const char *entries_begin, *entries_end;
} tgt_descriptor;

/* Clang 19. */
typedef struct tgt_short_entry {
  void *address;
  const char *name;
  uint64_t size;
  int32_t flags, data;
} tgt_short_entry;

/* Later compilers. */
typedef struct tgt_entry {
  uint64_t reserved;
  uint16_t version, kind;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size, data;
  void *auxiliary;
} tgt_entry;

enum { TGT_ENTRY_VERSION = 1, TGT_ENTRY_KIND_OPENMP = 1 };
enum { TGT_ENTRY_LINK = 0x1, TGT_ENTRY_INDIRECT = 0x8, TGT_ENTRY_REQUIRES = 0x10 };
enum { TGT_REQUIRES_REVERSE_OFFLOAD = 0x2, TGT_REQUIRES_UNIFIED_SHARED_MEMORY = 0x8 };

typedef struct tgt_kernel_arguments {
  uint32_t version, count;
  void **bases, **begins;
  int64_t *sizes;
  uint64_t *types;
  const char **names;
  void **mappers;
  uint64_t trip_count;
  uint64_t flags;
  uint32_t teams[3], threads[3];
  uint32_t dynamic_shared_bytes;
} tgt_kernel_arguments;

enum { TGT_KERNEL_VERSION = 3 };
enum { TGT_KERNEL_NOWAIT = 0x1 };
enum { TGT_DEFAULT_DEVICE = -1, TGT_INVALID_DEVICE = -2, TGT_NO_TEAMS = -1 };

enum {
  TGT_MAP_TO = 0x1,
  TGT_MAP_FROM = 0x2,
  TGT_MAP_ALWAYS = 0x4,
  TGT_MAP_DELETE = 0x8,
  TGT_MAP_POINTER_AND_OBJECT = 0x10,
  TGT_MAP_PARAMETER = 0x20,
  TGT_MAP_RETURN = 0x40,
  TGT_MAP_PRIVATE = 0x80,
  TGT_MAP_LITERAL = 0x100,
  TGT_MAP_IMPLICIT = 0x200,
  TGT_MAP_CLOSE = 0x400,
  TGT_MAP_PRESENT = 0x1000,
  TGT_MAP_HOLD = 0x2000,
  TGT_MAP_ATTACH = 0x4000,
};
#define TGT_MAP_STRIDED (UINT64_C(1) << 44)
/* The index of the enclosing structure's item, plus one. 0 for anything but a member. */
#define TGT_MAP_MEMBER_OF(type) ((type) >> 48)

/* One dimension of a strided section. `stride` is in bytes and includes the step. */
typedef struct tgt_dimension {
  uint64_t offset, count, stride;
} tgt_dimension;

typedef void (*tgt_mapper)(void *handle, void *base, void *begin, int64_t bytes, uint64_t type,
                           const char *name);

#endif
