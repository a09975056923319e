add_executable(sluice-command main.c layout.c run.c info.c)
set_target_properties(sluice-command PROPERTIES
  OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY "${SLUICE_BIN_DIR}")
target_compile_definitions(sluice-command PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
target_include_directories(sluice-command PRIVATE .)
target_link_libraries(sluice-command PRIVATE ${CMAKE_DL_LIBS})

# `sluice bench` comes with the benchmark programs.
if(BUILD_TESTING)
  find_library(JANSSON_LIBRARY jansson REQUIRED)
  target_sources(sluice-command PRIVATE
    bench/command.c bench/json.c bench/measure.c bench/results.c bench/table.c bench/workloads.c)
  target_compile_definitions(sluice-command PRIVATE SLUICE_WITH_BENCH)
  target_link_libraries(sluice-command PRIVATE "${JANSSON_LIBRARY}" m)
endif()
