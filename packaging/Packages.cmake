# `cpack` in the build folder makes a tarball, and a .deb where there is dpkg.

# Debian's package `sluice` is an unrelated program, whose command has the same name.
set(CPACK_PACKAGE_NAME sluice-openmp)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS sluice)

set(CPACK_PACKAGE_VENDOR Sluice)
set(CPACK_PACKAGE_CONTACT "The Sluice project" CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION
  "A drop-in libomp and libomptarget for programs heavy in `target nowait depend`.
Only programs that are started with `sluice run`, or linked against it, use it.")
set(CPACK_PACKAGE_FILE_NAME "${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-x86_64")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_COMMAND file)
if(DPKG_SHLIBDEPS AND FILE_COMMAND)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(NOT SLUICE_BUNDLE_LIBOMP)
  # Only recommended: these conflict with older versions, and a libomp from elsewhere serves too.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libomp5-19 | libomp5-20 | libomp5-21 | libomp5-22")
endif()
include(CPack)
