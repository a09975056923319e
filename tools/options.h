/* Values of options, as people type them. A bad one ends the command with a usage message. */
#ifndef SLUICE_TOOLS_OPTIONS_H
#define SLUICE_TOOLS_OPTIONS_H

#include <argp.h>

int parse_number(const struct argp_state *state, const char *text, int most);
/* "1.5us" or "2 ms", in nanoseconds. */
double parse_duration(const struct argp_state *state, const char *text);
/* "25GB/s", or a plain number of those, in bytes per nanosecond. */
double parse_bandwidth(const struct argp_state *state, const char *text);

/* Cuts `list` at its commas and appends the pieces to `items`, of which there can be `most`. */
void parse_list(const struct argp_state *state, char *list, const char **items, int *count,
                int most);

#endif
