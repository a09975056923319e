/* Runs one workload once, in a process of its own, and records how that went. */
#include "bench.h"
#include "commands.h"
#include "layout.h"
#include "support/clock.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

const char *const outcome_names[OUTCOMES] = {"succeeded", "crashed", "timed out", "failed"};

#define HELPER_COUNT "LIBOMP_NUM_HIDDEN_HELPER_THREADS"
#define USE_HELPERS "LIBOMP_USE_HIDDEN_HELPER_TASK"

static const struct {
  const char *variable, *value;
} llvm_settings[CONTENDERS] = {
    [LLVM_ONE_HELPER] = {HELPER_COUNT, "1"},
    [LLVM_TWO_HELPERS] = {HELPER_COUNT, "2"},
    [LLVM_NO_HELPERS] = {USE_HELPERS, "0"},
};

double now_s(void) {
  return (double)now_ns() / NS_PER_SECOND;
}

static bool is_policy(contender who) {
  return who >= FIRST_POLICY && who < LLVM_DEFAULT;
}

bool is_llvm(contender who) {
  return who >= LLVM_DEFAULT && who != BY_HAND;
}

const char *contender_name(const session *bench, contender who) {
  static const char *const names[] = {[SLUICE] = "Sluice",
                                      [LLVM_DEFAULT] = "LLVM default",
                                      [LLVM_ONE_HELPER] = "LLVM 1 helper",
                                      [LLVM_TWO_HELPERS] = "LLVM 2 helpers",
                                      [LLVM_NO_HELPERS] = "LLVM no helpers",
                                      [BY_HAND] = "by hand",
                                      [LLVM_BEST] = "LLVM best"};
  return is_policy(who) ? bench->policies.names[who - FIRST_POLICY] : names[who];
}

/* Policies and LLVM's helper settings matter only where there are target tasks. */
bool takes_part(const session *bench, const workload *work, contender who) {
  if (who == SLUICE || who == LLVM_DEFAULT)
    return true;
  if (who == BY_HAND)
    return work->kind == OFFLOAD && bench->has_by_hand;
  return (work->kind == OFFLOAD || work->kind == GRAPH) &&
         (is_llvm(who) || (int)who - FIRST_POLICY < bench->policies.count);
}

static void select_runtime(const session *bench, contender who) {
  setenv("OMP_TARGET_OFFLOAD", "mandatory", 1);
  unsetenv(HELPER_COUNT);
  unsetenv(USE_HELPERS);
  if (llvm_settings[who].variable)
    setenv(llvm_settings[who].variable, llvm_settings[who].value, 1);
  if (is_policy(who))
    setenv("SLUICE_POLICY", contender_name(bench, who), 1);
  if (who == SLUICE || is_policy(who)) {
    use_sluice();
  } else if (who != BY_HAND) {
    path llvm = sluice_path("bench/%s/llvm", bench->flavour);
    use_runtime_in(&llvm);
  }
}

/* The alarm outlives exec, and ends a program that hangs. */
static void limit_process(int timeout_s) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGALRM, SIG_DFL);
  alarm(timeout_s);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static _Noreturn void become_program(const session *bench, workload *work, contender who) {
  path program =
      sluice_path("bench/%s/%s", bench->flavour, who == BY_HAND ? "by-hand" : work->program);
  char *argv[sizeof work->arguments] = {0}, **next = argv;
  if (bench->wrapper)
    *next++ = (char *)bench->wrapper;
  *next++ = program.text;
  if (who == BY_HAND)
    *next++ = work->program;
  for (char *word = strtok(work->arguments, " "); word; word = strtok(NULL, " "))
    *next++ = word;

  select_runtime(bench, who);
  limit_process(bench->timeout_s);
  execvp(argv[0], argv);
  err(EXIT_CANNOT_RUN, "cannot run %s", argv[0]);
}

typedef struct {
  int status;
  double wall_ms, peak_mib;
  double us;            /* as the program printed it; 0 if it did not */
  char operation[16];   /* what that time is for */
  char first_line[160]; /* of any other output */
} finished_run;

static void read_output(FILE *output, finished_run *run) {
  char line[sizeof run->first_line], *end;
  if (fseek(output, 0, SEEK_SET) != 0)
    err(EXIT_FAILURE, "cannot read a benchmark's output");
  while (fgets(line, sizeof line, output)) {
    double us = strtod(line, &end);
    if (sscanf(end, " us per %15[a-z]", run->operation) == 1)
      run->us = us;
    else if (!*run->first_line)
      for (size_t i = 0; line[i] && line[i] != '\n'; i++)
        run->first_line[i] = line[i] >= ' ' && line[i] <= '~' ? line[i] : '?';
  }
}

static finished_run execute(const session *bench, workload *work, contender who) {
  FILE *output = tmpfile();
  if (!output)
    err(EXIT_FAILURE, "cannot create a temporary file");
  fflush(NULL);
  double start = now_s();
  pid_t child = fork();
  if (child == 0) {
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    become_program(bench, work, who);
  }
  finished_run run = {0};
  struct rusage usage;
  if (child < 0 || wait4(child, &run.status, 0, &usage) < 0)
    err(EXIT_FAILURE, "cannot run %s", work->name);
  run.wall_ms = 1e3 * (now_s() - start);
  run.peak_mib = (double)usage.ru_maxrss / 1024;
  read_output(output, &run);
  fclose(output);
  return run;
}

static outcome outcome_of(const finished_run *run) {
  if (WIFSIGNALED(run->status))
    return WTERMSIG(run->status) == SIGALRM ? TIMED_OUT : CRASHED;
  return WEXITSTATUS(run->status) == 0 && run->us > 0 ? SUCCEEDED : FAILED;
}

static void describe_failure(char *text, size_t size, const finished_run *run, int timeout_s) {
  if (outcome_of(run) == TIMED_OUT)
    snprintf(text, size, "stopped after %d s", timeout_s);
  else if (*run->first_line)
    snprintf(text, size, "%s", run->first_line);
  else if (WIFSIGNALED(run->status))
    snprintf(text, size, "%s", strsignal(WTERMSIG(run->status)));
  else
    snprintf(text, size, "exit status %d, and no result", WEXITSTATUS(run->status));
}

static void insert_sample(series *runs, double sample) {
  int place = runs->runs[SUCCEEDED];
  for (; place > 0 && runs->samples[place - 1] > sample; place--)
    runs->samples[place] = runs->samples[place - 1];
  runs->samples[place] = sample;
}

void run_once(const session *bench, workload *work, contender who) {
  finished_run run = execute(bench, work, who);
  series *runs = &work->by[who];
  outcome result = outcome_of(&run);
  if (result != SUCCEEDED) {
    runs->last_failure = result;
    describe_failure(runs->last_message, sizeof runs->last_message, &run, bench->timeout_s);
  } else if (work->kind == WALL_TIME) {
    insert_sample(runs, run.wall_ms);
    snprintf(work->unit, sizeof work->unit, "ms");
  } else if (work->kind == PEAK_MEMORY) {
    insert_sample(runs, run.peak_mib);
    snprintf(work->unit, sizeof work->unit, "MiB");
  } else {
    insert_sample(runs, run.us);
    snprintf(work->unit, sizeof work->unit, "us/%s", run.operation);
  }
  runs->runs[result]++;
}
