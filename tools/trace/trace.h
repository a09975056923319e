/* A recorded run, in memory. docs/trace-format.md describes the file. Times are nanoseconds. */
#ifndef SLUICE_TOOLS_TRACE_H
#define SLUICE_TOOLS_TRACE_H

#include "output/text.h"
#include "support/heap.h"

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

/* The first four happen on a device, and the first five are an operation's work. */
typedef enum {
  KERNEL,
  COPY_IN,
  COPY_OUT,
  COPY_ACROSS,
  HOST_TASK,
  CREATE,
  WAIT,
  ACTIVITIES
} activity;

/* Those before FOR_HOST_EDGE hold up a thread, the others only an operation. */
typedef enum {
  FOR_TASKWAIT,
  FOR_TASKGROUP,
  FOR_BARRIER,
  FOR_DEPEND,
  FOR_BLOCKING,
  FOR_THROTTLE,
  FOR_HOST_EDGE,
  FOR_HOST_DATA,
  FOR_ADMISSION,
  REASONS
} wait_reason;

extern const char *const activity_names[ACTIVITIES];
extern const char *const reason_names[REASONS];

/* A construct in the user's program. Its strings are never null, and may hold anything. */
typedef struct {
  const char *file, *kernel, *construct;
  long long line;
  uint32_t index;
} site;

/* One file: a whole trace, or one rank's share of it. */
typedef struct {
  char *file, *job, *machine;
  uint32_t rank, ranks; /* 0 of 0 outside a job */
  double start_us;      /* since 1970, by its machine's clock */
  double offset;        /* of its times, from the earliest part's */
  bool complete;
} part;

/* In a merged trace, an operation's number has the index of its part above these bits. */
enum { OWN_NUMBER_BITS = 40, MOST_RANKS = 1 << 23 };
#define LATEST_US 1e12

/* A host thread or a stream. With the thread NO_THREAD it stands for the host or a whole device. */
enum { HOST_PROCESS = 0, NO_THREAD = -1 };
typedef struct track {
  uint32_t part;
  long long process, thread;
  char *name; /* or null */
  uint32_t index;
  const struct track *owner; /* its host or device, once the trace is linked */
} track;

typedef struct {
  double start, end;
  uint64_t operation; /* its number; 0 for none */
  uint64_t bytes;
  uint32_t track, site;
  uint8_t activity, reason;
  uint8_t device; /* of CREATE */
  bool blocking;  /* of CREATE */
} span;

typedef struct {
  uint64_t number;
  const span *spans; /* side by side in the trace */
  uint32_t span_count;
  uint32_t first_edge, edge_count; /* those that lead to it */
  const span *origin; /* its CREATE or its own WAIT; in a truncated trace, perhaps neither */
  double work;
} operation;

/* Indices of operations, with from < to. While the file is being read, their numbers. */
typedef struct {
  uint64_t from, to;
  bool on_host;
} edge;

typedef struct {
  const char *name;     /* as the user gave it; the first of several */
  uint64_t first, last; /* the operations asked for */
  VECTOR(part) parts;   /* by rank */

  char *policy, *command;
  unsigned streams;
  bool complete;
  double start, end;
  VECTOR(site *) sites;
  VECTOR(track *) tracks;
  VECTOR(span) spans;
  VECTOR(operation) operations; /* in order of creation */
  VECTOR(edge) edges;
  void *site_tree, *track_tree;
} trace;

/* A child parser for the TRACE arguments and --operations. Its input is the trace. */
extern const struct argp trace_parser;

void add_part(trace *recorded, const char *file);
void free_part(part *one);
/* Turns the names that were given into the files of one run, or ends the command with a message. */
void choose_parts(trace *recorded);

/* Reads and links those files, or ends the command with a message. */
void load_trace(trace *recorded);
void free_trace(trace *recorded);

/* The two steps of load_trace. */
typedef enum { HEADER_ONLY, ALL_EVENTS } extent;
void read_part(trace *recorded, part *one, extent wanted);
void link_trace(trace *recorded);

/* These add what is not there yet. */
uint32_t find_site(trace *recorded, site wanted);
track *find_track(trace *recorded, uint32_t part_index, long long process, long long thread);

/* Of the kernels and copies of nowait constructs. */
typedef struct {
  size_t count;
  double host_time;   /* the median, which leaves out start-up and throttling */
  double device_time; /* the mean */
} launch_costs;
launch_costs measure_launches(const trace *recorded);

/* Such as "solver.c:41". */
phrase site_label(const site *place, size_t characters);
/* The recorded name, or one made of its numbers. */
phrase track_label(const track *where, size_t characters);
/* "rank 2, " in a merged trace, and otherwise empty. */
phrase rank_prefix(const trace *recorded, const part *one);

static inline bool is_merged(const trace *recorded) {
  return recorded->parts.count > 1;
}

static inline const part *part_of(const trace *recorded, const span *s) {
  return &recorded->parts.items[recorded->tracks.items[s->track]->part];
}

/* As its own file counts. */
static inline uint64_t own_number(const trace *recorded, const operation *op) {
  return is_merged(recorded) ? op->number % (UINT64_C(1) << OWN_NUMBER_BITS) : op->number;
}

static inline bool on_device(const span *s) {
  return s->activity < HOST_TASK;
}

static inline bool is_copy(const span *s) {
  return on_device(s) && s->activity != KERNEL;
}

static inline bool holds_thread(const span *s) {
  return s->activity == WAIT && s->reason < FOR_HOST_EDGE;
}

/* A wait that is an operation in its own right. */
static inline bool is_own_wait(const span *s) {
  return s->activity == WAIT && s->reason <= FOR_DEPEND;
}

static inline bool waits_for_all(const span *s) {
  return s->activity == WAIT && s->reason < FOR_DEPEND;
}

/* For qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define VECTOR_SORT(v, compare)                                                                    \
  ((v)->count ? qsort((void *)(v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)

#endif
