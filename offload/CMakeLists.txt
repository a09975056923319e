find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
find_path(BSD_TREE_INCLUDE_DIR bsd/sys/tree.h REQUIRED)

include_directories(. "${PROJECT_SOURCE_DIR}")
include_directories(SYSTEM "${HWLOC_INCLUDE_DIR}" "${BSD_TREE_INCLUDE_DIR}")

add_compile_definitions(SLUICE_VERSION="${PROJECT_VERSION}")

# Nothing of the pair is ever unloaded: threads and other libraries keep pointers into it.
function(sluice_add_library target folder file search_path)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${search_path}")
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,--no-as-needed)
  sluice_ship(${target} ${folder})
endfunction()

add_subdirectory(stubs)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c device/*.c kmp/*.c map/*.c observe/*.c policy/*.c registry/*.c replay/*.c sched/*.c
  tgt/*.c trace/*.c)
sluice_add_library(sluice-runtime lib/sluice libsluice.so "$ORIGIN/.." ${sources})
target_compile_options(sluice-runtime PRIVATE -ftls-model=initial-exec -fno-plt)
target_link_options(sluice-runtime PRIVATE -static-libgcc)
target_link_libraries(sluice-runtime PRIVATE
  sluice-depgraph sluice-omp "${HWLOC_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(sluice-runtime PROPERTIES
  INTERPROCEDURAL_OPTIMIZATION_RELEASE ${sluice_optimises_whole})
# They name functions in assembly, where the optimiser does not look.
set_source_files_properties(kmp/front.c tgt/exports.c PROPERTIES COMPILE_OPTIONS -fno-lto)
