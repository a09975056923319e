# examples/cublas on the CUDA model, with a stand-in for the library.
set(example "${PROJECT_SOURCE_DIR}/examples/cublas/axpy.c")
if(NOT sm90 IN_LIST SLUICE_FLAVOURS OR NOT EXISTS "${CUDA_INCLUDE_DIR}/cublas_v2.h")
  sluice_skip_test(interop/cublas "needs the sm90 flavour and cuBLAS's headers")
  return()
endif()

add_library(cublas-stand-in SHARED cublas_stand_in.c)
target_include_directories(cublas-stand-in PRIVATE ../models)
target_link_libraries(cublas-stand-in PRIVATE cuda-model)

foreach(flavour sm90 cpu19)
  sluice_add_openmp_program(axpy FLAVOUR ${flavour} SOURCES "${example}" DEPENDS cublas-stand-in
    OPTIONS "-I${CUDA_INCLUDE_DIR}" $<TARGET_FILE:cublas-stand-in> $<TARGET_FILE:cuda-model>)
endforeach()

# Kernels last long enough that only a wait lets the first end before the cuBLAS call is made.
set(environment OMP_TARGET_OFFLOAD=mandatory MODEL_KERNEL_US=1000000
  "LD_LIBRARY_PATH=${SLUICE_LIB_DIR}:$<TARGET_FILE_DIR:cuda-model>:${CMAKE_CURRENT_BINARY_DIR}"
  "MODEL_TWIN=${CMAKE_CURRENT_BINARY_DIR}/cpu19/axpy")
add_test(NAME interop/cublas COMMAND "${CMAKE_CURRENT_BINARY_DIR}/sm90/axpy")
set_tests_properties(interop/cublas PROPERTIES LABELS interop TIMEOUT 120
  ENVIRONMENT "${environment}")
