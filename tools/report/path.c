/* The longest chain of work that had to run one after another. Operations stand in order of
 * creation and edges lead forward, so one pass finds it. */
#include "report/report.h"

/* The longest chain that ends with an operation. Links count from 1; link 0 is the empty chain. */
typedef struct {
  double length;
  uint32_t previous;
} chain;

typedef struct {
  uint32_t waited_for; /* what the thread's next operation comes after */
  uint32_t created;    /* the longest chain that ends in one of its operations */
} thread_state;

static uint32_t longer(const chain *chains, uint32_t a, uint32_t b) {
  return chains[b].length > chains[a].length ? b : a;
}

/* Returns the last link of the longest chain. */
static uint32_t extend_chains(const trace *recorded, chain *chains, bool threads_wait) {
  thread_state *threads = heap_zeroed((recorded->tracks.count + 1) * sizeof *threads);
  uint32_t link = 0, longest = 0;
  VECTOR_FOREACH (op, &recorded->operations) {
    thread_state *thread = &threads[op->origin->track];
    uint32_t previous = thread->waited_for;
    for (uint32_t i = 0; i < op->edge_count; i++)
      previous = longer(chains, previous, recorded->edges.items[op->first_edge + i].from + 1);
    if (waits_for_all(op->origin))
      previous = longer(chains, previous, thread->created);
    chains[++link] = (chain){chains[previous].length + op->work, previous};

    thread->created = longer(chains, thread->created, link);
    if (threads_wait && (is_own_wait(op->origin) || op->origin->blocking))
      thread->waited_for = link;
    longest = longer(chains, longest, link);
  }
  free(threads);
  return longest;
}

critical_path find_critical_path(const trace *recorded) {
  size_t count = recorded->operations.count;
  chain *chains = heap_zeroed((count + 1) * sizeof *chains);
  critical_path path = {.includes = heap_zeroed(count + 1)};
  path.dependences_only = chains[extend_chains(recorded, chains, false)].length;
  uint32_t last = extend_chains(recorded, chains, true);
  path.length = chains[last].length;
  path.source = last ? part_of(recorded, recorded->operations.items[last - 1].origin) : NULL;

  cost *by_site = heap_zeroed((recorded->sites.count + 1) * sizeof *by_site);
  for (uint32_t link = last; link; link = chains[link].previous) {
    const operation *op = &recorded->operations.items[link - 1];
    path.includes[link - 1] = true;
    if (!is_own_wait(op->origin)) {
      path.operation_count++;
      by_site[op->origin->site].count++;
      by_site[op->origin->site].time += op->work;
    }
  }
  for (size_t i = 0; i < recorded->sites.count; i++) {
    by_site[i].place = recorded->sites.items[i];
    if (by_site[i].count)
      *VECTOR_PUSH(&path.sites) = by_site[i];
  }
  VECTOR_SORT(&path.sites, compare_costs);
  free(by_site);
  free(chains);
  return path;
}
