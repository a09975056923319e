#include "wire/mail.h"

#include "support/heap.h"
#include "wire/job.h"

#include <mpi.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

/* Open MPI sends this much through shared memory without a handshake. */
enum { BATCH_BYTES = 4000 };

typedef struct message {
  STAILQ_ENTRY(message) next;
  MPI_Request request;
  size_t bytes;
  _Alignas(record) char records[];
} message;

static struct outbox {
  message *open;
  STAILQ_HEAD(, message) sent;
} *outboxes;

static size_t pending_messages;

static char *inbox;
static struct {
  MPI_Request request;
  int sender, bytes;
  bool is_under_way;
} arrival;

mail_counts mail_totals;

static size_t padded(size_t bytes) {
  return roundup(bytes, _Alignof(record));
}

void mail_start(void) {
  inbox = heap_zeroed(MOST_MESSAGE_BYTES);
  outboxes = heap_zeroed(job_ranks * sizeof *outboxes);
  for (int rank = 0; rank < job_ranks; rank++)
    STAILQ_INIT(&outboxes[rank].sent);
}

static void free_delivered(int rank) {
  struct outbox *box = &outboxes[rank];
  for (message *oldest; (oldest = STAILQ_FIRST(&box->sent));) {
    int delivered;
    job_check(MPI_Test(&oldest->request, &delivered, MPI_STATUS_IGNORE), rank);
    if (!delivered)
      return;
    STAILQ_REMOVE_HEAD(&box->sent, next);
    free(oldest);
    pending_messages--;
  }
}

void mail_send(int rank) {
  message *full = outboxes[rank].open;
  if (full) {
    outboxes[rank].open = NULL;
    STAILQ_INSERT_TAIL(&outboxes[rank].sent, full, next);
    job_check(MPI_Isend(full->records, (int)full->bytes, MPI_BYTE, rank, TAG_RECORDS,
                        MPI_COMM_WORLD, &full->request),
              rank);
    mail_totals.messages_sent++;
  }
  free_delivered(rank);
}

void mail_send_all(void) {
  for (int rank = 0; rank < job_ranks && pending_messages; rank++)
    mail_send(rank);
}

bool mail_is_pending(void) {
  return pending_messages;
}

void *mail_add(int rank, record_kind kind, size_t bytes) {
  struct outbox *box = &outboxes[rank];
  size_t room = padded(bytes);
  if (box->open && box->open->bytes + room > BATCH_BYTES)
    mail_send(rank);
  if (!box->open) {
    box->open = heap_checked(malloc(sizeof *box->open + MAX(room, BATCH_BYTES)));
    box->open->bytes = 0;
    pending_messages++;
  }
  record *added = memset(box->open->records + box->open->bytes, 0, room);
  *added = (record){kind, (uint32_t)bytes};
  box->open->bytes += room;
  mail_totals.records_sent++;
  return added;
}

static void take_apart(int sender, size_t bytes, const mail_slot slots[RECORD_KINDS]) {
  for (size_t at = 0; at < bytes;) {
    const record *next = (const record *)(inbox + at);
    if (bytes - at < sizeof *next || padded(next->bytes) > bytes - at)
      job_refuse(sender, "a record is cut short");
    const mail_slot *slot = next->kind < RECORD_KINDS ? &slots[next->kind] : NULL;
    if (!slot || !slot->take || slot->from_servers != (sender != 0))
      job_refuse(sender, "that rank has no business with a record of kind %u", next->kind);
    if (next->bytes < slot->least_bytes)
      job_refuse(sender, "a record of kind %u has only %u bytes", next->kind, next->bytes);
    slot->take(sender, next);
    at += padded(next->bytes);
  }
}

/* A probe may take in a message only after it has looked, so it gets a second try. */
static bool start_arrival(void) {
  MPI_Status status;
  int found = false;
  for (int attempt = 0; attempt < 2 && !found; attempt++)
    job_check(MPI_Iprobe(MPI_ANY_SOURCE, TAG_RECORDS, MPI_COMM_WORLD, &found, &status),
              MPI_ANY_SOURCE);
  if (!found)
    return false;
  arrival.sender = status.MPI_SOURCE;
  MPI_Get_count(&status, MPI_BYTE, &arrival.bytes);
  if (arrival.bytes < 0 || arrival.bytes > MOST_MESSAGE_BYTES)
    job_refuse(arrival.sender, "it is larger than the limit of %d bytes", MOST_MESSAGE_BYTES);
  job_check(MPI_Irecv(inbox, arrival.bytes, MPI_BYTE, arrival.sender, TAG_RECORDS, MPI_COMM_WORLD,
                      &arrival.request),
            arrival.sender);
  return true;
}

bool mail_receive(const mail_slot slots[RECORD_KINDS]) {
  if (!arrival.is_under_way && !start_arrival())
    return false;
  int is_whole;
  job_check(MPI_Test(&arrival.request, &is_whole, MPI_STATUS_IGNORE), arrival.sender);
  arrival.is_under_way = !is_whole;
  if (!is_whole)
    return false;
  mail_totals.messages_received++;
  if (slots)
    take_apart(arrival.sender, arrival.bytes, slots);
  return true;
}
