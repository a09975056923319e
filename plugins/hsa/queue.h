/* A device's AQL queues, and the writing of packets.
 *
 * Every packet has its barrier bit set, so a queue runs in order, as a stream must. Each stream has
 * its own queue until there are MAX_QUEUES; further streams share. That orders more than is needed
 * but cannot deadlock, for a packet waits only for work that was submitted before it.
 *
 * The pool's lock guards `users` and creation. A queue's lock is held from taking a slot to ringing
 * the doorbell, which must not announce a slot while an earlier one is unwritten. Both are leaves.
 */
#ifndef HSA_QUEUE_H
#define HSA_QUEUE_H

#include "hsa/driver.h"

/* The hardware has few more, and serves all processes from them. */
enum { MAX_QUEUES = 16 };

typedef struct packet_queue {
  hsa_queue_t *handle;
  unsigned users;
  atomic_bool is_profiled;
  pthread_mutex_t lock;
  uint64_t room_until; /* slots before this index are known to be free */
} packet_queue;

typedef struct queue_pool {
  pthread_mutex_t lock;
  hsa_agent_t agent;
  unsigned count;
  packet_queue queues[MAX_QUEUES];
} queue_pool;

void queue_pool_init(queue_pool *pool, hsa_agent_t agent);
void queue_pool_destroy(queue_pool *pool);
sluice_status queue_take(queue_pool *pool, packet_queue **taken);
void queue_give_back(queue_pool *pool, packet_queue *queue);

/* These fill in the header, and wait while the queue is full. */
sluice_status queue_dispatch(packet_queue *queue, const hsa_kernel_dispatch_packet_t *packet);
sluice_status queue_barrier(packet_queue *queue, const hsa_barrier_and_packet_t *packet);

#endif
