/* Reads a 64-bit little-endian ELF file in memory, at any alignment. elf_open checks every offset,
 * so nothing here reads outside the file, whatever it holds. */
#ifndef COMMON_ELF_FILE_H
#define COMMON_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct elf_symbol {
  const char *name;
  Elf64_Sym entry;
  size_t index;         /* in the file's table */
  const void *contents; /* entry.st_size bytes; null if the file does not store them */
} elf_symbol;

typedef struct elf_file {
  const char *bytes;
  size_t size;
  Elf64_Ehdr header;
  size_t section_count;
  elf_symbol *symbols; /* the defined functions and variables, sorted by name */
  size_t symbol_count;
} elf_file;

/* Returns null, or what is wrong with the file. `bytes` outlives `file`. */
const char *elf_open(elf_file *file, const void *bytes, size_t size);
void elf_close(elf_file *file);

/* Null if the file does not define it. */
const elf_symbol *elf_find_symbol(const elf_file *file, const char *name);
const elf_symbol *elf_find_suffixed(const elf_file *file, const char *stem, const char *suffix);

/* The contents of a section, or null. */
const void *elf_find_section(const elf_file *file, const char *name, size_t *size);

#endif
