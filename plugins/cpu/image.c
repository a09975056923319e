#include "image.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file need not be aligned, so its structures are copied out. */
static Elf64_Ehdr file_header(const sluice_image *file) {
  Elf64_Ehdr header;
  memcpy(&header, file->bytes, sizeof header);
  return header;
}

static Elf64_Phdr segment_header(const sluice_image *file, int index) {
  Elf64_Phdr segment;
  memcpy(&segment, (const char *)file->bytes + file_header(file).e_phoff + index * sizeof segment,
         sizeof segment);
  return segment;
}

static bool holds(const sluice_image *file, uint64_t offset, uint64_t bytes) {
  return offset <= file->size && bytes <= file->size - offset;
}

sluice_status image_check(const sluice_image *file) {
  if (!holds(file, 0, sizeof(Elf64_Ehdr)))
    return PLUGIN_FAIL(SLUICE_INVALID, "the device image is too short to be an ELF file");
  Elf64_Ehdr header = file_header(file);
  if (header.e_machine != EM_X86_64 || header.e_type != ET_DYN)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the CPU device runs x86-64 shared objects, but the image has ELF "
                       "machine %u and type %u",
                       header.e_machine, header.e_type);
  bool whole = header.e_phentsize == sizeof(Elf64_Phdr) &&
               holds(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (int i = 0; whole && i < header.e_phnum; i++) {
    Elf64_Phdr segment = segment_header(file, i);
    whole = !segment.p_filesz || holds(file, segment.p_offset, segment.p_filesz);
  }
  if (!whole)
    return PLUGIN_FAIL(SLUICE_INVALID,
                       "the x86-64 device image is cut short or damaged; rebuild the program");
  return SLUICE_OK;
}

static bool write_at(int file, const void *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (written < 0 && errno != EINTR)
      return false;
    done += written < 0 ? 0 : (size_t)written;
  }
  return true;
}

/* Also hides the constructors and destructors in the copy: they must not run before the imports
 * are rebound. */
static bool read_dynamic_section(const sluice_image *file, Elf64_Phdr segment, cpu_image *image) {
  for (uint64_t done = 0; done + sizeof(Elf64_Dyn) <= segment.p_filesz; done += sizeof(Elf64_Dyn)) {
    Elf64_Dyn entry;
    memcpy(&entry, (const char *)file->bytes + segment.p_offset + done, sizeof entry);
    if (entry.d_tag == DT_NULL)
      break;
    if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
      image->dynamic[entry.d_tag] = entry.d_un.d_val;
    if (entry.d_tag == DT_INIT_ARRAYSZ || entry.d_tag == DT_FINI_ARRAYSZ) {
      entry.d_un.d_val = 0;
      if (!write_at(image->file, &entry, sizeof entry, segment.p_offset + done))
        return false;
    }
  }
  return true;
}

static void note_extent(cpu_image *image, const Elf64_Phdr *segment) {
  uint64_t page_mask = ~((uint64_t)getpagesize() - 1), end = segment->p_vaddr + segment->p_memsz;
  if (segment->p_type == PT_LOAD && end > image->end)
    image->end = end;
  if (segment->p_type == PT_GNU_RELRO) {
    image->relro_start = segment->p_vaddr & page_mask;
    image->relro_end = end & page_mask;
  }
}

static bool copy_to_memory_file(const sluice_image *file, cpu_image *image) {
  image->file = memfd_create("sluice-cpu-image", MFD_CLOEXEC);
  if (image->file < 0 || !write_at(image->file, file->bytes, file->size, 0))
    return false;
  for (int i = 0; i < file_header(file).e_phnum; i++) {
    Elf64_Phdr segment = segment_header(file, i);
    note_extent(image, &segment);
    if (segment.p_type == PT_DYNAMIC && !read_dynamic_section(file, segment, image))
      return false;
  }
  return true;
}

/* The loader knows libraries by name, and one that could not be unloaded keeps its name after its
 * descriptor has been closed. The name has the process's number, so that debuggers can open it. */
static bool find_unused_name(cpu_image *image, char *name, size_t room) {
  char process[32] = "";
  if (readlink("/proc/self", process, sizeof process - 1) < 0)
    return false;
  for (;;) {
    snprintf(name, room, "/proc/%s/fd/%d", process, image->file);
    void *namesake = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!namesake)
      return true;
    dlclose(namesake);
    int higher = fcntl(image->file, F_DUPFD_CLOEXEC, image->file + 1);
    if (higher < 0)
      return false;
    close(image->file);
    image->file = higher;
  }
}

static sluice_status load(const sluice_image *file, cpu_image *image) {
  char name[64];
  if (!copy_to_memory_file(file, image) || !find_unused_name(image, name, sizeof name))
    return PLUGIN_FAIL(SLUICE_FAILED,
                       "cannot make a file in memory for the x86-64 device image, which needs "
                       "a free descriptor and /proc: %s",
                       strerror(errno));
  struct link_map *map;
  image->handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!image->handle || dlinfo(image->handle, RTLD_DI_LINKMAP, (void *)&map) != 0)
    return PLUGIN_FAIL(SLUICE_FAILED, "cannot load the x86-64 device image: %s", dlerror());
  image->base = (char *)map->l_addr;
  return SLUICE_OK;
}

sluice_status image_open(const sluice_image *file, cpu_image *image) {
  SLUICE_TRY(image_check(file));
  *image = (cpu_image){.file = -1};
  sluice_status status = load(file, image);
  if (status != SLUICE_OK)
    image_close(image);
  return status;
}

void image_close(cpu_image *image) {
  if (image->handle)
    dlclose(image->handle);
  if (image->file >= 0)
    close(image->file);
}

bool image_around(const void *address, cpu_image *image) {
  Dl_info where;
  const struct link_map *map;
  if (!dladdr1(address, &where, (void **)&map, RTLD_DL_LINKMAP))
    return false;
  *image = (cpu_image){.file = -1, .base = (char *)map->l_addr};
  const Elf64_Ehdr *header = where.dli_fbase;
  const Elf64_Phdr *segments = (const void *)((const char *)header + header->e_phoff);
  for (int i = 0; i < header->e_phnum; i++)
    note_extent(image, &segments[i]);
  for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
    uint64_t value = entry->d_un.d_val;
    if (entry->d_tag < DT_NUM) /* the loader has added the base to the addresses among them */
      image->dynamic[entry->d_tag] = value >= map->l_addr ? value - map->l_addr : value;
  }
  return true;
}

static void *table(const cpu_image *image, int tag) {
  return image->base + image->dynamic[tag];
}

void image_run_constructors(const cpu_image *image) {
  void (**constructors)(int, char **, char **) = table(image, DT_INIT_ARRAY);
  for (size_t i = 0; i < image->dynamic[DT_INIT_ARRAYSZ] / sizeof *constructors; i++)
    constructors[i](0, (char *[]){NULL}, environ);
}

void image_run_destructors(const cpu_image *image) {
  void (**destructors)(void) = table(image, DT_FINI_ARRAY);
  for (size_t i = image->dynamic[DT_FINI_ARRAYSZ] / sizeof *destructors; i-- > 0;)
    destructors[i]();
}

void *image_symbol(const cpu_image *image, const char *name, size_t *bytes) {
  void *address = dlsym(image->handle, name);
  if (!address || (uintptr_t)address - (uintptr_t)image->base >= image->end)
    return NULL;
  if (bytes) {
    Dl_info where;
    const Elf64_Sym *symbol = NULL;
    dladdr1(address, &where, (void **)&symbol, RTLD_DL_SYMENT);
    *bytes = symbol ? symbol->st_size : 0;
  }
  return address;
}

static void rebind_table(const cpu_image *image, int tag, int size_tag,
                         void *(*choose)(void *, const char *), void *argument) {
  const Elf64_Rela *relocations = table(image, tag);
  const Elf64_Sym *symbols = table(image, DT_SYMTAB);
  const char *names = table(image, DT_STRTAB);
  for (size_t i = 0; i < image->dynamic[size_tag] / sizeof *relocations; i++) {
    uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64)
      continue;
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    void *replacement =
        symbol->st_shndx == SHN_UNDEF ? choose(argument, names + symbol->st_name) : NULL;
    if (replacement)
      memcpy(image->base + relocations[i].r_offset, (void *)&replacement, sizeof replacement);
  }
}

static sluice_status protect_relro(const cpu_image *image, int protection) {
  size_t bytes = image->relro_end - image->relro_start;
  if (bytes && mprotect(image->base + image->relro_start, bytes, protection) != 0)
    return PLUGIN_FAIL(SLUICE_FAILED, "cannot bind the x86-64 device image's imports: %s",
                       strerror(errno));
  return SLUICE_OK;
}

sluice_status image_rebind(const cpu_image *image, void *(*choose)(void *, const char *name),
                           void *argument) {
  SLUICE_TRY(protect_relro(image, PROT_READ | PROT_WRITE));
  rebind_table(image, DT_RELA, DT_RELASZ, choose, argument);
  rebind_table(image, DT_JMPREL, DT_PLTRELSZ, choose, argument);
  return protect_relro(image, PROT_READ);
}
