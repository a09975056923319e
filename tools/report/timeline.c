/* The timeline: a row for each thread and stream. A span too narrow to see only adds to its pixel
 * column, which is filled as high as it was busy. So the picture's size is bounded. */
#include "output/svg.h"
#include "report/report.h"

#include <math.h>
#include <search.h>

enum { LEFT = 160, COLUMNS = 720, WIDTH = LEFT + COLUMNS + 30, TOP = 58 };
enum { ROW_HEIGHT = 22, BAR_HEIGHT = 16, MOST_ROWS = 96, NARROWEST_BAR = 2 };

/* From back to front: a wait may lie inside a construct, and a host task inside a wait. */
static const activity layers[] = {CREATE, WAIT, HOST_TASK, KERNEL, COPY_IN, COPY_OUT, COPY_ACROSS};

static const struct {
  const char *name, *colour;
} looks[ACTIVITIES] = {
    [KERNEL] = {"kernel", "#0072b2"},         [COPY_IN] = {"copy to device", "#e69f00"},
    [COPY_OUT] = {"copy to host", "#009e73"}, [COPY_ACROSS] = {"copy across", "#cc79a7"},
    [HOST_TASK] = {"host task", "#7b5ea7"},   [CREATE] = {"in a construct", "#57606a"},
    [WAIT] = {"waiting", "#d0d7de"},
};

typedef struct {
  const track *where;
  float filled[ACTIVITIES][COLUMNS];
} row;

typedef struct {
  const trace *recorded;
  FILE *file;
  double from, to;
  row *rows;
  size_t row_count, rows_left_out;
  row **row_of; /* by track; null if it has none */
  bool shows[ACTIVITIES];
} picture;

static bool is_visible(const picture *p, const span *s) {
  return (s->activity != WAIT || holds_thread(s)) && s->end >= p->from && s->start <= p->to;
}

static double column_at(const picture *p, double time) {
  return fmin(fmax((time - p->from) / (p->to - p->from), 0), 1) * COLUMNS;
}

static double top_of(const picture *p, const row *r) {
  return TOP + ROW_HEIGHT * (double)(r - p->rows);
}

static void add_row_if_used(const void *node, VISIT visit, void *context) {
  picture *p = context;
  const track *where = *(const track *const *)node;
  if ((visit != postorder && visit != leaf) || !p->row_of[where->index])
    return;
  row *added = p->row_count < MOST_ROWS ? &p->rows[p->row_count++] : NULL;
  p->row_of[where->index] = added;
  if (added)
    added->where = where;
  else
    p->rows_left_out++;
}

/* The tree of tracks is in order, with each host or device ahead of its threads or streams. */
static void choose_rows(picture *p) {
  VECTOR_FOREACH (s, &p->recorded->spans)
    if (is_visible(p, s)) {
      p->row_of[s->track] = p->rows;
      p->row_of[p->recorded->tracks.items[s->track]->owner->index] = p->rows;
      p->shows[s->activity] = true;
    }
  twalk_r(p->recorded->track_tree, add_row_if_used, p);
}

static void draw_axis(const picture *p, double bottom) {
  double length = p->to - p->from, step = pow(10, floor(log10(length)));
  step /= length < 2 * step ? 5 : length < 5 * step ? 2 : 1;
  double unit = length >= 2e9 ? 1e9 : length >= 2e6 ? 1e6 : length >= 2e3 ? 1e3 : 1;
  const char *name = unit == 1e9 ? "s" : unit == 1e6 ? "ms" : unit == 1e3 ? "us" : "ns";
  double offset = p->from - p->recorded->start, first = ceil(offset / step) * step;
  for (int tick = 0; first + tick * step <= offset + length; tick++) {
    double time = first + tick * step, x = LEFT + column_at(p, p->recorded->start + time);
    svg_line(p->file, x, TOP, x, bottom + 4, SVG_GRID, 1);
    svg_text(p->file, x, bottom + 18, SVG_CENTRE, SVG_FAINT,
             format_phrase("%.10g %s", time / unit, name).text);
  }
}

static void draw_span(const picture *p, const span *s, row *r) {
  double left = column_at(p, s->start), right = column_at(p, s->end);
  if (right - left < NARROWEST_BAR) {
    for (int column = (int)left; column < right; column++)
      r->filled[s->activity][column] += (float)(fmin(right, column + 1) - fmax(left, column));
    return;
  }
  phrase tooltip = format_phrase(
      "%s, %s, %s", s->activity == WAIT ? reason_names[s->reason] : looks[s->activity].name,
      site_label(p->recorded->sites.items[s->site], 50).text,
      format_duration(s->end - s->start).text);
  svg_box(p->file, LEFT + left, top_of(p, r) + 3, right - left - 0.7, BAR_HEIGHT,
          looks[s->activity].colour, tooltip.text);
}

/* A stream does one thing at a time, so its activities stack. */
static int filled_height(const row *r, activity what, int column, int *base) {
  float below = 0;
  for (activity other = 0; what < HOST_TASK && other < what; other++)
    below += r->filled[other][column];
  float share = r->filled[what][column];
  *base = (int)fminf(BAR_HEIGHT - 1, roundf(below * BAR_HEIGHT));
  return share > 0 ? (int)fminf(BAR_HEIGHT - *base, ceilf(share * BAR_HEIGHT)) : 0;
}

static void draw_columns(const picture *p, const row *r, activity what) {
  bool begun = false;
  for (int column = 0, base; column < COLUMNS; column++) {
    int height = filled_height(r, what, column, &base);
    if (!height)
      continue;
    if (!begun)
      fprintf(p->file, "<path stroke=\"%s\" d=\"", looks[what].colour);
    begun = true;
    fprintf(p->file, "M%d.5 %.0fv-%d", LEFT + column, top_of(p, r) + 3 + BAR_HEIGHT - base, height);
  }
  if (begun)
    fputs("\"/>\n", p->file);
}

static void draw_heading(const picture *p, const findings *found) {
  double copies = 0, hidden = 0;
  VECTOR_FOREACH (use, &found->devices) {
    copies += use->copies;
    hidden += use->hidden;
  }
  const trace *recorded = p->recorded;
  phrase overlap = format_phrase(", %.0f%% of copy time behind kernels", 100 * hidden / copies);
  svg_text(p->file, 12, 24, SVG_HEADING, SVG_INK, printable(recorded->command, 90).text);
  svg_text(p->file, 12, 43, SVG_LEFT, SVG_FAINT,
           format_phrase("%zu operations in %s, policy %s%s%s", recorded->operations.count,
                         format_duration(recorded->end - recorded->start).text,
                         printable(recorded->policy, 20).text, copies > 0 ? overlap.text : "",
                         recorded->complete ? "" : " (truncated)")
               .text);
}

static void draw_labels(const picture *p, double bottom) {
  for (const row *r = p->rows; r < p->rows + p->row_count; r++)
    if (r->where->thread == NO_THREAD)
      svg_text(p->file, 12, top_of(p, r) + 16, SVG_LEFT, SVG_INK,
               format_phrase(
                   "%s%s", rank_prefix(p->recorded, &p->recorded->parts.items[r->where->part]).text,
                   track_label(r->where, 80).text)
                   .text);
    else
      svg_text(p->file, 24, top_of(p, r) + 15, SVG_LEFT, SVG_FAINT, track_label(r->where, 20).text);
  if (p->rows_left_out)
    svg_text(p->file, 12, bottom + 18, SVG_LEFT, SVG_INK,
             format_phrase("%zu more rows", p->rows_left_out).text);
  svg_legend legend = {.left = 12, .right = WIDTH, .x = 12, .y = bottom + 42};
  for (activity what = 0; what < ACTIVITIES; what++)
    if (p->shows[what])
      svg_key(p->file, &legend, looks[what].colour, looks[what].name);
}

void draw_timeline(const findings *found, double from, double to, FILE *file) {
  const trace *recorded = found->recorded;
  picture p = {.recorded = recorded,
               .file = file,
               .from = recorded->start + from,
               .rows = heap_zeroed(MOST_ROWS * sizeof(row)),
               .row_of = heap_zeroed((recorded->tracks.count + 1) * sizeof(row *))};
  p.to = fmax(fmin(recorded->start + to, recorded->end), p.from + 10);
  choose_rows(&p);

  double bottom = top_of(&p, p.rows + p.row_count);
  svg_begin(file, WIDTH, bottom + 56);
  draw_heading(&p, found);
  for (const row *r = p.rows; r < p.rows + p.row_count; r++)
    if (r->where->thread != NO_THREAD)
      svg_box(file, LEFT, top_of(&p, r) + 3, COLUMNS, BAR_HEIGHT, "#f6f8fa", NULL);
  draw_axis(&p, bottom);
  for (size_t i = 0; i < COUNT_OF(layers); i++) {
    VECTOR_FOREACH (s, &recorded->spans)
      if (s->activity == layers[i] && is_visible(&p, s) && p.row_of[s->track])
        draw_span(&p, s, p.row_of[s->track]);
    for (const row *r = p.rows; r < p.rows + p.row_count; r++)
      draw_columns(&p, r, layers[i]);
  }
  draw_labels(&p, bottom);
  svg_end(file);
  free(p.rows);
  free((void *)p.row_of);
}
