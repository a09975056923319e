#include "client/calls.h"

#include "client/session.h"
#include "support/heap.h"
#include "wire/flow.h"
#include "wire/job.h"
#include "wire/mail.h"

#include <stdio.h>
#include <string.h>

/* One call at a time is under way on each server. */
static struct line {
  call *current;
  flow data;
  bool is_answered;
  sluice_status status;
  char cause[1024];
} *lines;

static int open_calls;

uint64_t calls_made;

void calls_start(void) {
  lines = heap_zeroed(job_ranks * sizeof *lines);
}

void calls_take_reply(int sender, const void *whole) {
  const reply_record *reply = whole;
  struct line *line = &lines[sender];
  size_t tail_bytes = TAIL_BYTES(reply);
  if (!line->current || line->is_answered)
    job_refuse(sender, "it is a reply to no call");
  if (reply->status > SLUICE_FAILED ||
      (!reply->status && tail_bytes != line->current->answer_bytes))
    job_refuse(sender, "the reply does not fit the call");
  line->is_answered = true;
  line->status = (sluice_status)reply->status;
  memcpy(line->current->values, reply->values, sizeof reply->values);
  if (line->status)
    snprintf(line->cause, sizeof line->cause, "%.*s", (int)tail_bytes, reply->tail);
  else if (tail_bytes)
    memcpy(line->current->answer, reply->tail, tail_bytes);
}

bool calls_advance(void) {
  bool happened = false;
  for (int rank = 1; open_calls && rank < job_ranks; rank++)
    if (lines[rank].current)
      happened |= flow_advance(&lines[rank].data);
  return happened;
}

void calls_finish_sending(void) {
  for (int rank = 1; rank < job_ranks; rank++)
    flow_finish(&lines[rank].data);
}

static bool is_free(const void *line) {
  return !((const struct line *)line)->current;
}

static bool is_over(const void *what) {
  const struct line *line = what;
  return line->is_answered && flow_is_over(&line->data);
}

/* After a failure of the job nobody polls, so the line can stay as it is. */
static sluice_status converse(call *made) {
  int rank = made->object.rank;
  struct line *line = &lines[rank];
  if (line->current)
    SLUICE_TRY(session_await(is_free, line));
  call_record *sent = mail_add(rank, RECORD_CALL, sizeof *sent);
  sent->call = made->kind;
  sent->object = made->object.handle;
  sent->data_bytes = made->data_bytes;
  memcpy(sent->values, made->values, sizeof sent->values);
  line->current = made;
  line->is_answered = false;
  line->data = (flow){(char *)made->data, made->data_bytes, rank, TAG_CALL_DATA, .sends = true};
  open_calls++;
  calls_made++;
  SLUICE_TRY(session_await(is_over, line));
  open_calls--;
  line->current = NULL;
  session_announce();
  return line->status ? PLUGIN_FAIL(line->status, "rank %d: %s", rank, line->cause) : SLUICE_OK;
}

sluice_status call_server(call *made) {
  if (made->data_bytes > MOST_CALL_BYTES)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED, "a device image of %zu bytes is too large to send",
                       made->data_bytes);
  SLUICE_TRY(session_enter());
  sluice_status status = converse(made);
  session_exit();
  return status;
}
