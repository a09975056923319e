# `sluice bench` finds everything by its place under <build>/bench:
#   workloads.json      programs and their sizes
#   <flavour>/<name>    a program
#   <flavour>/llvm      LLVM's libraries, the baseline
#   <flavour>/by-hand   a GPU's workloads written without OpenMP
configure_file(workloads.json workloads.json COPYONLY)

file(GLOB bench_headers *.h problems/*.h)
set(offload_programs alternation blocking chain cholesky graphs hydro independent map mappings nested pipeline solver startup
  stencil teams threads transfers wavefront)

foreach(flavour IN LISTS SLUICE_FLAVOURS)
  add_custom_target(bench-${flavour})
  set(programs ${offload_programs})
  if(flavour MATCHES "^cpu")
    list(APPEND programs host)
  endif()
  foreach(program IN LISTS programs)
    set(kind "")
    if(program STREQUAL host)
      set(kind HOST_ONLY)
    endif()
    sluice_add_openmp_program(${program} ${kind} FLAVOUR ${flavour}
      TARGET bench-${program}-${flavour}
      SOURCES ${program}.c DEPENDS ${bench_headers} OPTIONS -fno-math-errno -lm)
    add_dependencies(bench-${flavour} bench-${program}-${flavour})
  endforeach()
  sluice_baseline_dir(${flavour} baseline)
  file(CREATE_LINK "${baseline}" "${CMAKE_CURRENT_BINARY_DIR}/${flavour}/llvm" SYMBOLIC)
endforeach()

if(sm90 IN_LIST SLUICE_FLAVOURS)
  add_subdirectory(cuda)
endif()
