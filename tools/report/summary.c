/* The findings, on one screen. */
#include "report/report.h"

#include <string.h>

enum { MOST_DEVICES = 4, MOST_RANK_ROWS = 4, MOST_PATH_SITES = 3, MOST_WAITS = 4 };

const advice advice_for[REASONS] = {
    [FOR_TASKWAIT] = {"taskwait stops the thread",
                      "Keep it only where the host needs results; order device work with depend."},
    [FOR_TASKGROUP] = {"taskgroup's end stops the thread",
                       "Widen the group, and order the device work inside it with depend."},
    [FOR_BARRIER] = {"barrier stops the thread",
                     "Create the tasks within one parallel region; add nowait to single or for."},
    [FOR_DEPEND] = {"thread waits for predecessors",
                    "Add nowait, or move the host's part into a task with the same depend."},
    [FOR_BLOCKING] = {"construct without nowait",
                      "Add nowait and depend, so that the thread can queue what follows."},
    [FOR_THROTTLE] = {"thread is far ahead of the device",
                      "The device is the limit: shorten the critical path or the kernels."},
    [FOR_HOST_EDGE] = {"held back by a host edge",
                       "Put the predecessor on the same device, or take it off this chain."},
    [FOR_HOST_DATA] = {"held back by a copy to the host",
                       "Keep the data on the device between constructs, with target enter data."},
    [FOR_ADMISSION] = {"held back to bound memory use",
                       "Harmless if the device is busy; else map once, with target enter data."},
};

static double percent(double share, double whole) {
  return whole > 0 ? 100 * share / whole : 0;
}

static const char *plural(size_t count) {
  return count == 1 ? "" : "s";
}

static void print_rest(size_t count, size_t shown, const char *what) {
  if (count > shown)
    printf("  (--json lists all %zu %s)\n", count, what);
}

static void print_device(const device_use *use, double run) {
  printf("%s: busy for %s, %.0f%% of the run\n", track_label(use->device, 40).text,
         format_duration(use->busy).text, percent(use->busy, run));
  printf("  %zu kernel%s: %s", use->kernel_count, plural(use->kernel_count),
         format_duration(use->kernels).text);
  if (use->copy_count)
    printf("; %zu cop%s, %s: %s, %.0f%% hidden behind kernels", use->copy_count,
           use->copy_count == 1 ? "y" : "ies", format_bytes(use->bytes).text,
           format_duration(use->copies).text, percent(use->hidden, use->copies));
  putchar('\n');
}

static void print_devices(const findings *found, double run) {
  for (size_t i = 0; i < found->devices.count && i < MOST_DEVICES; i++)
    print_device(&found->devices.items[i], run);
  print_rest(found->devices.count, MOST_DEVICES, "devices");
}

static double busy_time(const rank_use *rank) {
  return rank->device_count ? rank->busy / (double)rank->device_count : 0;
}

static int compare_busy(const void *left, const void *right) {
  const rank_use *a = left, *b = right;
  return busy_time(a) != busy_time(b) ? ORDER(busy_time(b), busy_time(a))
                                      : ORDER(a->source->rank, b->source->rank);
}

/* Of many ranks, the busiest and the idlest show how well the work is balanced. */
static void print_ranks(const findings *found, double run) {
  size_t count = found->ranks.count, bytes = count * sizeof(rank_use);
  rank_use *sorted = memcpy(heap_zeroed(bytes), found->ranks.items, bytes);
  qsort(sorted, count, sizeof *sorted, compare_busy);
  printf("%6s  %-16s %10s %9s %9s %12s %7s\n", "rank", "machine", "operations", "from", "to",
         "device busy", "hidden");
  for (size_t i = 0; i < count; i++) {
    const rank_use *rank = &sorted[i];
    if (i < MOST_RANK_ROWS / 2 || i + MOST_RANK_ROWS / 2 >= count)
      printf("%6u  %-16s %10zu %9s %9s %11.0f%% %6.0f%%\n", rank->source->rank,
             printable(rank->source->machine, 16).text, rank->operation_count,
             format_duration(rank->start).text, format_duration(rank->end).text,
             percent(busy_time(rank), run), percent(rank->hidden, rank->copies));
  }
  print_rest(count, MOST_RANK_ROWS, "ranks");
  free(sorted);
}

static void print_cost(const cost *row, double whole, const char *what) {
  printf("  %7s %3.0f%% %7zux  %-22s %s\n", format_duration(row->time).text,
         percent(row->time, whole), row->count, site_label(row->place, 22).text, what);
}

static void print_path(const trace *recorded, const critical_path *path, double run) {
  printf("\nCritical path: %s%s, %.0f%% of the run, through %zu operation%s\n",
         path->source ? rank_prefix(recorded, path->source).text : "",
         format_duration(path->length).text, percent(path->length, run), path->operation_count,
         plural(path->operation_count));
  for (size_t i = 0; i < path->sites.count && i < MOST_PATH_SITES; i++) {
    const cost *row = &path->sites.items[i];
    print_cost(row, run, printable(row->place->construct, 20).text);
  }
  if (path->dependences_only < 0.95 * path->length)
    printf("  The depend clauses alone need %s; waits of threads add the rest.\n",
           format_duration(path->dependences_only).text);
}

static void print_waits(const cost_list *waits, bool merged, double run) {
  if (waits->count)
    printf("\nHost waiting, by source line%s:\n", merged ? ", as the mean of the ranks" : "");
  else
    puts("\nThe host never waited.");
  bool lacks_lines = false;
  for (size_t i = 0; i < waits->count && i < MOST_WAITS; i++) {
    const cost *row = &waits->items[i];
    print_cost(row, run, advice_for[row->reason].cause);
    printf("      %s\n", advice_for[row->reason].remedy);
    lacks_lines |= !*row->place->file && row->reason != FOR_THROTTLE;
  }
  print_rest(waits->count, MOST_WAITS, "lines");
  if (lacks_lines)
    puts("Compile with -g or -gline-tables-only to see every file and line.");
}

void print_summary(const findings *found) {
  const trace *recorded = found->recorded;
  double run = recorded->end - recorded->start;
  size_t count = recorded->operations.count;
  printf("%s\n%zu operation%s in %s, policy %s%s\n\n", printable(recorded->command, 80).text, count,
         plural(count), format_duration(run).text, printable(recorded->policy, 30).text,
         recorded->complete ? "" : " (truncated trace)");
  if (!found->devices.count)
    puts("No kernel or copy ran on a device. `sluice info` shows the devices.");
  if (is_merged(recorded))
    print_ranks(found, run);
  else
    print_devices(found, run);
  printf("Edges: %zu ordered by the device, %zu by the host\n", found->device_edges,
         found->host_edges);
  if (found->launches.host_time > found->launches.device_time)
    printf("A launch takes %s to queue but %s to run: use fewer, larger ones.\n",
           format_duration(found->launches.host_time).text,
           format_duration(found->launches.device_time).text);
  print_path(recorded, &found->path, run);
  print_waits(&found->waits, is_merged(recorded), run);
}
