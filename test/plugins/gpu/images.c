/* What the GPU plugins make of images that are damaged, or not meant for them. */
#include "common/host.h"
#include "common/launch_shape.h"
#include "cuda/cubin.h"
#include "host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

/* An ELF file with one variable. */
typedef struct tiny_image {
  Elf64_Ehdr header;
  Elf64_Sym symbols[2];
  kernel_environment contents;
  char names[64];
  Elf64_Shdr sections[4];
} tiny_image;

#define SECTION(type, member)                                                                      \
  .sh_type = (type), .sh_offset = offsetof(tiny_image, member),                                    \
  .sh_size = sizeof(((tiny_image *)NULL)->member)

static tiny_image image_defining(const char *name) {
  tiny_image image = {
      .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                 .e_shoff = offsetof(tiny_image, sections),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 4,
                 .e_shstrndx = 2},
      .symbols =
          {{0},
           {.st_name = 1, .st_info = STT_OBJECT, .st_shndx = 3, .st_size = sizeof image.contents}},
      .contents = {.mode = MODE_SPMD, .max_threads = 64},
      .sections = {{0},
                   {SECTION(SHT_SYMTAB, symbols), .sh_link = 2},
                   {SECTION(SHT_STRTAB, names)},
                   {SECTION(SHT_PROGBITS, contents), .sh_name = 1}}};
  strncpy(image.names + 1, name, sizeof image.names - 2);
  return image;
}

static sluice_status open_image(const tiny_image *image, elf_file *file) {
  return gpu_image_open(&(sluice_image){image, sizeof *image}, file);
}

static void a_kernels_environment_is_read_or_refused(void **state) {
  (void)state;
  tiny_image image = image_defining("k_kernel_environment");
  elf_file file;
  kernel_environment environment;
  assert_ok(open_image(&image, &file));
  assert_ok(kernel_environment_read(&file, "k", &environment));
  assert_int_equal(environment.max_threads, 64);
  assert_ok(kernel_environment_read(&file, "other", &environment));
  assert_int_equal(environment.mode, MODE_BARE);
  image.contents.mode = 9;
  assert_fails(kernel_environment_read(&file, "k", &environment), SLUICE_UNSUPPORTED, "kernel k");
  elf_close(&file);
}

static void what_needs_a_missing_service_is_refused_by_name(void **state) {
  (void)state;
  const char *names[] = {"__llvm_rpc_client", "__llvm_libc_rpc_client", DEVICE_ENVIRONMENT_SYMBOL};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    tiny_image image = image_defining(names[i]);
    image.symbols[1].st_size = 8;
    elf_file file;
    assert_fails(open_image(&image, &file), SLUICE_UNSUPPORTED, names[i]);
  }
}

static void assert_inside(const elf_file *file, const char *start, size_t bytes) {
  assert_true(start >= file->bytes && bytes <= file->size &&
              (size_t)(start - file->bytes) <= file->size - bytes);
}

/* The file ends where a page that cannot be read begins, and starts at any alignment. */
static void damaged_files_are_never_read_past_their_end(void **state) {
  (void)state;
  char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
  tiny_image whole = image_defining("name");
  unsigned seed = 1, accepted = 0, rounds = 100000;
  for (unsigned round = 0; round < rounds; round++) {
    size_t size = round < sizeof whole ? round : sizeof whole + round % 8;
    char *bytes = memset(pages + PAGE - size, 1, size);
    memcpy(bytes, &whole, size < sizeof whole ? size : sizeof whole);
    for (int i = rand_r(&seed) % 8; size && i > 0; i--)
      bytes[rand_r(&seed) % size] = (char)(rand_r(&seed) % 2 ? rand_r(&seed) : 0xff);
    elf_file file;
    if (elf_open(&file, bytes, size))
      continue;
    accepted++;
    for (const elf_symbol *symbol = file.symbols; symbol != file.symbols + file.symbol_count;
         symbol++) {
      assert_inside(&file, symbol->name, strlen(symbol->name) + 1);
      if (symbol->contents)
        assert_inside(&file, symbol->contents, symbol->entry.st_size);
    }
    const char *section = elf_find_section(&file, "name", &size);
    if (section)
      assert_inside(&file, section, size);
    elf_close(&file);
  }
  assert_in_range(accepted, rounds / 10, rounds - rounds / 10);
  munmap(pages, 2 * PAGE);
}

static void cubins_of_cuda_12_and_13_tell_their_architecture(void **state) {
  (void)state;
  static const struct {
    int abi;
    Elf64_Word flags;
    int architecture;
  } cubins[] = {{7, 0x5a055a, 90},  {7, 0x500550, 80},   {8, 0x6005a04, 90},
                {8, 0x6004b04, 75}, {8, 0x6006402, 100}, {8, 0x6007802, 120}};
  for (size_t i = 0; i < sizeof cubins / sizeof *cubins; i++) {
    Elf64_Ehdr header = {.e_ident[EI_ABIVERSION] = cubins[i].abi, .e_flags = cubins[i].flags};
    assert_int_equal(cubin_architecture(&header), cubins[i].architecture);
  }
  assert_true(cubin_runs_on(80, 86) && cubin_runs_on(90, 90));
  assert_false(cubin_runs_on(86, 80) || cubin_runs_on(80, 90) || cubin_runs_on(90, 100));
}

/* clang 19 emits neither of these, so the comparison with LLVM cannot reach them. */
static void newer_kinds_of_launch_keep_every_iteration(void **state) {
  (void)state;
  grid_limits limits = {32, 128, 1024, 3200, INT32_MAX};
  kernel_sizing no_loop =
      kernel_sizing_make(&(kernel_environment){.mode = MODE_SPMD_NO_LOOP}, limits);
  launch_shape shape =
      launch_shape_choose(&no_loop, &(sluice_launch){.has_teams = true, .trip_count = 1280001});
  assert_int_equal(shape.threads[0], 128);
  assert_int_equal(shape.blocks[0], 10001);

  kernel_sizing bare = kernel_sizing_make(&(kernel_environment){.mode = MODE_BARE}, limits);
  shape = launch_shape_choose(
      &bare, &(sluice_launch){.has_teams = true, .teams = {4, 5, 0}, .threads = {2, 3, 7}});
  launch_shape expected = {.blocks = {4, 5, 1}, .threads = {2, 3, 7}};
  assert_memory_equal(&shape, &expected, sizeof shape);
}

int main(void) {
  plugin_host = &test_host;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_kernels_environment_is_read_or_refused),
      cmocka_unit_test(what_needs_a_missing_service_is_refused_by_name),
      cmocka_unit_test(damaged_files_are_never_read_past_their_end),
      cmocka_unit_test(cubins_of_cuda_12_and_13_tell_their_architecture),
      cmocka_unit_test(newer_kinds_of_launch_keep_every_iteration),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
