# libhsa-runtime64.so.1, and the libhsa-runtime64.so that LLVM's plugin opens.
add_library(hsa-model SHARED
  agents.c copy.c dispatch.c executable.c exit.c memory.c metadata.c profiling.c queue.c signal.c
  unmodelled.c)
set_target_properties(hsa-model PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1)
target_include_directories(hsa-model SYSTEM PUBLIC "${HSA_INCLUDE_DIR}")
target_link_libraries(hsa-model PRIVATE model-common ${MSGPACK_LIBRARY})
target_link_options(hsa-model PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)

add_model_test(hsa gfx90a)
