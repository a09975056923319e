# Builds OpenMP offload programs the way users do: with clang, against LLVM's own libraries. The
# same binary then runs on LLVM's runtime (LD_LIBRARY_PATH=LLVM_<version>_LIB_DIR) and on Sluice.
#
# A flavour is a compiler and a device image. SLUICE_FLAVOURS lists those this machine can build.
#   cpu19, cpu22   x86-64 image
#   sm90           clang 19, sm_90 cubin

set(SLUICE_FLAVOURS "")

function(sluice_define_flavour name version)
  set_property(GLOBAL PROPERTY SLUICE_FLAVOUR_${name}_VERSION ${version})
  set_property(GLOBAL PROPERTY SLUICE_FLAVOUR_${name}_FLAGS ${ARGN})
  set(SLUICE_FLAVOURS ${SLUICE_FLAVOURS} ${name} PARENT_SCOPE)
endfunction()

foreach(version 19 22)
  find_program(CLANG_${version} clang-${version})
  set(LLVM_${version}_LIB_DIR "${SLUICE_TOOLCHAIN}/llvm-${version}/lib")
  if(CLANG_${version} AND EXISTS "${LLVM_${version}_LIB_DIR}/libomptarget.so")
    sluice_define_flavour(cpu${version} ${version} -fopenmp-targets=x86_64-pc-linux-gnu)
  endif()
endforeach()

find_program(PTXAS ptxas
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda "${SLUICE_TOOLCHAIN}/cuda"
  PATH_SUFFIXES bin)
if(PTXAS AND CUDA_INCLUDE_DIR AND cpu19 IN_LIST SLUICE_FLAVOURS)
  cmake_path(GET PTXAS PARENT_PATH cuda_root)
  cmake_path(GET cuda_root PARENT_PATH cuda_root)
  sluice_define_flavour(sm90 19 --offload-arch=sm_90 --cuda-path=${cuda_root}
    -Wno-unknown-cuda-version)
endif()
message(STATUS "OpenMP program flavours: ${SLUICE_FLAVOURS}")

# sluice_add_openmp_program(NAME FLAVOUR f SOURCES s... [DEPENDS header...] [OPTIONS flag...])
# builds <current binary dir>/<f>/NAME, as the target <NAME>-<f>.
function(sluice_add_openmp_program name)
  cmake_parse_arguments(arg "" FLAVOUR "SOURCES;DEPENDS;OPTIONS" ${ARGN})
  get_property(version GLOBAL PROPERTY SLUICE_FLAVOUR_${arg_FLAVOUR}_VERSION)
  get_property(flags GLOBAL PROPERTY SLUICE_FLAVOUR_${arg_FLAVOUR}_FLAGS)
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  if(arg_SOURCES MATCHES "\\.cpp")
    list(PREPEND flags --driver-mode=g++)
  endif()
  set(lib_dir "${LLVM_${version}_LIB_DIR}")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${arg_FLAVOUR}/${name}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${arg_FLAVOUR}")
  add_custom_command(OUTPUT "${output}"
    COMMAND ${CMAKE_COMMAND} -E env "LIBRARY_PATH=${lib_dir}" ${CLANG_${version}} ${flags}
      -O2 -Wall -Wextra $<$<BOOL:${SLUICE_WERROR}>:-Werror> -D_GNU_SOURCE
      -fopenmp -fopenmp-version=52
      -isystem "${lib_dir}/../include" "-L${lib_dir}" ${arg_SOURCES} ${arg_OPTIONS} -o "${output}"
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS}
    COMMENT "Building OpenMP program ${arg_FLAVOUR}/${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${name}-${arg_FLAVOUR} ALL DEPENDS "${output}")
endfunction()
