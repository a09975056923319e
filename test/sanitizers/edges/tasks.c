/* Explicit tasks. Each is given a destructor, which libomp runs last even if it cancels the task.
 */
#include "depgraph/depgraph.h"
#include "edges.h"

enum use { READ, WRITE, MUTEX, SET, USES };

struct address {
  uintptr_t key;
  point finished[USES];
};

static enum use use_of(uint8_t kind) {
  return kind == DEPGRAPH_IN              ? READ
         : kind == DEPGRAPH_MUTEXINOUTSET ? MUTEX
         : kind == DEPGRAPH_INOUTSET      ? SET
                                          : WRITE;
}

/* A sibling in conflict that has finished when the task starts is a predecessor. */
static void depend(struct record *task, int32_t count, const depgraph_dependence *list) {
  struct record *parent = task->parent;
  for (int32_t i = 0; i < count; i++) {
    *VECTOR_PUSH(&task->starts_after) = &parent->all_memory_finished;
    *VECTOR_PUSH(&task->finishes_before) = &parent->dependent_finished;
    if (list[i].kind & DEPGRAPH_ALL_MEMORY) {
      *VECTOR_PUSH(&task->starts_after) = &parent->dependent_finished;
      *VECTOR_PUSH(&task->finishes_before) = &parent->all_memory_finished;
      continue;
    }
    struct address *address = find_or_add(&parent->addresses, list[i].address, sizeof *address);
    enum use own = use_of(list[i].kind);
    *VECTOR_PUSH(&task->finishes_before) = &address->finished[own];
    for (enum use other = 0; other < USES; other++)
      if (other != own || own == WRITE || own == MUTEX)
        *VECTOR_PUSH(&task->starts_after) = &address->finished[other];
  }
}

static void acquire_predecessors(struct record *task) {
  VECTOR_FOREACH (before, &task->starts_after)
    __tsan_acquire(*before);
}

static void release_successors(struct record *task) {
  VECTOR_FOREACH (after, &task->finishes_before)
    __tsan_release(*after);
}

/* libomp recycles a task's memory once it and all its descendants have finished. */
static void release_memory(const struct record *task) {
  for (; task && task->memory; task = task->parent)
    __tsan_release(task->memory);
}

/* Sluice knows its own tasks by their routine and destructor. */
static struct record *start(kmp_task *task) {
  struct record *record = recall(task);
  __tsan_acquire(&record->runnable);
  acquire_predecessors(record);
  task->routine = record->routine;
  task->destructor = record->destructor;
  return record;
}

static int32_t destroy(int32_t gtid, kmp_task *task);

static int32_t run(int32_t gtid, kmp_task *task) {
  struct record *interrupted = running, *record = running = start(task);
  unsigned part = record->submissions;
  record->routine(gtid, task);
  if (part == record->submissions)
    task->destructor = destroy;
  __tsan_release(&record->runnable); /* an untied task may end on another thread */
  running = interrupted;
  return 0;
}

static int32_t destroy(int32_t gtid, kmp_task *task) {
  struct record *interrupted = running, *record = running = start(task);
  if (record->has_destructor)
    record->destructor(gtid, task);
  release_successors(record);
  release_memory(record);
  running = interrupted;
  return 0;
}

static struct record *adopt(kmp_task *task) {
  struct record *parent = running_record(), *made = implicit_record(parent->team);
  made->parent = parent;
  made->memory = task;
  remember(task, made);
  return made;
}

EXPORTED kmp_task *__kmpc_omp_task_alloc(const kmp_ident *where, int32_t gtid, int32_t flags,
                                         size_t task_bytes, size_t shared_bytes,
                                         kmp_routine routine) {
  kmp_task *task = LIBOMP(__kmpc_omp_task_alloc)(where, gtid, flags | KMP_TASK_DESTRUCTOR,
                                                 task_bytes, shared_bytes, routine);
  __tsan_acquire(task);
  adopt(task)->has_destructor = flags & KMP_TASK_DESTRUCTOR;
  return task;
}

static void join_waits(struct record *task) {
  struct record *parent = task->parent;
  task->next_barrier = parent->next_barrier;
  task->taskgroup = parent->taskgroup;
  *VECTOR_PUSH(&task->finishes_before) = &parent->children_finished;
  *VECTOR_PUSH(&task->finishes_before) = &task->team->barriers[task->next_barrier];
  if (task->taskgroup)
    *VECTOR_PUSH(&task->finishes_before) = task->taskgroup->finished;
}

static struct record *submit(kmp_task *task) {
  struct record *record = recall(task);
  if (!record->submissions++) {
    record->routine = task->routine;
    record->destructor = task->destructor;
    join_waits(record);
  }
  __tsan_release(&record->runnable);
  return record;
}

static void wrap(kmp_task *task) {
  task->routine = run;
  task->destructor = destroy;
}

EXPORTED int32_t __kmpc_omp_task(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  submit(task);
  wrap(task);
  return LIBOMP(__kmpc_omp_task)(where, gtid, task);
}

EXPORTED int32_t __kmpc_omp_task_with_deps(const kmp_ident *where, int32_t gtid, kmp_task *task,
                                           int32_t count, depgraph_dependence *list,
                                           int32_t more_count, depgraph_dependence *more) {
  struct record *record = submit(task);
  depend(record, count, list);
  depend(record, more_count, more);
  wrap(task);
  return LIBOMP(__kmpc_omp_task_with_deps)(where, gtid, task, count, list, more_count, more);
}

EXPORTED void __kmpc_omp_task_begin_if0(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  struct record *record = submit(task);
  record->interrupted = running;
  running = record;
  LIBOMP(__kmpc_omp_task_begin_if0)(where, gtid, task);
}

EXPORTED void __kmpc_omp_task_complete_if0(const kmp_ident *where, int32_t gtid, kmp_task *task) {
  running = ((struct record *)recall(task))->interrupted;
  task->destructor = destroy;
  LIBOMP(__kmpc_omp_task_complete_if0)(where, gtid, task);
}

/* libomp may split a loop further on any thread, with a copy as the pattern. */
static void duplicate_chunk(kmp_task *copy, kmp_task *pattern, int32_t is_last) {
  struct record *model = start(pattern), *chunk = heap_zeroed(sizeof *chunk);
  __tsan_acquire(copy);
  *chunk = *model;
  chunk->memory = copy;
  remember(copy, chunk);
  start(copy);
  if (model->duplicate)
    model->duplicate(copy, pattern, is_last);
  chunk->destructor = copy->destructor;
  wrap(pattern);
  wrap(copy);
  __tsan_release(&chunk->runnable);
}

/* Sluice opens the loop's taskgroup itself. */
EXPORTED void __kmpc_taskloop_5(const kmp_ident *where, int32_t gtid, kmp_task *pattern,
                                int condition, uint64_t *lower, uint64_t *upper, int64_t stride,
                                int no_group, int schedule, uint64_t grain, int strict,
                                void *duplicate) {
  submit(pattern)->duplicate = duplicate;
  wrap(pattern);
  __auto_type taskloop = LIBOMP(__kmpc_taskloop_5);
  taskloop(where, gtid, pattern, condition, lower, upper, stride, no_group, schedule, grain, strict,
           duplicate_chunk);
}

EXPORTED void *__kmpc_task_allow_completion_event(const kmp_ident *where, int32_t gtid,
                                                  kmp_task *task) {
  void *event = LIBOMP(__kmpc_task_allow_completion_event)(where, gtid, task);
  remember(event, task);
  return event;
}

static void fulfil(kmp_task *task) {
  release_successors(recall(task));
  release_memory(recall(task));
}

EXPORTED void omp_fulfill_event(void *event) {
  fulfil(recall(event));
  LIBOMP(omp_fulfill_event)(event);
}

EXPORTED void __kmpc_proxy_task_completed_ooo(kmp_task *task) {
  fulfil(task);
  LIBOMP(__kmpc_proxy_task_completed_ooo)(task);
}

EXPORTED int32_t __kmpc_omp_taskwait(const kmp_ident *where, int32_t gtid) {
  int32_t result = LIBOMP(__kmpc_omp_taskwait)(where, gtid);
  __tsan_acquire(&running_record()->children_finished);
  return result;
}

EXPORTED void __kmpc_omp_wait_deps(const kmp_ident *where, int32_t gtid, int32_t count,
                                   depgraph_dependence *list, int32_t more_count,
                                   depgraph_dependence *more) {
  struct record wait = {.parent = running_record()};
  depend(&wait, count, list);
  depend(&wait, more_count, more);
  LIBOMP(__kmpc_omp_wait_deps)(where, gtid, count, list, more_count, more);
  acquire_predecessors(&wait);
  free(wait.starts_after.items);
  free(wait.finishes_before.items);
}
