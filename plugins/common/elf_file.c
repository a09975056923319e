#include "common/elf_file.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool fits(uint64_t offset, uint64_t length, uint64_t size) {
  return offset <= size && length <= size - offset;
}

static Elf64_Shdr section_at(const elf_file *file, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, file->bytes + file->header.e_shoff + index * sizeof section, sizeof section);
  return section;
}

/* Vendors' own section types may have a size and no contents, as SHT_NOBITS has. */
static bool is_stored(const elf_file *file, const Elf64_Shdr *section) {
  return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS &&
         fits(section->sh_offset, section->sh_size, file->size);
}

static const char *string_at(const elf_file *file, size_t table_index, size_t offset) {
  if (table_index >= file->section_count)
    return NULL;
  Elf64_Shdr table = section_at(file, table_index);
  if (!is_stored(file, &table) || offset >= table.sh_size)
    return NULL;
  const char *string = file->bytes + table.sh_offset + offset;
  return memchr(string, 0, table.sh_size - offset) ? string : NULL;
}

static const char *check_tables(elf_file *file) {
  const Elf64_Ehdr *header = &file->header;
  if (!fits(header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize, file->size))
    return "its program headers lie outside it";
  if (!header->e_shoff)
    return NULL;
  if (header->e_shentsize != sizeof(Elf64_Shdr) ||
      !fits(header->e_shoff, sizeof(Elf64_Shdr), file->size))
    return "its section headers lie outside it";
  /* A count too large for the file header is kept in section 0. */
  uint64_t count = header->e_shnum ? header->e_shnum : section_at(file, 0).sh_size;
  if (count > (file->size - header->e_shoff) / sizeof(Elf64_Shdr))
    return "its section headers lie outside it";
  file->section_count = count;
  for (size_t i = 0; i < count; i++) {
    Elf64_Shdr section = section_at(file, i);
    if (section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS &&
        section.sh_type < SHT_LOOS && !is_stored(file, &section))
      return "a section lies outside it";
  }
  return NULL;
}

static bool find_section_of_type(const elf_file *file, Elf64_Word type, Elf64_Shdr *section) {
  for (size_t i = 0; i < file->section_count; i++) {
    Elf64_Shdr candidate = section_at(file, i);
    if (candidate.sh_type == type) {
      *section = candidate;
      return true;
    }
  }
  return false;
}

static const void *contents_of(const elf_file *file, const elf_symbol *symbol,
                               const Elf64_Shdr *wide_indices) {
  Elf64_Word index = symbol->entry.st_shndx;
  if (index == SHN_XINDEX && symbol->index < wide_indices->sh_size / sizeof index)
    memcpy(&index, file->bytes + wide_indices->sh_offset + symbol->index * sizeof index,
           sizeof index);
  else if (index >= SHN_LORESERVE)
    return NULL;
  if (index >= file->section_count)
    return NULL;
  Elf64_Shdr section = section_at(file, index);
  uint64_t offset = symbol->entry.st_value - section.sh_addr;
  if (!is_stored(file, &section) || !fits(offset, symbol->entry.st_size, section.sh_size))
    return NULL;
  return file->bytes + section.sh_offset + offset;
}

static int by_name(const void *left, const void *right) {
  return strcmp(((const elf_symbol *)left)->name, ((const elf_symbol *)right)->name);
}

static const char *read_symbols(elf_file *file) {
  Elf64_Shdr table, wide_indices = {0};
  if (!find_section_of_type(file, SHT_SYMTAB, &table) &&
      !find_section_of_type(file, SHT_DYNSYM, &table))
    return NULL;
  find_section_of_type(file, SHT_SYMTAB_SHNDX, &wide_indices);
  size_t count = table.sh_size / sizeof(Elf64_Sym);
  file->symbols = calloc(count + 1, sizeof *file->symbols);
  if (!file->symbols)
    return "its symbols do not fit in memory";
  for (size_t i = 0; i < count; i++) {
    elf_symbol symbol = {.index = i};
    memcpy(&symbol.entry, file->bytes + table.sh_offset + i * sizeof(Elf64_Sym), sizeof(Elf64_Sym));
    int type = ELF64_ST_TYPE(symbol.entry.st_info);
    if (symbol.entry.st_shndx == SHN_UNDEF || type == STT_SECTION || type == STT_FILE)
      continue;
    symbol.name = string_at(file, table.sh_link, symbol.entry.st_name);
    if (!symbol.name)
      return "a symbol's name lies outside its string table";
    symbol.contents = contents_of(file, &symbol, &wide_indices);
    file->symbols[file->symbol_count++] = symbol;
  }
  qsort(file->symbols, file->symbol_count, sizeof *file->symbols, by_name);
  return NULL;
}

const char *elf_open(elf_file *file, const void *bytes, size_t size) {
  *file = (elf_file){.bytes = bytes, .size = size};
  if (size < sizeof file->header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
    return "it is not an ELF file";
  memcpy(&file->header, bytes, sizeof file->header);
  if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || file->header.e_ident[EI_DATA] != ELFDATA2LSB)
    return "it is not a 64-bit little-endian file";
  const char *fault = check_tables(file);
  if (!fault)
    fault = read_symbols(file);
  if (fault)
    elf_close(file);
  return fault;
}

void elf_close(elf_file *file) {
  free(file->symbols);
  *file = (elf_file){0};
}

typedef struct split_name {
  const char *stem, *suffix;
} split_name;

static int by_split_name(const void *key, const void *element) {
  const split_name *wanted = key;
  const char *name = ((const elf_symbol *)element)->name;
  size_t length = strlen(wanted->stem);
  int order = strncmp(wanted->stem, name, length);
  return order ? order : strcmp(wanted->suffix, name + length);
}

const elf_symbol *elf_find_suffixed(const elf_file *file, const char *stem, const char *suffix) {
  if (!file->symbol_count)
    return NULL;
  return bsearch(&(split_name){stem, suffix}, file->symbols, file->symbol_count,
                 sizeof *file->symbols, by_split_name);
}

const elf_symbol *elf_find_symbol(const elf_file *file, const char *name) {
  return elf_find_suffixed(file, name, "");
}

const void *elf_find_section(const elf_file *file, const char *name, size_t *size) {
  size_t names = file->header.e_shstrndx;
  if (names == SHN_XINDEX && file->section_count)
    names = section_at(file, 0).sh_link;
  for (size_t i = 0; i < file->section_count; i++) {
    Elf64_Shdr section = section_at(file, i);
    const char *found = string_at(file, names, section.sh_name);
    if (found && strcmp(found, name) == 0 && is_stored(file, &section)) {
      *size = section.sh_size;
      return file->bytes + section.sh_offset;
    }
  }
  return NULL;
}
