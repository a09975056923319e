/* The interface between the runtime and a scheduling policy. See docs/policies.md.
 *
 * A policy decides which stream a ready task takes, and when and in which order ready tasks are
 * issued. The runtime keeps every dependence whatever it answers.
 *
 * A policy of your own is a shared object that defines sluice_policy_table. Its functions are
 * called from any thread, several at once, and with locks held: they must return soon, and make no
 * OpenMP call. They should decide from their argument alone, for a replay runs in virtual time. */
#ifndef SLUICE_POLICY_H
#define SLUICE_POLICY_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLUICE_POLICY_ABI 1

/* A device has a set of streams for each. Small copies go along with their kernel. */
typedef enum sluice_role { SLUICE_KERNELS, SLUICE_COPIES_IN, SLUICE_COPIES_OUT } sluice_role;

/* A ready task needs a stream of one set. Valid during the call. */
typedef struct sluice_choice {
  sluice_role role;
  unsigned stream_count;
  int chained;   /* a predecessor's stream, where that edge is free and the wait short; or -1 */
  bool critical; /* no path placed so far is expected to end later; needs `priority`, `measures` */
  unsigned home; /* a stream that other threads do not prefer */
  uint64_t turn; /* how many choices have been made among these streams */
  uint64_t seed; /* SLUICE_SEED */
  /* The kernels and copies on a stream that are not known to have finished. */
  uint64_t (*backlog)(const struct sluice_choice *choice, unsigned stream);
  /* How long the task would wait there, for the stream and for its predecessors. An estimate, and 0
   * unless the policy `measures`. */
  uint64_t (*delay_ns)(const struct sluice_choice *choice, unsigned stream);
} sluice_choice;

/* A task whose dependences allow it to be issued. */
typedef struct sluice_task {
  uint64_t number; /* grows in order of creation */
  uint64_t seed;   /* SLUICE_SEED */
  /* Its kernel's recent time on the device. A guess unless the policy `measures` and it has run. */
  uint64_t expected_ns;
  /* The longest path of such times from its start through the successors created so far. */
  uint64_t remaining_ns;
} sluice_task;

/* Every member after `name` may be left out. */
typedef struct sluice_policy {
  uint32_t abi; /* SLUICE_POLICY_ABI; stays first in every version */
  const char *name;

  /* The answer is taken modulo stream_count. Without this function, the choice is `chain`'s. */
  unsigned (*choose_stream)(const sluice_choice *choice);

  /* Of the ready tasks, the highest goes first, and among equals the oldest. A task is issued as
   * soon as it is ready, so there are several only under one of the next two members. */
  int64_t (*priority)(const sluice_task *task);
  /* New tasks are held back for this long, at most 0.1 s, or until the program waits for any. */
  uint64_t gather_ns;
  /* The most operations that may be issued and unfinished, over all devices. 0 sets no limit. */
  uint32_t most_in_flight;

  bool host_edges;    /* a task is ready only once the host has seen its predecessors complete */
  bool urgent_stream; /* kernel stream 0 has the highest priority in the driver */
  bool measures;      /* kernels are timed, which costs a little */
} sluice_policy;

__attribute__((visibility("default"))) extern const sluice_policy sluice_policy_table;

#ifdef __cplusplus
}
#endif

#endif
