if(NOT SLUICE_INSTALL)
  return()
endif()

install(FILES ../include/sluice/plugin.h ../include/sluice/policy.h ../include/sluice/status.h
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/sluice" COMPONENT headers)

file(RELATIVE_PATH command "${CMAKE_INSTALL_FULL_BINDIR}"
  "${CMAKE_INSTALL_FULL_LIBDIR}/sluice/bin/sluice")
file(CREATE_LINK "${command}" "${CMAKE_CURRENT_BINARY_DIR}/sluice" SYMBOLIC)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sluice" TYPE BIN)
