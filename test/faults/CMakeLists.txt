# Refused driver calls, allocations and threads; exhausted memory; stalls.
if(NOT cpu19 IN_LIST SLUICE_FLAVOURS)
  return()
endif()

add_library(shortage MODULE shortage.c)
target_link_libraries(shortage PRIVATE ${CMAKE_DL_LIBS})
add_custom_target(fault-programs DEPENDS shortage)

set(sm90_model cuda)
set(gfx90a_model hsa)
set(gfx90a_options -DAMD_GPU)
set(lasting REFUSE_COUNT=1000000)

function(add_fault_test flavour name script)
  add_test(NAME faults/${flavour}/${name}
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set(environment "BUILD=${PROJECT_BINARY_DIR}" "SOURCE=${PROJECT_SOURCE_DIR}" FLAVOUR=${flavour}
    MODEL=${${flavour}_model})
  set_tests_properties(faults/${flavour}/${name} PROPERTIES
    LABELS "faults;${flavour}" TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

foreach(flavour cpu19 sm90 gfx90a)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    continue()
  endif()
  foreach(program tour memory drivers stalls)
    sluice_add_openmp_program(${program} FLAVOUR ${flavour} SOURCES ${program}.c
      DEPENDS cases.h OPTIONS -gline-tables-only ${${flavour}_options})
    add_dependencies(fault-programs ${program}-${flavour})
  endforeach()

  add_fault_test(${flavour} watchdog watchdog.sh)
  add_fault_test(${flavour} allocations sweep.sh REFUSE_ALLOCATION)
  add_fault_test(${flavour} allocations/lasting sweep.sh REFUSE_ALLOCATION ${lasting})
  add_fault_test(${flavour} threads sweep.sh REFUSE_THREAD)
  if(${flavour}_model)
    add_fault_test(${flavour} driver sweep.sh MODEL_REFUSE OMP_TARGET_OFFLOAD=default)
    add_fault_test(${flavour} driver/memory sweep.sh MODEL_REFUSE MODEL_REFUSE_AS=memory)
    add_fault_test(${flavour} driver/lasting sweep.sh MODEL_REFUSE MODEL_REFUSE_AS=memory ${lasting})
    add_fault_test(${flavour} memory memory.sh)
    add_fault_test(${flavour} drivers drivers.sh)
  endif()
endforeach()
