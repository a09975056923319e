/* Protocol. Ranks know neither each other's processors nor when the others start, so they agree
 * through the kernel. Each GPU has numbered seats, and a seat is a name in the abstract socket
 * namespace: only one process can bind it, it needs no file, and it is free again however that
 * process ends. Nobody listens or connects.
 *
 * A round offers as many seats at each GPU as keep the machine's ranks evenly spread. A rank takes
 * the nearest seat that is free in the earliest round. */
#include "registry/binding.h"

#include "base/job.h"
#include "base/placement.h"
#include "base/report.h"
#include "support/heap.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_SEATS = 4096 };

typedef struct choice {
  const candidate *gpu;
  int distance;
  int turn; /* among equals, local rank n tries GPU n first, so unbound ranks never compete */
} choice;

static int compare_choices(const void *left, const void *right) {
  const choice *a = left, *b = right;
  return a->distance != b->distance ? a->distance - b->distance : a->turn - b->turn;
}

/* Returns 0 or an errno. */
static int take_seat(int holder, const candidate *gpu, int seat) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "sluice/%u/%s/%d", geteuid(),
                        gpu->info.uid, seat);
  socklen_t bytes = offsetof(struct sockaddr_un, sun_path) + 1 + length;
  return bind(holder, (struct sockaddr *)&name, bytes) ? errno : 0;
}

/* GPUs that are equally near fill evenly. */
static int play_round(int holder, const choice *choices, int count, int first_seat, int seats,
                      int *index) {
  for (const choice *near = choices, *end = near; near < choices + count; near = end) {
    while (end < choices + count && end->distance == near->distance)
      end++;
    for (int seat = first_seat; seat < first_seat + seats; seat++)
      for (const choice *each = near; each < end; each++) {
        int error = take_seat(holder, each->gpu, seat);
        *index = each->gpu->index;
        if (error != EADDRINUSE)
          return error;
      }
  }
  return EADDRINUSE;
}

sluice_status binding_choose(const candidate *candidates, int count, int *index) {
  job place = job_read();
  choice *choices = heap_zeroed(count * sizeof *choices);
  for (int i = 0; i < count; i++)
    choices[i] = (choice){&candidates[i], placement_distance(candidates[i].info.pci_address),
                          (i + count - place.local_rank % count) % count};
  qsort(choices, count, sizeof *choices, compare_choices);

  int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int error = holder < 0 ? errno : EADDRINUSE;
  int seats = MAX(1, MIN(place.local_ranks / count, MOST_SEATS));
  for (int first = 0; error == EADDRINUSE && first < MOST_SEATS; first += seats, seats = 1)
    error = play_round(holder, choices, count, first, seats, index);
  free(choices);
  if (!error)
    return SLUICE_OK;
  if (holder >= 0)
    close(holder);
  return fail(SLUICE_FAILED,
              "SLUICE_BIND_DEVICE: cannot reserve a GPU: %s; unset it, and give each rank its own "
              "CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
              strerror(error));
}
