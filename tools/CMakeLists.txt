find_library(JANSSON_LIBRARY jansson REQUIRED)
add_executable(sluice-command main.c layout.c options.c runtime.c run.c info.c
  output/file.c output/svg.c output/text.c
  trace/launches.c trace/link.c trace/read.c trace/trace.c
  report/command.c report/findings.c report/graph.c report/json.c report/path.c report/summary.c
  report/timeline.c
  replay/command.c replay/convert.c)
set_target_properties(sluice-command PROPERTIES
  OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY "${SLUICE_BIN_DIR}")
target_compile_definitions(sluice-command PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
target_include_directories(sluice-command PRIVATE .)
target_link_libraries(sluice-command PRIVATE ${CMAKE_DL_LIBS} "${JANSSON_LIBRARY}" m)

# `sluice bench` comes with the benchmark programs.
if(BUILD_TESTING)
  target_sources(sluice-command PRIVATE
    bench/chart.c bench/command.c bench/efficiency.c bench/json.c bench/measure.c
    bench/results.c bench/table.c bench/workloads.c)
  target_compile_definitions(sluice-command PRIVATE SLUICE_WITH_BENCH)
endif()
