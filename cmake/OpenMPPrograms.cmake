# Builds OpenMP offload programs the way users do: with clang, against LLVM's own libraries. The
# same binary then runs on LLVM's runtime (LD_LIBRARY_PATH=LLVM_<version>_LIB_DIR) and on Sluice.
#
# A flavour is a compiler and a device image. SLUICE_FLAVOURS lists those this machine can build.
#   cpu19, cpu22   x86-64 image
#   sm90           clang 19, sm_90 cubin
#   gfx90a         clang 19, gfx90a code object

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

# The HSA model, which runs these programs, reads their metadata with this library.
find_library(MSGPACK_LIBRARY NAMES msgpackc msgpack-c)
if(HSA_INCLUDE_DIR AND MSGPACK_LIBRARY AND cpu19 IN_LIST SLUICE_FLAVOURS)
  # Without -nogpulib clang asks for ROCm's maths libraries.
  sluice_define_flavour(gfx90a 19 --offload-arch=gfx90a -nogpulib -lomptarget.devicertl)
endif()
message(STATUS "OpenMP program flavours: ${SLUICE_FLAVOURS}")

# Registers a test that only reports why it is skipped.
function(sluice_skip_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo \"$0\"; exit 77" "${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# A flavour that cannot be built shows in the test results.
foreach(flavour cpu19 cpu22 sm90 gfx90a)
  if(NOT flavour IN_LIST SLUICE_FLAVOURS)
    sluice_skip_test(flavour/${flavour} "this machine cannot build ${flavour} programs")
  endif()
endforeach()

# Sets `result` to a folder with LLVM's runtime for programs of a flavour. libomptarget 19 ignores
# CUDA 13 cubins, so GPU programs get version 22 under the name that they ask for.
function(sluice_baseline_dir flavour result)
  get_property(version GLOBAL PROPERTY SLUICE_FLAVOUR_${flavour}_VERSION)
  set(dir "${LLVM_${version}_LIB_DIR}")
  if(flavour STREQUAL sm90)
    set(dir "${PROJECT_BINARY_DIR}/llvm-for-gpu")
    file(MAKE_DIRECTORY "${dir}")
    file(CREATE_LINK "${LLVM_22_LIB_DIR}/libomp.so.5" "${dir}/libomp.so.5" SYMBOLIC)
    file(CREATE_LINK "${LLVM_22_LIB_DIR}/libomptarget.so.22.1" "${dir}/libomptarget.so.19.1"
      SYMBOLIC)
  endif()
  set(${result} "${dir}" PARENT_SCOPE)
endfunction()

# Custom commands are not in the compilation database, so scripts/lint reads an OpenMP source's
# flags from <build>/lint/<source>.flags, one on each line.
function(sluice_record_lint_flags sources)
  list(JOIN ARGN "\n" lines)
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH source "${PROJECT_SOURCE_DIR}" "${source}")
    file(WRITE "${PROJECT_BINARY_DIR}/lint/${source}.flags" "${lines}\n")
  endforeach()
endfunction()

# sluice_add_openmp_program(NAME FLAVOUR f SOURCES s... [DEPENDS header...] [OPTIONS flag...]
#                           [TARGET t] [HOST_ONLY])
# builds <current binary dir>/<f>/NAME, as the target t or else <NAME>-<f>. HOST_ONLY leaves out the
# device image.
function(sluice_add_openmp_program name)
  cmake_parse_arguments(arg HOST_ONLY "FLAVOUR;TARGET" "SOURCES;DEPENDS;OPTIONS" ${ARGN})
  if(NOT arg_TARGET)
    set(arg_TARGET ${name}-${arg_FLAVOUR})
  endif()
  get_property(version GLOBAL PROPERTY SLUICE_FLAVOUR_${arg_FLAVOUR}_VERSION)
  get_property(flags GLOBAL PROPERTY SLUICE_FLAVOUR_${arg_FLAVOUR}_FLAGS)
  if(arg_HOST_ONLY)
    set(flags "")
  endif()
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  if(arg_SOURCES MATCHES "\\.cpp")
    list(PREPEND flags --driver-mode=g++)
  endif()
  set(lib_dir "${LLVM_${version}_LIB_DIR}")
  set(language -D_GNU_SOURCE -fopenmp -fopenmp-version=52 -isystem "${lib_dir}/../include")
  string(GENEX_STRIP "${arg_OPTIONS}" plain_options)
  list(FILTER plain_options INCLUDE REGEX "^-([DIU]|f|std=)")
  sluice_record_lint_flags("${arg_SOURCES}" ${language} ${plain_options})
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${arg_FLAVOUR}/${name}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${arg_FLAVOUR}")
  add_custom_command(OUTPUT "${output}"
    COMMAND ${CMAKE_COMMAND} -E env "LIBRARY_PATH=${lib_dir}" ${CLANG_${version}} ${flags}
      -O2 -Wall -Wextra $<$<BOOL:${SLUICE_WERROR}>:-Werror> ${language}
      "-L${lib_dir}" ${arg_SOURCES} ${arg_OPTIONS} -o "${output}"
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS}
    COMMENT "Building OpenMP program ${arg_FLAVOUR}/${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${arg_TARGET} ALL DEPENDS "${output}")
endfunction()
