/* Runs a recorded graph through the runtime's dependence filter and a policy, in virtual time.
 *
 * libsluice.so exports these functions. They open no device and start no thread. The same input
 * always gives the same result, and takes time and memory in proportion to its size. */
#ifndef SLUICE_REPLAY_H
#define SLUICE_REPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SLUICE_REPLAY_ABI 2

typedef enum sluice_replay_kind {
  SLUICE_REPLAY_DEFERRED,  /* a device construct with nowait */
  SLUICE_REPLAY_BLOCKING,  /* one without: its thread waits for it */
  SLUICE_REPLAY_HOST_TASK, /* runs for `run_ns` on a spare host thread */
  SLUICE_REPLAY_WAIT,      /* its thread waits for its predecessors */
  SLUICE_REPLAY_WAIT_ALL,  /* its thread waits for all that it has created */
} sluice_replay_kind;

/* Each thread creates its operations in the order of the array. */
typedef struct sluice_replay_operation {
  uint8_t kind;
  uint8_t device;
  uint16_t thread;
  uint32_t site;     /* any number that all runs of one construct share, and no others */
  uint64_t think_ns; /* the program's own work on that thread since its previous operation */
  uint64_t run_ns;   /* of the kernel, the copy between devices or the host task; 0 if none */
  uint64_t bytes_in, bytes_out;
} sluice_replay_operation;

/* Indices into the operations, with from < to. Edges may come in any order. */
typedef struct sluice_replay_edge {
  uint32_t from, to;
} sluice_replay_edge;

typedef struct sluice_replay_graph {
  const sluice_replay_operation *operations;
  size_t operation_count;
  const sluice_replay_edge *edges;
  size_t edge_count;
} sluice_replay_graph;

/* Every device is like this. */
typedef struct sluice_replay_machine {
  uint32_t streams;      /* for kernels, which all run side by side at full speed: 1 to 32 */
  uint32_t copy_engines; /* 1: both directions share it; 2 to 32: half for each direction */
  double bytes_per_ns;   /* of one engine; the same number as GB/s */
  uint64_t launch_ns;    /* host time to queue one kernel or copy */
  uint64_t event_ns;     /* delay of a device edge between two streams */
  uint64_t wake_ns;      /* from a completion on the device until the host acts on it */
  bool shared_link;      /* one set of copy engines serves all devices, as a network link does */
} sluice_replay_machine;

typedef struct sluice_replay_result {
  uint64_t makespan_ns;
  /* No policy can beat it: the larger of the next two. */
  uint64_t lower_bound_ns;
  uint64_t critical_path_ns; /* with unlimited streams and free launches, events and wake-ups */
  uint64_t work_bound_ns;    /* the busiest resource's work, spread evenly */
  uint64_t device_edges, host_edges; /* to predecessors that were unfinished */
  uint64_t events;                   /* waits between streams */
} sluice_replay_result;

/* The names of the built-in policies, the default first; null past the last. */
const char *sluice_policy_name(size_t index);

/* `abi` is SLUICE_REPLAY_ABI. `policy` is a name or a path, as in SLUICE_POLICY. Returns null, or a
 * sentence that says what is wrong, valid until the thread's next call. */
const char *sluice_replay(uint32_t abi, const sluice_replay_graph *graph,
                          const sluice_replay_machine *machine, const char *policy,
                          sluice_replay_result *result);

#endif
