add_executable(sluice-command main.c layout.c libomp.c options.c runtime.c
  run.c restart.c info.c)
set_target_properties(sluice-command PROPERTIES OUTPUT_NAME sluice)
sluice_ship(sluice-command bin)
list(JOIN LLVM_LIBOMP_FOLDERS : folders)
target_compile_definitions(sluice-command PRIVATE
  SLUICE_VERSION="${PROJECT_VERSION}" LIBOMP_FOLDERS="${folders}")
target_include_directories(sluice-command PRIVATE .)
target_link_libraries(sluice-command PRIVATE ${CMAKE_DL_LIBS} m)

# Running programs needs only the runtime's own libraries.
find_library(JANSSON_LIBRARY jansson)
if(NOT JANSSON_LIBRARY AND BUILD_TESTING)
  message(FATAL_ERROR "The tests need jansson: run scripts/setup, or pass -DBUILD_TESTING=OFF.")
elseif(NOT JANSSON_LIBRARY)
  message(STATUS "No jansson: `sluice report` and `sluice replay` are not built")
  return()
endif()
target_sources(sluice-command PRIVATE
  output/file.c output/svg.c output/text.c
  trace/launches.c trace/link.c trace/ranks.c trace/read.c trace/trace.c
  report/command.c report/findings.c report/graph.c report/json.c report/path.c report/summary.c
  report/timeline.c
  replay/command.c replay/convert.c replay/scale.c)
target_compile_definitions(sluice-command PRIVATE SLUICE_WITH_TRACES)
target_link_libraries(sluice-command PRIVATE "${JANSSON_LIBRARY}")

# `sluice bench` comes with the benchmark programs.
if(BUILD_TESTING)
  target_sources(sluice-command PRIVATE
    bench/chart.c bench/command.c bench/efficiency.c bench/json.c bench/measure.c
    bench/results.c bench/table.c bench/workloads.c)
  target_compile_definitions(sluice-command PRIVATE SLUICE_WITH_BENCH)
endif()
