#include "wire/ticket.h"

#include "sluice/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TICKET_MARK = 0x51c37100, TICKET_FREE = TICKET_MARK, TICKET_CLAIMED, TICKET_RETURNED };

static _Atomic uint32_t *ticket;

static bool map(int file) {
  void *shared = mmap(NULL, sizeof *ticket, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared != MAP_FAILED)
    ticket = shared;
  return ticket;
}

bool ticket_issue(void) {
  char process[32] = "", path[64];
  int file = memfd_create("sluice-ticket", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, sizeof *ticket) != 0 || !map(file) ||
      readlink("/proc/self", process, sizeof process - 1) < 0)
    return false;
  *ticket = TICKET_FREE;
  snprintf(path, sizeof path, "/proc/%s/fd/%d", process, file);
  return setenv(SLUICE_REMOTE_VARIABLE, path, true) == 0;
}

/* A variable that has outlived its job may name any file, which the claim then leaves alone. */
bool ticket_find(void) {
  const char *path = getenv(SLUICE_REMOTE_VARIABLE);
  int file = open(path ? path : "", O_RDWR | O_CLOEXEC);
  if (file < 0)
    return false;
  struct stat facts;
  errno = EINVAL;
  bool found = fstat(file, &facts) == 0 && facts.st_size == sizeof *ticket && map(file);
  close(file);
  return found;
}

bool ticket_claim(void) {
  uint32_t expected = TICKET_FREE;
  return atomic_compare_exchange_strong(ticket, &expected, TICKET_CLAIMED);
}

void ticket_return(void) {
  *ticket = TICKET_RETURNED;
}

bool ticket_is_returned(void) {
  return *ticket == TICKET_RETURNED;
}
