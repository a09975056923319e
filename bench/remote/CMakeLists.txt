# The baseline of scripts/bench-remote.
find_package(MPI COMPONENTS C REQUIRED)
add_executable(plain-copies plain_copies.c)
target_link_libraries(plain-copies PRIVATE MPI::MPI_C)
