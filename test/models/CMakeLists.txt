add_subdirectory(common)
if(CUDA_INCLUDE_DIR)
  add_subdirectory(cuda)
endif()
