cmake_minimum_required(VERSION 3.21)
project(Sluice VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An OpenMP offload runtime that hands dependences to the device")
list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  option(BUILD_TESTING "Build the tests and benchmarks" ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  set(BUILD_TESTING OFF)
  include(Subproject)
endif()
option(SLUICE_INSTALL "Make install rules for Sluice" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_WERROR "Treat warnings as errors" OFF)
set(SLUICE_TOOLCHAIN "${PROJECT_SOURCE_DIR}/.toolchain" CACHE PATH
  "Where scripts/setup unpacked what it could not install")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${SLUICE_WERROR}>:-Werror>)
include_directories(BEFORE include)

# A launch passes through a dozen small files. Optimising across them saves a fifth of its time.
include(CheckIPOSupported)
check_ipo_supported(RESULT sluice_optimises_whole)

include(Layout)
find_package(Threads REQUIRED)
find_package(LLVMLibomp REQUIRED)
find_path(CUDA_INCLUDE_DIR cuda.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda "${SLUICE_TOOLCHAIN}/cuda"
  PATH_SUFFIXES include targets/x86_64-linux/include)
find_path(HSA_INCLUDE_DIR hsa/hsa_ext_amd.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)

add_subdirectory(depgraph)
add_subdirectory(offload)
add_subdirectory(plugins)
add_subdirectory(tools)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  include(OpenMPPrograms)
  add_subdirectory(test)
  add_subdirectory(bench)
endif()
