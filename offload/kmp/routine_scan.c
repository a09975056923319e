/* Looks for a call to libomptarget in a routine's x86-64 code.
 *
 * Nothing is decoded. Every byte is tried as the start of a call, and only one that leads exactly
 * to the slot of a __tgt_target function counts: other bytes do that about once in 2^40. */
#include "kmp/routine.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

struct object {
  uintptr_t inside; /* what it was found by */
  uintptr_t bias;
  const Elf64_Phdr *segments;
  size_t segment_count;
};

static bool is_loaded(const struct object *object, uintptr_t address, size_t bytes,
                      Elf64_Word flags) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const Elf64_Phdr *segment = &object->segments[i];
    uintptr_t offset = address - object->bias - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
        offset < segment->p_memsz && bytes <= segment->p_memsz - offset)
      return true;
  }
  return false;
}

static int find_object(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  struct object *object = argument;
  *object = (struct object){object->inside, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
  return is_loaded(object, object->inside, 1, PF_R | PF_X);
}

/* The loader has relocated the addresses among these. */
static uintptr_t dynamic_entry(const struct object *object, Elf64_Sxword tag) {
  for (size_t i = 0; i < object->segment_count; i++) {
    if (object->segments[i].p_type != PT_DYNAMIC)
      continue;
    const Elf64_Dyn *entry = (const Elf64_Dyn *)(object->bias + object->segments[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag)
        return entry->d_un.d_val;
  }
  return 0;
}

/* A lazy slot is named by its relocation. Any other has been filled in. */
static const char *function_in_slot(const struct object *object, uintptr_t slot) {
  if (slot % sizeof(void *) || !is_loaded(object, slot, sizeof(void *), PF_R | PF_W))
    return NULL;
  const Elf64_Rela *lazy = (const Elf64_Rela *)dynamic_entry(object, DT_JMPREL);
  size_t lazy_count = dynamic_entry(object, DT_PLTRELSZ) / sizeof *lazy;
  const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(object, DT_SYMTAB);
  const char *names = (const char *)dynamic_entry(object, DT_STRTAB);
  for (size_t i = 0; lazy && symbols && i < lazy_count; i++)
    if (object->bias + lazy[i].r_offset == slot)
      return names + symbols[ELF64_R_SYM(lazy[i].r_info)].st_name;
  Dl_info found;
  return dladdr(*(void **)slot, &found) ? found.dli_sname : NULL;
}

static uintptr_t relative_target(const unsigned char *operand) {
  int32_t distance;
  memcpy(&distance, operand, sizeof distance);
  return (uintptr_t)operand + sizeof distance + distance;
}

enum { CALL = 0xe8, JUMP = 0xe9, INDIRECT = 0xff, CALL_VIA_SLOT = 0x15, JUMP_VIA_SLOT = 0x25 };
enum { LONGEST_CALL = 6, LINKAGE_STUB_BYTES = 16 };

/* 0 if the bytes are no call or jump to another object. */
static uintptr_t slot_called(const struct object *object, const unsigned char *code) {
  if (code[0] == INDIRECT && (code[1] == CALL_VIA_SLOT || code[1] == JUMP_VIA_SLOT))
    return relative_target(code + 2);
  if (code[0] != CALL && code[0] != JUMP)
    return 0;
  const unsigned char *stub = (const unsigned char *)relative_target(code + 1);
  if (!is_loaded(object, (uintptr_t)stub, LINKAGE_STUB_BYTES, PF_R | PF_X))
    return 0;
  for (int i = 0; i <= LINKAGE_STUB_BYTES - LONGEST_CALL; i++)
    if (stub[i] == INDIRECT && stub[i + 1] == JUMP_VIA_SLOT)
      return relative_target(stub + i + 2);
  return 0;
}

/* From the unwind tables. 0 if there are none. */
static size_t length_of(const unsigned char *routine) {
  enum { LONGEST = 1 << 22 };
  size_t length = 0;
  for (size_t step = LONGEST; step; step /= 2)
    if (_Unwind_FindEnclosingFunction((void *)(routine + length + step)) == routine)
      length += step;
  return length;
}

bool routine_calls_libomptarget(kmp_routine routine) {
  static const char prefix[] = "__tgt_target_";
  const unsigned char *code = (const unsigned char *)routine;
  struct object object = {.inside = (uintptr_t)code};
  if (!dl_iterate_phdr(find_object, &object))
    return false;
  size_t length = length_of(code);
  for (size_t i = 0; i < length && is_loaded(&object, (uintptr_t)(code + i), LONGEST_CALL, PF_R);
       i++) {
    uintptr_t slot = slot_called(&object, code + i);
    const char *name = slot ? function_in_slot(&object, slot) : NULL;
    if (name && !strncmp(name, prefix, strlen(prefix)))
      return true;
  }
  return false;
}
