/* A flow between a served device's memory and another rank. */
#ifndef MPI_SERVER_TRANSFER_H
#define MPI_SERVER_TRANSFER_H

#include "server/objects.h"
#include "wire/flow.h"

typedef struct transfer {
  served_device *device;
  flow data; /* its memory is the device's */
  struct conveyor *conveyor;
  uint64_t first_position; /* of its copies on the conveyor */
} transfer;

/* Sets `*happened` if something has. */
SLUICE_MUST_CHECK sluice_status transfer_advance(transfer *t, bool *happened);
bool transfer_is_over(const transfer *t);

/* Waits for the pulls from it. After a failure the device must stay open. */
SLUICE_MUST_CHECK sluice_status transfers_release_device(served_device *device);

/* Those that other servers have asked for. */
void transfers_take_pull(int sender, const void *whole);
bool transfers_advance_pulls(void);

#endif
