/* The types that clang and flang pass to libomp. */
#ifndef ABI_KMP_H
#define ABI_KMP_H

#include <stddef.h>
#include <stdint.h>

typedef struct kmp_ident {
  int32_t reserved_1, flags, reserved_2, source_length;
  const char *source; /* ";file;function;line;column;;" */
} kmp_ident;

typedef struct kmp_task kmp_task;
typedef int32_t (*kmp_routine)(int32_t gtid, kmp_task *task);
typedef void (*kmp_microtask)(int32_t *gtid, int32_t *thread_number, ...);

/* The task's private copies follow. */
struct kmp_task {
  void *shareds;
  kmp_routine routine;
  int32_t part_id;
  kmp_routine destructor; /* with KMP_TASK_DESTRUCTOR */
  int64_t priority;
};

/* A taskloop's task carries bounds, a stride, a last-iteration flag and reductions as well. */
enum { KMP_TASKLOOP_TASK_BYTES = sizeof(kmp_task) + 5 * sizeof(int64_t) };

enum {
  KMP_TASK_TIED = 0x1,
  KMP_TASK_FINAL = 0x2,
  KMP_TASK_UNQUEUED = 0x4, /* runs on the thread that makes it ready */
  KMP_TASK_DESTRUCTOR = 0x8,
  KMP_TASK_DETACHABLE = 0x40,
};

/* One list item of a task reduction. */
typedef struct kmp_reduction_item {
  void *shared;
  void *original; /* for the initialiser; null if it is `shared` */
  size_t bytes;
  void (*initialise)(void *copy, void *original); /* null: zeroes */
  void (*destroy)(void *copy);                    /* may be null */
  void (*combine)(void *shared, void *copy);
  uint32_t flags;
} kmp_reduction_item;

enum { KMP_REDUCTION_VARIABLE_LENGTH = 0x1 };

enum kmp_target_offload { KMP_OFFLOAD_DISABLED, KMP_OFFLOAD_DEFAULT, KMP_OFFLOAD_MANDATORY };

#endif
