#include "scenes.h"

#include "program_file.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEEDS = 16 };

typedef struct outcome {
  int status;
  char errors[512];
} outcome;

sluice_image scenes_image(int argc, char **argv) {
  program_file program;
  sluice_image image;
  if (argc != 2 || program_file_open(&program, argv[1]) ||
      !program_file_next_image(&program, &image))
    errx(2, "expected a program with a device image");
  return image;
}

static outcome play(scene *played, int seed) {
  outcome result = {0};
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  pid_t child = fork();
  if (child == 0) {
    char text[16];
    snprintf(text, sizeof text, "%d", seed);
    setenv("MODEL_SEED", text, 1);
    setenv("MODEL_DEVICES", "2", 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
    dup2(ends[1], STDERR_FILENO);
    alarm(20);
    open_driver();
    played();
    _exit(0);
  }
  close(ends[1]);
  waitpid(child, &result.status, 0);
  assert_true(read(ends[0], result.errors, sizeof result.errors - 1) >= 0);
  close(ends[0]);
  return result;
}

void expect_all_stopped(const misuse *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    outcome result = play(cases[i].commit, 1);
    if (WTERMSIG(result.status) != SIGABRT || !strstr(result.errors, cases[i].words))
      fail_msg("expected \"%s\"; got status %#x and \"%s\"", cases[i].words, result.status,
               result.errors);
  }
}

unsigned values_seen(scene *played) {
  unsigned seen = 0;
  for (int seed = 1; seed <= SEEDS; seed++) {
    outcome result = play(played, seed);
    assert_string_equal(result.errors, "");
    assert_true(WIFEXITED(result.status));
    assert_in_range(WEXITSTATUS(result.status), 0, 2);
    seen |= 1U << WEXITSTATUS(result.status);
  }
  return seen;
}
