add_library(cpu-test-image MODULE image.c)
add_library(cpu-test-sticky-image MODULE image.c)
target_link_options(cpu-test-sticky-image PRIVATE -Wl,-z,nodelete)

add_executable(test-cpu-plugin test_cpu.c)
target_link_libraries(test-cpu-plugin PRIVATE plugin-test-host ${CMAKE_DL_LIBS})
target_compile_definitions(test-cpu-plugin PRIVATE
  PLUGIN_FILE="$<TARGET_FILE:sluice-plugin-cpu>"
  IMAGE_FILE="$<TARGET_FILE:cpu-test-image>"
  STICKY_IMAGE_FILE="$<TARGET_FILE:cpu-test-sticky-image>")
add_dependencies(test-cpu-plugin sluice-plugin-cpu cpu-test-image cpu-test-sticky-image)
add_test(NAME plugins/cpu/threads COMMAND test-cpu-plugin)

add_executable(test-cpu-burst test_burst.c "${PROJECT_SOURCE_DIR}/plugins/cpu/burst.c")
target_include_directories(test-cpu-burst PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_link_libraries(test-cpu-burst PRIVATE ${CMOCKA_LIBRARY} Threads::Threads)
add_test(NAME plugins/cpu/bursts COMMAND test-cpu-burst)
set_tests_properties(plugins/cpu/threads plugins/cpu/bursts PROPERTIES LABELS plugins)

# test/programs runs the plain form of this program. The others take other ways through the plugin.
set(programs "${PROJECT_SOURCE_DIR}/test/programs")
file(GLOB headers CONFIGURE_DEPENDS "${programs}/*.h")

function(add_kernels_variant name flavour)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    return()
  endif()
  sluice_add_openmp_program(${name} FLAVOUR ${flavour} SOURCES "${programs}/cpu_kernels.c"
    DEPENDS ${headers} OPTIONS ${ARGN})
  add_test(NAME plugins/cpu/${name} COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${flavour}/${name}")
  set_tests_properties(plugins/cpu/${name} PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${SLUICE_LIB_DIR};OMP_TARGET_OFFLOAD=mandatory"
    LABELS "plugins;${flavour}" SKIP_RETURN_CODE 77 TIMEOUT 180)
endfunction()

add_kernels_variant(kernels_blocking cpu22 -DBLOCKING -O0)
add_kernels_variant(kernels_with_tasks cpu22 -DWITH_TASKS)
add_kernels_variant(kernels_blocking_with_tasks cpu19 -DBLOCKING -DWITH_TASKS)
