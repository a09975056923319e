/* A cuBLAS call between two target tasks. The host queues all three and waits once, at the end.
 *
 *   clang-19 -O2 -fopenmp -fopenmp-version=52 --offload-arch=sm_90 axpy.c -o axpy \
 *     -I/usr/local/cuda/include -L/usr/local/cuda/lib64 -L/usr/local/cuda/lib64/stubs \
 *     -lcublas -lcuda
 *   sluice run -- ./axpy
 */
#include <cublas_v2.h>
#include <cuda.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 16 };

static void require(int condition, const char *otherwise) {
  if (!condition) {
    fprintf(stderr, "axpy: %s\n", otherwise);
    exit(EXIT_FAILURE);
  }
}

static cublasHandle_t cublas_on(omp_interop_t interop) {
  int code;
  omp_intptr_t runtime = omp_get_interop_int(interop, omp_ipr_fr_id, &code);
  require(runtime == omp_ifr_cuda || runtime == omp_ifr_cuda_driver, "needs a CUDA device");
  CUcontext context = omp_get_interop_ptr(interop, omp_ipr_device_context, &code);
  CUstream stream = omp_get_interop_ptr(interop, omp_ipr_targetsync, &code);
  cublasHandle_t cublas = NULL;
  require(!cuCtxSetCurrent(context) && !cublasCreate(&cublas) && !cublasSetStream(cublas, stream),
          "cannot start cuBLAS");
  return cublas;
}

int main(void) {
  static double x[N], y[N];
  const double alpha = 2;
  const int device = omp_get_default_device();
  omp_interop_t interop = omp_interop_none;
#pragma omp target enter data map(alloc : x, y)
#pragma omp interop init(targetsync : interop)
  cublasHandle_t cublas = cublas_on(interop);

#pragma omp target teams distribute parallel for nowait depend(out : x, y)
  for (int i = 0; i < N; i++) {
    x[i] = i;
    y[i] = 1;
  }

  /* The stream waits for the task above. */
#pragma omp interop use(interop) nowait depend(in : x, y)
  require(!cublasDaxpy(cublas, N, &alpha, omp_get_mapped_ptr(x, device), 1,
                       omp_get_mapped_ptr(y, device), 1),
          "cublasDaxpy failed");
  /* Later tasks that use x or y wait for what is on the stream by now. */
#pragma omp interop use(interop) nowait depend(inout : x, y)

#pragma omp target teams distribute parallel for nowait depend(inout : y)
  for (int i = 0; i < N; i++)
    y[i] *= y[i];

#pragma omp taskwait
#pragma omp target exit data map(from : y) map(release : x)
  cublasDestroy(cublas);
#pragma omp interop destroy(interop)

  for (int i = 0; i < N; i++)
    require(y[i] == (alpha * i + 1) * (alpha * i + 1), "wrong result");
  puts("y = (2x + 1)^2, as expected");
  return 0;
}
