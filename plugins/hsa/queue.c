#include "hsa/queue.h"

#include "hsa/agents.h"
#include "hsa/stream.h"
#include "support/wakeup.h"

#include <string.h>
#include <sys/param.h>

enum { QUEUE_PACKETS = 4096, PACKET_BYTES = 64, NAP_MICROSECONDS = 100, NAPS_PER_CHECK = 1000 };

void queue_pool_init(queue_pool *pool, hsa_agent_t agent) {
  *pool = (queue_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .agent = agent};
}

void queue_pool_destroy(queue_pool *pool) {
  for (unsigned i = 0; i < pool->count && driver_is_usable(); i++)
    hsa.queue_destroy(pool->queues[i].handle);
}

static void note_queue_error(hsa_status_t result, hsa_queue_t *source, void *unused) {
  (void)source, (void)unused;
  driver_note_fault(driver_explain(result));
}

static sluice_status create(queue_pool *pool, packet_queue *queue) {
  uint32_t most = 0;
  HSA_TRY(agent_read(pool->agent, HSA_AGENT_INFO_QUEUE_MAX_SIZE, &most), "size a queue");
  *queue = (packet_queue){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
  return driver_check(hsa.queue_create(pool->agent, MIN(QUEUE_PACKETS, most), HSA_QUEUE_TYPE_MULTI,
                                       note_queue_error, NULL, UINT32_MAX, UINT32_MAX,
                                       &queue->handle),
                      "create a queue");
}

sluice_status queue_take(queue_pool *pool, packet_queue **taken) {
  pthread_mutex_lock(&pool->lock);
  packet_queue *best = NULL;
  for (unsigned i = 0; i < pool->count; i++)
    if (!best || pool->queues[i].users < best->users)
      best = &pool->queues[i];
  /* Sharing will also do if the driver has no more queues to give. */
  sluice_status status = SLUICE_OK;
  if ((!best || best->users) && pool->count < MAX_QUEUES &&
      (status = create(pool, &pool->queues[pool->count])) == SLUICE_OK)
    best = &pool->queues[pool->count++];
  if (best) {
    best->users++;
    *taken = best;
  }
  pthread_mutex_unlock(&pool->lock);
  return best ? SLUICE_OK : status;
}

void queue_give_back(queue_pool *pool, packet_queue *queue) {
  pthread_mutex_lock(&pool->lock);
  queue->users--;
  pthread_mutex_unlock(&pool->lock);
}

/* No signal tells when a slot becomes free. The last packet that the device has read may belong to
 * a kernel that is still running, and reads its grid from there. */
static sluice_status await_room(packet_queue *queue, uint64_t index) {
  for (unsigned round = 0, naps = 0;;) {
    queue->room_until =
        hsa.queue_load_read_index_scacquire(queue->handle) + queue->handle->size - 1;
    if (index < queue->room_until)
      return SLUICE_OK;
    SLUICE_TRY(driver_state());
    if (wakeup_linger(&round))
      continue;
    usleep(NAP_MICROSECONDS);
    if (++naps % NAPS_PER_CHECK == 0)
      streams_look_for_failed_copies();
  }
}

/* System scope both ways: the host, copy engines and other GPUs may be on the other side. */
static uint32_t header_of(hsa_packet_type_t type) {
  return type << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

/* The device may read a slot as soon as its first word is valid, so that is stored last. */
static sluice_status publish(packet_queue *queue, const void *packet, uint32_t first_word) {
  hsa_queue_t *handle = queue->handle;
  pthread_mutex_lock(&queue->lock);
  uint64_t index = hsa.queue_add_write_index_relaxed(handle, 1);
  sluice_status status = index < queue->room_until ? SLUICE_OK : await_room(queue, index);
  if (status == SLUICE_OK) {
    char *slot = (char *)handle->base_address + (index & (handle->size - 1)) * PACKET_BYTES;
    memcpy(slot + sizeof first_word, (const char *)packet + sizeof first_word,
           PACKET_BYTES - sizeof first_word);
    atomic_store_explicit((_Atomic uint32_t *)slot, first_word, memory_order_release);
    hsa.signal_store_screlease(handle->doorbell_signal, (hsa_signal_value_t)index);
  }
  pthread_mutex_unlock(&queue->lock);
  return status;
}

sluice_status queue_dispatch(packet_queue *queue, const hsa_kernel_dispatch_packet_t *packet) {
  _Static_assert(sizeof *packet == PACKET_BYTES, "the size of a slot");
  return publish(queue, packet,
                 header_of(HSA_PACKET_TYPE_KERNEL_DISPATCH) | (uint32_t)packet->setup << 16);
}

sluice_status queue_barrier(packet_queue *queue, const hsa_barrier_and_packet_t *packet) {
  _Static_assert(sizeof *packet == PACKET_BYTES, "the size of a slot");
  return publish(queue, packet, header_of(HSA_PACKET_TYPE_BARRIER_AND));
}
