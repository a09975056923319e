/* What ranks say to each other. Rank 0 runs the program, and every other rank is a server.
 *
 * A message on TAG_RECORDS is a run of records. Rank 0 sends a stream's waits, copies and launches
 * ahead, without asking, and the server answers with how far the stream has got. Rank 0 numbers all
 * streams of the job, so a token means the same on every rank. Data that is too large for a record
 * is a flow (see flow.h) on a tag of its own.
 *
 * All ranks are x86-64 and have greeted each other with the same version, so records are structs.
 */
#ifndef MPI_WIRE_PROTOCOL_H
#define MPI_WIRE_PROTOCOL_H

#include "sluice/plugin.h"

enum {
  PROTOCOL_VERSION = 2,
  MOST_MESSAGE_BYTES = 256 << 10,
  MOST_INLINE_BYTES = 16 << 10,
  MOST_ARGUMENTS = 8192,
  MOST_DEVICES_PER_SERVER = 256,
  MOST_REMOTE_STREAMS = 32000, /* MPI promises tags up to 32767 */
};

#define MOST_CALL_BYTES (UINT64_C(1) << 32)

enum { TAG_GREETING, TAG_RECORDS, TAG_CALL_DATA, TAG_FIRST_STREAM };

/* The first message each way between rank 0 and a server. It is the same in every version. */
typedef struct greeting {
  char magic[8];
  uint32_t protocol;
  char version[52];
} greeting;

#define GREETING_MAGIC "sluice"

/* The plugins that a server offers. */
#define DEVICE_KINDS(X) X(cuda) X(hsa) X(cpu)
#define KIND_NUMBER(name) KIND_##name,
enum { DEVICE_KINDS(KIND_NUMBER) KINDS };
#undef KIND_NUMBER

typedef enum record_kind {
  /* From rank 0 */
  RECORD_CALL,
  RECORD_NEW_STREAM,
  RECORD_WAIT,
  RECORD_COPY,
  RECORD_LAUNCH,
  RECORD_MARK,
  RECORD_STOP,
  /* To rank 0 */
  RECORD_REPLY,
  RECORD_DATA,
  RECORD_TIMES,
  RECORD_FAILURE,
  /* From a server to any rank */
  RECORD_PROGRESS,
  /* Between servers */
  RECORD_PULL,
  RECORD_KINDS
} record_kind;

/* Records start at multiples of 8 bytes. `bytes` includes the header, but not the padding. */
typedef struct record {
  _Alignas(8) uint32_t kind;
  uint32_t bytes;
} record;

/* The bytes of a record that follow its struct. */
#define TAIL_BYTES(whole) ((whole)->header.bytes - sizeof *(whole))

/* A server answers calls in order. Its devices, modules and kernels are known by handles. */
typedef enum call_kind {
  /*                      object   values               data            the reply's values, tail */
  CALL_OPEN,           /* kind                          sluice_host     device count */
  CALL_DESCRIBE,       /* kind     index                                sluice_device_info */
  CALL_IMAGE_FITS,     /* kind     index                image */
  CALL_DEVICE_OPEN,    /* kind     index                                device */
  CALL_DEVICE_CLOSE,   /* device */
  CALL_MODULE_LOAD,    /* device                        image           module */
  CALL_VARIABLE,       /* module                        name            address, bytes */
  CALL_KERNEL,         /* module                        name            kernel */
  CALL_MODULE_START,   /* module   number, device count functions */
  CALL_MODULE_UNLOAD,  /* module */
  CALL_ALLOCATE,       /* device   bytes                                address */
  CALL_RELEASE,        /* device   address */
  CALL_STREAM_DESTROY, /* stream */
  CALL_CLOCK,          /*                                               nanoseconds */
  CALL_KINDS
} call_kind;

typedef struct call_record {
  record header;
  uint32_t call, object;
  uint64_t values[2];
  uint64_t data_bytes; /* they flow on TAG_CALL_DATA */
} call_record;

typedef struct reply_record {
  record header;
  uint64_t status;
  uint64_t values[2];
  char tail[]; /* the cause, after a failure */
} reply_record;

typedef struct new_stream_record {
  record header;
  uint32_t stream, device, kind;
} new_stream_record;

/* Starts each record that joins a stream's queue. */
typedef struct order {
  uint32_t stream;
  uint32_t timed_positions; /* see sluice_plugin.time */
} order;

typedef struct wait_record {
  record header;
  order order;
  uint64_t position;
  uint32_t other;
} wait_record;

/* Inline data passes through the stream's ring of pinned memory on the server, at places that rank
 * 0 chooses. They count bytes since the stream began. A copy starts once its `ring_end` is at most
 * RING_BYTES - RING_REACH past that of the last finished one, so the RING_REACH bytes before it
 * still hold what they did. */
enum { RING_BYTES = 16 * MOST_INLINE_BYTES, RING_REACH = 4 * MOST_INLINE_BYTES };

typedef enum copy_route {
  COPY_INLINE_IN,  /* the data is the record's tail */
  COPY_INLINE_OUT, /* it returns in a data record */
  COPY_FORWARDED,  /* it is in the ring, from an earlier copy out */
  COPY_FLOW_IN,    /* it flows on the stream's tag */
  COPY_FLOW_OUT,
  COPY_WITHIN_SERVER,
  COPY_FROM_SERVER, /* the server pulls it from `from_rank` when the stream gets there */
  COPY_ROUTES
} copy_route;

typedef struct copy_record {
  record header;
  order order;
  uint64_t to, from, bytes; /* only device addresses */
  uint64_t ring_at, ring_end;
  uint32_t route, from_rank, from_device;
  _Alignas(8) char tail[];
} copy_record;

typedef struct launch_record {
  record header;
  order order;
  uint64_t trip_count;
  uint32_t kernel, teams[3], threads[3], dynamic_shared_bytes;
  uint16_t argument_count;
  uint8_t without_environment, has_teams;
  uint64_t words[]; /* the bases, then the offsets */
} launch_record;

/* Unless `listener` is 0, that server is told when the position is complete. Rank 0 always is. */
typedef struct mark_record {
  record header;
  uint32_t stream, listener;
  uint64_t position;
} mark_record;

/* These two answer a stream's oldest copy or interval, before the progress that covers it. */
typedef struct data_record {
  record header;
  uint64_t stream;
  char tail[];
} data_record;

typedef struct times_record {
  record header;
  uint64_t stream, start_ns, end_ns;
} times_record;

typedef struct failure_record {
  record header;
  char tail[];
} failure_record;

typedef struct progress_record {
  record header;
  uint64_t stream, completed;
} progress_record;

/* Asks for device memory as a flow on the tag of the asker's stream. */
typedef struct pull_record {
  record header;
  uint32_t stream, device;
  uint64_t address, bytes;
} pull_record;

#endif
