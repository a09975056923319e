/* What a GPU stream knows of its progress, whatever the driver. It starts a plugin's stream.
 *
 * `completed` rises before the marks under it are retired, so a thread that finds no mark for a
 * position looks at `completed` again, and at worst makes one mark too many. */
#ifndef COMMON_TIMELINE_H
#define COMMON_TIMELINE_H

#include "common/marks.h"

enum { FOLLOWED_SLOTS = 64 };

typedef struct timeline {
  sluice_stream counters;
  uint64_t id; /* never reused */
  mark_list marks;
  /* What the stream already waits for, by the other's id. It belongs to the submitter. */
  struct {
    uint64_t id, position;
  } followed[FOLLOWED_SLOTS];
} timeline;

/* `line` is zeroed. */
void timeline_init(timeline *line);
void timeline_destroy(timeline *line);

static inline uint64_t timeline_submitted(const timeline *line) {
  return atomic_load_explicit(&line->counters.submitted, memory_order_acquire);
}

static inline uint64_t timeline_completed(const timeline *line) {
  return atomic_load_explicit(&line->counters.completed, memory_order_acquire);
}

/* True if the position has completed, or a mark will tell when it has. */
static inline bool timeline_covers(const timeline *line, uint64_t position) {
  return atomic_load_explicit(&line->marks.newest, memory_order_acquire) >= position ||
         timeline_completed(line) >= position;
}

/* A stream that nobody asks about is still marked now and then, so that a later question about an
 * old position does not have to wait for the newest. */
static inline bool timeline_is_due_a_mark(const timeline *line, uint64_t position) {
  enum { MARK_PERIOD = 32 };
  return position >= MARK_PERIOD && !timeline_covers(line, position - MARK_PERIOD + 1);
}

/* True if the stream's next position comes after that one of `other` without a further wait. */
static inline bool timeline_follows(const timeline *line, const timeline *other,
                                    uint64_t position) {
  size_t slot = other->id % FOLLOWED_SLOTS;
  return line == other || timeline_completed(other) >= position ||
         (line->followed[slot].id == other->id && line->followed[slot].position >= position);
}

static inline void timeline_note_following(timeline *line, const timeline *other,
                                           uint64_t position) {
  line->followed[other->id % FOLLOWED_SLOTS].id = other->id;
  line->followed[other->id % FOLLOWED_SLOTS].position = position;
}

/* Raises `completed` and retires marks. False if it was that high already. */
bool timeline_complete(timeline *line, uint64_t position);

/* Null also if the position completed a moment ago: a later mark must not stand in for its own. */
mark *timeline_hold_covering(timeline *line, uint64_t position);

/* Asks the driver about one mark, and completes its position if it has finished. */
typedef sluice_status timeline_query(timeline *line, const mark *held);
/* Finds the newest finished mark with few queries. */
sluice_status timeline_search(timeline *line, timeline_query *query);

#endif
