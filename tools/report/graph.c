/* The task graph, for Graphviz. */
#include "output/svg.h"
#include "report/report.h"

#include <err.h>

/* Graphviz takes minutes over more, and nobody could read the result. */
enum { MOST_NODES = 500 };

static const char *fill_of(const operation *op) {
  const char *fill = is_own_wait(op->origin) ? "#eaeef2" : "#ffffff";
  for (const span *s = op->spans; s < op->spans + op->span_count; s++) {
    if (s->activity == KERNEL || s->activity == HOST_TASK)
      return s->activity == KERNEL ? "#cfe6f5" : "#e0d8ee";
    if (is_copy(s))
      fill = "#fbe9c0";
  }
  return fill;
}

static void draw_node(const findings *found, size_t index, FILE *file) {
  const operation *op = &found->recorded->operations.items[index];
  const site *place = found->recorded->sites.items[op->origin->site];
  bool waits = is_own_wait(op->origin);
  fprintf(file, "  n%zu [label=\"%s%ju: ", index,
          rank_prefix(found->recorded, part_of(found->recorded, op->origin)).text,
          (uintmax_t)own_number(found->recorded, op));
  put_dot(file, printable(waits ? reason_names[op->origin->reason] : place->construct, 20).text);
  fputs(op->origin->blocking ? " (blocking)\\n" : "\\n", file);
  put_dot(file, site_label(place, 40).text);
  fprintf(file, "\\n%s\", fillcolor=\"%s\"%s];\n",
          format_duration(waits ? op->origin->end - op->origin->start : op->work).text, fill_of(op),
          found->path.includes[index] ? ", penwidth=2.5" : "");
}

static void draw_order(size_t from, size_t to, FILE *file) {
  fprintf(file, "  n%zu -> n%zu [style=dotted, color=\"" SVG_FAINT "\"];\n", from, to);
}

/* Joins each wait to what its thread created since the wait before, and to what it created next.
 * Dependences imply most of those lines, which are left out. */
static void draw_thread_order(const trace *recorded, size_t count, FILE *file) {
  const operation *all = recorded->operations.items;
  bool has_successor[MOST_NODES] = {0};
  for (size_t to = 0; to < count; to++) {
    size_t latest = 0;
    for (uint32_t i = 0; i < all[to].edge_count; i++) {
      size_t from = recorded->edges.items[all[to].first_edge + i].from;
      has_successor[from] = true;
      latest = from + 1;
    }
    bool joins = waits_for_all(all[to].origin);
    for (size_t from = to; from-- > 0;) {
      const span *earlier = all[from].origin;
      if (earlier->track != all[to].origin->track)
        continue;
      bool stopped_thread = is_own_wait(earlier) || earlier->blocking;
      if (joins ? !has_successor[from] : stopped_thread && latest <= from) {
        draw_order(from, to, file);
        has_successor[from] = true;
      }
      if (joins ? waits_for_all(earlier) : stopped_thread)
        break;
    }
  }
}

void draw_graph(const findings *found, FILE *file) {
  const trace *recorded = found->recorded;
  size_t count = recorded->operations.count;
  if (count > MOST_NODES) {
    warnx("the graph shows the first %d of %zu operations; --operations chooses others", MOST_NODES,
          count);
    count = MOST_NODES;
  }
  fputs("digraph tasks {\n  graph [fontname=\"sans-serif\", fontsize=11, labelloc=t, label=\"",
        file);
  put_dot(file, printable(recorded->command, 80).text);
  fprintf(file,
          "\\n%zu of %zu operations. Thick border: critical path.\\n"
          "Solid: device edge. Dashed: host edge. Dotted: a thread waits.\"];\n"
          "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=10];\n",
          count, recorded->operations.count);
  for (size_t i = 0; i < count; i++)
    draw_node(found, i, file);
  VECTOR_FOREACH (e, &recorded->edges)
    if (e->to < count)
      fprintf(file, "  n%ju -> n%ju%s;\n", (uintmax_t)e->from, (uintmax_t)e->to,
              e->on_host ? " [style=dashed, color=\"#d55e00\"]" : "");
  draw_thread_order(recorded, count, file);
  fputs("}\n", file);
}
