/* Reads the list of workloads that comes with the benchmark programs. */
#include "bench.h"
#include "commands.h"
#include "layout.h"

#include <err.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIST_VERSION = 1 };

const char *const kind_names[KINDS] = {"offload", "host", "wall-time", "peak-memory", "graph"};

static void copy_member(char *to, size_t size, const json_t *entry, const char *key) {
  const char *text = json_string_value(json_object_get(entry, key));
  if (!text || (size_t)snprintf(to, size, "%s", text) >= size)
    errx(EXIT_FAILURE, "workloads.json: a \"%s\" is missing or too long", key);
}

static void read_workload(workload *work, const json_t *entry, const char *size) {
  char kind[32];
  copy_member(work->name, sizeof work->name, entry, "name");
  copy_member(work->program, sizeof work->program, entry, "program");
  copy_member(work->arguments, sizeof work->arguments, entry, size);
  copy_member(kind, sizeof kind, entry, "kind");
  for (work->kind = 0; work->kind < GRAPH; work->kind++)
    if (strcmp(kind, kind_names[work->kind]) == 0)
      return;
  errx(EXIT_FAILURE, "workloads.json: %s has the unknown kind \"%s\"", work->name, kind);
}

static bool is_named(const workload *work, const char *name) {
  return strcmp(name, work->name) == 0 || strcmp(name, kind_names[work->kind]) == 0;
}

static void require_known(const session *bench, const char *name) {
  for (size_t i = 0; i < bench->count; i++)
    if (is_named(&bench->workloads[i], name))
      return;
  warnx("'%s' is not a workload for %s. These are:", name, bench->flavour);
  for (size_t i = 0; i < bench->count; i++)
    fprintf(stderr, "  %s\n", bench->workloads[i].name);
  exit(EXIT_USAGE);
}

static void keep_named(session *bench, char **names, int name_count) {
  for (int n = 0; n < name_count; n++)
    require_known(bench, names[n]);
  size_t kept = 0;
  for (size_t i = 0; i < bench->count; i++) {
    bool wanted = name_count == 0;
    for (int n = 0; n < name_count; n++)
      wanted |= is_named(&bench->workloads[i], names[n]);
    if (wanted)
      bench->workloads[kept++] = bench->workloads[i];
  }
  bench->count = kept;
}

void require_program(const session *bench, const workload *work) {
  path program = sluice_path("bench/%s/%s", bench->flavour, work->program);
  if (access(program.text, X_OK) != 0)
    err(EXIT_FAILURE, "%s has not been built for %s: %s", work->name, bench->flavour, program.text);
}

void load_workloads(session *bench, char **names, int name_count) {
  path file = sluice_path("bench/workloads.json");
  json_error_t error;
  json_t *root = json_load_file(file.text, 0, &error), *list, *entry;
  int version;
  if (!root ||
      json_unpack_ex(root, &error, 0, "{s:i, s:o}", "version", &version, "workloads", &list) != 0)
    errx(EXIT_FAILURE, "%s: %s", file.text, error.text);
  if (version != LIST_VERSION)
    errx(EXIT_FAILURE, "%s has version %d, not %d", file.text, version, LIST_VERSION);
  bench->workloads = calloc(json_array_size(list) + 1, sizeof *bench->workloads);
  if (!bench->workloads)
    err(EXIT_FAILURE, "%s", file.text);

  size_t index;
  json_array_foreach (list, index, entry) {
    if (json_object_get(entry, bench->device))
      read_workload(&bench->workloads[bench->count++], entry, bench->tiny ? "tiny" : bench->device);
  }
  json_decref(root);
  keep_named(bench, names, name_count);
  for (size_t i = 0; i < bench->count; i++)
    require_program(bench, &bench->workloads[i]);
}
