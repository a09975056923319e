#include "options.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  double factor;
} unit;

int parse_number(const struct argp_state *state, const char *text, int most) {
  char *end;
  long number = strtol(text, &end, 10);
  if (*end || number < 1 || number > most)
    argp_error(state, "'%s' is not a whole number from 1 to %d", text, most);
  return (int)number;
}

/* Negative if `text` is not a number and one of the units. Zero needs no unit. */
static double quantity(const char *text, const unit *units) {
  char *end;
  double number = strtod(text, &end);
  if (end == text)
    return -1;
  end += strspn(end, " ");
  for (; units->name; units++)
    if (strcasecmp(end, units->name) == 0)
      return number * units->factor;
  return number == 0 && !*end ? 0 : -1;
}

double parse_duration(const struct argp_state *state, const char *text) {
  static const unit units[] = {{"ns", 1},   {"us", 1e3}, {"\u00b5s", 1e3},
                               {"ms", 1e6}, {"s", 1e9},  {0}};
  double ns = quantity(text, units);
  if (!(ns >= 0 && ns <= 1e15))
    argp_error(state, "'%s' is not a time such as 500ns, 1.5us, 20ms or 2s", text);
  return ns;
}

double parse_bandwidth(const struct argp_state *state, const char *text) {
  static const unit units[] = {{"", 1},       {"MB/s", 1e-3},         {"GB/s", 1},
                               {"TB/s", 1e3}, {"GiB/s", 1.073741824}, {0}};
  double bytes_per_ns = quantity(text, units);
  if (!(bytes_per_ns >= 1e-6 && bytes_per_ns <= 1e9))
    argp_error(state, "'%s' is not a bandwidth such as 800MB/s or 25GB/s", text);
  return bytes_per_ns;
}

void parse_list(const struct argp_state *state, char *list, const char **items, int *count,
                int most) {
  for (char *item; (item = strsep(&list, ","));) {
    size_t length;
    item += trimmed_span(item, &length) - item;
    item[length] = '\0';
    if (!*item)
      argp_error(state, "a list has an empty item");
    if (*count == most)
      argp_error(state, "'%s' is one too many: a list can have %d items", item, most);
    items[(*count)++] = item;
  }
}
