# A plugin is build/lib/sluice/plugin-NAME.so.
function(sluice_add_plugin name)
  add_library(plugin-${name} MODULE ${ARGN})
  set_target_properties(plugin-${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${SLUICE_PRIVATE_DIR}")
  target_link_libraries(plugin-${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(sluice-pair plugin-${name})
endfunction()

add_subdirectory(common)
add_subdirectory(cpu)
if(CUDA_INCLUDE_DIR)
  add_subdirectory(cuda)
else()
  message(STATUS "No cuda.h: the CUDA plugin is not built")
endif()
