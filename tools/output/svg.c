#include "output/svg.h"
#include "output/text.h"
#include "support/heap.h"

#include <string.h>

enum { LONGEST_TEXT = 96 };

const char *svg_colour(size_t index) {
  static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                        "#d55e00", "#56b4e9", "#7b5ea7", "#8c6d31"};
  return colours[index % COUNT_OF(colours)];
}

void svg_begin(FILE *file, double width, double height) {
  fprintf(file,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
          "viewBox=\"0 0 %.0f %.0f\" font-family=\"sans-serif\" font-size=\"12\">\n",
          width, height, width, height);
  svg_box(file, 0, 0, width, height, "#fff", NULL);
}

void svg_end(FILE *file) {
  fputs("</svg>\n", file);
}

void svg_text(FILE *file, double x, double y, svg_style style, const char *colour,
              const char *text) {
  static const char *const attributes[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\"",
                                           " font-size=\"14\" font-weight=\"bold\""};
  fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\"%s>", x, y, colour, attributes[style]);
  put_xml(file, printable(text, LONGEST_TEXT).text);
  fputs("</text>\n", file);
}

void svg_box(FILE *file, double x, double y, double width, double height, const char *colour,
             const char *tooltip) {
  fprintf(file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"", x, y,
          width, height, colour);
  if (tooltip) {
    fputs("><title>", file);
    put_xml(file, printable(tooltip, LONGEST_TEXT).text);
  }
  fputs(tooltip ? "</title></rect>\n" : "/>\n", file);
}

void svg_line(FILE *file, double x1, double y1, double x2, double y2, const char *colour,
              double thickness) {
  fprintf(file, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%g\"/>\n", x1, y1,
          x2, y2, colour, thickness);
}

void svg_key(FILE *file, svg_legend *legend, const char *colour, const char *text) {
  phrase shown = printable(text, 26);
  double width = 34 + 6.6 * (double)strlen(shown.text);
  if (legend->x + width > legend->right) {
    legend->x = legend->left;
    legend->y += 18;
  }
  svg_box(file, legend->x, legend->y - 10, 11, 11, colour, NULL);
  svg_text(file, legend->x + 16, legend->y, SVG_LEFT, SVG_INK, shown.text);
  legend->x += width;
}
