/* What the libomptarget entry points share. */
#ifndef TGT_CONSTRUCTS_H
#define TGT_CONSTRUCTS_H

#include "kmp/target_task.h"
#include "observe/observe.h"

/* The construct that the calling entry point serves. */
#define CONSTRUCT(construct_kind, location)                                                        \
  ((construct){.kind = (construct_kind),                                                           \
               .where = (location),                                                                \
               .caller = __builtin_return_address(0),                                              \
               .tool_task = tool_is_active ? tool_task_data() : 0})

/* Null if the construct is to run on the host. Applies OMP_TARGET_OFFLOAD if it cannot be had. */
struct device *construct_device(const construct *wanting, int64_t number);

/* `arguments` has the current layout, whatever its version. Returns 0 if the region has been run or
 * deferred, and -1 if the caller must run its host version. */
int construct_target(construct target, int64_t device_number, const void *region,
                     const tgt_kernel_arguments *arguments);
void construct_data(construct data, int64_t device_number, struct map_list maps);

#endif
