#include "common/timeline.h"

void timeline_init(timeline *line) {
  static _Atomic uint64_t last_id;
  line->id = atomic_fetch_add(&last_id, 1) + 1;
  marks_init(&line->marks);
}

void timeline_destroy(timeline *line) {
  marks_destroy(&line->marks);
}

bool timeline_complete(timeline *line, uint64_t position) {
  uint64_t known = timeline_completed(line);
  while (known < position &&
         !atomic_compare_exchange_weak(&line->counters.completed, &known, position)) {
  }
  marks_retire(&line->marks, position);
  return known < position;
}

mark *timeline_hold_covering(timeline *line, uint64_t position) {
  mark *held = marks_hold_covering(&line->marks, position);
  if (!held || timeline_completed(line) < position)
    return held;
  mark_release(held);
  return NULL;
}

/* Asks about the oldest mark, then the newest, and only then bisects: usually either nothing has
 * finished or everything has. */
sluice_status timeline_search(timeline *line, timeline_query *query) {
  uint64_t unfinished = atomic_load_explicit(&line->marks.newest, memory_order_acquire) + 1;
  if (unfinished <= timeline_completed(line) + 1)
    return SLUICE_OK;
  mark *held;
  for (mark_choice choice = MARK_OLDEST;
       (held = marks_hold_before(&line->marks, unfinished, choice));
       choice = choice == MARK_OLDEST ? MARK_NEWEST : MARK_MIDDLE) {
    uint64_t position = held->position;
    sluice_status status = query(line, held);
    mark_release(held);
    SLUICE_TRY(status);
    if (timeline_completed(line) < position)
      unfinished = position;
    else
      marks_retire(&line->marks, position);
  }
  return SLUICE_OK;
}
