# Finds the libomp that Sluice's front stands on. Systems often have an older one under the usual
# name, so each candidate is checked for a recent entry point. Sets
#
#   LLVM_LIBOMP             its file
#   LLVM_LIBOMP_FUNCTIONS   the functions that programs may call in it
#   LLVM_LIBOMP_FOLDERS     where systems keep one; the `sluice` command looks there too

set(LLVM_LIBOMP_FOLDERS "")
foreach(version RANGE 23 19 -1)
  list(APPEND LLVM_LIBOMP_FOLDERS /usr/lib/llvm-${version}/lib /usr/lib64/llvm${version}/lib64)
endforeach()
list(APPEND LLVM_LIBOMP_FOLDERS /usr/local/lib /usr/lib/x86_64-linux-gnu /usr/lib64 /usr/lib)

# Sets `result` to the functions of `file`, or to nothing if it is no fit libomp.
function(sluice_libomp_functions file result)
  set(${result} "" PARENT_SCOPE)
  execute_process(COMMAND "${CMAKE_NM}" -D --defined-only "${file}" OUTPUT_VARIABLE symbols
    ERROR_QUIET)
  if(symbols MATCHES " __kmpc_set_thread_limit" AND NOT symbols MATCHES " sluice_")
    string(REGEX MATCHALL " T [A-Za-z0-9_]+" functions "${symbols}")
    list(TRANSFORM functions REPLACE "^ T " "")
    list(REMOVE_DUPLICATES functions)
    set(${result} "${functions}" PARENT_SCOPE)
  endif()
endfunction()

if(LLVM_LIBOMP)
  set(candidates "${LLVM_LIBOMP}")
  set(problem "LLVM_LIBOMP is '${LLVM_LIBOMP}', which is not LLVM's libomp 19 or later.")
else()
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE given)
  string(REPLACE ":" ";" from_environment "$ENV{LD_LIBRARY_PATH}")
  set(candidates "")
  foreach(folder ${given} ${LLVM_LIBOMP_FOLDERS} "${SLUICE_TOOLCHAIN}/llvm-19/lib"
      ${from_environment} ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
    list(APPEND candidates "${folder}/libomp.so.5" "${folder}/libomp.so")
  endforeach()
  set(problem "Sluice needs LLVM's libomp, version 19 or later.")
endif()

set(LLVM_LIBOMP_FUNCTIONS "")
foreach(candidate IN LISTS candidates)
  if(NOT LLVM_LIBOMP_FUNCTIONS AND EXISTS "${candidate}")
    sluice_libomp_functions("${candidate}" LLVM_LIBOMP_FUNCTIONS)
    file(REAL_PATH "${candidate}" found BASE_DIRECTORY "${CMAKE_BINARY_DIR}")
  endif()
endforeach()
if(NOT LLVM_LIBOMP_FUNCTIONS)
  message(FATAL_ERROR "${problem} Install it (Debian: libomp5-19), run scripts/setup, or name the "
    "file with -DLLVM_LIBOMP=PATH.")
endif()
set(LLVM_LIBOMP "${found}" CACHE FILEPATH "The libomp behind Sluice's front" FORCE)
message(STATUS "libomp: ${LLVM_LIBOMP}")
