/* Loads a cubin and describes its kernels. */
#include "module.h"

#include "cuda/cubin.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define CONSTRUCTOR_KERNEL "nvptx$device$init"
#define DESTRUCTOR_KERNEL "nvptx$device$fini"

enum {
  SYMBOL_IS_KERNEL = 0x10, /* in st_other */
  /* A record of .nv.info is a format, an attribute and 16 bits, which in this format give the
   * length of what follows. */
  INFO_SIZED = 4,
  INFO_MAX_THREADS = 0x05,
  INFO_PARAMETER = 0x17,
};

/* The driver is not told the size. A cubin ends with one of its two tables of headers. */
static size_t extent_of(const Elf64_Ehdr *header) {
  return MAX(header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
             header->e_phoff + (size_t)header->e_phnum * header->e_phentsize);
}

static CUresult check_image(const Elf64_Ehdr *header) {
  CONTEXT_CALL();
  MODEL_REQUIRE(memcmp(header->e_ident, ELFMAG, SELFMAG) == 0, "only cubins are modelled");
  if (header->e_machine != EM_CUDA)
    return CUDA_ERROR_INVALID_IMAGE;
  return cubin_runs_on(cubin_architecture(header), device_architecture)
             ? CUDA_SUCCESS
             : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  CUDA_TRY(check_image(&header));
  CUdevice device;
  CUDA_TRY(cuCtxGetDevice(&device));
  model_image *loaded = image_load(image, extent_of(&header), device, CONSTRUCTOR_KERNEL);
  MODEL_LOCKED();
  *module = handle_new(sizeof **module, HANDLE_MODULE, current_context(__func__));
  (*module)->image = loaded;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned numOptions,
                            CUjit_option *options, void **optionValues) {
  (void)numOptions, (void)options, (void)optionValues; /* they steer the compiler for PTX */
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule hmod) {
  /* LLVM's plugin unloads with another device's context current. */
  DRIVER_CALL();
  handle_check(hmod, HANDLE_MODULE, NULL, __func__);
  CUDA_TRY(hmod->handle.context->fault);
  image_unload(hmod->image, __func__);
  hmod->handle.kind = HANDLE_DESTROYED;
  for (CUfunction function = hmod->functions; function; function = function->next)
    function->handle.kind = HANDLE_DESTROYED;
  model_stop_workers();
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  CONTEXT_CALL();
  handle_check(hmod, HANDLE_MODULE, context, __func__);
  const region *variable = image_variable(hmod->image, name);
  if (!variable)
    return CUDA_ERROR_NOT_FOUND;
  if (dptr)
    *dptr = (CUdeviceptr)variable->start;
  if (bytes)
    *bytes = variable->bytes;
  return CUDA_SUCCESS;
}

static void read_attribute(CUfunction function, int attribute, const uint32_t words[3]) {
  if (attribute == INFO_MAX_THREADS)
    function->max_threads = MIN(words[0] * words[1] * words[2], MAX_THREADS_PER_BLOCK);
  if (attribute != INFO_PARAMETER)
    return;
  unsigned index = words[1] & 0xffff, offset = words[1] >> 16, bytes = words[2] >> 18;
  MODEL_REQUIRE(index < MAX_PARAMETERS && bytes <= sizeof(uint64_t),
                "%s: only %d parameters, each an integer or a pointer, are modelled",
                function->name, MAX_PARAMETERS);
  function->parameters[index].offset = offset;
  function->parameters[index].bytes = bytes;
  function->parameter_count = MAX(function->parameter_count, index + 1);
  function->parameter_bytes = MAX(function->parameter_bytes, offset + bytes);
}

static void read_attributes(CUfunction function) {
  char section[sizeof ".nv.info." + strlen(function->name)];
  snprintf(section, sizeof section, ".nv.info.%s", function->name);
  size_t size = 0;
  const unsigned char *info = elf_find_section(&function->module->image->file, section, &size);
  for (size_t at = 0; at + 4 <= size;) {
    size_t length = info[at] == INFO_SIZED ? info[at + 2] | info[at + 3] << 8 : 0;
    uint32_t words[3];
    if (length == sizeof words && at + 4 + length <= size) {
      memcpy(words, info + at + 4, sizeof words);
      read_attribute(function, info[at + 1], words);
    }
    at += 4 + length;
  }
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  CONTEXT_CALL();
  handle_check(hmod, HANDLE_MODULE, context, __func__);
  const elf_symbol *symbol = elf_find_symbol(&hmod->image->file, name);
  if (!symbol || ELF64_ST_TYPE(symbol->entry.st_info) != STT_FUNC ||
      !(symbol->entry.st_other & SYMBOL_IS_KERNEL))
    return CUDA_ERROR_NOT_FOUND;
  for (*hfunc = hmod->functions; *hfunc; *hfunc = (*hfunc)->next)
    if ((*hfunc)->name == symbol->name)
      return CUDA_SUCCESS;

  CUfunction function = *hfunc = handle_new(sizeof *function, HANDLE_FUNCTION, context);
  function->module = hmod;
  function->name = symbol->name;
  if (strcmp(name, CONSTRUCTOR_KERNEL) == 0)
    function->role = KERNEL_CONSTRUCTS;
  if (strcmp(name, DESTRUCTOR_KERNEL) == 0)
    function->role = KERNEL_DESTRUCTS;
  function->max_threads = MAX_THREADS_PER_BLOCK;
  function->dynamic_shared_limit = DEFAULT_SHARED_BYTES;
  read_attributes(function);
  function->next = hmod->functions;
  hmod->functions = function;
  return CUDA_SUCCESS;
}

#define FUNCTION_CALL(function)                                                                    \
  DRIVER_CALL();                                                                                   \
  handle_check((function), HANDLE_FUNCTION, NULL, __func__)

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  FUNCTION_CALL(hfunc);
  if (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *pi = (int)hfunc->max_threads;
  else if (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    *pi = (int)hfunc->dynamic_shared_limit;
  else
    *pi = 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  FUNCTION_CALL(hfunc);
  MODEL_REQUIRE(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                "%s: attribute %d is not modelled", __func__, (int)attrib);
  if (value < 0 || value > MAX_SHARED_BYTES)
    return CUDA_ERROR_INVALID_VALUE;
  hfunc->dynamic_shared_limit = value;
  return CUDA_SUCCESS;
}

/* Headers before CUDA 12.4 lack it. */
MODEL_EXPORT __typeof__(CUresult(CUfunction, size_t, size_t *, size_t *)) cuFuncGetParamInfo;
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize) {
  FUNCTION_CALL(func);
  if (paramIndex >= func->parameter_count)
    return CUDA_ERROR_INVALID_VALUE;
  *paramOffset = func->parameters[paramIndex].offset;
  if (paramSize)
    *paramSize = func->parameters[paramIndex].bytes;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize, CUfunction func,
                                          CUoccupancyB2DSize blockSizeToDynamicSMemSize,
                                          size_t dynamicSMemSize, int blockSizeLimit) {
  FUNCTION_CALL(func);
  (void)blockSizeToDynamicSMemSize, (void)dynamicSMemSize;
  *blockSize = MIN((int)func->max_threads, blockSizeLimit > 0 ? blockSizeLimit : INT32_MAX);
  *minGridSize = PROCESSORS;
  return CUDA_SUCCESS;
}
