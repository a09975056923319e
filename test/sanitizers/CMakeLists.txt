# The runtime and its plugins, built again under each sanitizer, and programs run on them.
set(thread_library tsan)
set(address_library asan)
# Not for the programs: clang 19 fails on some target regions with it.
set(address_runtime_flags -fsanitize=undefined)

if(CLANG_19)
  execute_process(COMMAND ${CLANG_19} -print-file-name=libclang_rt.tsan-x86_64.so
    OUTPUT_VARIABLE tsan_path OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_program(LLVM_SYMBOLIZER NAMES llvm-symbolizer-22 llvm-symbolizer-19 llvm-symbolizer)
if(NOT cpu19 IN_LIST SLUICE_FLAVOURS OR NOT EXISTS "${tsan_path}" OR NOT LLVM_SYMBOLIZER)
  sluice_skip_test(sanitizers "they need clang 19, its sanitizer libraries and llvm-symbolizer")
  return()
endif()
cmake_path(GET tsan_path PARENT_PATH sanitizer_libraries)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(gpu_flavours ${SLUICE_FLAVOURS})
list(FILTER gpu_flavours EXCLUDE REGEX ^cpu)

# These are built with the sanitizer, kernels included, and run on the CPU device.
set(instrumented cpu_in_flight cpu_kernels cpu_mapping_unified dependences device_api hazards hazards_sharing host_tasks
  lifetime mapping_rules mapping_strides mapping_structs nested_waits random_graphs waits)
# It exits without joining threads of its own.
set(lifetime_environment TSAN_OPTIONS=report_thread_leaks=0)
# It forks. A child gives up its parent's tasks, and the leak check cannot stop its parent's threads.
set(cpu_in_flight_environment ASAN_OPTIONS=detect_leaks=0)
# These are the ordinary binaries of test/programs.
set(on_cpu22 bad_input exits legacy_calls mapping_objects_deferred ompt_tool random_graphs
  shared_libraries)
set(on_models dependences device_api hazards hazards_sharing mapping_merges_deferred
  mapping_structs_deferred random_graphs waits)
# Each is one more run of random_graphs.
set(variants SLUICE_POLICY=chaos SLUICE_POLICY=critical-path SLUICE_POLICY=serial
  SLUICE_TRACE=/dev/null SLUICE_WATCHDOG=5min OMP_CANCELLATION=true)

# It takes the place of libomp, and finds that through a link, as the front does.
file(CREATE_LINK "${LLVM_LIBOMP}" "${here}/libomp-real.so" SYMBOLIC)
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
add_library(libomp-by-path SHARED "${here}/empty.c")
set_target_properties(libomp-by-path PROPERTIES NO_SONAME ON)
target_link_options(libomp-by-path PRIVATE "LINKER:-soname,${here}/libomp-real.so")
add_library(libomp-edges SHARED edges/records.c edges/taskgroups.c edges/tasks.c
  edges/teams.c)
set_target_properties(libomp-edges PROPERTIES PREFIX "" OUTPUT_NAME libomp-llvm
  LIBRARY_OUTPUT_DIRECTORY "${here}/thread/first")
target_include_directories(libomp-edges PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(libomp-edges PRIVATE -fno-optimize-sibling-calls)
target_link_options(libomp-edges PRIVATE LINKER:--no-as-needed)
target_link_libraries(libomp-edges PRIVATE libomp-by-path)

configure_file(run.in run @ONLY)
add_custom_target(sanitizers DEPENDS libomp-edges)

function(add_sanitized_test sanitizer name environment)
  add_test(NAME sanitizers/${sanitizer}/${name} COMMAND ${ARGN})
  set_tests_properties(sanitizers/${sanitizer}/${name} PROPERTIES ENVIRONMENT "${environment}"
    LABELS "sanitizers;${sanitizer}" SKIP_RETURN_CODE 77 TIMEOUT 180)
endfunction()

foreach(flavour cpu19 ${gpu_flavours})
  sluice_add_openmp_program(mistakes FLAVOUR ${flavour} SOURCES mistakes.c)
  add_dependencies(sanitizers mistakes-${flavour})
endforeach()

include(ExternalProject)
foreach(sanitizer thread address)
  set(flags -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=${sanitizer})
  string(JOIN " " flag_text ${flags} ${${sanitizer}_runtime_flags})
  ExternalProject_Add(runtime-${sanitizer} SOURCE_DIR "${PROJECT_SOURCE_DIR}"
    BINARY_DIR "${here}/${sanitizer}"
    CMAKE_ARGS --log-level=WARNING -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None
      -DCMAKE_C_COMPILER=${CLANG_19} -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
      -DCMAKE_C_FLAGS=${flag_text} -DSLUICE_WERROR=${SLUICE_WERROR}
      -DSLUICE_TOOLCHAIN=${SLUICE_TOOLCHAIN} -DLLVM_LIBOMP=${LLVM_LIBOMP}
      -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target sluice-pair
    BUILD_ALWAYS ON INSTALL_COMMAND "")
  add_dependencies(sanitizers runtime-${sanitizer})
  set(run "${here}/run" ${sanitizer})
  set(finds_mistakes "${CMAKE_CURRENT_SOURCE_DIR}/finds_mistakes.sh" ${run})

  file(GLOB headers CONFIGURE_DEPENDS ../programs/*.h)
  foreach(name IN LISTS instrumented ITEMS mistakes)
    set(source ../programs/${name}.c)
    if(name STREQUAL mistakes)
      set(source mistakes.c)
    endif()
    get_directory_property(options DIRECTORY ../programs DEFINITION ${name}_options)
    sluice_add_openmp_program(${name}-${sanitizer} FLAVOUR cpu19 SOURCES ${source}
      DEPENDS ${headers} OPTIONS ${options} -DDEFERRED ${flags} -fno-sanitize-link-runtime
      "-L${sanitizer_libraries}" -lclang_rt.${${sanitizer}_library}-x86_64)
    add_dependencies(sanitizers ${name}-${sanitizer}-cpu19)
  endforeach()

  foreach(name IN LISTS instrumented)
    add_sanitized_test(${sanitizer} cpu19/${name} "${${name}_environment}"
      ${run} "${here}/cpu19/${name}-${sanitizer}")
  endforeach()
  add_sanitized_test(${sanitizer} cpu19/finds_mistakes "" ${finds_mistakes}
    "${here}/cpu19/mistakes-${sanitizer}")
  foreach(variant IN LISTS variants)
    add_sanitized_test(${sanitizer} cpu19/random_graphs/${variant} ${variant}
      ${run} "${here}/cpu19/random_graphs-${sanitizer}")
  endforeach()

  set(programs "${PROJECT_BINARY_DIR}/test/programs")
  if(cpu22 IN_LIST SLUICE_FLAVOURS)
    foreach(name IN LISTS on_cpu22)
      add_sanitized_test(${sanitizer} cpu22/${name} "" ${run} "${programs}/cpu22/${name}")
      add_dependencies(sanitizers ${name}-cpu22)
    endforeach()
    add_dependencies(sanitizers libfirst.so-cpu22 libsecond.so-cpu22 libmissing_kernel.so-cpu22)
  endif()
  foreach(flavour IN LISTS gpu_flavours)
    get_directory_property(model DIRECTORY ../programs DEFINITION ${flavour}_model)
    set(on_model MODEL_DEVICES=2 "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/test/models/${model}"
      MODEL_TWIN)
    foreach(name IN LISTS on_models)
      add_sanitized_test(${sanitizer} ${flavour}/${name} "${on_model}=${programs}/cpu19/${name}"
        ${run} "${programs}/${flavour}/${name}")
      add_dependencies(sanitizers ${model}-model ${name}-${flavour} ${name}-cpu19)
    endforeach()
    add_sanitized_test(${sanitizer} ${flavour}/hazards/SLUICE_TRACE=/dev/null
      "${on_model}=${programs}/cpu19/hazards;SLUICE_TRACE=/dev/null"
      ${run} "${programs}/${flavour}/hazards")
    add_sanitized_test(${sanitizer} ${flavour}/finds_mistakes "${on_model}=${here}/cpu19/mistakes"
      ${finds_mistakes} "${here}/${flavour}/mistakes")
  endforeach()
endforeach()
