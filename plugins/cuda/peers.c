#include "cuda/peers.h"

enum { MAX_PEERS = 64 };

static _Atomic(sluice_device *) producers[MAX_PEERS];

static unsigned slot_of(const sluice_device *device) {
  return (unsigned)device->handle % MAX_PEERS;
}

void peers_connect(sluice_device *device, sluice_device *peer) {
  uint64_t bit = UINT64_C(1) << slot_of(peer);
  if (atomic_fetch_or_explicit(&device->peers_tried, bit, memory_order_relaxed) & bit)
    return;
  /* Without direct access the copy still works, so no result here is a failure. */
  int possible = 0;
  if (cuda.DeviceCanAccessPeer(&possible, device->handle, peer->handle) == CUDA_SUCCESS && possible)
    cuda.CtxEnablePeerAccess(peer->context, 0);
}

void peers_follow(sluice_device *device, sluice_device *producer) {
  atomic_store(&producers[slot_of(producer)], producer);
  atomic_store(&device->follows_peers, true);
}

CUresult peers_find_fault(sluice_device *device) {
  for (unsigned i = 0; i < MAX_PEERS; i++) {
    sluice_device *producer = atomic_load(&producers[i]);
    if (!producer || producer == device || device_enter(producer) != CUDA_SUCCESS)
      continue;
    /* Any question that reaches the context will do, and this one never blocks. */
    CUresult result = cuda.StreamQuery(NULL);
    device_enter(device);
    if (cuda_is_sticky(result))
      return result;
  }
  return CUDA_SUCCESS;
}

void peers_forget(sluice_device *device) {
  atomic_store(&producers[slot_of(device)], NULL);
}
