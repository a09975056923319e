/* What rank 0 remembers of the work that it has sent ahead. Under the session's lock.
 *
 * The server orders the work. But a token also promises that data has reached host memory, which
 * only rank 0 can tell, and messages from different servers overtake each other. So a position is
 * complete once the server says so, its flow is over here, and what it waited for is complete here.
 *
 * Host memory should be read and written when the stream gets there. A copy does not wait for that
 * unless an unfinished copy to the host overlaps it: nothing else on a remote device can touch host
 * memory. If all that overlap are inline on its own stream, a write lands after them anyway, and a
 * read is forwarded from the server's ring. Otherwise the copy is held: it flows once everything
 * before it is complete.
 *
 * MPI forbids a receive into memory that is still being sent. So a flow to the host starts after
 * its stream's earlier sends and waits, before which the server would not send it either. */
#ifndef MPI_CLIENT_TIMELINE_H
#define MPI_CLIENT_TIMELINE_H

#include "client/calls.h"
#include "support/heap.h"
#include "wire/flow.h"

#include <sys/queue.h>

typedef struct remote_stream remote_stream;

/* Something that is due at one position. */
typedef struct duty {
  STAILQ_ENTRY(duty) next;
  uint64_t position;
  union {
    struct {
      remote_stream *stream;
      uint64_t position;
    } awaited;
    struct {
      flow data;
      bool is_held;
    } copy;
    struct {
      void *to;
      size_t bytes;
    } landing;
    struct {
      sluice_interval *interval;
      int64_t asked_ns;
    } timing;
  };
} duty;

typedef STAILQ_HEAD(duty_list, duty) duty_list;

struct remote_stream {
  sluice_stream counters;
  remote_object at; /* the handle is its number in the job */
  bool is_blocking, is_busy;
  uint32_t timed_positions; /* for the next order */
  uint64_t marked, reported, ring_end;
  duty_list waits, flows, landings, timings;
  LIST_ENTRY(remote_stream) among_busy;
};

typedef struct server_state {
  int busy_streams;
  bool knows_clock;
  int64_t clock_ahead_ns;
} server_state;

extern server_state *servers; /* by rank */

/* Null if the job has too many. */
remote_stream *timeline_create(int rank);
void timeline_destroy(remote_stream *s);

/* Adds a zeroed duty for the stream's next position. */
duty *timeline_add(remote_stream *s, duty_list *list);
/* Ends the submitter's turn. True if the server had nothing to do until now. */
bool timeline_submit(remote_stream *s);

#endif
