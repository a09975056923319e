# Where Sluice's files go. The build folder and the installed <libdir>/sluice have the same layout,
# and the files find one another by relative paths. Nothing is installed on the system's library path.
#
#   bin          commands
#   lib          what programs link or load by name
#   lib/sluice   everything else

set(SLUICE_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(SLUICE_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(SLUICE_PRIVATE_DIR "${SLUICE_LIB_DIR}/sluice")

if(SLUICE_INSTALL)
  include(GNUInstallDirs)
  set(SLUICE_INSTALL_DIR "${CMAKE_INSTALL_LIBDIR}/sluice")
endif()

# Everything that is shipped, without the tests and benchmarks.
add_custom_target(sluice-pair)

# Builds a target in a folder of the layout, and installs it there.
function(sluice_ship target folder)
  # The generator expression keeps a multi-configuration generator from adding a subfolder.
  set(output "$<1:${PROJECT_BINARY_DIR}/${folder}>")
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${output}" RUNTIME_OUTPUT_DIRECTORY "${output}")
  add_dependencies(sluice-pair ${target})
  if(SLUICE_INSTALL)
    install(TARGETS ${target} DESTINATION "${SLUICE_INSTALL_DIR}/${folder}")
  endif()
endfunction()

# The same for a symbolic link, whose `content` is relative.
function(sluice_ship_link content folder name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${content}" "${PROJECT_BINARY_DIR}/${folder}/${name}" SYMBOLIC)
  if(SLUICE_INSTALL)
    install(FILES "${PROJECT_BINARY_DIR}/${folder}/${name}"
      DESTINATION "${SLUICE_INSTALL_DIR}/${folder}")
  endif()
endfunction()
