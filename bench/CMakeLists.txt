# `sluice bench` finds everything by its place under <build>/bench:
#   workloads.json      programs and their sizes
#   <flavour>/<name>    a program
#   <flavour>/llvm      LLVM's libraries, the baseline
#   <flavour>/by-hand   a GPU's workloads written without OpenMP
configure_file(workloads.json workloads.json COPYONLY)

file(GLOB bench_headers *.h problems/*.h)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)

foreach(flavour IN LISTS SLUICE_FLAVOURS)
  add_custom_target(bench-${flavour})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM program)
    set(kind "")
    if(program STREQUAL host AND NOT flavour MATCHES "^cpu")
      continue()
    elseif(program STREQUAL host)
      set(kind HOST_ONLY)
    endif()
    sluice_add_openmp_program(${program} ${kind} FLAVOUR ${flavour}
      TARGET bench-${program}-${flavour}
      SOURCES "${source}" DEPENDS ${bench_headers} OPTIONS -fno-math-errno -lm)
    add_dependencies(bench-${flavour} bench-${program}-${flavour})
  endforeach()
  sluice_baseline_dir(${flavour} baseline)
  file(CREATE_LINK "${baseline}" "${CMAKE_CURRENT_BINARY_DIR}/${flavour}/llvm" SYMBOLIC)
endforeach()

if(sm90 IN_LIST SLUICE_FLAVOURS)
  add_subdirectory(cuda)
endif()
if(TARGET sluice-plugin-mpi)
  add_subdirectory(remote)
endif()
