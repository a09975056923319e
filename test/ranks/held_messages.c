/* Preloaded into a rank, it sends nothing until a file named "release" exists. */
#include <mpi.h>
#include <unistd.h>

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  while (access("release", F_OK) != 0)
    usleep(1000);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
