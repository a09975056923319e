# Programs of several ranks: their traces, their GPUs, and examples/halo under mpiexec.
function(add_ranks_test name script)
  add_test(NAME ranks/${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(ranks/${name} PROPERTIES LABELS ranks TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SOURCE=${PROJECT_SOURCE_DIR};${ARGN}")
endfunction()

add_ranks_test(merge merge.sh)
add_ranks_test(projection projection.sh)
if(TARGET several-mixed)
  add_ranks_test(binding/hsa binding.sh VENDOR=hsa)
  if(sm90 IN_LIST SLUICE_FLAVOURS)
    add_ranks_test(binding/cuda binding.sh VENDOR=cuda)
  endif()
endif()

find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND OR NOT MPIEXEC_EXECUTABLE OR NOT cpu19 IN_LIST SLUICE_FLAVOURS)
  sluice_skip_test(ranks/halo "needs MPI and the cpu19 flavour")
  return()
endif()

add_library(held-messages MODULE held_messages.c)
target_link_libraries(held-messages PRIVATE MPI::MPI_C)

set(example "${PROJECT_SOURCE_DIR}/examples/halo")
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
foreach(flavour cpu19 cpu22 sm90)
  if(flavour IN_LIST SLUICE_FLAVOURS)
    sluice_add_openmp_program(halo FLAVOUR ${flavour}
      SOURCES "${example}/halo.c" "${example}/messages.c" DEPENDS "${example}/messages.h"
      OPTIONS -gline-tables-only ${mpi_includes} ${MPI_C_LIBRARIES})
    add_ranks_test(halo/${flavour} halo.sh FLAVOUR=${flavour} "MPIEXEC=${MPIEXEC_EXECUTABLE}")
  endif()
endforeach()
