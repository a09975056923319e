# The hand-offs between threads, through every interleaving: see explore.h.
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  sluice_skip_test(interleavings "they need xxhash.h")
  return()
endif()

add_library(explorer OBJECT operations.c search.c threads.c)
target_include_directories(explorer SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_compile_options(explorer PRIVATE -fno-omit-frame-pointer -U_FORTIFY_SOURCE)
set(diverted aligned_alloc calloc clock_gettime free malloc nanosleep pthread_join
  pthread_mutex_lock pthread_mutex_unlock realloc sched_yield syscall usleep)
list(TRANSFORM diverted PREPEND LINKER:--wrap=)
# Functions that no scenario reaches are left undefined. A call to one is a crash, and so a failure.
target_link_options(explorer INTERFACE ${diverted} -no-pie
  LINKER:-z,now,--unresolved-symbols=ignore-in-object-files)

set(root "${PROJECT_SOURCE_DIR}")
add_library(explored INTERFACE)
target_include_directories(explored INTERFACE . "${root}")
target_compile_options(explored INTERFACE -O2 -g -fsanitize=thread -fno-omit-frame-pointer
  -fno-strict-aliasing -include "${CMAKE_CURRENT_SOURCE_DIR}/prelude.h")
add_custom_target(interleavings)

# Makes a copy of a source file, with its spin loops cut to one round and `edit` applied by sed.
function(copy_source source copy edit)
  cmake_path(GET copy PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${root}/${source}" VERBATIM
    COMMAND sed -E -e "s/(_SPINS|_LINGERS) = [0-9]+/\\1 = 1/" -e "${edit}" "${root}/${source}"
      > "${copy}")
endfunction()

# add_suite(NAME FOLDERS include... SOURCES explored... WITH test_source...) explores NAME.c.
function(add_suite name)
  cmake_parse_arguments(arg "" "" "FOLDERS;SOURCES;WITH" ${ARGN})
  set(copies "")
  foreach(source IN LISTS arg_SOURCES)
    list(APPEND copies "${CMAKE_CURRENT_BINARY_DIR}/copies/${source}")
    copy_source(${source} "${CMAKE_CURRENT_BINARY_DIR}/copies/${source}" "")
  endforeach()
  add_library(explored-${name} STATIC ${name}.c ${arg_WITH} ${copies})
  list(TRANSFORM arg_FOLDERS PREPEND "${root}/" REGEX "^[^/]")
  target_include_directories(explored-${name} PUBLIC ${arg_FOLDERS})
  target_link_libraries(explored-${name} PUBLIC explored)
  add_explorer(${name} ${name})
  file(STRINGS ${name}.c lines REGEX "SCENARIO\\(")
  string(REGEX MATCHALL "SCENARIO\\([a-z_]+" scenarios "${lines}")
  list(TRANSFORM scenarios REPLACE "SCENARIO\\(" "")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.c)
  foreach(scenario IN LISTS scenarios)
    add_test(NAME interleavings/${name}/${scenario} COMMAND explore-${name} ${scenario})
    set_tests_properties(interleavings/${name}/${scenario} PROPERTIES LABELS interleavings
      TIMEOUT 300)
  endforeach()
endfunction()

function(add_explorer name suite)
  add_executable(explore-${name} ${ARGN})
  target_link_libraries(explore-${name} PRIVATE explorer explored-${suite})
  add_dependencies(interleavings explore-${name})
endfunction()

# The scenario must fail, for the reason given, once sed has made this edit to the source. An edit
# that no longer applies fails the test.
function(add_mutant name suite scenario reason source edit)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/mutants/${name}")
  copy_source(${source} "${folder}/${source}" "${edit}")
  add_explorer(${name} ${suite} "${folder}/${source}")
  if(source MATCHES "^include/")
    target_sources(explore-${name} PRIVATE ${suite}.c)
    target_include_directories(explore-${name} BEFORE PRIVATE "${folder}/include")
  endif()
  target_compile_options(explore-${name} PRIVATE -w)
  set_target_properties(explore-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME interleavings/${suite}/mutant/${name} COMMAND explore-${name} ${scenario})
  set_tests_properties(interleavings/${suite}/mutant/${name} PROPERTIES LABELS interleavings
    TIMEOUT 300 PASS_REGULAR_EXPRESSION "FAILED: [^\n]*(${reason})")
endfunction()

add_suite(wakeup)
add_suite(cpu_stream FOLDERS plugins plugins/cpu WITH cpu_host.c
  SOURCES plugins/cpu/stream.c plugins/cpu/queue.c)
add_suite(cpu_crew FOLDERS plugins plugins/cpu WITH cpu_host.c SOURCES plugins/cpu/crew.c)
add_suite(scheduler FOLDERS offload depgraph WITH runtime.c
  SOURCES depgraph/addresses.c depgraph/graph.c offload/device/stream.c offload/sched/delayed.c
    offload/sched/flight.c offload/sched/progress.c offload/sched/scope.c)
if(CUDA_INCLUDE_DIR)
  add_suite(cuda_marks FOLDERS plugins
    SOURCES plugins/common/marks.c plugins/common/timeline.c plugins/cuda/completion.c)
  target_include_directories(explored-cuda_marks SYSTEM PUBLIC "${CUDA_INCLUDE_DIR}")
else()
  sluice_skip_test(interleavings/cuda_marks "it needs cuda.h")
endif()

include(mutants.cmake)
