/* The few shapes that the command's pictures are made of. */
#ifndef SLUICE_TOOLS_SVG_H
#define SLUICE_TOOLS_SVG_H

#include <stdio.h>

#define SVG_INK "#24292f"
#define SVG_FAINT "#6e7781"
#define SVG_GRID "#e1e4e8"

typedef enum { SVG_LEFT, SVG_CENTRE, SVG_RIGHT, SVG_HEADING } svg_style;

/* Colours that stay apart for colour-blind readers. They repeat. */
const char *svg_colour(size_t index);

void svg_begin(FILE *file, double width, double height);
void svg_end(FILE *file);

/* Any text is safe in these. `tooltip` may be null. */
void svg_text(FILE *file, double x, double y, svg_style style, const char *colour,
              const char *text);
void svg_box(FILE *file, double x, double y, double width, double height, const char *colour,
             const char *tooltip);
void svg_line(FILE *file, double x1, double y1, double x2, double y2, const char *colour,
              double thickness);

/* A legend: each key goes to the right of the last, or on a new line of 18 pixels. */
typedef struct {
  double left, right, x, y;
} svg_legend;
void svg_key(FILE *file, svg_legend *legend, const char *colour, const char *text);

#endif
