#include "wire/job.h"

#include "support/heap.h"
#include "wire/mail.h"
#include "wire/pace.h"
#include "wire/ticket.h"

#include <mpi.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

int job_rank, job_ranks;

/* An abort can overtake output that the launcher has not read yet. */
static void await_reader(int pipe) {
  enum { PATIENCE_MS = 2000 };
  int unread;
  for (int i = 0; i < PATIENCE_MS && ioctl(pipe, FIONREAD, &unread) == 0 && unread > 0; i++)
    usleep(1000);
}

void job_abort(const char *format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  for (char *c = line; *c; c++)
    if ((unsigned char)*c < ' ')
      *c = '?';
  fprintf(stderr, "sluice: %s\n", line);
  ticket_return();
  alarm(5); /* another thread may hold the lock of stdout */
  fflush(stdout);
  await_reader(STDOUT_FILENO);
  await_reader(STDERR_FILENO);
  if (job_ranks)
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  _exit(EXIT_FAILURE);
}

void job_refuse(int sender, const char *format, ...) {
  char what[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what, sizeof what, format, arguments);
  va_end(arguments);
  job_abort("rank %d got a malformed message from rank %d: %s; every rank must be started as "
            "`sluice run --remote`, from the same build",
            job_rank, sender, what);
}

void job_check(int result, int peer) {
  if (result == MPI_SUCCESS)
    return;
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(result, cause, &length);
  if (peer == MPI_ANY_SOURCE)
    job_abort("MPI failed on rank %d: %s", job_rank, cause);
  job_abort("MPI failed between rank %d and rank %d: %s", job_rank, peer, cause);
}

void heap_exhausted(void) {
  job_abort("rank %d is out of host memory", job_rank);
}

/* The program's faults stay its own: Open MPI would put its handlers on them. The entry point is
 * the profiling one, because guard.c has taken the other. */
static void initialise(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
  struct sigaction handlers[COUNT_OF(faults)];
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    sigaction(faults[i], NULL, &handlers[i]);
  int provided = MPI_THREAD_SINGLE;
  if (PMPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS)
    job_abort("cannot initialise MPI");
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    sigaction(faults[i], &handlers[i], NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &job_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job_ranks);
  if (provided < MPI_THREAD_SERIALIZED)
    job_abort("the MPI library on rank %d lacks MPI_THREAD_SERIALIZED", job_rank);
  if (job_ranks < 2)
    job_abort("MPI sees one rank, so the launcher does not belong to the MPI library that Sluice "
              "was built with; " NEEDS_SERVERS);
}

static const greeting ours = {GREETING_MAGIC, PROTOCOL_VERSION, SLUICE_VERSION};

static void greet(int peer) {
  job_check(MPI_Send(&ours, sizeof ours, MPI_BYTE, peer, TAG_GREETING, MPI_COMM_WORLD), peer);
}

static greeting hear_greeting(int peer) {
  MPI_Status status;
  pace waiting = pace_start();
  for (int arrived = false; !arrived; pace_pause(&waiting, PACE_EAGER))
    job_check(MPI_Iprobe(peer, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status), peer);
  greeting theirs = {0};
  int bytes;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (status.MPI_TAG == TAG_GREETING && bytes == sizeof theirs)
    job_check(MPI_Recv(&theirs, bytes, MPI_BYTE, peer, TAG_GREETING, MPI_COMM_WORLD, &status),
              peer);
  if (memcmp(theirs.magic, ours.magic, sizeof ours.magic) != 0)
    job_refuse(peer, "it is no greeting");
  theirs.version[sizeof theirs.version - 1] = '\0';
  return theirs;
}

static void compare_versions(int peer, greeting theirs) {
  if (theirs.protocol != ours.protocol || strcmp(theirs.version, ours.version) != 0)
    job_abort("rank %d has Sluice %s (protocol %u), but rank %d has %s (protocol %u); install the "
              "same version on every machine",
              peer, theirs.version, theirs.protocol, job_rank, ours.version, ours.protocol);
}

void job_join(void) {
  initialise();
  mail_start();
  if (job_rank != 0) {
    greeting theirs = hear_greeting(0);
    greet(0);
    compare_versions(0, theirs);
    return;
  }
  for (int server = 1; server < job_ranks; server++)
    greet(server);
  for (int server = 1; server < job_ranks; server++)
    compare_versions(server, hear_greeting(server));
}

/* Each rank takes in what is still on its way, so that the others' sends can end. */
void job_leave(void) {
  for (int server = 1; job_rank == 0 && server < job_ranks; server++)
    mail_add(server, RECORD_STOP, sizeof(record));
  pace waiting = pace_start();
  for (mail_send_all(); mail_is_pending(); mail_send_all())
    if (!mail_receive(NULL))
      pace_pause(&waiting, PACE_EAGER);
  MPI_Request barrier;
  job_check(MPI_Ibarrier(MPI_COMM_WORLD, &barrier), MPI_ANY_SOURCE);
  for (int all_here = false; !all_here;) {
    if (!mail_receive(NULL))
      pace_pause(&waiting, PACE_EAGER);
    job_check(MPI_Test(&barrier, &all_here, MPI_STATUS_IGNORE), MPI_ANY_SOURCE);
  }
  MPI_Finalize();
  ticket_return();
}
