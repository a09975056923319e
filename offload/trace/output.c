#include "trace/output.h"

#include "base/report.h"
#include "trace/json.h"
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 64 << 10, BUFFER_BYTES = 256 << 10 };

static int file = -1;
static char *file_name, *buffer;
static size_t used;
static uint64_t origin_ns, start_us;

static bool open_file(void) {
  file = open(file_name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  return file >= 0;
}

static void extend_name(const char *tag, int number) {
  char *longer;
  if (asprintf(&longer, "%s.%s%d", file_name, tag, number) < 0)
    heap_exhausted();
  free(file_name);
  file_name = longer;
}

/* The ranks' files together replace FILE, which `sluice report` would otherwise read instead. */
static void name_after_rank(int rank) {
  struct stat facts;
  if (stat(file_name, &facts) == 0 && !S_ISREG(facts.st_mode))
    return;
  if (lstat(file_name, &facts) == 0 && S_ISREG(facts.st_mode))
    unlink(file_name);
  extend_name("rank", rank);
}

/* A pipe or a device is the user's to share. */
static bool claim_file(void) {
  struct stat facts;
  if (!open_file() || fstat(file, &facts))
    return false;
  if (!S_ISREG(facts.st_mode))
    return true;
  if (flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
    output_close();
    extend_name("", getpid());
    if (!open_file())
      return false;
  }
  return ftruncate(file, 0) == 0;
}

sluice_status output_open(const char *path, const job *place) {
  file_name = heap_checked(strdup(path));
  if (place->ranks > 1)
    name_after_rank(place->rank);
  if (!claim_file())
    return fail(SLUICE_FAILED, "cannot write the trace to %s: %s", file_name, strerror(errno));
  buffer = heap_zeroed(BUFFER_BYTES);
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  origin_ns = monotonic_ns();
  start_us = ((uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec) / 1000;
  return SLUICE_OK;
}

uint64_t output_start_us(void) {
  return start_us;
}

void output_flush(void) {
  for (size_t done = 0; done < used && file >= 0;) {
    ssize_t written = write(file, buffer + done, used - done);
    if (written >= 0) {
      done += written;
    } else if (errno != EINTR) {
      report("the trace in %s ends early: %s", file_name, strerror(errno));
      output_close();
    }
  }
  used = 0;
}

char *output_line(void) {
  if (used > BUFFER_BYTES - LONGEST_LINE)
    output_flush();
  return buffer + used;
}

void output_commit(const char *end) {
  used = end - buffer;
}

char *output_spot(char *at, spot where) {
  at = json_number(JSON_TEXT(at, "\"pid\":"), where.pid);
  at = json_number(JSON_TEXT(at, ",\"tid\":"), where.tid);
  return json_microseconds(JSON_TEXT(at, ",\"ts\":"),
                           where.ns > origin_ns ? where.ns - origin_ns : 0);
}

void output_close(void) {
  if (file >= 0)
    close(file);
  file = -1;
}
