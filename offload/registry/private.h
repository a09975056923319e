/* What the parts of the registry share. The protocol is in registry.c. */
#ifndef REGISTRY_PRIVATE_H
#define REGISTRY_PRIVATE_H

#include "registry/devices.h"
#include "registry/registry.h"

extern pthread_mutex_t registry_lock;
extern struct library *registry_libraries; /* oldest first */

/* Calls the function with the registry's lock, in such a way that it may use the dynamic loader. */
void registry_exclusively(void (*function)(void *), void *argument);
/* Sends the next use of every device and kernel through the slow path. */
void registry_invalidate(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared */
#define STREAMS_FOREACH(each)                                                                      \
  for (int each##_device = 0; each##_device < devices_count(); each##_device++)                    \
    for (struct stream *each = device_streams(numbered_devices[each##_device]); each;              \
         each = each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* rest.c */

/* Finishes and retires what is queued on every device. */
void registry_quiesce(void);
/* Whether some thread has a deferred operation that has not been retired. */
bool registry_has_unfinished_tasks(void);

/* exit.c */

/* With the lock. From then on, the program's exit sets every library's `outlives_program`. */
void exit_watch(struct library *library);
void exit_unwatch(struct library *library);
/* During exit: whether another thread, or a kernel, may still be using the images. */
bool exit_leaves_work_running(void);
/* After the last library: stops those that use a GPU. The exiting thread may use none either. */
void exit_stop_using_drivers(void);
/* Whether the device's lock and its flight locks have been taken for good. */
bool exit_has_locked(const struct device *device);
SLUICE_MUST_CHECK sluice_status exit_check_device(const struct device *device);

#define EXIT_ADVICE                                                                                \
  "the program is exiting and has unregistered its kernels; offload from an atexit handler or "    \
  "a static object's destructor, which run before that"

/* fork.c */

/* Fails in the child of a fork, if the device cannot be used there. */
SLUICE_MUST_CHECK sluice_status fork_check_device(const struct device *device);
/* In the child of a fork: another thread was changing the registry, so none of it can be read. */
extern bool fork_tore_registry;

#endif
