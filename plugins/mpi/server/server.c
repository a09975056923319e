#include "server/server.h"

#include "server/stream.h"
#include "server/transfer.h"
#include "sluice/remote.h"
#include "wire/job.h"
#include "wire/mail.h"
#include "wire/pace.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

static bool has_failed, must_stop;

bool server_fails(sluice_status status) {
  if (status && !has_failed) {
    has_failed = true;
    const char *cause = sluice_failure_cause();
    size_t bytes = strlen(cause);
    failure_record *sent = mail_add(0, RECORD_FAILURE, sizeof *sent + bytes);
    memcpy(sent->tail, cause, bytes);
  }
  return status;
}

static void take_stop(int sender, const void *whole) {
  (void)sender, (void)whole;
  must_stop = true;
}

static const mail_slot slots[RECORD_KINDS] = {
    [RECORD_CALL] = {calls_take, sizeof(call_record), false},
    [RECORD_NEW_STREAM] = {streams_take_new, sizeof(new_stream_record), false},
    [RECORD_WAIT] = {streams_take_wait, sizeof(wait_record), false},
    [RECORD_COPY] = {streams_take_copy, sizeof(copy_record), false},
    [RECORD_LAUNCH] = {streams_take_launch, sizeof(launch_record), false},
    [RECORD_MARK] = {streams_take_mark, sizeof(mark_record), false},
    [RECORD_STOP] = {take_stop, sizeof(record), false},
    [RECORD_PROGRESS] = {streams_take_progress, sizeof(progress_record), true},
    [RECORD_PULL] = {transfers_take_pull, sizeof(pull_record), true},
};

void serve(void) {
  job_join();
  for (pace quiet = pace_start(); !must_stop;) {
    bool happened = mail_receive(slots);
    if (!has_failed) {
      happened |= transfers_advance_pulls();
      happened |= streams_advance();
    }
    /* What a kernel has printed leaves before the news that it has ended. */
    if (happened && __fpending(stdout))
      fflush(stdout);
    mail_send_all();
    if (happened)
      quiet = pace_start();
    else
      pace_pause(&quiet, flow_chunks_under_way ? PACE_FLOWING : PACE_EAGER);
  }
  job_leave();
}
