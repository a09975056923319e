#ifndef MODEL_CUDA_MODULE_H
#define MODEL_CUDA_MODULE_H

#include "state.h"

enum { MAX_PARAMETERS = 512 };

struct CUmod_st {
  handle handle;
  model_image *image;
  CUfunction functions;
};

/* As the cubin's .nv.info section describes it. */
struct CUfunc_st {
  handle handle;
  CUmodule module;
  const char *name;
  kernel_role role;
  unsigned max_threads, dynamic_shared_limit;
  unsigned parameter_count, parameter_bytes;
  struct {
    uint16_t offset, bytes;
  } parameters[MAX_PARAMETERS];
  CUfunction next;
};

#endif
