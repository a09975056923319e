/* Protocol. The registry's lock covers the libraries, the plugins and the loading of images. It is
 * recursive, because an image's constructors and a tool's callbacks may ask about devices. It comes
 * after the dynamic loader's lock: loading an image needs that one, and so a library's constructors
 * and destructors hold it when they come here.
 *
 * Registering takes no lock: a new library goes on a lock-free list and raises `generation`. A fast
 * path compares the generation that it has seen with that one, both acquired, and otherwise takes
 * the lock. */
#include "registry/private.h"

#include "base/llvm.h"
#include "base/loader_lock.h"
#include "base/lock.h"
#include "base/stats.h"
#include "base/thread.h"
#include "observe/observe.h"
#include "registry/known_kernels.h"
#include "registry/loader.h"
#include "sched/issue.h"
#include "sched/shortage.h"

#include <dlfcn.h>
#include <elf.h>

pthread_mutex_t registry_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic(struct library *) arrivals; /* newest first */
static _Atomic uint64_t generation = 1, matched_generation;
static atomic_size_t ever_added;

struct library *registry_libraries;
static enum kmp_target_offload policy;
static bool started, matching, has_exit_begun;
static phrase why_no_device = {"the program has no device image; build it with --offload-arch"};
static char *broken[MOST_DEVICES]; /* why a device could not be prepared */

static uint64_t current(_Atomic uint64_t *counter) {
  return atomic_load_explicit(counter, memory_order_acquire);
}

/* A missing library is reported when a device is asked for. */
static void load_driver_early(const tgt_descriptor *descriptor) {
  for (int i = 0; i < descriptor->image_count; i++) {
    const tgt_image *image = &descriptor->images[i];
    Elf64_Ehdr header = {0};
    if (image->end - image->begin >= (ptrdiff_t)sizeof header)
      memcpy(&header, image->begin, sizeof header);
    if (header.e_machine == EM_AMDGPU && !dlopen(SLUICE_HSA_LIBRARY, RTLD_NOW | RTLD_LOCAL))
      dlerror();
  }
}

void registry_add(const tgt_descriptor *descriptor) {
  load_driver_early(descriptor);
  struct library *library = heap_zeroed(sizeof *library);
  library->descriptor = descriptor;
  library->next = arrivals;
  while (!atomic_compare_exchange_weak(&arrivals, &library->next, library)) {
  }
  ever_added++;
  generation++;
}

void registry_invalidate(void) {
  generation++;
}

struct locked_call {
  void (*function)(void *);
  void *argument;
};

static void call_locked(void *argument) {
  const struct locked_call *call = argument;
  lock(&registry_lock);
  call->function(call->argument);
  unlock(&registry_lock);
}

/* Drivers are first opened without the loader's lock, for their own threads may need it. Nor does a
 * lone library take it: that one is not loaded or unloaded while it is in use. */
void registry_exclusively(void (*function)(void *), void *argument) {
  struct locked_call call = {function, argument};
  if (fork_tore_registry)
    report_fatal("another thread was opening a device when the process forked, so its child cannot "
                 "use one; fork at another time, or call exec in the child");
  if (ever_added > 1 && current(&matched_generation))
    with_loader_lock(call_locked, &call);
  else
    call_locked(&call);
}

static void start(void) {
  started = true;
  policy = llvm.offload_policy();
  sluice_status status = settings_read();
  if (status && policy == KMP_OFFLOAD_MANDATORY)
    report_fatal("%s", failure_cause());
  if (status)
    report("%s; using the default", failure_cause());
}

static void match(struct library *library) {
  sluice_status status = library_read_entries(library);
  if (!status)
    status = devices_match(library);
  if (!status)
    return;
  why_no_device = phrase_of("%s", failure_cause());
  library->why_unfit = heap_checked(strdup(failure_cause()));
  if (status == SLUICE_NOT_FOUND)
    return;
  /* In the other cases, the first construct that is affected says it. */
  if (library->placements.count)
    report("%s; going on with the other devices", library->why_unfit);
  else if (!devices_count() && policy != KMP_OFFLOAD_MANDATORY)
    report("%s; target regions will run on the host", library->why_unfit);
}

static void admit_arrivals(void) {
  struct library *in_order = NULL, **end = &registry_libraries;
  for (struct library *newest = atomic_exchange(&arrivals, NULL), *older; newest; newest = older) {
    older = newest->next;
    newest->next = in_order;
    in_order = newest;
  }
  while (*end)
    end = &(*end)->next;
  *end = in_order;
}

static void match_arrivals(void *unused) {
  (void)unused;
  static const construct loading = {.kind = CONSTRUCT_OTHER, .name = "loading the program"};
  SERVING(construct_served ? construct_served : &loading);
  if (!matching) {
    matching = true;
    uint64_t seen = current(&generation);
    if (!started)
      start();
    admit_arrivals();
    for (struct library *library = registry_libraries; library; library = library->next) {
      if (!library->matched && policy != KMP_OFFLOAD_DISABLED)
        match(library);
      if (!library->matched)
        exit_watch(library);
      library->matched = true;
    }
    atomic_store_explicit(&matched_generation, seen, memory_order_release);
    matching = false;
  }
}

int registry_device_count(void) {
  if (current(&matched_generation) != current(&generation))
    registry_exclusively(match_arrivals, NULL);
  return devices_count();
}

enum kmp_target_offload registry_policy(void) {
  registry_device_count();
  return policy;
}

struct device *registry_peek(int number) {
  return numbered_devices[number];
}

static sluice_status load_images(struct device *device) {
  observe_connect_tool(); /* not earlier: libomp asks for the device count before it starts a tool
                           */
  if (!device->native)
    SLUICE_TRY(device->plugin->device_open(device->index, &device->native));
  observe_device_opened(device);
  bool lacks_kernels = false;
  for (struct library *library = registry_libraries; library; library = library->next) {
    if (library->requirements & TGT_REQUIRES_UNIFIED_SHARED_MEMORY)
      device->unified_memory = true;
    if (device->unified_memory && device->info.is_remote)
      return fail(SLUICE_UNSUPPORTED, "the program requires unified_shared_memory, which a remote "
                                      "device cannot give; run it without --remote");
    sluice_status status;
    struct shortage shortage = {0};
    do
      status = loader_load(library, device);
    while (shortage_retries(status, device, &shortage));
    SLUICE_TRY(status);
    lacks_kernels |= library_lacks_kernels(library, device->descriptor.number);
  }
  device->lacks_kernels = lacks_kernels;
  return SLUICE_OK;
}

struct preparation {
  struct device *device;
  sluice_status status;
};

static void prepare_exclusively(void *argument) {
  struct preparation *asked = argument;
  int number = asked->device->descriptor.number;
  uint64_t seen = current(&matched_generation);
  if (!broken[number] && load_images(asked->device))
    broken[number] = heap_checked(strdup(failure_cause()));
  if (broken[number])
    asked->status = fail(SLUICE_FAILED, "device %d cannot be used: %s", number, broken[number]);
  else
    atomic_store_explicit(&asked->device->prepared, seen, memory_order_release);
}

static sluice_status prepare(struct device *device) {
  SLUICE_TRY(fork_check_device(device));
  SLUICE_TRY(exit_check_device(device));
  struct preparation asked = {device, SLUICE_OK};
  registry_exclusively(prepare_exclusively, &asked);
  return asked.status;
}

sluice_status registry_device(int number, struct device **device) {
  int count = registry_device_count();
  *device = NULL;
  if (number == count || number == -1)
    return SLUICE_OK;
  if (number < 0 || number > count)
    return fail(SLUICE_INVALID,
                "device number %d is out of range: there are %d devices, and %d is the host",
                number, count, count);
  *device = numbered_devices[number];
  thread_note_offloading();
  return current(&(*device)->prepared) == current(&generation) ? SLUICE_OK : prepare(*device);
}

sluice_status registry_select(int64_t number, struct device **device) {
  *device = NULL;
  if (registry_device_count() > 0) {
    if (number == TGT_DEFAULT_DEVICE)
      number = llvm.default_device();
    return registry_device(number == (int)number ? (int)number : INT32_MAX, device);
  }
  if (policy == KMP_OFFLOAD_DISABLED)
    return SLUICE_OK;
  lock(&registry_lock);
  note_failure("no device is available: %s", why_no_device.text);
  unlock(&registry_lock);
  return SLUICE_NOT_FOUND;
}

static sluice_status search_kernel(struct device *device, const void *region,
                                   sluice_kernel **kernel, const char **name) {
  int number = device->descriptor.number;
  *name = NULL;
  for (struct library *library = registry_libraries; library; library = library->next) {
    const struct entry *entry = library_find(library, region);
    if (!entry || entry->kind != ENTRY_KERNEL)
      continue;
    *name = entry->name;
    sluice_kernel **kernels = library_placement(library, number)->kernels;
    if (kernels && (*kernel = kernels[entry - library->entries.items]))
      return SLUICE_OK;
    if (!kernels && library->why_unfit)
      return fail(SLUICE_NOT_FOUND, "%s", library->why_unfit);
  }
  for (struct library *library = registry_libraries; library && !*name; library = library->next)
    if (library->why_unfit && !library->entries.count) /* they could not be read */
      return fail(SLUICE_NOT_FOUND, "%s", library->why_unfit);
  if (!*name && has_exit_begun)
    return fail(SLUICE_NOT_FOUND, EXIT_ADVICE);
  if (!*name)
    return fail(SLUICE_NOT_FOUND,
                "its kernel is missing: no library has registered region %p; "
                "link with the same offload flags that it was compiled with",
                region);
  return fail(SLUICE_NOT_FOUND,
              "kernel %s is missing from the image for device %d; build all of the program for %s",
              *name, number, device->info.architecture);
}

sluice_status registry_kernel(struct device *device, const void *region, sluice_kernel **kernel,
                              const char **name) {
  uint64_t now = current(&generation);
  const struct known_kernel *known = known_kernel_find(region, device, now);
  if (known) {
    *kernel = known->kernel;
    *name = known->name;
    return SLUICE_OK;
  }
  lock(&registry_lock);
  sluice_status status = search_kernel(device, region, kernel, name);
  unlock(&registry_lock);
  SLUICE_TRY(status);
  known_kernel_add((struct known_kernel){region, device, *kernel, *name}, now);
  return SLUICE_OK;
}

static struct library **link_to(const tgt_descriptor *descriptor) {
  admit_arrivals();
  struct library **link = &registry_libraries;
  while (*link && (*link)->descriptor != descriptor)
    link = &(*link)->next;
  return link;
}

bool registry_is_last(const tgt_descriptor *descriptor) {
  if (fork_tore_registry)
    return false;
  lock(&registry_lock);
  const struct library *asked = *link_to(descriptor);
  bool is_last = asked;
  for (const struct library *library = registry_libraries; library; library = library->next)
    is_last &= library == asked || library->is_unregistered;
  unlock(&registry_lock);
  return is_last;
}

static bool is_matched(const tgt_descriptor *descriptor) {
  lock(&registry_lock);
  const struct library *library = *link_to(descriptor);
  bool matched = library && library->matched;
  unlock(&registry_lock);
  return matched;
}

bool registry_is_exiting(const tgt_descriptor *descriptor) {
  if (fork_tore_registry)
    return false;
  lock(&registry_lock);
  const struct library *library = *link_to(descriptor);
  bool is_exiting = library && library->outlives_program;
  unlock(&registry_lock);
  return is_exiting;
}

struct removal {
  const tgt_descriptor *descriptor;
  bool is_last, stays_loaded, is_idle;
};

static void unload(struct library **link, bool is_idle) {
  struct library *library = *link;
  *link = library->next;
  has_exit_begun |= library->outlives_program;
  generation++;
  for (int number = 0; number < devices_count(); number++)
    if (!fork_check_device(numbered_devices[number]))
      loader_unload(library, numbered_devices[number], is_idle);
  exit_unwatch(library);
  library_free(library);
}

static void remove_exclusively(void *argument) {
  const struct removal *removal = argument;
  struct library **link = link_to(removal->descriptor);
  if (*link && removal->stays_loaded)
    (*link)->is_unregistered = true;
  else if (*link)
    unload(link, removal->is_idle);
  for (int number = 0; number < devices_count(); number++) {
    free(broken[number]); /* this library may have been the cause */
    broken[number] = NULL;
    if (removal->is_last)
      observe_device_closed(numbered_devices[number]);
  }
}

void registry_remove(const tgt_descriptor *descriptor) {
  if (fork_tore_registry)
    return;
  struct removal removal = {descriptor, registry_is_last(descriptor),
                            registry_is_exiting(descriptor) && exit_leaves_work_running(), false};
  /* A kernel on the CPU device, or a tool's callback, must not wait for itself. */
  bool may_wait = !removal.stays_loaded && !thread_is_ours() && !issue_current();
  /* An unmatched library has no work on a device, and does not know whether this is an exit. */
  removal.is_idle = may_wait && is_matched(descriptor);
  if (removal.is_idle)
    registry_quiesce();
  registry_exclusively(remove_exclusively, &removal);
  if (!removal.is_last)
    return;
  if (may_wait && !registry_serves_during_exit())
    registry_rest();
  stats_print();
  exit_stop_using_drivers();
}
