/* Loads a code object and describes its symbols. */
#include "dispatch.h"

#include "hsa/code_object.h"

typedef struct reader {
  handle handle;
  sluice_image bytes;
} reader;

typedef struct model_executable {
  handle handle;
  model_image *image;
  bool frozen;
  model_symbol *symbols;
} model_executable;

static uint64_t new_reader(const void *bytes, size_t size) {
  RUNTIME_CALL();
  reader *made = handle_new(sizeof *made, HANDLE_READER);
  made->bytes = (sluice_image){bytes, size};
  model_note(EVENT_CREATE, "reader");
  return (uintptr_t)made;
}

static hsa_status_t destroy_reader(uint64_t value) {
  REFUSABLE_CALL();
  ((handle *)handle_check(value, HANDLE_READER, __func__))->kind = HANDLE_DESTROYED;
  model_note(EVENT_DESTROY, "reader");
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t load(hsa_executable_t into, hsa_agent_t agent, uint64_t from) {
  model_executable *self = handle_check(into.handle, HANDLE_EXECUTABLE, __func__);
  const sluice_image *bytes = &((reader *)handle_check(from, HANDLE_READER, __func__))->bytes;
  MODEL_REQUIRE(!self->image, "only one code object in an executable is modelled");
  char target[TARGET_ROOM];
  code_object_target(bytes, target, sizeof target);
  if (!target_runs_on(target, gpu_targets[0]) && !target_runs_on(target, gpu_targets[1]))
    return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
  self->image =
      image_load(bytes->bytes, bytes->size, gpu_check(agent, __func__), CONSTRUCTOR_KERNEL);
  heap_attach(self->image);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t
hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                          hsa_code_object_reader_t *code_object_reader) {
  code_object_reader->handle = new_reader(code_object, size);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t code_object_reader) {
  return destroy_reader(code_object_reader.handle);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded_code_object) {
  (void)options, (void)loaded_code_object;
  return load(executable, agent, code_object_reader.handle);
}

/* LLVM 19 loads with these three older functions. */
hsa_status_t hsa_code_object_deserialize(void *serialized_code_object,
                                         size_t serialized_code_object_size, const char *options,
                                         hsa_code_object_t *code_object) {
  (void)options;
  code_object->handle = new_reader(serialized_code_object, serialized_code_object_size);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_destroy(hsa_code_object_t code_object) {
  return destroy_reader(code_object.handle);
}

hsa_status_t hsa_executable_load_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                             hsa_code_object_t code_object, const char *options) {
  (void)options;
  return load(executable, agent, code_object.handle);
}

hsa_status_t
hsa_executable_create_alt(hsa_profile_t profile,
                          hsa_default_float_rounding_mode_t default_float_rounding_mode,
                          const char *options, hsa_executable_t *executable) {
  REFUSABLE_CALL();
  (void)profile, (void)default_float_rounding_mode, (void)options;
  executable->handle = (uintptr_t)handle_new(sizeof(model_executable), HANDLE_EXECUTABLE);
  return HSA_STATUS_SUCCESS;
}

#define EXECUTABLE_CALL()                                                                          \
  REFUSABLE_CALL();                                                                                \
  model_executable *self = handle_check(executable.handle, HANDLE_EXECUTABLE, __func__)

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options) {
  EXECUTABLE_CALL();
  (void)options;
  MODEL_REQUIRE(self->image && !self->frozen, "%s: it is empty, or frozen already", __func__);
  self->frozen = true;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_validate(hsa_executable_t executable, uint32_t *result) {
  EXECUTABLE_CALL();
  *result = !self->image;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
  EXECUTABLE_CALL();
  if (self->image)
    image_unload(self->image, __func__);
  self->handle.kind = HANDLE_DESTROYED;
  for (model_symbol *symbol = self->symbols; symbol; symbol = symbol->next)
    symbol->handle.kind = HANDLE_DESTROYED;
  model_stop_workers();
  return HSA_STATUS_SUCCESS;
}

/* Null unless the symbol is a kernel's descriptor. */
static const elf_symbol *code_of(const elf_file *file, const char *name) {
  size_t length = strlen(name), suffix = strlen(DESCRIPTOR_SUFFIX);
  if (length <= suffix || strcmp(name + length - suffix, DESCRIPTOR_SUFFIX) != 0)
    return NULL;
  char stem[length];
  snprintf(stem, length - suffix + 1, "%s", name);
  return elf_find_symbol(file, stem);
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol) {
  EXECUTABLE_CALL();
  MODEL_REQUIRE(self->frozen, "%s: the executable is not frozen", __func__);
  const elf_symbol *found = elf_find_symbol(&self->image->file, symbol_name);
  const region *variable = image_variable(self->image, symbol_name);
  if (!agent || gpu_check(*agent, __func__) != self->image->device || !variable ||
      ELF64_ST_BIND(found->entry.st_info) == STB_LOCAL)
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
  const elf_symbol *code = code_of(&self->image->file, symbol_name);
  model_symbol *made = handle_new(sizeof *made, HANDLE_SYMBOL);
  made->image = self->image;
  made->name = (code ? code : found)->name;
  if (code)
    made->kernel = metadata_read(&self->image->file, symbol_name);
  else
    made->variable = variable;
  made->next = self->symbols;
  self->symbols = made;
  symbol->handle = (uintptr_t)made;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t describe_kernel(const model_symbol *symbol,
                                    hsa_executable_symbol_info_t attribute, void *value) {
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
    return ANSWER(uint64_t, (uintptr_t)symbol);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
    return ANSWER(uint32_t, symbol->kernel.argument_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
    return ANSWER(uint32_t, symbol->kernel.shared_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
    return ANSWER(uint32_t, symbol->kernel.private_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    return ANSWER(bool, symbol->kernel.stack_is_dynamic);
  default:
    model_misuse("attribute %d of a kernel is not modelled", (int)attribute);
  }
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
  REFUSABLE_CALL();
  const model_symbol *symbol = handle_check(executable_symbol.handle, HANDLE_SYMBOL, __func__);
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_TYPE)
    return ANSWER(hsa_symbol_kind_t,
                  symbol->variable ? HSA_SYMBOL_KIND_VARIABLE : HSA_SYMBOL_KIND_KERNEL);
  if (!symbol->variable)
    return describe_kernel(symbol, attribute, value);
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS)
    return ANSWER(uint64_t, (uintptr_t)symbol->variable->start);
  MODEL_REQUIRE(attribute == HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE,
                "attribute %d of a variable is not modelled", (int)attribute);
  return ANSWER(uint32_t, symbol->variable->bytes);
}
