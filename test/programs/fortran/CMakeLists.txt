# Fortran programs link against Sluice itself, for their x86-64 images call entry points that LLVM's
# host libraries lack.
find_program(FLANG_22 flang-22)

function(add_fortran_test name optimisation)
  set(test programs/fortran/${name}${optimisation})
  if(NOT FLANG_22)
    sluice_skip_test(${test} "flang-22 is not installed")
    return()
  endif()
  # A folder of its own, for the compiler writes module files beside the program.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}${optimisation}")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.f90")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/${name}"
    COMMAND ${FLANG_22} ${optimisation} -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu "${source}"
      "-L${SLUICE_LIB_DIR}" -o ${name}
    WORKING_DIRECTORY "${folder}" DEPENDS "${source}"
    COMMENT "Building Fortran program ${name}${optimisation}" VERBATIM)
  add_custom_target(fortran-${name}${optimisation} ALL DEPENDS "${folder}/${name}")
  add_dependencies(fortran-${name}${optimisation} sluice-pair)
  add_dependencies(programs fortran-${name}${optimisation})
  add_test(NAME ${test} COMMAND "${folder}/${name}")
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${SLUICE_LIB_DIR};OMP_TARGET_OFFLOAD=mandatory"
    LABELS "programs;fortran" TIMEOUT 180)
endfunction()

add_fortran_test(kernels -O0)
add_fortran_test(kernels -O2)
add_fortran_test(ordered -O2)
