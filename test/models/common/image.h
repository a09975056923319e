/* A GPU image loaded on a model device: its variables, and its kernels, which the twin runs. */
#ifndef MODEL_IMAGE_H
#define MODEL_IMAGE_H

#include "common/launch_shape.h"
#include "regions.h"
#include "twin.h"

typedef struct model_image {
  elf_file file; /* a private copy */
  twin twin;
  int device;
  region **variables; /* by index in file.symbols; null for what is not a variable */
  char *own_data;     /* holds the variables that the twin lacks */
  bool constructed;   /* kernels may run */
  bool has_run;
  unsigned uses; /* by queued kernels */
} model_image;

/* Called without the lock. `constructor_kernel` is the vendor's name for the kernel that runs the
 * constructors: if the image has one, they run when it does and not before. */
model_image *image_load(const void *bytes, size_t size, int device, const char *constructor_kernel);
/* Frees all but the struct, so that a stale handle can be recognised. */
void image_unload(model_image *image, const char *call);

/* Null if there is none. */
region *image_variable(const model_image *image, const char *name);

typedef enum kernel_role { KERNEL_ORDINARY, KERNEL_CONSTRUCTS, KERNEL_DESTRUCTS } kernel_role;

/* One launch, from when it is queued until it has run. */
typedef struct kernel_call {
  model_image *image;
  const char *name;
  kernel_role role;
  size_t word_count;
  void **words;  /* its parameters */
  region **used; /* what each of them points into */
} kernel_call;

/* Takes a copy of the parameters, and keeps what they point at from being freed. */
void kernel_call_begin(kernel_call *call, model_image *image, const char *name, kernel_role role,
                       const uint64_t *parameters, size_t count);
void kernel_call_log(const kernel_call *call, uint64_t operation, unsigned queue,
                     const launch_shape *shape);
/* Called without the lock. Returns false if the kernel is one that must fail. */
bool kernel_call_run(const kernel_call *call);
void kernel_call_end(kernel_call *call);

#endif
