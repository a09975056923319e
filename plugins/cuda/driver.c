#include "cuda/driver.h"

#include "common/driver_library.h"
#include "support/heap.h"

cuda_driver cuda;

static void note_fork(void) {
  cuda.forked = true;
}

sluice_status cuda_driver_open(void) {
#define CUDA_SYMBOL(member, symbol) {#symbol, &cuda.member},
  static const driver_symbol symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};
  SLUICE_TRY(driver_library_open("libcuda.so.1", symbols, COUNT_OF(symbols)));
  CUresult result = cuda.Init(0);
  if (result == CUDA_ERROR_NO_DEVICE)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "the CUDA driver sees no device");
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return PLUGIN_FAIL(SLUICE_NOT_FOUND, "libcuda.so.1 is the toolkit's stub, not a driver");
  CUDA_TRY(result, "initialise the driver");
  return pthread_atfork(NULL, NULL, note_fork) == 0 ? SLUICE_OK : PLUGIN_NO_HOST_MEMORY();
}

bool cuda_is_sticky(CUresult result) {
  switch ((int)result) {
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  /* Older headers lack these. */
  case 226: /* CUDA_ERROR_CONTAINED */
  case 721: /* CUDA_ERROR_TENSOR_MEMORY_LEAK */
  case 810: /* CUDA_ERROR_MPS_CLIENT_TERMINATED */
    return true;
  default:
    return false;
  }
}

void cuda_report(CUresult result, const char *action) {
  if (cuda.forked) {
    plugin_host->fail(SLUICE_FAILED, "CUDA cannot be used in a child process until it calls exec");
    return;
  }
  const char *name = NULL, *text = NULL;
  cuda.GetErrorName(result, &name);
  cuda.GetErrorString(result, &text);
  name = name ? name : "unknown code";
  text = text ? text : "no description";
  /* Whichever call comes next gets such an error, so naming that call would mislead. */
  if (cuda_is_sticky(result))
    plugin_host->fail(SLUICE_FAILED, "work failed on the GPU: %s (%s)", text, name);
  else
    plugin_host->fail(result == CUDA_ERROR_OUT_OF_MEMORY ? SLUICE_NO_MEMORY : SLUICE_FAILED,
                      "CUDA cannot %s: %s (%s, %d)", action, text, name, (int)result);
}
