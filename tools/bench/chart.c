/* The results, as a picture: bars of speed for the workloads, curves of efficiency for graphs. */
#include "bench.h"
#include "output/svg.h"

#include <math.h>

enum { WIDTH = 860, MARGIN = 12, LEGEND_TOP = 66, LEGEND_LINE = 18, KEYS_PER_LINE = 4 };

static const char *colour_of(const session *bench, contender who) {
  if (who == LLVM_DEFAULT || who == LLVM_BEST)
    return who == LLVM_BEST ? SVG_INK : "#a8b1bb";
  return svg_colour(who == BY_HAND ? FIRST_POLICY + bench->policies.count : (int)who);
}

/* Where bars are relative to LLVM's best, it has none of its own. */
static bool is_drawn(const session *bench, const workload *work, contender who) {
  return is_shown(bench, work, who) && (who != LLVM_BEST || work->kind == GRAPH);
}

static bool has_key(const session *bench, contender who) {
  for (size_t i = 0; i < bench->count; i++)
    if (is_drawn(bench, &bench->workloads[i], who))
      return true;
  return false;
}

/* Returns where the plot, which is `height` high, begins. */
static double begin_chart(const session *bench, FILE *file, double height, const char *title,
                          const char *sizes) {
  int keys = 0;
  for (contender who = 0; who <= LLVM_BEST; who++)
    keys += has_key(bench, who);
  int lines = (keys + KEYS_PER_LINE - 1) / KEYS_PER_LINE;
  double top = LEGEND_TOP + LEGEND_LINE * lines;
  svg_begin(file, WIDTH, top + height);
  svg_text(file, MARGIN, 24, SVG_HEADING, SVG_INK, title);
  svg_text(file, MARGIN, 43, SVG_LEFT, SVG_FAINT,
           format_phrase("%s programs, %s, medians of up to %d runs", bench->flavour, sizes,
                         bench->repetitions)
               .text);
  if (bench->label)
    svg_text(file, WIDTH - MARGIN, 43, SVG_RIGHT, SVG_FAINT, printable(bench->label, 50).text);
  svg_legend legend = {.left = MARGIN, .right = WIDTH, .x = MARGIN, .y = LEGEND_TOP};
  for (contender who = 0; who <= LLVM_BEST; who++)
    if (has_key(bench, who))
      svg_key(file, &legend, colour_of(bench, who), contender_name(bench, who));
  return top;
}

/* Maps the logarithm of a value to a coordinate. */
typedef struct {
  double least, most, from, to;
} scale;

static double place(const scale *axis, double value) {
  double share =
      axis->most > axis->least ? log(value / axis->least) / log(axis->most / axis->least) : 0.5;
  return axis->from + (axis->to - axis->from) * fmin(fmax(share, 0), 1);
}

enum { BAR_PITCH = 13, GROUP_GAP = 9 };

static void draw_bar(const session *bench, FILE *file, const scale *axis, double y,
                     const workload *work, contender who) {
  const series *runs = &work->by[who];
  double best = credited_time(work, LLVM_BEST), speed = best / credited_time(work, who);
  double one = place(axis, 1), middle = y + BAR_PITCH / 2.0;
  if (isnan(speed)) {
    svg_text(file, one + 5, y + 11, SVG_LEFT, colour_of(bench, who),
             failures(runs) ? outcome_names[runs->last_failure] : "no comparison");
    return;
  }
  double x = place(axis, speed), fastest = place(axis, best / runs->samples[0]);
  double slowest = place(axis, best / runs->samples[runs->runs[SUCCEEDED] - 1]);
  svg_box(file, fmin(x, one), y + 1, fmax(fabs(x - one), 2), BAR_PITCH - 2, colour_of(bench, who),
          contender_name(bench, who));
  svg_line(file, slowest, middle, fastest, middle, SVG_INK, 1);
  svg_text(file, fmax(fastest, one) + 5, y + 11, SVG_LEFT, SVG_INK,
           format_phrase(speed < 0.1 ? "%.2gx" : "%.2fx", speed).text);
}

static void draw_speeds(const session *bench, FILE *file) {
  scale axis = {.least = 0.5, .most = 2, .from = 150, .to = WIDTH - 70};
  double height = 0;
  for (const workload *work = bench->workloads; work < bench->workloads + bench->count; work++) {
    height += GROUP_GAP;
    for (contender who = 0; who < CONTENDERS; who++)
      if (is_drawn(bench, work, who)) {
        double speed = credited_time(work, LLVM_BEST) / credited_time(work, who);
        axis.least = fmin(axis.least, exp2(floor(log2(speed))));
        axis.most = fmax(axis.most, exp2(ceil(log2(speed))));
        height += BAR_PITCH;
      }
  }
  double y = begin_chart(bench, file, height + 30,
                         "Speed relative to LLVM at its best; lines span all runs",
                         bench->tiny ? "tiny sizes" : "full sizes");
  for (int power = ilogb(axis.least); power <= ilogb(axis.most); power++) {
    double x = place(&axis, exp2(power));
    svg_line(file, x, y - 4, x, y + height, power ? SVG_GRID : SVG_INK, 1);
    svg_text(file, x, y + height + 16, SVG_CENTRE, SVG_FAINT,
             format_phrase(power < 0 ? "1/%g" : "%gx", exp2(fabs((double)power))).text);
  }
  for (const workload *work = bench->workloads; work < bench->workloads + bench->count; work++) {
    svg_line(file, MARGIN, y - 4, WIDTH - MARGIN, y - 4, SVG_GRID, 1);
    svg_text(file, MARGIN, y + 11, SVG_LEFT, SVG_INK, work->name);
    for (contender who = 0; who < CONTENDERS; who++)
      if (is_drawn(bench, work, who)) {
        draw_bar(bench, file, &axis, y, work, who);
        y += BAR_PITCH;
      }
    y += GROUP_GAP;
  }
}

enum { PANEL_WIDTH = WIDTH / 2, PANEL_HEIGHT = 240, PLOT_HEIGHT = 180 };

static void draw_panel(const session *bench, FILE *file, const workload *shortest, double left,
                       double top) {
  const workload *end = shortest + bench->sweep.length_count;
  scale axis = {shortest->task_ns, end[-1].task_ns, left + 56, left + PANEL_WIDTH - 24};
  double bottom = top + 24 + PLOT_HEIGHT;
  svg_text(file, axis.from, top + 14, SVG_LEFT, SVG_INK, shortest->shape);
  for (int percent = 0; percent <= 100; percent += 25) {
    double y = bottom - PLOT_HEIGHT * percent / 100.0;
    svg_line(file, axis.from, y, axis.to, y, percent == 50 ? SVG_FAINT : SVG_GRID, 1);
    svg_text(file, axis.from - 8, y + 4, SVG_RIGHT, SVG_FAINT, format_phrase("%d%%", percent).text);
  }
  for (const workload *work = shortest; work < end; work++)
    svg_text(file, place(&axis, work->task_ns), bottom + 18, SVG_CENTRE, SVG_FAINT,
             format_phrase("%g", 1e-3 * work->task_ns).text);

  for (int who = LLVM_BEST; who >= 0; who--) {
    double last_x = NAN, last_y = NAN;
    for (const workload *work = shortest; work < end && is_drawn(bench, work, who); work++) {
      double share = efficiency(work, who), x = place(&axis, work->task_ns);
      double y = bottom - PLOT_HEIGHT * (share > 1.05 ? 1.05 : share);
      if (!isnan(y))
        svg_box(file, x - 2.5, y - 2.5, 5, 5, colour_of(bench, who), contender_name(bench, who));
      if (!isnan(y + last_y))
        svg_line(file, last_x, last_y, x, y, colour_of(bench, who), 2);
      last_x = x;
      last_y = y;
    }
  }
}

static void draw_efficiencies(const session *bench, FILE *file) {
  int panels = (int)bench->count / bench->sweep.length_count, lines = (panels + 1) / 2;
  double top = begin_chart(bench, file, lines * PANEL_HEIGHT, "Efficiency by task length in us",
                           describe_sweep(&bench->sweep).text);
  for (int i = 0; i < panels; i++) {
    int column = i % 2, line = i / 2;
    draw_panel(bench, file, &bench->workloads[i * bench->sweep.length_count], column * PANEL_WIDTH,
               top + line * PANEL_HEIGHT);
  }
}

void draw_chart(const session *bench, FILE *file) {
  (bench->of_graphs ? draw_efficiencies : draw_speeds)(bench, file);
  svg_end(file);
}
