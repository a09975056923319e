/* The twin of a GPU image: the x86-64 image of the same source, whose kernels and variables have
 * the same names. It is found through MODEL_TWIN, in the .llvm.offloading section of a file. A
 * shared library without that section is a twin by itself, a plain one.
 *
 * Each load is a separate copy, with its own variables. None of this needs the model's lock. */
#ifndef MODEL_TWIN_H
#define MODEL_TWIN_H

#include "common/environment.h"

typedef void twin_function(void);

typedef struct twin {
  elf_file file;
  char *base;
  bool is_plain;
  bool may_pause; /* a file of MODEL_TWIN calls omp_pause_resource */
  twin_function **constructors, **destructors;
  size_t constructor_count, destructor_count;
  void (*set_num_threads)(int);
} twin;

/* Loads the image that shares most names with `gpu_image`, and does not run its constructors.
 * Returns false if none shares any. */
bool twin_load(twin *loaded, const elf_file *gpu_image);

/* Null if it has none. */
void *twin_symbol(const twin *loaded, const char *name);

/* Sends the twin's calls of a function with at most one parameter to `function`. */
typedef uintptr_t twin_import(uintptr_t first, void *second);
void twin_replace_import(twin *loaded, const char *name, twin_import *function, void *second);

/* Makes the twin's omp_get_device_num and its kin answer from a device environment. */
void twin_attach_environment(twin *loaded, device_environment *environment);

/* `words` has room for CALL_REGISTER_WORDS at least. */
void twin_call(const twin *loaded, void *kernel, size_t count, void *const *words);
void twin_construct(twin *loaded);
void twin_destruct(twin *loaded);

#endif
