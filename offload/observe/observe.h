/* Tells the user (LIBOMPTARGET_INFO) and an OMPT tool what operations do. No lock but the
 * registry's is held in these calls. */
#ifndef OBSERVE_OBSERVE_H
#define OBSERVE_OBSERVE_H

#include "abi/ompt.h"
#include "device/device.h"
#include "map/plan.h"

/* Set before the first operation. */
extern bool tool_is_active;

/* log.c */
void log_plan(const plan *planned);

/* tool.c */
void observe_connect_tool(void);
/* The running task's tool data. */
uint64_t tool_task_data(void);
void tool_start(plan *planned);
void tool_finish(plan *planned);
/* For a routine that allocates, frees or associates. */
void tool_memory_routine(enum ompt_data_op type, const struct device *device, const void *host,
                         const void *on_device, size_t bytes, const void *caller);
void observe_device_opened(struct device *device);
void observe_device_closed(struct device *device);
void observe_image_loaded(const struct device *device, sluice_image image);
void observe_image_unloaded(const struct device *device, sluice_image image);

/* Before a plan is submitted. */
static inline void observe_start(plan *planned) {
  if (__builtin_expect(settings.info != 0, 0))
    log_plan(planned);
  if (__builtin_expect(tool_is_active, 0))
    tool_start(planned);
}

/* Once a blocking operation has completed, or a deferred one has been queued. */
static inline void observe_finish(plan *planned) {
  if (__builtin_expect(tool_is_active, 0))
    tool_finish(planned);
}

#endif
