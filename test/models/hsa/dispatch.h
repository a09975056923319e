/* A kernel dispatch, from when its packet is announced until it has run. */
#ifndef MODEL_HSA_DISPATCH_H
#define MODEL_HSA_DISPATCH_H

#include "executable.h"

typedef struct dispatch {
  kernel_call call;
  region *argument_memory;
  const char *arguments;
  char *announced; /* a copy of the arguments */
  size_t argument_bytes;
} dispatch;

void dispatch_begin(dispatch *self, const hsa_kernel_dispatch_packet_t *packet, int gpu,
                    uint64_t operation, unsigned queue);
/* Called without the lock. Returns false if the kernel is one that must fail. */
bool dispatch_run(const dispatch *self);
void dispatch_end(dispatch *self);

/* Makes the twin's malloc work as the image's does. Called without the lock. */
void heap_attach(model_image *image);
/* Ends the kernel that the calling thread runs, as a trap instruction does. */
_Noreturn void queue_trap(void);

#endif
