#include "wire/flow.h"

#include "wire/job.h"
#include "wire/pace.h"

#include <sys/param.h>

size_t flow_chunks_under_way;

size_t flow_chunk_bytes(const flow *f, size_t chunk) {
  return MIN(f->bytes - chunk * FLOW_CHUNK_BYTES, FLOW_CHUNK_BYTES);
}

void flow_post(flow *f, char *buffer) {
  int bytes = (int)flow_chunk_bytes(f, f->posted);
  MPI_Request *request = &f->requests[f->posted++ % FLOW_WINDOW];
  job_check(f->sends ? MPI_Isend(buffer, bytes, MPI_BYTE, f->peer, f->tag, MPI_COMM_WORLD, request)
                     : MPI_Irecv(buffer, bytes, MPI_BYTE, f->peer, f->tag, MPI_COMM_WORLD, request),
            f->peer);
  flow_chunks_under_way++;
}

bool flow_test(flow *f) {
  if (f->moved == f->posted)
    return false;
  MPI_Status status;
  int ended, bytes;
  job_check(MPI_Test(&f->requests[f->moved % FLOW_WINDOW], &ended, &status), f->peer);
  if (!ended)
    return false;
  size_t expected = flow_chunk_bytes(f, f->moved);
  if (!f->sends && (MPI_Get_count(&status, MPI_BYTE, &bytes) || (size_t)bytes != expected))
    job_refuse(f->peer, "it has %d bytes of data in place of %zu", bytes, expected);
  f->moved++;
  flow_chunks_under_way--;
  return true;
}

bool flow_advance(flow *f) {
  size_t before = f->posted + f->moved;
  while (flow_test(f)) {
  }
  while (!flow_is_posted(f) && f->posted - f->moved < FLOW_WINDOW)
    flow_post(f, f->memory + f->posted * FLOW_CHUNK_BYTES);
  return f->posted + f->moved != before;
}

void flow_finish(flow *f) {
  for (pace quiet = pace_start(); !flow_is_over(f);) {
    if (flow_advance(f))
      quiet = pace_start();
    else
      pace_pause(&quiet, PACE_FLOWING);
  }
}
