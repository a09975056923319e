# Remote devices: whole jobs on this machine, over shared memory and loopback.
find_package(MPI COMPONENTS C QUIET)
if(NOT TARGET sluice-plugin-mpi OR NOT MPIEXEC_EXECUTABLE OR NOT cpu19 IN_LIST SLUICE_FLAVOURS)
  sluice_skip_test(remote "needs MPI and the cpu19 flavour")
  return()
endif()
set(cpu cpu19)
if(cpu22 IN_LIST SLUICE_FLAVOURS)
  set(cpu cpu22)
endif()
set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(programs "${PROJECT_BINARY_DIR}/test/programs")
set(run_remote "${CMAKE_CURRENT_SOURCE_DIR}/run-remote")

# add_remote_test(NAME COMMAND word... [ENVIRONMENT VARIABLE=value...])
function(add_remote_test name)
  cmake_parse_arguments(arg "" "" "COMMAND;ENVIRONMENT" ${ARGN})
  add_test(NAME remote/${name} COMMAND ${arg_COMMAND})
  set(environment "BUILD=${PROJECT_BINARY_DIR}" "SOURCE=${PROJECT_SOURCE_DIR}"
    "MPIEXEC=${MPIEXEC_EXECUTABLE}" "TEST_LAUNCHER=${run_remote}" OMP_TARGET_OFFLOAD=mandatory
    ${arg_ENVIRONMENT})
  set_tests_properties(remote/${name} PROPERTIES
    LABELS remote SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

# One server with four devices, and three servers with one each.
set(with_2_ranks RANKS=2 SLUICE_CPU_DEVICES=4)
set(with_4_ranks RANKS=4)

set(no_shared_memory "a remote kernel cannot reach the program's memory")
foreach(name cpu_mapping_unified cpu_mapping_unified_deferred cpu_no_blocking unified_allocation)
  set(${name}_is_local "${no_shared_memory}")
endforeach()
set(forks_is_local "the child of a fork is no rank of the job")
set(leftovers_is_local "it weighs the devices by the heap and files of its own process")

set(names bad_input cpu_in_flight cpu_kernels cpu_mapping_unified cpu_mapping_unified_deferred
  cpu_no_blocking cpu_virtual_calls dependences device_api device_library exits forks hazards
  hazards_sharing host_tasks leftovers legacy_calls lifetime nested_waits ompt_tool random_graphs
  shared_libraries split_transfers task_objects unified_allocation waits)
foreach(name merges objects rules strides structs)
  list(APPEND names mapping_${name} mapping_${name}_deferred)
endforeach()
list(APPEND names firstprivate_array_copied_at_creation mapper_leaves_nothing_mapped
  pause_then_offload_again strided_update_with_offset taskwait_nowait_behind_detached_task
  teams_reduction_inside_host_loop)
foreach(ranks 2 4)
  foreach(name IN LISTS names)
    if(${name}_is_local)
      sluice_skip_test(remote/${ranks}/${name} "${${name}_is_local}")
    else()
      add_remote_test(${ranks}/${name} COMMAND "${run_remote}" "${programs}/${cpu}/${name}"
        ENVIRONMENT ${with_${ranks}_ranks})
    endif()
  endforeach()
  add_remote_test(${ranks}/data COMMAND "${run_remote}" "${here}/${cpu}/data"
    ENVIRONMENT ${with_${ranks}_ranks})
  add_remote_test(${ranks}/contract COMMAND "${run_remote}" $<TARGET_FILE:plugin-contract>
    $<TARGET_FILE:sluice-plugin-mpi> "${PROJECT_BINARY_DIR}/test/plugins/contract/${cpu}/kernels"
    ENVIRONMENT ${with_${ranks}_ranks})
endforeach()
add_remote_test(2/memory_bounds COMMAND "${run_remote}" "${programs}/${cpu}/memory_bounds"
  ENVIRONMENT ${with_2_ranks} AHEAD_TASKS=40000)
add_remote_test(2/data/round-robin COMMAND "${run_remote}" "${here}/${cpu}/data"
  ENVIRONMENT ${with_2_ranks} SLUICE_POLICY=round-robin)
add_remote_test(4/random_graphs/chaos COMMAND "${run_remote}" "${programs}/${cpu}/random_graphs"
  ENVIRONMENT RANKS=4 SLUICE_CPU_DEVICES=2 SLUICE_POLICY=chaos RANDOM_SEED=1000 RANDOM_GRAPHS=40)
add_remote_test(4/data/tcp COMMAND "${run_remote}" "${here}/${cpu}/data"
  ENVIRONMENT ${with_4_ranks} MPI_TRANSPORT=tcp)
if(TARGET fortran-kernels-O2)
  add_remote_test(2/fortran COMMAND "${run_remote}" "${programs}/fortran/kernels-O2/kernels"
    ENVIRONMENT ${with_2_ranks})
endif()

file(GLOB harness ../programs/*.h)
function(add_remote_program name flavour)
  sluice_add_openmp_program(${name} FLAVOUR ${flavour} TARGET remote-${name}-${flavour}
    SOURCES ${name}.c DEPENDS ${harness} OPTIONS ${ARGN})
endfunction()
add_remote_program(scenes ${cpu} "-I${PROJECT_SOURCE_DIR}/include")
add_remote_program(data cpu19)
if(NOT cpu STREQUAL cpu19)
  add_remote_program(data ${cpu})
endif()

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
set(client "${PROJECT_SOURCE_DIR}/plugins/mpi/client")
add_executable(remote-timeline timeline.c "${client}/timeline.c" "${client}/host_writes.c")
target_link_libraries(remote-timeline PRIVATE sluice-mpi-wire ${CMOCKA_LIBRARY})
add_remote_test(timeline COMMAND remote-timeline)

set(server objects.c queue.c stream.c transfer.c)
list(TRANSFORM server PREPEND "${PROJECT_SOURCE_DIR}/plugins/mpi/server/")
add_executable(remote-server server.c ${server})
target_link_libraries(remote-server PRIVATE sluice-mpi-wire ${CMOCKA_LIBRARY})
add_remote_test(server COMMAND remote-server)

add_executable(remote-impostor impostor.c)
target_link_libraries(remote-impostor PRIVATE sluice-mpi-wire)
foreach(script job faults)
  add_remote_test(${script} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh"
    ENVIRONMENT "SCENES=${here}/${cpu}/scenes" "IMPOSTOR=${here}/remote-impostor"
      "UNIFIED=${programs}/${cpu}/unified_allocation")
endforeach()

add_remote_test(bench COMMAND "${PROJECT_SOURCE_DIR}/scripts/bench-remote"
  -b "${PROJECT_BINARY_DIR}" -f ${cpu} -r 1 -t -- "${CMAKE_CURRENT_SOURCE_DIR}/local-mpiexec")

# Two servers, each with two GPUs of a driver model. Rank 0 never loads it.
function(serve_model flavour vendor)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    sluice_skip_test(remote/${vendor} "this machine cannot build ${flavour} programs")
    return()
  endif()
  set(model "${PROJECT_BINARY_DIR}/test/models/${vendor}")
  set(served RANKS=3 MODEL_DEVICES=2 "LD_LIBRARY_PATH=${model}")
  add_remote_program(data ${flavour} -DGPU)
  add_remote_test(${vendor}/data COMMAND "${run_remote}" "${here}/${flavour}/data"
    ENVIRONMENT ${served} "MODEL_TWIN=${here}/cpu19/data")
  add_remote_test(${vendor}/random_graphs
    COMMAND "${run_remote}" "${programs}/${flavour}/random_graphs"
    ENVIRONMENT ${served} "MODEL_TWIN=${programs}/cpu19/random_graphs" RANDOM_GRAPHS=30)
endfunction()
serve_model(sm90 cuda)
serve_model(gfx90a hsa)

if(sm90 IN_LIST SLUICE_FLAVOURS)
  add_remote_program(doomed sm90)
  add_remote_program(doomed cpu19)
  add_remote_test(cuda/fault COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/gpu_fault.sh"
    ENVIRONMENT "DOOMED=${here}/sm90/doomed" "MODEL=${PROJECT_BINARY_DIR}/test/models/cuda"
      "MODEL_TWIN=${here}/cpu19/doomed")
endif()
