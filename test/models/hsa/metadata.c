/* Reads the note that describes a code object's kernels. */
#include "executable.h"

#include <msgpack.h>
#include <string.h>
#include <sys/param.h>

static bool starts_with(msgpack_object text, const char *start) {
  return text.type == MSGPACK_OBJECT_STR && text.via.str.size >= strlen(start) &&
         memcmp(text.via.str.ptr, start, strlen(start)) == 0;
}

static bool equals(msgpack_object text, const char *wanted) {
  return starts_with(text, wanted) && text.via.str.size == strlen(wanted);
}

/* All zero if there is none. */
static msgpack_object member(msgpack_object map, const char *key) {
  for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
    if (equals(map.via.map.ptr[i].key, key))
      return map.via.map.ptr[i].val;
  return (msgpack_object){.via.array = {0}};
}

static kernel_metadata describe(msgpack_object kernel, const char *name) {
  kernel_metadata made = {.argument_bytes = member(kernel, ".kernarg_segment_size").via.u64,
                          .shared_bytes = member(kernel, ".group_segment_fixed_size").via.u64,
                          .private_bytes = member(kernel, ".private_segment_fixed_size").via.u64,
                          .max_threads = member(kernel, ".max_flat_workgroup_size").via.u64,
                          .stack_is_dynamic = member(kernel, ".uses_dynamic_stack").via.boolean};
  msgpack_object_array arguments = member(kernel, ".args").via.array;
  for (uint32_t i = 0; i < arguments.size; i++) {
    msgpack_object kind = member(arguments.ptr[i], ".value_kind");
    uint64_t offset = member(arguments.ptr[i], ".offset").via.u64;
    if (equals(kind, "hidden_block_count_x")) {
      made.hidden_offset = offset;
      made.hidden_bytes = made.argument_bytes - offset;
    } else if (!starts_with(kind, "hidden_")) {
      MODEL_REQUIRE(offset == 8 * made.parameter_count++,
                    "%s: only parameters of 8 bytes are modelled", name);
    }
  }
  return made;
}

kernel_metadata metadata_read(const elf_file *file, const char *descriptor) {
  size_t size = 0;
  const char *note = elf_find_section(file, ".note", &size);
  Elf64_Nhdr header;
  MODEL_REQUIRE(size > sizeof header, "the code object has no metadata");
  memcpy(&header, note, sizeof header);
  size_t offset = sizeof header + roundup(header.n_namesz, 4);
  msgpack_unpacked unpacked;
  msgpack_unpacked_init(&unpacked);
  MODEL_REQUIRE(msgpack_unpack_next(&unpacked, note, size, &offset) == MSGPACK_UNPACK_SUCCESS,
                "the code object's metadata cannot be read");
  msgpack_object_array kernels = member(unpacked.data, "amdhsa.kernels").via.array;
  for (uint32_t i = 0; i < kernels.size; i++)
    if (equals(member(kernels.ptr[i], ".symbol"), descriptor)) {
      kernel_metadata found = describe(kernels.ptr[i], descriptor);
      msgpack_unpacked_destroy(&unpacked);
      return found;
    }
  model_misuse("the code object's metadata lacks %s", descriptor);
}
