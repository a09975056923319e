add_subdirectory(common)

function(add_model_test vendor flavour)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    return()
  endif()
  add_executable(${vendor}-model-test model_test.c)
  target_link_libraries(${vendor}-model-test PRIVATE ${vendor}-model model-scenes)
  add_dependencies(${vendor}-model-test contract-kernels-${flavour} contract-kernels-cpu19)
  set(kernels "${PROJECT_BINARY_DIR}/test/plugins/contract")
  add_test(NAME models/${vendor} COMMAND ${vendor}-model-test "${kernels}/${flavour}/kernels")
  # A real driver on the library path must not take the model's place.
  set(libraries "${CMAKE_CURRENT_BINARY_DIR}:${LLVM_19_LIB_DIR}")
  set_tests_properties(models/${vendor} PROPERTIES LABELS models TIMEOUT 120
    ENVIRONMENT "LD_LIBRARY_PATH=${libraries};MODEL_TWIN=${kernels}/cpu19/kernels")
endfunction()

if(CUDA_INCLUDE_DIR)
  add_subdirectory(cuda)
endif()
if(HSA_INCLUDE_DIR AND MSGPACK_LIBRARY)
  add_subdirectory(hsa)
endif()
