/* Files that a subcommand writes. A failure ends the command with a message. */
#ifndef SLUICE_TOOLS_FILE_H
#define SLUICE_TOOLS_FILE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Its name is "-". */
bool is_standard_output(const char *name);
/* Refuses an output that would replace the input. `output` may be null. */
void protect_input(const char *input, const char *output);

/* Returns null for a null name. */
FILE *open_output(const char *name);
void close_output(FILE *file, const char *name);

/* Writes `root`, releases it and closes the file. */
void finish_json(json_t *root, FILE *file, const char *name);

/* A number, or null where there is none. */
json_t *json_figure(double value);

#endif
