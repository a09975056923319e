find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(plugin-test-host STATIC host.c)
target_include_directories(plugin-test-host INTERFACE .)
target_link_libraries(plugin-test-host PUBLIC ${CMOCKA_LIBRARY} Threads::Threads)

# The plugin of each GPU flavour. Its driver model is test/models/<plugin>, the target <plugin>-model.
set(sm90_plugin cuda)
set(gpu_flavours "")
foreach(flavour IN LISTS SLUICE_FLAVOURS)
  if(TARGET ${${flavour}_plugin}-model)
    list(APPEND gpu_flavours ${flavour})
  endif()
endforeach()

add_subdirectory(contract)
add_subdirectory(gpu)
if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/cpu/CMakeLists.txt")
  add_subdirectory(cpu)
endif()
