/* Questions to a server that the caller waits for. See call_kind for what each one carries. */
#ifndef MPI_CLIENT_CALLS_H
#define MPI_CLIENT_CALLS_H

#include "wire/protocol.h"

/* A device, module or kernel on a server. */
typedef struct remote_object {
  int rank;
  uint32_t handle;
} remote_object;

struct sluice_device {
  remote_object at;
};

struct sluice_kernel {
  remote_object at;
  sluice_kernel *next;
};

typedef struct call {
  call_kind kind;
  remote_object object;
  uint64_t values[2]; /* the reply's replace them */
  const void *data;
  size_t data_bytes;
  void *answer; /* room for the reply's tail */
  size_t answer_bytes;
} call;

/* Takes the session's lock. */
sluice_status call_server(call *made);

/* For the session, under its lock. */
extern uint64_t calls_made;
void calls_start(void);
void calls_take_reply(int sender, const void *whole);
bool calls_advance(void);
/* Before leaving the job: a server that waits for a call's data hears nothing else. */
void calls_finish_sending(void);

#endif
