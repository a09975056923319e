add_executable(plugin-images images.c)
target_link_libraries(plugin-images PRIVATE plugin-test-host sluice-plugin-common)
add_test(NAME plugins/images COMMAND plugin-images)
set_tests_properties(plugins/images PROPERTIES LABELS plugins TIMEOUT 60)

if(NOT gpu_flavours)
  return()
endif()

add_custom_target(traffic-programs)
foreach(flavour cpu19 ${gpu_flavours})
  sluice_add_openmp_program(traffic FLAVOUR ${flavour} SOURCES traffic.c OPTIONS -gline-tables-only)
  sluice_add_openmp_program(shapes FLAVOUR ${flavour} SOURCES shapes.c OPTIONS -fopenmp-extensions)
  add_dependencies(traffic-programs traffic-${flavour} shapes-${flavour})
endforeach()

# The checks whose arguments depend on the vendor.
set(sm90_checks "architecture 80 sm_80 sm_90" "hidden-devices CUDA_VISIBLE_DEVICES" shutdown
  columns priority)
set(gfx90a_checks "architecture gfx942 gfx942 gfx90a" "hidden-devices ROCR_VISIBLE_DEVICES"
  lean-chain no-gpu)

foreach(flavour IN LISTS gpu_flavours)
  sluice_baseline_dir(${flavour} baseline)
  set(environment
    "PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}/${flavour}" "TWINS=${CMAKE_CURRENT_BINARY_DIR}/cpu19"
    "MODEL=$<TARGET_FILE_DIR:${${flavour}_plugin}-model>" "SLUICE=${SLUICE_LIB_DIR}"
    "LLVM=${baseline}" "SHORTAGE=${PROJECT_BINARY_DIR}/test/faults/libshortage.so")
  # A chain of 20 is all queued when its kernel fails, and one of 10000 is still being submitted.
  foreach(check llvm same-as-llvm "waits chain" "waits wavefront" "waits factorisation" overlap
      steady-state steady-heap merged-copies "fault 20" "fault 10000" out-of-memory
      ${${flavour}_checks})
    separate_arguments(words UNIX_COMMAND "${check}")
    list(SUBLIST words 0 2 name)
    string(JOIN / name plugins traffic ${flavour} ${name})
    add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-traffic" ${words})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "${environment}" LABELS "plugins;${flavour}" TIMEOUT 120)
  endforeach()
endforeach()
