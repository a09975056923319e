#include "output/file.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool is_standard_output(const char *name) {
  return name && strcmp(name, "-") == 0;
}

void protect_input(const char *input, const char *output) {
  struct stat in, out;
  if (output && stat(input, &in) == 0 && stat(output, &out) == 0 && S_ISREG(in.st_mode) &&
      in.st_dev == out.st_dev && in.st_ino == out.st_ino)
    errx(EXIT_FAILURE, "writing %s would destroy the trace; choose another name", output);
}

FILE *open_output(const char *name) {
  if (!name)
    return NULL;
  FILE *file = is_standard_output(name) ? stdout : fopen(name, "we");
  if (!file)
    err(EXIT_FAILURE, "cannot write %s", name);
  return file;
}

void close_output(FILE *file, const char *name) {
  if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0))
    err(EXIT_FAILURE, "cannot write %s", name);
}

void finish_json(json_t *root, FILE *file, const char *name) {
  if (!root)
    errx(EXIT_FAILURE, "cannot write %s: some text for it is not UTF-8", name);
  json_dumpf(root, file, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
  fputc('\n', file);
  json_decref(root);
  close_output(file, name);
}

json_t *json_figure(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}
