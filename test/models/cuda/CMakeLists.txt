# libcuda.so.1, and the libcuda.so that LLVM's plugin opens.
add_library(cuda-model SHARED
  allocation.c context.c device.c launch.c module.c stream.c transfer.c unmodelled.c)
set_target_properties(cuda-model PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(cuda-model SYSTEM PUBLIC "${CUDA_INCLUDE_DIR}")
target_link_libraries(cuda-model PRIVATE model-common)
target_link_options(cuda-model PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)

if(sm90 IN_LIST SLUICE_FLAVOURS)
  find_library(CMOCKA_LIBRARY cmocka REQUIRED)
  add_executable(cuda-model-test model_test.c)
  target_link_libraries(cuda-model-test PRIVATE cuda-model model-common ${CMOCKA_LIBRARY})
  add_dependencies(cuda-model-test contract-kernels-sm90)
  add_test(NAME models/cuda
    COMMAND cuda-model-test "${PROJECT_BINARY_DIR}/test/plugins/contract/sm90/kernels")
  # A real driver on the library path must not take the model's place.
  set_tests_properties(models/cuda PROPERTIES LABELS models TIMEOUT 120
    ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}")
endif()
