/* What every driver model has: settings, one lock, a log, and a way to fail loudly.
 *
 * Settings, from the environment:
 *   MODEL_TWIN=a:b       programs or libraries whose x86-64 code stands in for the kernels
 *   MODEL_SEED=n         picks the order in which queued work runs
 *   MODEL_DEVICES=n      default 1
 *   MODEL_SERIAL=n       goes into the devices' UUIDs, so that tests can each have a machine
 *   MODEL_MEMORY=bytes   of each device
 *   MODEL_PINNED=bytes   of pinned host memory that can be allocated, for all devices
 *   MODEL_ARCH=name      of each device
 *   MODEL_FAIL_KERNEL=s  kernels whose name contains s fail when they run
 *   MODEL_KERNEL_US=n    each kernel takes at least this many microseconds
 *   MODEL_SHUTDOWN=1     CUDA shuts down at exit, before the program unregisters its images
 *   MODEL_LOG=file       gets a line for each event below
 *   MODEL_STATS=file     gets the number of events of each kind, at exit
 * Those that make calls fail are in refusal.h.
 *
 * One lock guards a model's whole state. Every function of these headers expects it to be held,
 * unless it says otherwise. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MODEL_EXPORT __attribute__((visibility("default")))

enum { MODEL_MAX_DEVICES = 16 };

typedef struct model_settings {
  const char *twin, *failing_kernel; /* null if unset */
  uint64_t seed, memory_bytes, kernel_microseconds;
  /* A driver sees nothing of a pause, so in a program that may pause no idle worker is kept. */
  bool joins_idle_workers;
  uint32_t serial;
  int device_count;
  int physical_device[MODEL_MAX_DEVICES]; /* before the vendor's variable hid or reordered any */
} model_settings;

extern model_settings model;
extern pthread_mutex_t model_lock;

/* `visible_devices` names the vendor's variable. Does nothing the second time. */
void model_start(const char *visible_devices);
uint64_t model_setting(const char *name, uint64_t otherwise);

/* Holds the lock to the end of the enclosing block. */
#define MODEL_LOCKED()                                                                             \
  __attribute__((cleanup(model_leave), unused)) const bool model_locked_ = model_enter()
bool model_enter(void);
void model_leave(const bool *locked);

/* Prints "driver model: ..." and aborts. Needs no lock. */
_Noreturn void model_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define MODEL_REQUIRE(condition, ...) ((condition) ? (void)0 : model_misuse(__VA_ARGS__))

/* Defines a function that a caller insists on finding and does not call. */
#define UNMODELLED(name)                                                                           \
  MODEL_EXPORT void name(void) {                                                                   \
    model_misuse("%s is not modelled", __func__);                                                  \
  }

/* Zeroed, and never null. Needs no lock. */
void *model_new(size_t bytes);

/* Each has a name, which starts its line in the log. */
typedef enum model_event {
  EVENT_LAUNCH,      /* "launch": a kernel was queued */
  EVENT_COPY,        /* "copy": a copy was queued */
  EVENT_PAGEABLE,    /* "pageable": that copy's host memory is not pinned */
  EVENT_FILL,        /* "fill": a memset was queued */
  EVENT_RECORD,      /* "record": an event or signal was attached to queued work */
  EVENT_ORDER,       /* "order": one queue was told to wait for another */
  EVENT_FINISH,      /* "finish": queued work ran */
  EVENT_WAIT,        /* "wait": the host asked to wait for the device */
  EVENT_POLL,        /* "poll": the host asked whether the device had finished */
  EVENT_CREATE,      /* "create": memory, a stream, an event or a module was made */
  EVENT_DESTROY,     /* "destroy": one of those was given back */
  EVENT_ENVIRONMENT, /* "environment": what a module's first kernel saw as its device environment */
  EVENT_PACKET,      /* "packet": what an AQL packet holds, beyond the other lines */
  EVENT_PLACE,       /* "place": where pinned memory was asked to lie */
  EVENT_KINDS
} model_event;

bool model_logs(void);
void model_note(model_event event, const char *format, ...) __attribute__((format(printf, 2, 3)));

extern bool model_is_shut_down;

/* For tests, which find them with dlsym and do not hold the lock. */
MODEL_EXPORT uint64_t model_count(const char *event_name);
MODEL_EXPORT void model_shut_down(void);

#endif
