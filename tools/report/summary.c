/* The findings, on one screen. */
#include "report/report.h"

enum { MOST_DEVICES = 4, MOST_PATH_SITES = 3, MOST_WAITS = 4 };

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

static double percent(double part, double whole) {
  return whole > 0 ? 100 * part / whole : 0;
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

static void print_cost(const cost *row, double whole, const char *what) {
  printf("  %7s %3.0f%% %7zux  %-22s %s\n", format_duration(row->time).text,
         percent(row->time, whole), row->count, site_label(row->place, 22).text, what);
}

static void print_path(const critical_path *path, double run) {
  printf("\nCritical path: %s, %.0f%% of the run, through %zu operation%s\n",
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

static void print_waits(const cost_list *waits, double run) {
  puts(waits->count ? "\nHost waiting, by source line:" : "\nThe host never waited.");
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
  for (size_t i = 0; i < found->devices.count && i < MOST_DEVICES; i++)
    print_device(&found->devices.items[i], run);
  print_rest(found->devices.count, MOST_DEVICES, "devices");
  printf("Edges: %zu ordered by the device, %zu by the host\n", found->device_edges,
         found->host_edges);
  if (found->launches.host_time > found->launches.device_time)
    printf("A launch takes %s to queue but %s to run: use fewer, larger ones.\n",
           format_duration(found->launches.host_time).text,
           format_duration(found->launches.device_time).text);
  print_path(&found->path, run);
  print_waits(&found->waits, run);
}
