include(FindLLVMLibomp)
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
find_path(BSD_TREE_INCLUDE_DIR bsd/sys/tree.h REQUIRED)

include_directories(. "${PROJECT_SOURCE_DIR}")
include_directories(SYSTEM "${HWLOC_INCLUDE_DIR}" "${BSD_TREE_INCLUDE_DIR}")

# LLVM's libomp has the front's soname, so the front asks for it by another file name. An empty
# library of that name puts it into the front's dependences, and a link leads to the real one.
set(llvm_libomp_name libomp-llvm.so)
add_compile_definitions(LLVM_LIBOMP_NAME="${llvm_libomp_name}" SLUICE_VERSION="${PROJECT_VERSION}")
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
add_library(omp-llvm SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
file(MAKE_DIRECTORY "${SLUICE_PRIVATE_DIR}")
file(CREATE_LINK "${LLVM_LIBOMP}" "${SLUICE_PRIVATE_DIR}/${llvm_libomp_name}" SYMBOLIC)
# For linking only: it has all of libomp's symbols, and the soname that the front answers to.
file(CREATE_LINK "sluice/${llvm_libomp_name}" "${SLUICE_LIB_DIR}/libomp.so" SYMBOLIC)

# Nothing of the pair is ever unloaded: threads and other libraries keep pointers into it.
function(sluice_add_library target file folder search_path)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY "${folder}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${search_path}")
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,--no-as-needed)
endfunction()

function(sluice_add_stub target file source map)
  sluice_add_library(${target} ${file} "${SLUICE_LIB_DIR}" "$ORIGIN/sluice" ${source})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${map}")
  # A name of its own, which no RPATH of a program can capture.
  file(CREATE_LINK ${file} "${SLUICE_LIB_DIR}/libsluice-preload-${target}.so" SYMBOLIC)
endfunction()

sluice_add_stub(omp libomp.so.5 stubs/libomp.c stubs/libomp.map)
target_link_libraries(omp PRIVATE omp-llvm ${CMAKE_DL_LIBS})

# Programs that were linked against conda's libomp ask for the soname libomp.so, and would load a
# second libomp. This empty library answers to that name, and leaves every symbol to the front.
sluice_add_library(omp-unversioned libomp.so "${SLUICE_PRIVATE_DIR}" "$ORIGIN:$ORIGIN/.."
  "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
target_link_options(omp-unversioned PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/stubs/libomp.map")
target_link_libraries(omp-unversioned PRIVATE omp)
file(CREATE_LINK sluice/libomp.so "${SLUICE_LIB_DIR}/libsluice-preload-unversioned.so" SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c device/*.c kmp/*.c map/*.c memory/*.c observe/*.c policy/*.c registry/*.c replay/*.c
  sched/*.c tgt/*.c trace/*.c)
sluice_add_library(sluice-runtime libsluice.so "${SLUICE_PRIVATE_DIR}" "$ORIGIN/.." ${sources})
target_compile_options(sluice-runtime PRIVATE -ftls-model=initial-exec -fno-plt)
target_link_options(sluice-runtime PRIVATE -static-libgcc)
target_link_libraries(sluice-runtime PRIVATE
  depgraph omp "${HWLOC_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS})

add_custom_target(sluice-pair DEPENDS omp omp-unversioned)
foreach(version 19 20 21 22)
  sluice_add_stub(target${version} libomptarget.so.${version}.1
    stubs/libomptarget.c stubs/libomptarget.map)
  target_sources(target${version} PRIVATE stubs/gpu_runtime.c)
  target_link_libraries(target${version} PRIVATE sluice-runtime)
  add_dependencies(sluice-pair target${version})
endforeach()
file(CREATE_LINK libomptarget.so.22.1 "${SLUICE_LIB_DIR}/libomptarget.so" SYMBOLIC)
