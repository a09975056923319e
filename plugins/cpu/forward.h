#ifndef CPU_FORWARD_H
#define CPU_FORWARD_H

#include "context.h"
#include "libomp.h"

/* Defines device_NAME(KMP_CALLER) for a call that leaves a solo thread nothing to do. */
#define NOTHING_WHEN_SOLO(name)                                                                    \
  static void device_##name(KMP_CALLER) {                                                          \
    if (this_thread.context->in_libomp)                                                            \
      libomp.name(KMP_PASS);                                                                       \
  }

#endif
