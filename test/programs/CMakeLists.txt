# Plain OpenMP programs, built against LLVM's libraries for every flavour and run on Sluice.
# Every source here and in cases/ is one program; those named cpu_* need an x86-64 device.

# How each flavour runs. Every program is one test per variant, which is an environment setting.
#   model     the folder of test/models that holds the driver model
#   twin      the flavour whose x86-64 kernels that model runs
set(model_seeds MODEL_SEED=1 MODEL_SEED=2 MODEL_SEED=3)
set(sm90_model cuda)
set(sm90_twin cpu19)
set(sm90_variants ${model_seeds})

# What single programs need.
#   options     more compiler flags
#   libraries   offloading libraries that it opens, built beside it
# In OpenMP 5.2 mode clang accepts no spelling of "depobj destroy".
set(dependences_options -fopenmp-version=51)

file(GLOB headers CONFIGURE_DEPENDS *.h)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp cases/*.c)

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

add_custom_target(programs)
foreach(flavour IN LISTS SLUICE_FLAVOURS)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    if(name MATCHES "^cpu_" AND NOT flavour MATCHES "^cpu")
      continue()
    endif()
    sluice_add_openmp_program(${name} FLAVOUR ${flavour} SOURCES "${source}" DEPENDS ${headers}
      OPTIONS ${${name}_options})
    add_dependencies(programs ${name}-${flavour})
    if(NOT ${flavour}_variants)
      add_program_test(${name} ${flavour} "")
    endif()
    foreach(variant IN LISTS ${flavour}_variants)
      add_program_test(${name} ${flavour} ${variant})
    endforeach()
  endforeach()
endforeach()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/fortran/CMakeLists.txt")
  add_subdirectory(fortran)
endif()
