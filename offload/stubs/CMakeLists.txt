function(sluice_export target map)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${map}")
endfunction()

function(sluice_add_stub name file map)
  sluice_add_library(sluice-${name} lib ${file} "$ORIGIN/sluice" ${ARGN})
  sluice_export(sluice-${name} ${map})
  # A name of its own, which no RPATH of a program can capture.
  sluice_ship_link(${file} lib libsluice-preload-${name}.so)
endfunction()

file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
set(empty "${CMAKE_CURRENT_BINARY_DIR}/empty.c")

# LLVM's libomp has the front's soname, so the front asks for it by another file name. An empty
# library of that name puts it into the front's dependences, and a link leads to the real one.
# Preloading the empty one keeps the loader from following that link.
sluice_add_library(sluice-omp-empty lib/sluice/empty libomp-llvm.so "" "${empty}")
sluice_ship_link(sluice/empty/libomp-llvm.so lib libsluice-preload-empty.so)

set(own_libomp "${SLUICE_PRIVATE_DIR}/libomp-llvm.so")
file(MAKE_DIRECTORY "${SLUICE_PRIVATE_DIR}")
file(CREATE_LINK "${LLVM_LIBOMP}" "${own_libomp}" SYMBOLIC)
if(SLUICE_INSTALL)
  # One that scripts/setup unpacked would go with the checkout, so it is copied.
  file(REAL_PATH "${SLUICE_TOOLCHAIN}" toolchain)
  file(REAL_PATH "${LLVM_LIBOMP}" real_libomp)
  cmake_path(IS_PREFIX toolchain "${real_libomp}" is_unpacked)
  option(SLUICE_BUNDLE_LIBOMP "Install a copy of LLVM's libomp instead of a link" ${is_unpacked})
  install(FILES "$<IF:$<BOOL:${SLUICE_BUNDLE_LIBOMP}>,${real_libomp},${own_libomp}>"
    DESTINATION "${SLUICE_INSTALL_DIR}/lib/sluice" RENAME libomp-llvm.so)
endif()
# For linking only: it has all of libomp's symbols, and the soname that the front answers to.
sluice_ship_link(sluice/libomp-llvm.so lib libomp.so)

list(TRANSFORM LLVM_LIBOMP_FUNCTIONS REPLACE ".+" "FUNCTION(\\0)\n" OUTPUT_VARIABLE lines)
list(JOIN lines "" lines)
file(CONFIGURE OUTPUT libomp_functions.def CONTENT "${lines}")
sluice_add_library(sluice-omp-stand-in lib/sluice/stand-in libomp.so.5 "" stand_in.c)
target_include_directories(sluice-omp-stand-in PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
sluice_ship_link(libomp.so.5 lib/sluice/stand-in libomp.so)
sluice_ship_link(libomp.so.5 lib/sluice/stand-in libomp-llvm.so)

sluice_add_stub(omp libomp.so.5 libomp.map libomp.c backing.c)
set_property(TARGET sluice-omp APPEND PROPERTY INSTALL_RPATH "$ORIGIN/sluice/stand-in")
target_link_libraries(sluice-omp PRIVATE sluice-omp-empty ${CMAKE_DL_LIBS})

# Programs that were linked against conda's libomp ask for the soname libomp.so, and would load a
# second libomp. This empty library answers to that name, and leaves every symbol to the front.
sluice_add_library(sluice-omp-unversioned lib/sluice libomp.so "$ORIGIN:$ORIGIN/.." "${empty}")
sluice_export(sluice-omp-unversioned libomp.map)
target_link_libraries(sluice-omp-unversioned PRIVATE sluice-omp)
sluice_ship_link(sluice/libomp.so lib libsluice-preload-unversioned.so)

foreach(version 19 20 21 22)
  sluice_add_stub(target${version} libomptarget.so.${version}.1 libomptarget.map
    libomptarget.c gpu_runtime.c)
  target_link_libraries(sluice-target${version} PRIVATE sluice-runtime)
endforeach()
sluice_ship_link(libomptarget.so.22.1 lib libomptarget.so)
