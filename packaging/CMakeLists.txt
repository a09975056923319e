# What other projects use. The same names serve after add_subdirectory and after find_package.
add_library(sluice-use-headers INTERFACE)
target_include_directories(sluice-use-headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# By folder and not by file, for clang adds -lomp and -lomptarget of its own.
add_library(sluice-use-runtime INTERFACE)
set(lib "$<BUILD_INTERFACE:${SLUICE_LIB_DIR}>")
string(APPEND lib "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${SLUICE_INSTALL_DIR}/lib>")
target_link_options(sluice-use-runtime INTERFACE
  "-L${lib}" "-L${lib}/sluice/stand-in" "LINKER:-rpath,${lib}")
target_link_libraries(sluice-use-runtime INTERFACE -lomp -lomptarget)
add_dependencies(sluice-use-runtime sluice-pair)

foreach(name headers runtime)
  add_library(Sluice::${name} ALIAS sluice-use-${name})
  set_target_properties(sluice-use-${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
add_executable(Sluice::command ALIAS sluice-command)

if(SLUICE_INSTALL)
  include(Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(Packages.cmake)
  endif()
endif()
