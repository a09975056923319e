# Plain OpenMP programs, built against LLVM's libraries for every flavour and run on Sluice.
# Every source here, in cases/ and in process/ is one program. Those named cpu_* need an x86-64 device,
# and those with mapping_ in their name are built a second time, as NAME_deferred (see mapping.h).

# How each flavour runs.
#   variants    environment settings; every program is one test for each
#   model       the folder of test/models that holds the driver model
#   twin        the flavour whose x86-64 kernels that model runs
#   options     more compiler flags
set(model_seeds MODEL_SEED=1 MODEL_SEED=2 MODEL_SEED=3)
set(sm90_variants ${model_seeds})
set(sm90_model cuda)
set(sm90_twin cpu19)
set(gfx90a_variants MODEL_SEED=1)
set(gfx90a_model hsa)
set(gfx90a_twin cpu19)
set(gfx90a_options -DAMD_GPU)

# One flavour also runs under every other policy, and with a trace.
set(other_policies round-robin critical-path host-wait serial chaos)
list(TRANSFORM other_policies PREPEND SLUICE_POLICY=)
set(cpu22_further_variants ${other_policies} SLUICE_TRACE=/dev/null)

# What single programs and libraries need.
#   options     more compiler flags
#   libraries   those of libraries/ that it opens, built beside it
#   needs       targets that it links against
#   variants    more of them for one flavour, as NAME_FLAVOUR_variants
#   runs_once   one test for each flavour, without the variants
# In OpenMP 5.2 mode clang accepts no spelling of "depobj destroy".
set(dependences_options -fopenmp-version=51)
set(device_api_options -fopenmp-version=51)
set(random_graphs_options -fopenmp-version=51)
set(random_graphs_cpu22_variants OMP_CANCELLATION=true)
set(random_graphs_sm90_variants ${other_policies})
set(random_graphs_gfx90a_variants ${other_policies})
set(bad_input_options -gline-tables-only)
set(bad_input_libraries libmissing_kernel.so)
set(missing_kernel_options -Xarch_device -DDEVICE_PASS)
set(mapping_objects_options -Wno-openmp-mapping)
set(shared_libraries_libraries libfirst.so libsecond.so)
set(leftovers_libraries libfirst.so libsecond.so)
set(exits_runs_once ON)
set(leftovers_runs_once ON)
set(memory_bounds_runs_once ON)
set(split_transfers_options -Xclang -mllvm -Xclang -openmp-hide-memory-transfer-latency
  "${SLUICE_LIB_DIR}/libomptarget.so")
set(split_transfers_needs sluice-pair)

file(GLOB headers CONFIGURE_DEPENDS *.h)
file(GLOB program_sources CONFIGURE_DEPENDS *.c *.cpp cases/*.c process/*.c process/*.cpp)
file(GLOB library_sources CONFIGURE_DEPENDS libraries/*.c)

# Builds everything that the tests of this folder run, except the runtime and the driver models.
add_custom_target(programs)

function(build_for_flavour name flavour source)
  cmake_path(GET source STEM stem)
  sluice_add_openmp_program(${name} FLAVOUR ${flavour} SOURCES "${source}"
    DEPENDS ${headers} ${${stem}_needs} OPTIONS ${${flavour}_options} ${${stem}_options} ${ARGN})
  add_dependencies(programs ${name}-${flavour})
endfunction()

function(add_program_test name flavour variant)
  set(library_path "${SLUICE_LIB_DIR}")
  set(environment OMP_TARGET_OFFLOAD=mandatory ${variant})
  if(${flavour}_model)
    string(APPEND library_path ":${PROJECT_BINARY_DIR}/test/models/${${flavour}_model}")
    set(twins ${name} ${${name}_libraries})
    list(TRANSFORM twins PREPEND "${CMAKE_CURRENT_BINARY_DIR}/${${flavour}_twin}/")
    list(JOIN twins ":" twins)
    list(APPEND environment MODEL_DEVICES=2 "MODEL_TWIN=${twins}")
  endif()
  string(JOIN / test programs ${flavour} ${name} ${variant})
  add_test(NAME ${test} COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${flavour}/${name}")
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${library_path};${environment}"
    LABELS "programs;${flavour}" SKIP_RETURN_CODE 77 TIMEOUT 180)
endfunction()

function(add_program name flavour source)
  build_for_flavour(${name} ${flavour} "${source}" ${ARGN})
  if(${name}_runs_once OR NOT ${flavour}_variants)
    add_program_test(${name} ${flavour} "")
  endif()
  if(${name}_runs_once)
    return()
  endif()
  foreach(variant IN LISTS ${flavour}_variants ${flavour}_further_variants
      ${name}_${flavour}_variants)
    if(name STREQUAL cpu_no_blocking AND variant STREQUAL SLUICE_POLICY=serial)
      sluice_skip_test(programs/${flavour}/${name}/${variant}
        "under serial, other work does wait for a running kernel")
    else()
      add_program_test(${name} ${flavour} ${variant})
    endif()
  endforeach()
endfunction()

foreach(flavour IN LISTS SLUICE_FLAVOURS)
  foreach(source IN LISTS library_sources)
    cmake_path(GET source STEM name)
    build_for_flavour(lib${name}.so ${flavour} "${source}" -shared -fPIC)
  endforeach()
  foreach(source IN LISTS program_sources)
    cmake_path(GET source STEM name)
    if(name MATCHES "^cpu_" AND NOT flavour MATCHES "^cpu")
      continue()
    endif()
    add_program(${name} ${flavour} "${source}")
    if(name MATCHES "mapping_")
      add_program(${name}_deferred ${flavour} "${source}" -DDEFERRED)
    endif()
  endforeach()
endforeach()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/fortran/CMakeLists.txt")
  add_subdirectory(fortran)
endif()
