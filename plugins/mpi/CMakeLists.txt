# wire     what both sides share
# client   plugin-mpi.so, in the program on rank 0
# server   the other ranks
add_library(sluice-mpi-wire STATIC wire/flow.c wire/job.c wire/mail.c wire/pace.c wire/ticket.c)
target_include_directories(sluice-mpi-wire PUBLIC .)
target_compile_definitions(sluice-mpi-wire PUBLIC SLUICE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sluice-mpi-wire PUBLIC MPI::MPI_C)

sluice_add_plugin(mpi client/calls.c client/host_writes.c client/plugin.c client/session.c
  client/stream.c client/timeline.c)
target_link_libraries(sluice-plugin-mpi PRIVATE sluice-mpi-wire sluice-plugin-common)

add_executable(sluice-remote supervisor.c
  server/calls.c server/objects.c server/queue.c server/server.c server/stream.c server/transfer.c)
# libm is for x86-64 images, which may leave it to their program.
target_link_libraries(sluice-remote PRIVATE sluice-mpi-wire sluice-runtime m)
target_link_options(sluice-remote PRIVATE LINKER:--no-as-needed,--allow-shlib-undefined)
sluice_ship(sluice-remote lib/sluice)

# MPI may be outside the system's library path.
set_target_properties(sluice-plugin-mpi sluice-remote PROPERTIES
  INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)

add_library(sluice-preload-remote MODULE guard.c)
sluice_ship(sluice-preload-remote lib)
