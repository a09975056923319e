/* The interface between the runtime and a device plugin.
 *
 * A plugin is a shared object that exports one sluice_plugin, named by SLUICE_PLUGIN_SYMBOL. It
 * moves bytes and starts kernels. Mapping rules and scheduling are the runtime's.
 *
 * A stream is a timeline. Each copy and each launch takes the next position, counting from 1, and
 * positions complete in order. A (stream, position) pair is a token. How a token becomes an event
 * or a signal, and only when somebody needs one, is the plugin's business.
 *
 * Threads. Any function may be called from any thread. The submitting calls on one stream (copy,
 * launch and wait) take turns: a thread starts those for position n once it has read n - 1 from
 * `submitted`. All other calls may run beside them and beside each other. */
#ifndef SLUICE_PLUGIN_H
#define SLUICE_PLUGIN_H

#include "sluice/status.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SLUICE_PLUGIN_ABI 1
#define SLUICE_PLUGIN_SYMBOL "sluice_plugin_table"

/* Loading this driver registers exit handlers that destroy its state. Handlers run newest first, so
 * the runtime loads it as soon as an AMD image is registered: the program's own static destructors
 * and the unloading of the image then come before those. */
#define SLUICE_HSA_LIBRARY "libhsa-runtime64.so.1"

/* Each plugin completes these types as it likes. */
typedef struct sluice_device sluice_device;
typedef struct sluice_module sluice_module;
typedef struct sluice_kernel sluice_kernel;

/* The first member of a plugin's stream. The plugin stores both counters with release order. */
typedef struct sluice_stream {
  /* The last position accepted. Storing it ends the submitter's turn. */
  _Atomic uint64_t submitted;
  /* The last position known to have finished without error. It only grows. It may lag behind the
   * device until poll or sync is called. */
  _Atomic uint64_t completed;
} sluice_stream;

typedef enum sluice_stream_kind {
  SLUICE_STREAM_COMPUTE,  /* kernels, and the small copies between them */
  SLUICE_STREAM_URGENT,   /* the same, with the highest priority if the plugin has priorities */
  SLUICE_STREAM_COPY,     /* large copies in one direction */
  SLUICE_STREAM_BLOCKING, /* the submitter syncs at once, so the plugin may work on its thread */
} sluice_stream_kind;

typedef enum sluice_memory {
  SLUICE_MEMORY_DEVICE,
  SLUICE_MEMORY_PINNED, /* host memory that every device of the plugin can reach */
  SLUICE_MEMORY_SHARED, /* migrates between host and device */
} sluice_memory;

typedef enum sluice_direction {
  SLUICE_TO_DEVICE,
  SLUICE_TO_HOST,
  SLUICE_DEVICE_TO_DEVICE,
} sluice_direction;

typedef struct sluice_copy {
  sluice_direction direction;
  void *to;
  const void *from;
  size_t bytes; /* 0 copies nothing but still takes a position */
  /* For SLUICE_DEVICE_TO_DEVICE, the owner of `from`: the stream's device or another of the same
   * plugin. `to` is on the stream's device. */
  sluice_device *from_device;
  /* If not 0, `bytes` is that many equal rows, each a pitch after the one before. Only between host
   * and device, and only within the device's most_pitch. */
  size_t rows, to_pitch, from_pitch;
} sluice_copy;

/* The arrays are read during the call only. */
typedef struct sluice_launch {
  sluice_kernel *kernel;
  /* The kernel's parameters, without the leading launch environment, which the plugin supplies.
   * bases[i] is the parameter's value. For mapped data, bases[i] + offsets[i] is its first byte. */
  uint32_t argument_count;
  void *const *bases;
  const ptrdiff_t *offsets;
  bool without_environment; /* a legacy kernel, which has no such leading parameter */
  bool has_teams;           /* false: there is no teams construct, so run one team */
  uint32_t teams[3];        /* as the program asked; 0 leaves the choice to the plugin */
  uint32_t threads[3];      /* likewise */
  uint64_t trip_count;      /* 0 if unknown */
  uint32_t dynamic_shared_bytes;
} sluice_launch;

/* When the device worked on something, in nanoseconds of CLOCK_MONOTONIC. */
typedef struct sluice_interval {
  uint64_t start_ns;
  _Atomic uint64_t end_ns; /* 0 until both are known; stored last, with release order */
} sluice_interval;

/* An ELF file in memory, valid until the module made from it is unloaded. The runtime has checked
 * only that it holds a 64-bit ELF header, and for Sluice's own plugins its machine number. */
typedef struct sluice_image {
  const void *bytes;
  size_t size;
} sluice_image;

typedef struct sluice_indirect_function {
  void *host, *device;
} sluice_indirect_function;

/* What a module's code may ask about its surroundings. */
typedef struct sluice_module_environment {
  int device_number, device_count; /* in OpenMP's numbering */
  /* Sorted by host address. Read during the call only. */
  const sluice_indirect_function *indirect_functions;
  size_t indirect_function_count;
} sluice_module_environment;

typedef struct sluice_device_info {
  char name[128];
  char architecture[64]; /* "x86-64", "sm_90", "gfx90a:xnack-" */
  char uid[64];          /* unique on this machine */
  char pci_address[16];  /* "0000:3b:00.0", or empty */
  uint64_t memory_bytes;
  uint64_t most_pitch;      /* 0 if it cannot copy rows in one step */
  int compute_streams;      /* how many kernels are worth running side by side */
  bool copies_pageable;     /* a queued copy reaches any host memory without stalling its caller */
  bool copies_use_cores;    /* it has no copy engines: its cores do the copying */
  bool reaches_host_memory; /* kernels can use any host address (unified shared memory) */
  bool is_remote;           /* kernels can use no host address, not even a pinned one */
  int foreign_runtime;      /* omp_interop_fr_t, or 0 */
  int vendor;               /* OpenMP's vendor id */
} sluice_device_info;

/* The driver's own handles, for interop. Null where the driver has none. */
typedef struct sluice_native_handles {
  void *platform, *device, *context, *stream;
} sluice_native_handles;

/* What the runtime offers a plugin. It outlives the plugin. */
typedef struct sluice_host {
  /* Leaves a sentence for the user with the calling thread, and returns `status`. Every failure
   * that a plugin returns goes through here, on the thread that returns it. */
  sluice_status (*fail)(sluice_status status, const char *format, ...)
      __attribute__((format(printf, 2, 3)));
  /* Starts a joinable thread with signals blocked, placed as by place_thread. `name` has at most
   * 15 characters. */
  sluice_status (*start_thread)(pthread_t *thread, const char *name, const char *pci_address,
                                void (*body)(void *), void *argument);
  /* Binds the caller to the process's processors near that device; to all of them if it is "". */
  void (*place_thread)(const char *pci_address);
  int processors; /* that the process may use */
  /* The user's settings. 0 means unset. */
  int cpu_devices;
  uint64_t stack_bytes, heap_bytes;
  uint32_t dynamic_shared_bytes, device_debug, teams_limit, threads_limit;
  bool stats; /* print counters at exit */
} sluice_host;

typedef struct sluice_plugin {
  uint32_t abi; /* SLUICE_PLUGIN_ABI; stays first in every version */
  const char *name;
  bool waits_across_devices; /* wait accepts a stream of another device of this plugin */
  bool runs_in_process;      /* no driver is involved, so it works in the child of a fork */

  /* Loads the driver. SLUICE_NOT_FOUND means that the machine has no such driver or device. */
  sluice_status (*open)(const sluice_host *host, int *device_count);
  /* Neither of these two creates a context. image_fits says both architectures when it fails. */
  sluice_status (*describe)(int index, sluice_device_info *info);
  sluice_status (*image_fits)(int index, const sluice_image *image);

  sluice_status (*device_open)(int index, sluice_device **device);
  /* Its modules, streams and memory have been released. It may be opened again. */
  void (*device_close)(sluice_device *device);

  /* A module is loaded, then asked for symbols, then started (which runs its constructors), and
   * only then launched from. Unloading runs its destructors; nothing of it is in flight then. */
  sluice_status (*module_load)(sluice_device *device, const sluice_image *image,
                               sluice_module **module);
  sluice_status (*module_variable)(sluice_module *module, const char *name, void **address,
                                   size_t *bytes);
  sluice_status (*module_kernel)(sluice_module *module, const char *name, sluice_kernel **kernel);
  sluice_status (*module_start)(sluice_module *module, const sluice_module_environment *around);
  void (*module_unload)(sluice_module *module);

  /* Aligned to 256 bytes. May be slow: the runtime pools what it gets, and releases only memory
   * that no queued work uses. */
  sluice_status (*allocate)(sluice_device *device, sluice_memory kind, size_t bytes,
                            void **address);
  void (*release)(sluice_device *device, sluice_memory kind, void *address);

  sluice_status (*stream_create)(sluice_device *device, sluice_stream_kind kind,
                                 sluice_stream **stream);
  /* Every stream of the plugin is idle. */
  void (*stream_destroy)(sluice_stream *stream);

  /* Host memory is read or written when the stream gets there. Unless the device copies_pageable,
   * it is SLUICE_MEMORY_PINNED, except in copies that could not be staged and on blocking streams:
   * those may hold up the caller. A copy, launch or wait that fails has taken no position, and
   * after SLUICE_NO_MEMORY it may be repeated. */
  sluice_status (*copy)(sluice_stream *stream, const sluice_copy *copy);
  sluice_status (*launch)(sluice_stream *stream, const sluice_launch *launch);
  /* The stream's next position starts only after `position` of `other`, which has been submitted,
   * is complete. A copy or a launch follows in the same turn. */
  sluice_status (*wait)(sluice_stream *stream, sluice_stream *other, uint64_t position);

  /* Somebody will ask about this submitted position: do not let the answer depend on work that is
   * submitted after this call. */
  sluice_status (*mark)(sluice_stream *stream, uint64_t position);
  /* Raises `completed` without blocking: at least over every marked or waited-for position that
   * the device has finished. */
  sluice_status (*poll)(sluice_stream *stream);
  /* Returns once `completed` has reached this submitted position. A `patient` caller is a helper
   * thread, which should sleep rather than spin for long. After a failure on the device, poll and
   * sync fail for all unfinished work that could depend on it. */
  sluice_status (*sync)(sluice_stream *stream, uint64_t position, bool patient);

  /* Optional from here on. */

  /* Writes what the image was built for, such as "sm_90". It works also if open has failed. */
  void (*image_architecture)(const sluice_image *image, char *text, size_t room);

  /* `stream` may be null. Work that the user queues on the native stream is part of its next
   * position, and comes after its earlier ones. */
  void (*native_handles)(sluice_device *device, sluice_stream *stream,
                         sluice_native_handles *handles);
  /* Whether the program has pinned or shared this host memory through the driver itself. Quick. */
  bool (*is_pinned)(sluice_device *device, const void *address, size_t bytes);
  /* Pins the user's memory until unpin. */
  sluice_status (*pin)(sluice_device *device, void *address, size_t bytes);
  sluice_status (*unpin)(sluice_device *device, void *address);
  /* Joins the plugin's threads for a pause. Every stream is idle. They restart when needed. */
  void (*stop_threads)(sluice_device *device);

  /* Times the stream's next positions, which follow in the same turn, after any waits. The zeroed
   * interval is filled in at the latest when poll or sync has found the last of them complete. */
  sluice_status (*time)(sluice_stream *stream, uint64_t positions, sluice_interval *interval);
  /* Fills in the intervals that the device has finished, without blocking. */
  void (*read_times)(sluice_stream *stream);

  /* For a device that runs blocking work on the caller's thread: whether the kernel will likely
   * take less time than passing it to another thread. The launch has no arguments yet. Quick. */
  bool (*is_brief)(const sluice_launch *launch);
} sluice_plugin;

#endif
