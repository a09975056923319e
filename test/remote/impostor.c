/* impostor ROLE: takes a rank of a remote job, as the program or as a server, and breaks the
 * protocol in one way. Then it waits for the others to end the job. */
#include "wire/protocol.h"

#include <err.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int peer;
static const char *role;

static bool plays(const char *name) {
  return strcmp(role, name) == 0;
}

static void send_bytes(int tag, const void *bytes, size_t count) {
  MPI_Send(bytes, (int)count, MPI_BYTE, peer, tag, MPI_COMM_WORLD);
}

#define SEND(type, record_kind, ...)                                                               \
  send_bytes(TAG_RECORDS, &(type){{record_kind, sizeof(type)}, __VA_ARGS__}, sizeof(type))

/* Device 0 with stream 0, where a server has nothing else. */
static void open_stream(void) {
  static const sluice_host unset;
  SEND(call_record, RECORD_CALL, .call = CALL_OPEN, .object = KIND_cpu, .data_bytes = sizeof unset);
  send_bytes(TAG_CALL_DATA, &unset, sizeof unset);
  SEND(call_record, RECORD_CALL, .call = CALL_DEVICE_OPEN, .object = KIND_cpu);
  SEND(new_stream_record, RECORD_NEW_STREAM, .stream = 0);
}

static bool break_framing(void) {
  static char zeros[MOST_MESSAGE_BYTES + 8];
  if (plays("oversized"))
    send_bytes(TAG_RECORDS, zeros, sizeof zeros);
  else if (plays("cut-short"))
    send_bytes(TAG_RECORDS, &(record){RECORD_CALL, 4096}, sizeof(record));
  else if (plays("unknown-kind"))
    send_bytes(TAG_RECORDS, &(record){99, sizeof(record)}, sizeof(record));
  else if (plays("empty-record"))
    send_bytes(TAG_RECORDS, &(record){peer ? RECORD_CALL : RECORD_REPLY, 0}, sizeof(record));
  else if (plays("wrong-side"))
    SEND(call_record, peer ? RECORD_PROGRESS : RECORD_CALL, .call = CALL_CLOCK);
  else
    return false;
  return true;
}

static void misuse_server(void) {
  open_stream();
  if (plays("unknown-device"))
    SEND(call_record, RECORD_CALL, .call = CALL_ALLOCATE, .object = 5);
  else if (plays("unknown-kernel"))
    SEND(launch_record, RECORD_LAUNCH, .kernel = 0);
  else if (plays("unknown-stream"))
    SEND(launch_record, RECORD_LAUNCH, .order.stream = 1);
  else if (plays("missing-arguments"))
    SEND(launch_record, RECORD_LAUNCH, .argument_count = 3);
  else if (plays("missing-data"))
    SEND(copy_record, RECORD_COPY, .route = COPY_INLINE_IN, .bytes = 64);
  else if (plays("beyond-ring"))
    SEND(copy_record, RECORD_COPY, .route = COPY_FORWARDED, .bytes = 8, .ring_at = RING_BYTES - 1);
  else if (plays("future-position"))
    SEND(wait_record, RECORD_WAIT, .position = 9);
  else if (plays("missing-settings"))
    SEND(call_record, RECORD_CALL, .call = CALL_OPEN, .object = KIND_cpu);
  else if (plays("huge-image"))
    SEND(call_record, RECORD_CALL, .call = CALL_MODULE_LOAD, .data_bytes = UINT64_MAX);
  else
    errx(2, "there is no role %s", role);
}

static void misuse_program(void) {
  if (plays("unknown-stream"))
    SEND(progress_record, RECORD_PROGRESS, .stream = 3, .completed = 1);
  else if (plays("usurper")) {
    peer = 1;
    SEND(call_record, RECORD_CALL, .call = CALL_OPEN, .object = KIND_cpu);
  } else if (plays("odd-reply"))
    SEND(reply_record, RECORD_REPLY, .status = 77);
  else
    errx(2, "there is no role %s", role);
}

int main(int argc, char **argv) {
  if (argc != 2)
    errx(2, "expected a role");
  role = argv[1];
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  peer = !rank;

  greeting ours = {GREETING_MAGIC, PROTOCOL_VERSION + plays("other-protocol"), SLUICE_VERSION};
  if (plays("other-version"))
    strcpy(ours.version, "99.0.0");
  if (plays("stranger"))
    send_bytes(7, "hello", 5);
  else
    send_bytes(TAG_GREETING, &ours, sizeof ours);
  if (!plays("stranger") && !strstr(role, "other-") && !break_framing())
    (peer ? misuse_server : misuse_program)();
  for (;; usleep(1000))
    MPI_Iprobe(peer, TAG_RECORDS, MPI_COMM_WORLD, &rank, MPI_STATUS_IGNORE);
}
