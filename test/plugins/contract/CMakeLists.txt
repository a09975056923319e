add_executable(plugin-contract copies.c economy.c failures.c main.c modules.c rig.c timelines.c)
target_link_libraries(plugin-contract PRIVATE plugin-test-host model-common)

# The images call LLVM's libomp, so that a plugin is tried without the rest of Sluice.
function(add_contract_test name plugin flavour)
  cmake_parse_arguments(arg "" MODEL ENVIRONMENT ${ARGN})
  get_property(version GLOBAL PROPERTY SLUICE_FLAVOUR_${flavour}_VERSION)
  add_test(NAME plugins/contract/${name} COMMAND plugin-contract
    $<TARGET_FILE:sluice-plugin-${plugin}>
    "${CMAKE_CURRENT_BINARY_DIR}/${flavour}/kernels" ${arg_MODEL})
  set_tests_properties(plugins/contract/${name} PROPERTIES LABELS plugins TIMEOUT 120
    ENVIRONMENT "LD_LIBRARY_PATH=${LLVM_${version}_LIB_DIR};${arg_ENVIRONMENT}")
endfunction()

foreach(flavour IN LISTS SLUICE_FLAVOURS)
  sluice_add_openmp_program(kernels FLAVOUR ${flavour} TARGET contract-kernels-${flavour}
    SOURCES kernels.c)
  add_dependencies(plugin-contract contract-kernels-${flavour})
  if(flavour MATCHES "^cpu")
    add_contract_test(${flavour} cpu ${flavour})
  endif()
endforeach()

foreach(flavour IN LISTS gpu_flavours)
  set(plugin ${${flavour}_plugin})
  foreach(seed 1 2 3)
    add_contract_test(${flavour}/MODEL_SEED=${seed} ${plugin} ${flavour}
      MODEL $<TARGET_FILE:${plugin}-model>
      ENVIRONMENT MODEL_SEED=${seed} MODEL_DEVICES=2 MODEL_FAIL_KERNEL=doomed
        "MODEL_TWIN=${CMAKE_CURRENT_BINARY_DIR}/cpu19/kernels")
  endforeach()
endforeach()
