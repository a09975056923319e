#include "program_file.h"

#include "common/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The wrapper around each image in .llvm.offloading. Offsets count from the header. */
typedef struct wrapper_header {
  uint32_t magic, version;
  uint64_t size, entry_offset, entry_size;
} wrapper_header;
typedef struct wrapper_entry {
  uint16_t image_kind, offload_kind;
  uint32_t flags;
  uint64_t strings_offset, string_count, image_offset, image_size;
} wrapper_entry;

const char *program_file_open(program_file *program, const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return strerror(errno);
  struct stat status = {0};
  fstat(descriptor, &status);
  const void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED)
    return "it cannot be mapped";

  elf_file file;
  const char *fault = elf_open(&file, bytes, status.st_size);
  if (fault)
    return fault;
  *program = (program_file){.whole = {bytes, status.st_size}};
  program->next = elf_find_section(&file, ".llvm.offloading", &program->left);
  elf_close(&file);
  return NULL;
}

bool program_file_next_image(program_file *program, sluice_image *image) {
  const char *at =
      program->next ? memmem(program->next, program->left, "\x10\xff\x10\xad", 4) : NULL;
  if (!at)
    return false;
  size_t left = program->left - (at - program->next);
  wrapper_header header;
  wrapper_entry entry;
  if (left < sizeof header + sizeof entry)
    return false;
  memcpy(&header, at, sizeof header);
  if (header.size < sizeof header || header.size > left ||
      header.entry_offset > left - sizeof entry)
    return false;
  memcpy(&entry, at + header.entry_offset, sizeof entry);
  if (entry.image_offset > left || entry.image_size > left - entry.image_offset)
    return false;
  *image = (sluice_image){at + entry.image_offset, entry.image_size};
  program->next = at + header.size;
  program->left = left - header.size;
  return true;
}
