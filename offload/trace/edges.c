#include "trace/edges.h"

#include "support/hash.h"
#include "trace/json.h"

enum {
  WINDOW = 1 << 15,        /* operations that a later one can depend on */
  REMEMBERED = 3 * WINDOW, /* an edge may wait for another window and a batch to be drawn */
  FAMILY_BITS = 14,
  MOST_UNDRAWN = 1 << 18,
};

/* Siblings. It exists while one of them is in the window. */
struct family {
  depgraph graph;
  uint64_t siblings;
  struct family *next;
};

struct member {
  depgraph_node vertex;
  uint64_t id;
  struct family *family; /* null if it is in no graph */
};

struct ends {
  uint32_t id; /* its low bits */
  uint8_t parts_seen;
  bool has_main, complete;
  spot created, first, last;
};

struct edge {
  uint64_t from, to;
  bool on_device;
};

static struct family *families[1 << FAMILY_BITS];
static struct member *window;
static struct ends *remembered;
static VECTOR(struct edge) undrawn;
static uint64_t last_id, drawn;

static void note_edge(const depgraph_node *from, const depgraph_node *to, bool on_device) {
  if (undrawn.count == MOST_UNDRAWN)
    edges_draw(true);
  *VECTOR_PUSH(&undrawn) =
      (struct edge){((const struct member *)from)->id, ((const struct member *)to)->id, on_device};
}

static struct family **link_to(uint64_t siblings) {
  struct family **link = &families[hash_address(siblings, FAMILY_BITS)];
  while (*link && (*link)->siblings != siblings)
    link = &(*link)->next;
  return link;
}

static struct family *family_of(uint64_t siblings) {
  struct family **link = link_to(siblings);
  if (!*link) {
    *link = heap_zeroed(sizeof **link);
    depgraph_init(&(*link)->graph);
    (*link)->graph.report_edge = note_edge;
    (*link)->siblings = siblings;
  }
  return *link;
}

static void forget(struct member *member, depgraph_effects *effects) {
  struct family *family = member->family;
  member->family = NULL;
  depgraph_completed(&family->graph, &member->vertex, effects);
  if (!TAILQ_EMPTY(&family->graph.nodes))
    return;
  *link_to(family->siblings) = family->next;
  depgraph_destroy(&family->graph);
  free(family);
}

void edges_add_operation(const record *added, const depgraph_dependence *dependences) {
  if (!window) {
    window = heap_zeroed(WINDOW * sizeof *window);
    remembered = heap_zeroed(REMEMBERED * sizeof *remembered);
  }
  last_id = added->op.id;
  remembered[last_id % REMEMBERED] = (struct ends){.id = (uint32_t)last_id};
  struct member *member = &window[last_id % WINDOW];
  depgraph_effects effects;
  depgraph_effects_init(&effects);
  if (member->family)
    forget(member, &effects);
  if (!added->dependence_count)
    return;
  member->id = last_id;
  member->family = family_of(added->siblings);
  depgraph *graph = &member->family->graph;
  depgraph_add(graph, &member->vertex, added->place);
  (added->only_follows ? depgraph_follow : depgraph_depend)(
      graph, &member->vertex, (depgraph_dependences){dependences, added->dependence_count},
      &effects);
  depgraph_release(graph, &member->vertex, &effects);
}

uint64_t edges_last_operation(void) {
  return last_id;
}

/* Never null: what is said of a forgotten operation goes nowhere. */
static struct ends *ends_of(uint64_t id) {
  static struct ends nowhere_at_all;
  struct ends *ends = &remembered[id % REMEMBERED];
  return ends->id == (uint32_t)id ? ends : &nowhere_at_all;
}

void edges_note_creation(uint64_t id, spot start) {
  ends_of(id)->created = start;
}

/* An arrow belongs to the event that encloses it, so it starts just inside the end. */
void edges_note_part(uint64_t id, spot start, uint64_t end_ns, bool is_main, unsigned parts) {
  struct ends *ends = ends_of(id);
  if (is_main || (!ends->has_main && (!ends->parts_seen || start.ns < ends->first.ns)))
    ends->first = start;
  if (end_ns > ends->last.ns)
    ends->last = (spot){start.pid, start.tid, end_ns - (end_ns > start.ns)};
  ends->has_main |= is_main;
  ends->complete = ++ends->parts_seen == parts;
}

void edges_note_no_parts(uint64_t id) {
  ends_of(id)->complete = true;
}

static char *put_flow(char *at, const struct edge *edge) {
  at = edge->on_device ? JSON_TEXT(at, "\",\"cat\":\"edge\",\"name\":\"device\",\"id\":")
                       : JSON_TEXT(at, "\",\"cat\":\"edge\",\"name\":\"host\",\"id\":");
  return JSON_TEXT(json_number(at, drawn), ",");
}

/* A viewer drops an arrow that points back in time. */
static void draw(const struct edge *edge) {
  const struct ends *from = ends_of(edge->from), *to = ends_of(edge->to);
  spot head = to->parts_seen ? to->first : to->created;
  spot tail = from->parts_seen && from->last.ns <= head.ns ? from->last : from->created;
  if (!head.tid)
    head = tail.tid ? tail : (spot){.tid = 1};
  if (!tail.tid)
    tail = head;
  drawn++;
  char *at = output_spot(put_flow(JSON_TEXT(output_line(), "{\"ph\":\"s"), edge), tail);
  at = JSON_TEXT(put_flow(JSON_TEXT(at, "},\n{\"ph\":\"f"), edge), "\"bp\":\"e\",");
  at = json_number(JSON_TEXT(output_spot(at, head), ",\"args\":{\"from\":"), edge->from);
  at = json_number(JSON_TEXT(at, ",\"to\":"), edge->to);
  output_commit(JSON_TEXT(at, "}},\n"));
}

static bool is_known(uint64_t id) {
  const struct ends *ends = ends_of(id);
  return ends->complete && (ends->parts_seen || ends->created.tid);
}

void edges_draw(bool all) {
  size_t kept = 0;
  VECTOR_FOREACH (edge, &undrawn) {
    if (all || edge->to + WINDOW < last_id || (is_known(edge->to) && is_known(edge->from)))
      draw(edge);
    else
      undrawn.items[kept++] = *edge;
  }
  undrawn.count = kept;
}
