# Everything that is installed outside <libdir>/sluice. All of it names the prefix by relative paths.
set(root "${CMAKE_INSTALL_FULL_LIBDIR}/sluice")
set(generated "${CMAKE_CURRENT_BINARY_DIR}")

file(RELATIVE_PATH command "${CMAKE_INSTALL_FULL_BINDIR}" "${root}/bin/sluice")
file(CREATE_LINK "${command}" "${generated}/sluice" SYMBOLIC)
install(FILES "${generated}/sluice" TYPE BIN)

install(FILES ../include/sluice/plugin.h ../include/sluice/policy.h ../include/sluice/status.h
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/sluice" COMPONENT headers)

include(CMakePackageConfigHelpers)
set(cmake_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Sluice")
install(TARGETS sluice-use-headers sluice-use-runtime EXPORT SluiceTargets)
install(EXPORT SluiceTargets NAMESPACE Sluice:: DESTINATION "${cmake_dir}")
write_basic_package_version_file("${generated}/SluiceConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES SluiceConfig.cmake "${generated}/SluiceConfigVersion.cmake" DESTINATION "${cmake_dir}")

file(RELATIVE_PATH includedir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
  "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(sluice.pc.in sluice.pc @ONLY)
install(FILES "${generated}/sluice.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(FILES completion.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
  RENAME sluice)

# The manual keeps the tree's layout, so that its links work.
set(doc_dir "${CMAKE_INSTALL_DATADIR}/doc/sluice")
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION "${doc_dir}")
install(DIRECTORY ../docs ../examples DESTINATION "${doc_dir}")
install(FILES ../include/sluice/plugin.h ../include/sluice/policy.h
  DESTINATION "${doc_dir}/include/sluice")

find_program(HELP2MAN help2man)
if(HELP2MAN)
  add_custom_command(OUTPUT man1/sluice.1.gz
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/make-manuals" "${HELP2MAN}" "${SLUICE_BIN_DIR}" man1
    DEPENDS sluice-command make-manuals sluice.1.in
    COMMENT "Making the man pages" VERBATIM)
  add_custom_target(sluice-manuals ALL DEPENDS man1/sluice.1.gz)
  add_dependencies(sluice-pair sluice-manuals)
  install(DIRECTORY "${generated}/man1" TYPE MAN)
else()
  message(STATUS "No help2man: the man pages are not made")
endif()
