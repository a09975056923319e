#include "twin.h"

#include "model.h"
#include "program_file.h"
#include "support/call.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef struct search {
  const elf_file *gpu_image;
  size_t best_score;
  twin *best;
} search;

/* Kernels decide. Variables count only between images with the same kernels, or none. */
static size_t score(const elf_file *candidate, const elf_file *gpu_image) {
  size_t total = 0;
  for (size_t i = 0; i < gpu_image->symbol_count; i++) {
    const elf_symbol *symbol = elf_find_symbol(candidate, gpu_image->symbols[i].name);
    if (symbol)
      total += strstr(symbol->name, "__omp_offloading_") ? gpu_image->symbol_count : 1;
  }
  return total;
}

static void consider(search *state, sluice_image image, bool is_plain) {
  elf_file candidate;
  if (elf_open(&candidate, image.bytes, image.size))
    return;
  size_t points = candidate.header.e_machine == EM_X86_64 ? score(&candidate, state->gpu_image) : 0;
  if (points <= state->best_score) {
    elf_close(&candidate);
    return;
  }
  elf_close(&state->best->file);
  state->best->file = candidate;
  state->best->is_plain = is_plain;
  state->best_score = points;
}

static void consider_file(search *state, const char *path) {
  program_file program;
  const char *fault = program_file_open(&program, path);
  MODEL_REQUIRE(!fault, "MODEL_TWIN: %s: %s", path, fault);
  static const char pause[] = "omp_pause_resource";
  if (memmem(program.whole.bytes, program.whole.size, pause, sizeof pause - 1))
    state->best->may_pause = true;
  if (!program.next)
    consider(state, program.whole, true);
  for (sluice_image image; program_file_next_image(&program, &image);)
    consider(state, image, false);
}

/* Hides an array of constructors or destructors from the loader, and returns its length. */
static size_t withhold(const twin *loaded, int descriptor, Elf64_Sxword size_tag) {
  size_t size = 0;
  const char *table = elf_find_section(&loaded->file, ".dynamic", &size);
  for (size_t offset = 0; offset < size; offset += sizeof(Elf64_Dyn)) {
    Elf64_Dyn entry, emptied = {.d_tag = size_tag};
    memcpy(&entry, table + offset, sizeof entry);
    if (entry.d_tag != size_tag)
      continue;
    MODEL_REQUIRE(pwrite(descriptor, &emptied, sizeof emptied,
                         table + offset - loaded->file.bytes) == sizeof emptied,
                  "cannot copy a twin: %m");
    return entry.d_un.d_val / sizeof(void *);
  }
  return 0;
}

static void *dynamic_address(const struct link_map *map, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (void *)(map->l_addr + entry->d_un.d_ptr);
  return NULL;
}

/* It is never unloaded, for libomp keeps pointers into it. Its file stays open so that the next
 * copy gets another name. */
static void load_copy(twin *loaded) {
  int descriptor = memfd_create("twin", MFD_CLOEXEC);
  MODEL_REQUIRE(descriptor >= 0 && write(descriptor, loaded->file.bytes, loaded->file.size) ==
                                       (ssize_t)loaded->file.size,
                "cannot copy a twin: %m");
  loaded->constructor_count = withhold(loaded, descriptor, DT_INIT_ARRAYSZ);
  loaded->destructor_count = withhold(loaded, descriptor, DT_FINI_ARRAYSZ);
  /* Others load from /proc/self/fd too, and may have closed a file of this number since. */
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/../fd/%d", descriptor);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  struct link_map *map;
  MODEL_REQUIRE(library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0, "cannot load a twin: %s",
                dlerror());
  loaded->base = (char *)map->l_addr;
  loaded->constructors = dynamic_address(map, DT_INIT_ARRAY);
  loaded->destructors = dynamic_address(map, DT_FINI_ARRAY);
  loaded->set_num_threads = (void (*)(int))dlsym(library, "omp_set_num_threads");
  /* libomp complains of teams larger than the host, which are usual on a GPU. */
  twin_function *silence = (twin_function *)dlsym(library, "kmp_set_warnings_off");
  if (silence)
    silence();
}

bool twin_load(twin *loaded, const elf_file *gpu_image) {
  *loaded = (twin){0};
  search state = {.gpu_image = gpu_image, .best = loaded};
  char *list = strdup(model.twin ? model.twin : ""), *rest;
  MODEL_REQUIRE(list, "the host is out of memory");
  for (char *path = strtok_r(list, ":", &rest); path; path = strtok_r(NULL, ":", &rest))
    consider_file(&state, path);
  free(list);
  if (state.best_score)
    load_copy(loaded);
  return state.best_score > 0;
}

void *twin_symbol(const twin *loaded, const char *name) {
  const elf_symbol *symbol = elf_find_symbol(&loaded->file, name);
  return symbol ? loaded->base + symbol->entry.st_value : NULL;
}

/* Makes a function of one parameter that calls `function` with `second` too. Each copy of a twin
 * needs its own, for no call says which copy it comes from. */
static void *bind_second(twin_import *function, void *second) {
  enum { MOVE_TO_RSI = 0xbe48, MOVE_TO_RAX = 0xb848, JUMP_TO_RAX = 0xe0ff };
  struct __attribute__((packed)) {
    uint16_t load_second;
    void *second;
    uint16_t load_function;
    twin_import *function;
    uint16_t jump;
  } instructions = {MOVE_TO_RSI, second, MOVE_TO_RAX, function, JUMP_TO_RAX};
  void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MODEL_REQUIRE(code != MAP_FAILED, "the host is out of memory");
  memcpy(code, &instructions, sizeof instructions);
  MODEL_REQUIRE(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0, "cannot make code: %m");
  return code;
}

void twin_replace_import(twin *loaded, const char *name, twin_import *function, void *second) {
  size_t size = 0, unused;
  const char *relocations = elf_find_section(&loaded->file, ".rela.plt", &size);
  const char *symbols = elf_find_section(&loaded->file, ".dynsym", &unused);
  const char *names = elf_find_section(&loaded->file, ".dynstr", &unused);
  for (size_t offset = 0; offset < size; offset += sizeof(Elf64_Rela)) {
    Elf64_Rela relocation;
    Elf64_Sym symbol;
    memcpy(&relocation, relocations + offset, sizeof relocation);
    memcpy(&symbol, symbols + ELF64_R_SYM(relocation.r_info) * sizeof symbol, sizeof symbol);
    if (strcmp(names + symbol.st_name, name) != 0)
      continue;
    void **slot = (void **)(loaded->base + relocation.r_offset);
    mprotect((void *)((uintptr_t)slot / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE);
    *slot = bind_second(function, second);
  }
}

static uintptr_t read_field(uintptr_t unused, void *field) {
  (void)unused;
  return *(const uint32_t *)field;
}

void twin_attach_environment(twin *loaded, device_environment *environment) {
  twin_replace_import(loaded, "omp_get_device_num", read_field, &environment->device_number);
  twin_replace_import(loaded, "omp_get_num_devices", read_field, &environment->device_count);
  twin_replace_import(loaded, "omp_get_initial_device", read_field, &environment->device_count);
}

void twin_call(const twin *loaded, void *kernel, size_t count, void *const *words) {
  /* Unless the kernel asks for more: libomp's idle threads spin, and starve the program's own. */
  if (loaded->set_num_threads)
    loaded->set_num_threads(1);
  call_with_words((twin_function *)kernel, count, words);
}

void twin_construct(twin *loaded) {
  for (size_t i = 0; i < loaded->constructor_count; i++)
    loaded->constructors[i]();
}

void twin_destruct(twin *loaded) {
  for (size_t i = loaded->destructor_count; i > 0; i--)
    loaded->destructors[i - 1]();
}
