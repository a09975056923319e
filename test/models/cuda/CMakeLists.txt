# libcuda.so.1, and the libcuda.so that LLVM's plugin opens.
add_library(cuda-model SHARED
  allocation.c context.c device.c launch.c module.c stream.c transfer.c unmodelled.c)
set_target_properties(cuda-model PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(cuda-model SYSTEM PUBLIC "${CUDA_INCLUDE_DIR}")
target_link_libraries(cuda-model PRIVATE model-common)
target_link_options(cuda-model PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)

add_model_test(cuda sm90)
