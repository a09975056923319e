/* Copies and fills. Pinned memory is read when the stream gets there. A pageable source is read
 * during the call, and a copy to pageable memory holds up its caller until it is done. */
#include "state.h"

#include "support/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct transfer {
  model_operation operation;
  CUcontext context;
  char *to;
  region *used[2];
  /* A copy. */
  const void *from;
  void *staging;
  size_t bytes, rows, to_pitch, from_pitch; /* bytes in each row */
  /* A fill. */
  uint32_t value;
  size_t value_bytes, width, height, pitch;
} transfer;

static void run_transfer(model_operation *operation) {
  const transfer *self = (transfer *)operation;
  if (self->context->fault)
    return;
  if (self->from)
    copy_rows(self->bytes, self->to, self->to_pitch, self->from, self->from_pitch, self->rows);
  for (size_t row = 0; row < self->height; row++) {
    char *start = self->to + row * self->pitch;
    if (self->value_bytes == 1)
      memset(start, (int)self->value, self->width);
    else
      for (size_t i = 0; i < self->width; i++)
        memcpy(start + i * self->value_bytes, &self->value, self->value_bytes);
  }
}

static void finish_transfer(model_operation *operation) {
  transfer *self = (transfer *)operation;
  for (int i = 0; i < 2; i++)
    if (self->used[i])
      self->used[i]->uses--;
  free(self->staging);
}

static uint64_t submit(CUstream stream, transfer described) {
  transfer *made = model_new(sizeof *made);
  *made = described;
  made->operation = (model_operation){.run = run_transfer, .finish = finish_transfer};
  made->context = stream->handle.context;
  for (int i = 0; i < 2; i++)
    if (made->used[i])
      made->used[i]->uses++;
  stream_submit(stream, &made->operation);
  return made->operation.number;
}

/* One end of a copy. */
typedef struct end {
  enum { HOST, DEVICE, EITHER } side;
  const void *address;
  CUcontext owner; /* null for the current context */
  size_t pitch;
} end;

static end host(const void *address) {
  return (end){HOST, .address = address};
}

static end device(CUdeviceptr address) {
  return (end){DEVICE, .address = (void *)address};
}

/* Null for pageable memory. */
static region *check_end(end at, size_t bytes, CUcontext context, const char *call) {
  region *found = region_holding(at.address, bytes, call);
  bool on_device = region_is_on_device(found);
  MODEL_REQUIRE(found || (at.side != DEVICE && at.address && !memory_is_device_address(at.address)),
                "%s: %p is not allocated", call, at.address);
  MODEL_REQUIRE(at.side != HOST || !on_device, "%s: %p is not host memory", call, at.address);
  MODEL_REQUIRE(at.side != DEVICE || !on_device ||
                    found->device == (at.owner ? at.owner : context)->device,
                "%s: %p is on another device", call, at.address);
  return found;
}

static CUresult copy_2d(end to, end from, size_t bytes, size_t rows, CUstream given,
                        bool synchronous, const char *call) {
  CONTEXT_CALL();
  CUstream stream = stream_resolve(given, context, call);
  if (!bytes || !rows)
    return CUDA_SUCCESS;
  size_t from_extent = (rows - 1) * from.pitch + bytes;
  stream_make_room(stream);
  region *target = check_end(to, (rows - 1) * to.pitch + bytes, context, call);
  region *source = check_end(from, from_extent, context, call);
  uintptr_t distance = (uintptr_t)to.address - (uintptr_t)from.address;
  MODEL_REQUIRE(distance >= bytes && -distance >= bytes, "%s: the ranges overlap", call);

  transfer described = {.to = (char *)to.address,
                        .from = from.address,
                        .bytes = bytes,
                        .rows = rows,
                        .to_pitch = to.pitch,
                        .from_pitch = from.pitch,
                        .used = {target, source}};
  if (!source)
    described.from = described.staging = memcpy(model_new(from_extent), from.address, from_extent);
  uint64_t number = submit(stream, described);
  bool inward = region_is_on_device(target), outward = region_is_on_device(source);
  model_note_copy(number, stream->queue.id, target, source, rows * bytes);
  if (!target || !source)
    model_note(EVENT_PAGEABLE, "operation=%" PRIu64 " bytes=%zu", number, bytes);

  /* Even a synchronous copy returns early if its source is staged or both ends are on a device. */
  if (target && !(synchronous && source && !(inward && outward)))
    return CUDA_SUCCESS;
  model_note(EVENT_WAIT, "queue=%u", stream->queue.id);
  return stream_drain(stream);
}

static CUresult copy(end to, end from, size_t bytes, CUstream given, bool synchronous,
                     const char *call) {
  return copy_2d(to, from, bytes, 1, given, synchronous, call);
}

static end end_of_rows(CUmemorytype type, const void *on_host, CUdeviceptr on_device,
                       size_t pitch) {
  MODEL_REQUIRE(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE,
                "cuMemcpy2DAsync: memory type %d is not modelled", type);
  end at = type == CU_MEMORYTYPE_HOST ? host(on_host) : device(on_device);
  at.pitch = pitch;
  return at;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
  MODEL_REQUIRE(!pCopy->srcXInBytes && !pCopy->srcY && !pCopy->dstXInBytes && !pCopy->dstY,
                "%s: offsets are not modelled", __func__);
  MODEL_REQUIRE(pCopy->srcPitch >= pCopy->WidthInBytes && pCopy->dstPitch >= pCopy->WidthInBytes &&
                    pCopy->srcPitch <= INT32_MAX && pCopy->dstPitch <= INT32_MAX,
                "%s: a pitch is out of range", __func__);
  return copy_2d(
      end_of_rows(pCopy->dstMemoryType, pCopy->dstHost, pCopy->dstDevice, pCopy->dstPitch),
      end_of_rows(pCopy->srcMemoryType, pCopy->srcHost, pCopy->srcDevice, pCopy->srcPitch),
      pCopy->WidthInBytes, pCopy->Height, hStream, false, __func__);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
  return copy(device(dstDevice), host(srcHost), ByteCount, hStream, false, __func__);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return copy(host(dstHost), device(srcDevice), ByteCount, hStream, false, __func__);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  return copy(device(dstDevice), device(srcDevice), ByteCount, hStream, false, __func__);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  return copy((end){EITHER, .address = (void *)dst}, (end){EITHER, .address = (void *)src},
              ByteCount, hStream, false, __func__);
}

static bool is_memory_of(CUcontext context, CUdeviceptr address) {
  MODEL_LOCKED();
  const region *found = region_at((void *)address);
  return region_is_on_device(found) && found->device == context->device;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream) {
  /* The driver goes by the addresses: LLVM's plugin passes the two contexts the other way round. */
  if (is_memory_of(srcContext, dstDevice)) {
    CUcontext swapped = srcContext;
    srcContext = dstContext;
    dstContext = swapped;
  }
  return copy((end){DEVICE, (void *)dstDevice, .owner = dstContext},
              (end){DEVICE, (void *)srcDevice, .owner = srcContext}, ByteCount, hStream, false,
              __func__);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
  return copy(device(dstDevice), host(srcHost), ByteCount, NULL, true, __func__);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return copy(host(dstHost), device(srcDevice), ByteCount, NULL, true, __func__);
}

CUresult cuMemcpyDtoD(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount) {
  return copy(device(dstDevice), device(srcDevice), ByteCount, NULL, true, __func__);
}

static CUresult fill(CUdeviceptr to, size_t pitch, uint32_t value, size_t value_bytes, size_t width,
                     size_t height, CUstream given, const char *call) {
  CONTEXT_CALL();
  CUstream stream = stream_resolve(given, context, call);
  MODEL_REQUIRE(to % value_bytes == 0, "%s: the address is misaligned", call);
  if (!width || !height)
    return CUDA_SUCCESS;
  stream_make_room(stream);
  region *target = check_end(device(to), (height - 1) * pitch + width * value_bytes, context, call);
  uint64_t number = submit(stream, (transfer){.to = (char *)to,
                                              .used = {target},
                                              .value = value,
                                              .value_bytes = value_bytes,
                                              .width = width,
                                              .height = height,
                                              .pitch = pitch});
  model_note(EVENT_FILL, "operation=%" PRIu64 " queue=%u", number, stream->queue.id);
  return CUDA_SUCCESS;
}

/* A fill without a stream goes to the NULL stream, and does not wait. */
#define DEFINE_FILLS(bits, type, value)                                                            \
  CUresult cuMemsetD##bits##_v2(CUdeviceptr dstDevice, type value, size_t N) {                     \
    return fill(dstDevice, 0, value, sizeof(value), N, 1, NULL, __func__);                         \
  }                                                                                                \
  CUresult cuMemsetD##bits##Async(CUdeviceptr dstDevice, type value, size_t N, CUstream hStream) { \
    return fill(dstDevice, 0, value, sizeof(value), N, 1, hStream, __func__);                      \
  }                                                                                                \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr dstDevice, size_t dstPitch, type value,            \
                                    size_t Width, size_t Height, CUstream hStream) {               \
    return fill(dstDevice, dstPitch, value, sizeof(value), Width, Height, hStream, __func__);      \
  }
DEFINE_FILLS(8, unsigned char, uc)
DEFINE_FILLS(16, unsigned short, us)
DEFINE_FILLS(32, unsigned, ui)
