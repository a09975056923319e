/* Gathers records into one message for each rank, and takes arriving messages apart. */
#ifndef MPI_WIRE_MAIL_H
#define MPI_WIRE_MAIL_H

#include "wire/protocol.h"

typedef struct mail_counts {
  uint64_t records_sent, messages_sent, messages_received;
} mail_counts;

extern mail_counts mail_totals;

void mail_start(void);

/* A new record, zeroed but for its header. Fill it in before the next call. A full message leaves
 * by itself. */
void *mail_add(int rank, record_kind kind, size_t bytes);
void mail_send(int rank);
/* Also frees the messages that have gone. */
void mail_send_all(void);
/* Whether mail_send_all still has something to do. */
bool mail_is_pending(void);

/* How one kind of record is taken in. `take` is null if this rank gets none of that kind. */
typedef struct mail_slot {
  void (*take)(int sender, const void *whole);
  size_t least_bytes;
  bool from_servers; /* rather than from rank 0 */
} mail_slot;

/* Takes in one message, if there is one. Without `slots` it is dropped. */
bool mail_receive(const mail_slot slots[RECORD_KINDS]);

#endif
