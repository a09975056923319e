# add_policy(NAME SOURCE [definition...]) builds NAME.so as a user would: from the one header.
function(add_policy name source)
  add_library(policy-${name} MODULE "${source}")
  set_target_properties(policy-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_compile_definitions(policy-${name} PRIVATE ${ARGN})
endfunction()

add_policy(two_streams "${PROJECT_SOURCE_DIR}/examples/policy/two_streams.c")
add_policy(unruly unruly.c)
add_policy(future unruly.c CLAIMED_ABI=77)

add_executable(test-replay replay.c)
target_link_libraries(test-replay PRIVATE sluice-runtime)
# The runtime's libomp is found at run time, through the runtime's own search path.
target_link_options(test-replay PRIVATE LINKER:--allow-shlib-undefined)
add_test(NAME policies/replay COMMAND test-replay "$<TARGET_FILE:policy-unruly>")
set_tests_properties(policies/replay PROPERTIES LABELS policies TIMEOUT 120)

function(add_scenario_test name script flavour)
  add_test(NAME policies/${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(policies/${name} PROPERTIES LABELS policies TIMEOUT 180 ENVIRONMENT
    "HERE=${CMAKE_CURRENT_BINARY_DIR};FLAVOUR=${flavour};LIBRARIES=${SLUICE_LIB_DIR};${ARGN}")
endfunction()

function(build_scenarios flavour)
  sluice_add_openmp_program(scenarios FLAVOUR ${flavour} SOURCES scenarios.c
    DEPENDS ../programs/linger.h OPTIONS -gline-tables-only)
endfunction()

if(cpu22 IN_LIST SLUICE_FLAVOURS)
  build_scenarios(cpu22)
  add_scenario_test(behaviour behaviour.sh cpu22)
  add_scenario_test(trace/cpu22 trace.sh cpu22)
  add_scenario_test(trace/file trace_file.sh cpu22)
endif()

set(gpu_flavours sm90 gfx90a)
set(gpu_models cuda hsa)
foreach(flavour model IN ZIP_LISTS gpu_flavours gpu_models)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    continue()
  endif()
  if(NOT TARGET scenarios-cpu19)
    build_scenarios(cpu19)
  endif()
  build_scenarios(${flavour})
  add_scenario_test(trace/${flavour} trace.sh ${flavour}
    "MODEL=${PROJECT_BINARY_DIR}/test/models/${model}"
    "MODEL_TWIN=${CMAKE_CURRENT_BINARY_DIR}/cpu19/scenarios")
endforeach()
