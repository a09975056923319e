# A project that uses Sluice: from the git URL in SLUICE_URL, or else an installed one.
cmake_minimum_required(VERSION 3.21)
project(Consumer LANGUAGES C)
include(CTest)

if(SLUICE_URL)
  # Names and choices of its own, which Sluice must neither clash with nor change.
  foreach(name omp depgraph plugin-cpu plugin-common bench)
    add_custom_target(${name})
  endforeach()
  set(CMAKE_DEBUG_POSTFIX d)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_compile_options(-pedantic-errors)
  include(FetchContent)
  FetchContent_Declare(Sluice GIT_REPOSITORY "${SLUICE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Sluice)
else()
  find_package(Sluice 0.1 REQUIRED)
endif()

add_executable(probe probe.c)
target_link_libraries(probe PRIVATE Sluice::runtime)

add_library(policy MODULE two_streams.c)
set_target_properties(policy PROPERTIES DEBUG_POSTFIX "")
target_link_libraries(policy PRIVATE Sluice::headers)

add_test(NAME policy COMMAND Sluice::command run --policy $<TARGET_FILE:policy> $<TARGET_FILE:probe>)
