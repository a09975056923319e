/* Protocol. A timeline's lock is a leaf, and covers the two lists through which steps pass between
 * the stream's submitter and the collector. `collecting` covers the collector's own list. A plugin
 * publishes an interval with the release store of its end. Timelines go only in a hard pause. */
#include "trace/timing.h"

#include "base/lock.h"
#include "device/device.h"

enum { BUCKET_BITS = 8 };

typedef STAILQ_HEAD(step_list, timed_step) step_list;

struct timeline {
  const struct stream *stream;
  struct timeline *next_in_bucket, *older;
  pthread_mutex_t lock;
  step_list added, spare;
  step_list unfinished; /* the collector's */
};

durations kernel_durations;

static _Atomic(struct timeline *) buckets[1 << BUCKET_BITS], newest;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER, collecting = PTHREAD_MUTEX_INITIALIZER;

/* It is the caller's turn on the stream, so nobody else adds the same one. */
static struct timeline *timeline_of(const struct stream *stream) {
  _Atomic(struct timeline *) *bucket = &buckets[hash_address((uintptr_t)stream, BUCKET_BITS)];
  for (struct timeline *line = *bucket; line; line = line->next_in_bucket)
    if (line->stream == stream)
      return line;
  struct timeline *line = heap_zeroed(sizeof *line);
  line->stream = stream;
  line->lock = LOCK_INITIALIZER;
  STAILQ_INIT(&line->added);
  STAILQ_INIT(&line->spare);
  STAILQ_INIT(&line->unfinished);
  lock(&adding);
  line->next_in_bucket = *bucket;
  line->older = newest;
  *bucket = line;
  newest = line;
  unlock(&adding);
  return line;
}

sluice_status timing_add(const struct stream *stream, size_t positions, const timed_step *step) {
  struct timeline *line = timeline_of(stream);
  lock(&line->lock);
  timed_step *kept = STAILQ_FIRST(&line->spare);
  if (kept)
    STAILQ_REMOVE_HEAD(&line->spare, next);
  else
    kept = heap_checked(malloc(sizeof *kept));
  *kept = *step;
  STAILQ_INSERT_TAIL(&line->added, kept, next);
  __builtin_prefetch(STAILQ_FIRST(&line->spare), 1); /* the collector has had it */
  unlock(&line->lock);
  return stream->device->plugin->time(stream->native, positions, &kept->interval);
}

static void collect(struct timeline *line,
                    bool (*take)(const struct stream *, const timed_step *)) {
  const struct stream *stream = line->stream;
  lock(&line->lock);
  STAILQ_CONCAT(&line->unfinished, &line->added);
  unlock(&line->lock);
  if (STAILQ_EMPTY(&line->unfinished))
    return;
  if (stream->device->plugin->read_times)
    stream->device->plugin->read_times(stream->native);

  step_list done = STAILQ_HEAD_INITIALIZER(done);
  for (timed_step *step; (step = STAILQ_FIRST(&line->unfinished));) {
    uint64_t end = atomic_load_explicit(&step->interval.end_ns, memory_order_acquire);
    if (!end || (take && !take(stream, step)))
      break;
    if (step->kernel)
      duration_learn(&kernel_durations, step->kernel, end - step->interval.start_ns);
    STAILQ_REMOVE_HEAD(&line->unfinished, next);
    STAILQ_INSERT_TAIL(&done, step, next);
  }
  lock(&line->lock);
  STAILQ_CONCAT(&line->spare, &done);
  unlock(&line->lock);
}

void timing_collect(bool (*take)(const struct stream *, const timed_step *)) {
  if (pthread_mutex_trylock(&collecting))
    return;
  for (struct timeline *line = newest; line; line = line->older)
    collect(line, take);
  unlock(&collecting);
}

static void free_steps(step_list *steps) {
  for (timed_step *step = STAILQ_FIRST(steps), *next; step; step = next) {
    next = STAILQ_NEXT(step, next);
    free(step);
  }
}

void timing_forget_streams(void) {
  timing_collect(NULL);
  for (struct timeline *line = atomic_exchange(&newest, NULL), *older; line; line = older) {
    older = line->older;
    buckets[hash_address((uintptr_t)line->stream, BUCKET_BITS)] = NULL;
    free_steps(&line->spare);
    free_steps(&line->unfinished);
    free(line);
  }
}
