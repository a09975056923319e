/* A stream runs position n on whichever thread gets to it first once n - 1 is complete.
 *
 * - The submitter runs short work in place if the stream is idle. It then never enters the queue.
 * burst.h has the exception.
 * - Everything else is queued. The stream's own thread is answerable for it, but a submitter of
 *   short work first clears the short work ahead of its own, on any stream, and a thread in sync
 *   does what it is waiting for. Without that, one hand-off would leave a fast producer ahead of
 *   the threads for good.
 *
 * The submitter's turn guards the adding side of the queue, and `take_lock` the taking side. No
 * lock is held while an operation runs or together with another. Each position's results are
 * published by the release store to `completed`, which whoever runs a successor has acquired. */
#include "stream.h"

#include "await.h"
#include "burst.h"
#include "context.h"
#include "memory.h"
#include "queue.h"
#include "spinners.h"
#include "support/clock.h"

#include <stdlib.h>

/* How long a helper waits for short work that another thread is running. */
enum { HELPER_SPINS = 128 };

typedef struct cpu_stream {
  sluice_stream counters;
  wakeup progress;          /* of `completed` */
  _Atomic uint64_t wake_at; /* the first position that somebody is asleep for */
  bool blocking;
  _Atomic bool running_long_work;
  uint64_t held_back; /* the latest position with a wait in the queue */
  stamps timing;      /* what is still to be stamped */
  uint64_t timed_until;

  _Alignas(CACHE_LINE) _Atomic uint64_t queued; /* the latest position in the queue */
  wakeup work;
  _Atomic int watchers; /* threads that are here on behalf of another stream */
  _Atomic bool stopping;
  _Atomic unsigned thread_generation; /* 0 without a thread */
  pthread_t thread;
  sluice_device *device;
  LIST_ENTRY(cpu_stream) link;

  queue operations;
  pthread_mutex_t take_lock;
} cpu_stream;

/* Threads do not survive a fork. */
static unsigned process_generation = 1;

/* What a thread is willing to run. */
typedef enum reach { SHORT_WORK, SOLO_WORK, ANY_WORK } reach;

static inline bool has_reached(const cpu_stream *s, uint64_t position) {
  return atomic_load_explicit(&s->counters.completed, memory_order_acquire) >= position;
}

static inline void complete(cpu_stream *s, uint64_t position) {
  atomic_store_explicit(&s->counters.completed, position, memory_order_release);
  atomic_thread_fence(memory_order_seq_cst);
  if (position >= atomic_load_explicit(&s->wake_at, memory_order_relaxed)) {
    s->wake_at = UINT64_MAX; /* the others wake too, and ask again */
    wakeup_notify(&s->progress);
  }
}

/* A wake-up for every position on the way would cost the stream a system call each. */
static void await_position(cpu_stream *s, uint64_t position, bool lingers) {
  for (unsigned round = 0; lingers && !has_reached(s, position);)
    lingers = wakeup_linger(&round);
  while (!has_reached(s, position)) {
    uint32_t ticket = wakeup_prepare(&s->progress);
    uint64_t first = s->wake_at;
    while (position < first && !atomic_compare_exchange_weak(&s->wake_at, &first, position)) {
    }
    atomic_thread_fence(memory_order_seq_cst);
    if (!has_reached(s, position))
      wakeup_sleep(&s->progress, ticket);
  }
}

static bool within(const operation *op, reach limit) {
  if (limit == ANY_WORK)
    return true;
  if (op->kind == OPERATION_COPY)
    return limit == SOLO_WORK || op->copy.bytes <= SHORT_COPY_BYTES;
  return limit == SOLO_WORK
             ? kernel_is_solo(op->launch.kernel)
             : !op->is_handed_off && kernel_is_short(op->launch.kernel, op->launch.trip_count);
}

/* Whether something keeps the caller from taking `op`. See take. */
static bool is_held_up(cpu_stream *s, const operation *op, reach limit, cpu_token *obstacle) {
  if (!has_reached(s, op->position - 1)) {
    *obstacle = (cpu_token){s, op->position - 1};
    return true;
  }
  if (op->kind != OPERATION_WAIT) {
    *obstacle = (cpu_token){0};
    return !within(op, limit);
  }
  if (has_reached(op->awaited.stream, op->awaited.position))
    return false;
  /* Both streams may be idle, and the other destroyed, by the time the caller looks at it. */
  op->awaited.stream->watchers++;
  *obstacle = op->awaited;
  return true;
}

static void stop_watching(const cpu_stream *s, cpu_token obstacle) {
  if (obstacle.stream != s)
    obstacle.stream->watchers--;
}

/* Takes the next copy or launch up to `last` if it can start. If not, `obstacle` is what must
 * complete first, to be passed to stop_watching. It has no stream for work beyond `limit`. */
static operation *take(cpu_stream *s, uint64_t last, reach limit, cpu_token *obstacle) {
  pthread_mutex_lock(&s->take_lock);
  operation *op;
  do {
    op = queue_peek(&s->operations);
    *obstacle = (cpu_token){s, last};
    if (op && op->position <= last && !is_held_up(s, op, limit, obstacle))
      queue_take(&s->operations, op);
    else
      op = NULL;
  } while (op && op->kind == OPERATION_WAIT);
  pthread_mutex_unlock(&s->take_lock);
  return op;
}

static void stamp_start(stamps due) {
  if (due.starts)
    due.starts->start_ns = now_ns();
}

static void stamp_end(stamps due) {
  if (due.ends)
    atomic_store_explicit(&due.ends->end_ns, now_ns(), memory_order_release);
}

static void run(cpu_stream *s, const operation *op) {
  atomic_store_explicit(&s->running_long_work, !within(op, SHORT_WORK), memory_order_relaxed);
  stamp_start(op->stamps);
  if (op->kind == OPERATION_COPY)
    memory_copy(&op->copy);
  else
    kernel_run(&op->launch);
  stamp_end(op->stamps);
  atomic_store_explicit(&s->running_long_work, false, memory_order_relaxed);
  complete(s, op->position);
}

static bool next_completes_soon(const cpu_stream *s, uint64_t completed) {
  for (int spin = 0; spin < HELPER_SPINS && !has_reached(s, completed + 1); spin++) {
    if (atomic_load_explicit(&s->running_long_work, memory_order_relaxed))
      return false;
    __builtin_ia32_pause();
  }
  return has_reached(s, completed + 1);
}

/* Runs what `position` needs, as far as that goes without waiting. True if it is then complete.
 * Waits point back in time, so the recursion meets no stream twice. */
static bool help(cpu_stream *s, uint64_t position, reach limit) {
  for (;;) {
    uint64_t completed = atomic_load_explicit(&s->counters.completed, memory_order_acquire);
    if (completed >= position)
      return true;
    cpu_token obstacle;
    const operation *op = take(s, position, limit, &obstacle);
    if (op) {
      run(s, op);
      continue;
    }
    if (!obstacle.stream)
      return false;
    bool cleared = obstacle.stream == s ? next_completes_soon(s, completed)
                                        : help(obstacle.stream, obstacle.position, limit);
    stop_watching(s, obstacle);
    if (!cleared)
      return false;
  }
}

/* A kernel that is not solo needs libomp's threads awake. */
static void run_on_own_thread(cpu_stream *s, const operation *op) {
  bool competes = within(op, SOLO_WORK);
  if (competes)
    spinners_begin_work();
  run(s, op);
  if (competes)
    spinners_end_work();
}

static void thread_main(void *argument) {
  cpu_stream *s = argument;
  this_thread.belongs_to_plugin = true;
  for (uint64_t seen = 0;;) {
    AWAIT(&s->work, 1, s->queued != seen || s->stopping);
    if (s->queued == seen)
      return;
    seen = s->queued;
    while (!has_reached(s, seen)) {
      cpu_token obstacle;
      const operation *op = take(s, seen, ANY_WORK, &obstacle);
      if (op) {
        run_on_own_thread(s, op);
      } else if (obstacle.stream) {
        spinners_wake_one();
        await_position(obstacle.stream, obstacle.position, true);
        stop_watching(s, obstacle);
      }
    }
    if (s->queued == seen)
      spinners_wake_one();
  }
}

static bool has_thread(const cpu_stream *s) {
  return s->thread_generation == process_generation;
}

void streams_forget_threads(void) {
  process_generation++;
}

static void stop_thread(cpu_stream *s) {
  if (!has_thread(s))
    return;
  s->stopping = true;
  wakeup_notify(&s->work);
  pthread_join(s->thread, NULL);
  s->stopping = false;
  s->thread_generation = 0;
}

static inline uint64_t next_position(const cpu_stream *s) {
  return atomic_load_explicit(&s->counters.submitted, memory_order_relaxed) + 1;
}

static inline void end_turn(cpu_stream *s, uint64_t position) {
  atomic_store_explicit(&s->counters.submitted, position, memory_order_release);
}

static inline bool can_start(const cpu_stream *s, uint64_t position) {
  return s->held_back != position && has_reached(s, position - 1);
}

static sluice_status reserve(cpu_stream *s, size_t words, operation **op) {
  if (!has_thread(s)) {
    SLUICE_TRY(plugin_host->start_thread(&s->thread, "sluice-cpu", "", thread_main, s));
    s->thread_generation = process_generation;
  }
  *op = queue_reserve(&s->operations, words);
  if (!*op)
    return PLUGIN_FAIL(SLUICE_NO_MEMORY, "no memory to queue work on the CPU device");
  (*op)->position = next_position(s);
  return SLUICE_OK;
}

sluice_status stream_time(sluice_stream *stream, uint64_t positions, sluice_interval *interval) {
  cpu_stream *s = (cpu_stream *)stream;
  s->timing = (stamps){interval, interval};
  s->timed_until = next_position(s) + positions - 1;
  return SLUICE_OK;
}

static inline stamps take_stamps(cpu_stream *s, uint64_t position) {
  if (__builtin_expect(position > s->timed_until, 1))
    return (stamps){0};
  stamps due = {s->timing.starts, position == s->timed_until ? s->timing.ends : NULL};
  s->timing.starts = NULL;
  return due;
}

static void submit(cpu_stream *s, operation *op) {
  uint64_t position = op->position;
  op->stamps = take_stamps(s, position);
  bool is_short = within(op, SHORT_WORK);
  queue_add(&s->operations);
  atomic_store_explicit(&s->queued, position, memory_order_release);
  end_turn(s, position);
  if (!is_short || !help(s, position, SHORT_WORK))
    wakeup_notify(&s->work);
}

sluice_status stream_copy(sluice_stream *stream, const sluice_copy *copy) {
  cpu_stream *s = (cpu_stream *)stream;
  uint64_t position = next_position(s);
  if (can_start(s, position) && (s->blocking || copy->bytes <= SHORT_COPY_BYTES)) {
    stamps due = take_stamps(s, position);
    end_turn(s, position);
    stamp_start(due);
    memory_copy(copy);
    stamp_end(due);
    complete(s, position);
    return SLUICE_OK;
  }
  operation *op;
  SLUICE_TRY(reserve(s, 0, &op));
  op->kind = OPERATION_COPY;
  op->copy = *copy;
  submit(s, op);
  return SLUICE_OK;
}

static inline size_t word_room(const sluice_launch *launch) {
  return launch->argument_count + CALL_REGISTER_WORDS;
}

static inline cpu_launch describe_launch(const sluice_launch *launch, void **words) {
  words[0] = NULL; /* the launch environment, which only GPU code reads */
  uint32_t first = !launch->without_environment;
  for (uint32_t i = 0; i < launch->argument_count; i++)
    words[first + i] = launch->bases[i];
  return (cpu_launch){.kernel = launch->kernel,
                      .trip_count = launch->trip_count,
                      .teams = launch->teams[0],
                      .threads = launch->threads[0],
                      .has_teams = launch->has_teams,
                      .word_count = first + launch->argument_count,
                      .words = words};
}

static __attribute__((noinline)) sluice_status queue_launch(cpu_stream *s,
                                                            const sluice_launch *launch,
                                                            bool hands_off) {
  operation *op;
  SLUICE_TRY(reserve(s, word_room(launch), &op));
  op->kind = OPERATION_LAUNCH;
  op->is_handed_off = hands_off;
  op->launch = describe_launch(launch, op->words);
  submit(s, op);
  return SLUICE_OK;
}

sluice_status stream_launch(sluice_stream *stream, const sluice_launch *launch) {
  cpu_stream *s = (cpu_stream *)stream;
  uint64_t position = next_position(s);
  bool is_short = kernel_is_short(launch->kernel, launch->trip_count);
  float expected_ns = kernel_expected_ns(launch->kernel, launch->trip_count);
  bool hands_off =
      expected_ns >= TINY_WORK_NS && is_short && !s->blocking && burst_hands_off(expected_ns);
  if (!can_start(s, position) || !(s->blocking || is_short) || hands_off)
    return queue_launch(s, launch, hands_off);
  void *words[word_room(launch)];
  cpu_launch in_place = describe_launch(launch, words);
  stamps due = take_stamps(s, position);
  end_turn(s, position);
  stamp_start(due);
  kernel_run(&in_place);
  stamp_end(due);
  complete(s, position);
  return SLUICE_OK;
}

sluice_status stream_wait(sluice_stream *stream, sluice_stream *other, uint64_t position) {
  cpu_stream *s = (cpu_stream *)stream;
  if (other == stream || has_reached((cpu_stream *)other, position))
    return SLUICE_OK;
  operation *op;
  SLUICE_TRY(reserve(s, 0, &op));
  op->kind = OPERATION_WAIT;
  op->awaited = (cpu_token){(cpu_stream *)other, position};
  s->held_back = op->position;
  queue_add(&s->operations);
  return SLUICE_OK;
}

sluice_status stream_sync(sluice_stream *stream, uint64_t position, bool patient) {
  cpu_stream *s = (cpu_stream *)stream;
  if (!s->blocking)
    burst_note_wait();
  if (!help(s, position, patient ? SHORT_WORK : SOLO_WORK))
    await_position(s, position, !patient);
  if (patient)
    spinners_wake_one();
  return SLUICE_OK;
}

sluice_status stream_create(sluice_device *device, sluice_stream_kind kind, sluice_stream **made) {
  cpu_stream *s = aligned_alloc(CACHE_LINE, sizeof *s);
  if (s)
    *s = (cpu_stream){.blocking = kind == SLUICE_STREAM_BLOCKING,
                      .wake_at = UINT64_MAX,
                      .device = device,
                      .take_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
  if (!s || !queue_init(&s->operations)) {
    free(s);
    return PLUGIN_FAIL(SLUICE_NO_MEMORY, "no memory for a stream of the CPU device");
  }
  pthread_mutex_lock(&device->streams_lock);
  LIST_INSERT_HEAD(&device->streams, s, link);
  pthread_mutex_unlock(&device->streams_lock);
  *made = &s->counters;
  return SLUICE_OK;
}

void stream_destroy(sluice_stream *stream) {
  cpu_stream *s = (cpu_stream *)stream;
  pthread_mutex_lock(&s->device->streams_lock);
  LIST_REMOVE(s, link);
  pthread_mutex_unlock(&s->device->streams_lock);
  stop_thread(s);
  while (s->watchers)
    sched_yield();
  queue_free(&s->operations);
  free(s);
}

void streams_stop_threads(sluice_device *device) {
  pthread_mutex_lock(&device->streams_lock);
  cpu_stream *s;
  LIST_FOREACH (s, &device->streams, link)
    stop_thread(s);
  pthread_mutex_unlock(&device->streams_lock);
}
