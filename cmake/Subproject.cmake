# Keeps a parent project's choices for its own code out of Sluice's folders.

# The pair is the OpenMP runtime, so it must not be linked against one.
set(openmp_flag "(-fopenmp|-qopenmp|--offload-arch)[^ ;>]*")
foreach(flags CMAKE_C_FLAGS CMAKE_EXE_LINKER_FLAGS CMAKE_SHARED_LINKER_FLAGS
    CMAKE_MODULE_LINKER_FLAGS)
  string(REGEX REPLACE "${openmp_flag}" "" ${flags} "${${flags}}")
endforeach()
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

# Programs ask for exact file names, and the entry points are reached from assembly.
string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configurations)
foreach(configuration ${configurations})
  set(CMAKE_${configuration}_POSTFIX "")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
endforeach()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)

# A parent without a build type still gets an optimised runtime.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")
