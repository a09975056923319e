set(cubin "${CMAKE_CURRENT_BINARY_DIR}/kernels.cubin")
add_custom_command(OUTPUT "${cubin}"
  COMMAND ${CLANG_19} --target=nvptx64-nvidia-cuda -march=sm_90 -Wno-unknown-cuda-version
    -Xclang -target-feature -Xclang +ptx80 -O2 -fno-math-errno -ffreestanding
    -S "${CMAKE_CURRENT_SOURCE_DIR}/kernels.c" -o kernels.ptx
  COMMAND ${PTXAS} -arch=sm_90 kernels.ptx -o "${cubin}"
  DEPENDS kernels.c ${bench_headers}
  COMMENT "Building the hand-written CUDA kernels"
  VERBATIM)

add_executable(by-hand-sm90 main.c gpu.c copies.c launches.c)
set_target_properties(by-hand-sm90 PROPERTIES
  OUTPUT_NAME by-hand RUNTIME_OUTPUT_DIRECTORY ../sm90)
set_source_files_properties(gpu.c PROPERTIES OBJECT_DEPENDS "${cubin}")
target_compile_definitions(by-hand-sm90 PRIVATE KERNELS_CUBIN="${cubin}")
target_include_directories(by-hand-sm90 SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
target_link_libraries(by-hand-sm90 PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# What the driver model runs in place of the cubin.
add_library(by-hand-twin MODULE kernels.c)
set_target_properties(by-hand-twin PROPERTIES
  OUTPUT_NAME by-hand-twin PREFIX "" LIBRARY_OUTPUT_DIRECTORY ../cpu19)
target_compile_options(by-hand-twin PRIVATE -fno-math-errno)
target_link_libraries(by-hand-twin PRIVATE m)

# LLVM opens libcuda.so, but a machine with only the driver may have just libcuda.so.1. This library
# is empty and needs that one; the model serves only to give the linker the name.
file(CONFIGURE OUTPUT empty.c CONTENT "")
sluice_baseline_dir(sm90 baseline)
add_library(cuda-alias MODULE "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
set_target_properties(cuda-alias PROPERTIES
  OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY "${baseline}" SKIP_BUILD_RPATH ON)
target_link_libraries(cuda-alias PRIVATE -Wl,--no-as-needed cuda-model)

add_dependencies(bench-sm90 by-hand-sm90 by-hand-twin cuda-alias)
