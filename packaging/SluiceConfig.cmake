# find_package(Sluice) defines
#
#   Sluice::runtime   links a program against the pair
#   Sluice::headers   sluice/policy.h and sluice/plugin.h
#   Sluice::command   the `sluice` command
include("${CMAKE_CURRENT_LIST_DIR}/SluiceTargets.cmake")
if(NOT TARGET Sluice::command)
  add_executable(Sluice::command IMPORTED)
  set_target_properties(Sluice::command PROPERTIES
    IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/../../sluice/bin/sluice")
endif()
