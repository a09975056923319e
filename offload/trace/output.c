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
static uint64_t origin_ns;

static bool open_file(void) {
  file = open(file_name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  return file >= 0;
}

/* A pipe or a device is the user's to share. */
static bool claim_file(const char *path) {
  struct stat facts;
  if (!open_file() || fstat(file, &facts))
    return false;
  if (!S_ISREG(facts.st_mode))
    return true;
  if (flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
    output_close();
    free(file_name);
    if (asprintf(&file_name, "%s.%d", path, getpid()) < 0)
      heap_exhausted();
    if (!open_file())
      return false;
  }
  return ftruncate(file, 0) == 0;
}

sluice_status output_open(const char *path) {
  file_name = heap_checked(strdup(path));
  if (!claim_file(path))
    return fail(SLUICE_FAILED, "cannot write the trace to %s: %s", file_name, strerror(errno));
  buffer = heap_zeroed(BUFFER_BYTES);
  origin_ns = monotonic_ns();
  return SLUICE_OK;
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
