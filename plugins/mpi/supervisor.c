/* sluice-remote PROGRAM [ARGUMENT...]: what each rank of `sluice run --remote` becomes.
 *
 * The rank's work, be it the program or a server, runs in a child. The parent stays to end the job
 * properly whatever becomes of that child: it dismisses the servers if the program never joined,
 * and says which rank has died. */
#include "server/server.h"
#include "sluice/remote.h"
#include "support/exit_status.h"
#include "wire/job.h"
#include "wire/ticket.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Launchers signal a rank's whole process group, so the child gets these without the parent. */
static const int launcher_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
enum { LAUNCHER_SIGNALS = sizeof launcher_signals / sizeof *launcher_signals };

static _Noreturn void run_program(char **program) {
  execvp(program[0], program);
  err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", program[0]);
}

/* Kernels may still be running, so no exit handler does. */
static _Noreturn void run_server(void) {
  unsetenv(SLUICE_REMOTE_VARIABLE);
  ticket_claim();
  serve();
  fflush(NULL);
  _exit(EXIT_SUCCESS);
}

/* Returns the child's wait status. */
static int run_child(int rank, char **program) {
  sigset_t blocked, before;
  sigemptyset(&blocked);
  for (int i = 0; i < LAUNCHER_SIGNALS; i++)
    sigaddset(&blocked, launcher_signals[i]);
  sigprocmask(SIG_BLOCK, &blocked, &before);
  sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
  pid_t parent = getpid(), child = fork();
  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
      _exit(EXIT_FAILURE);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (rank == 0)
      run_program(program);
    run_server();
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) != child)
    err(EXIT_CANNOT_RUN, "cannot start a process on rank %d", rank);
  return status;
}

/* Whether the launcher is ending the job, for a reason that it or another rank has given. */
static bool was_told_to_end(void) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT) ||
         sigismember(&pending, SIGHUP);
}

static int end_like(int status) {
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, WTERMSIG(status));
  setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* it would replace the child's */
  signal(WTERMSIG(status), SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  raise(WTERMSIG(status));
  return EXIT_FAILURE;
}

static int after_program(int status) {
  if (!was_told_to_end() && ticket_claim()) {
    job_join();
    job_leave();
  }
  if (status == 0 && !ticket_is_returned() && !was_told_to_end())
    errx(EXIT_FAILURE, "the process that used the remote devices on rank 0 has not ended in order: "
                       "it was killed, called exec, or is still running");
  return end_like(status);
}

static int after_server(int rank, int status) {
  if (ticket_is_returned() || was_told_to_end())
    return end_like(status);
  char machine[256] = "";
  gethostname(machine, sizeof machine - 1);
  if (WIFEXITED(status))
    errx(WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE,
         "the server on rank %d (%s) exited with status %d before the program had ended", rank,
         machine, WEXITSTATUS(status));
  warnx("the server on rank %d (%s) died: %s%s", rank, machine, strsignal(WTERMSIG(status)),
        WTERMSIG(status) == SIGSEGV
            ? "; a kernel there can reach only mapped data, and no address of the program's own"
            : "");
  return end_like(status);
}

int main(int argc, char **argv) {
  program_invocation_short_name = "sluice";
  unsetenv(SLUICE_REMOTE_VARIABLE); /* an outer job's */
  int rank, ranks;
  sluice_place_in_job(&rank, &ranks);
  if (argc < 2 || ranks < 2)
    errx(EXIT_USAGE, NEEDS_SERVERS);
  if (!ticket_issue())
    err(EXIT_CANNOT_RUN, "rank %d needs a file in memory and /proc", rank);
  /* With more ranks than cores Open MPI would yield inside every poll. See wire/pace.c. */
  setenv("OMPI_MCA_mpi_yield_when_idle", "0", false);
  int status = run_child(rank, argv + 1);
  return rank == 0 ? after_program(status) : after_server(rank, status);
}
