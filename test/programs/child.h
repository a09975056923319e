/* Runs a CHILD of this program in a new process, for tests of start-up, exit and messages. */
#ifndef TEST_PROGRAMS_CHILD_H
#define TEST_PROGRAMS_CHILD_H

#include "harness.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct outcome {
  int status; /* The exit status, or minus the signal that ended it. */
  char out[16384];
  char err[16384];
};

static inline void read_and_close(int file, char *text, size_t capacity) {
  ssize_t length = pread(file, text, capacity - 1, 0);
  text[length > 0 ? length : 0] = 0;
  close(file);
}

/* `settings` are NAME=VALUE strings, ended by NULL, that override this process's environment. The
 * child is started through the command in TEST_LAUNCHER, if there is one. */
static inline void spawn_child(struct outcome *outcome, const char *name,
                               const char *const *settings) {
  char program[4096] = "";
  const char *arguments[16] = {"env"};
  int count = 1, status = 0;
  int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
  if (out < 0 || err < 0 || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
    abort();
  while (*settings)
    arguments[count++] = *settings++;
  if (getenv("TEST_LAUNCHER"))
    arguments[count++] = getenv("TEST_LAUNCHER");
  arguments[count++] = program;
  arguments[count] = name;

  pid_t child = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  if (posix_spawnp(&child, "env", &actions, NULL, (char **)arguments, environ) != 0 ||
      waitpid(child, &status, 0) != child)
    abort();
  posix_spawn_file_actions_destroy(&actions);
  outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  if (getenv("TEST_LAUNCHER") && outcome->status > 128) /* as a shell reports a signal */
    outcome->status = 128 - outcome->status;
  read_and_close(out, outcome->out, sizeof outcome->out);
  read_and_close(err, outcome->err, sizeof outcome->err);
}

#define RUN_CHILD(outcome, name, ...)                                                              \
  spawn_child(outcome, name, (const char *const[]){__VA_ARGS__, NULL})

static inline void show_outcome(const struct outcome *outcome) {
  printf("\n  the child's status was %d\n  its stdout: %s\n  its stderr: %s", outcome->status,
         outcome->out, outcome->err);
}

/* Checks that a child succeeds and writes nothing to stderr. */
#define CHECK_CHILD(name, ...) check_child(name, (const char *const[]){__VA_ARGS__, NULL})

static inline void check_child(const char *name, const char *const *settings) {
  struct outcome outcome;
  spawn_child(&outcome, name, settings);
  if (!CHECK_EQ(outcome.status, 0) || !CHECK_EQ(strlen(outcome.err), 0))
    show_outcome(&outcome);
}

#endif
