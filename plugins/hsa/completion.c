/* Finds out from signals how far a stream has got. */
#include "hsa/stream.h"

/* In milliseconds. A fault wakes nobody, so a sleeper looks for one now and then. */
enum { IMPATIENT_SPIN = 1, LONGEST_SLEEP = 100 };

bool signal_means_done(hsa_signal_value_t value) {
  if (value < 0)
    driver_note_fault("a copy failed");
  return value == 0;
}

static bool is_done_within(const mark *held, uint64_t milliseconds, hsa_wait_state_t manner) {
  return signal_means_done(hsa.signal_wait_scacquire(signal_of(held), HSA_SIGNAL_CONDITION_LT, 1,
                                                     milliseconds * hsa.ticks_per_millisecond,
                                                     manner));
}

sluice_status signal_await(const mark *held, bool patient) {
  SLUICE_TRY(driver_state());
  if (!patient && is_done_within(held, IMPATIENT_SPIN, HSA_WAIT_STATE_ACTIVE))
    return SLUICE_OK;
  while (!is_done_within(held, LONGEST_SLEEP, HSA_WAIT_STATE_BLOCKED)) {
    streams_look_for_failed_copies();
    SLUICE_TRY(driver_state());
  }
  return SLUICE_OK;
}

sluice_status stream_mark(sluice_stream *base, uint64_t position) {
  gpu_stream *stream = stream_of(base);
  mark *held = NULL;
  if (!timeline_covers(&stream->line, position))
    SLUICE_TRY(stream_hold_mark(stream, position, &held));
  if (held)
    mark_release(held);
  return SLUICE_OK;
}

static sluice_status query(timeline *line, const mark *held) {
  if (!signal_means_done(hsa.signal_load_scacquire(signal_of(held))))
    return driver_state();
  stream_complete(stream_of(&line->counters), held->position);
  return SLUICE_OK;
}

sluice_status stream_poll(sluice_stream *base) {
  timeline *line = &stream_of(base)->line;
  if (timeline_completed(line) >= timeline_submitted(line))
    return SLUICE_OK;
  SLUICE_TRY(driver_state());
  return timeline_search(line, query);
}

sluice_status stream_sync(sluice_stream *base, uint64_t position, bool patient) {
  gpu_stream *stream = stream_of(base);
  mark *held;
  SLUICE_TRY(stream_hold_mark(stream, position, &held));
  if (!held)
    return SLUICE_OK;
  sluice_status status = signal_await(held, patient);
  if (status == SLUICE_OK)
    stream_complete(stream, held->position);
  mark_release(held);
  return status;
}
