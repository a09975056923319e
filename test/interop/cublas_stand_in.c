/* The cuBLAS calls of examples/cublas, on the CUDA model. The product is a host function on the
 * stream. It ends the program if the host waited for it, or for the kernel before it. */
#include "common/model.h"

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop
#include <cuda.h>
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 30000 };

struct cublasContext {
  CUstream stream;
  uint64_t launches, finishes, waits; /* before the first task */
  int count;
  double alpha, *y;
  const double *x;
};

static void expect(bool condition, const char *otherwise) {
  if (!condition) {
    warnx("%s", otherwise);
    _exit(EXIT_FAILURE);
  }
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  *handle = calloc(1, sizeof **handle);
  return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  free(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  *handle = (struct cublasContext){.stream = streamId,
                                   .launches = model_count("launch"),
                                   .finishes = model_count("finish"),
                                   .waits = model_count("wait")};
  return CUBLAS_STATUS_SUCCESS;
}

static void run_axpy(void *argument) {
  const struct cublasContext *call = argument;
  for (int waited = 0; model_count("launch") < call->launches + 2; waited++) {
    expect(waited < PATIENCE_MILLISECONDS, "the second kernel is not queued until cuBLAS ends");
    usleep(1000);
  }
  for (int i = 0; i < call->count; i++)
    call->y[i] += call->alpha * call->x[i];
}

cublasStatus_t cublasDaxpy(cublasHandle_t handle, int n, const double *alpha, const double *x,
                           int incx, double *y, int incy) {
  expect(model_count("launch") == handle->launches + 1, "the first kernel is not queued yet");
  expect(model_count("wait") == handle->waits, "the host asked to wait for the device");
  expect(model_count("finish") == handle->finishes, "the first kernel has ended already");
  if (incx != 1 || incy != 1)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  handle->count = n;
  handle->alpha = *alpha;
  handle->x = x;
  handle->y = y;
  return cuLaunchHostFunc(handle->stream, run_axpy, handle) ? CUBLAS_STATUS_EXECUTION_FAILED
                                                            : CUBLAS_STATUS_SUCCESS;
}
