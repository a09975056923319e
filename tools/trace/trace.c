/* Choosing a trace, and the tables of its sites and tracks. */
#include "trace/trace.h"

#include <ctype.h>
#include <err.h>
#include <search.h>
#include <string.h>

const char *const activity_names[ACTIVITIES] = {"kernel",    "copy_in", "copy_out", "copy_across",
                                                "host_task", "create",  "wait"};
const char *const reason_names[REASONS] = {"taskwait",  "taskgroup", "barrier",
                                           "depend",    "blocking",  "throttle",
                                           "host_edge", "host_data", "admission"};

void heap_exhausted(void) {
  errx(EXIT_FAILURE, "the trace is too large for the memory available; take a part of it with "
                     "--operations FIRST-LAST");
}

static void parse_range(const struct argp_state *state, char *text, trace *recorded) {
  char *at = text;
  if (isdigit((unsigned char)*at))
    recorded->first = strtoull(at, &at, 10);
  bool has_dash = *at == '-';
  if (has_dash && isdigit((unsigned char)*++at))
    recorded->last = strtoull(at, &at, 10);
  if (!has_dash || *at || recorded->first > recorded->last)
    argp_error(state, "'%s' is not a range such as 100-200, 100- or -200", text);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  trace *recorded = state->input;
  if (key == ARGP_KEY_INIT) {
    recorded->last = UINT64_MAX;
  } else if (key == 'n') {
    parse_range(state, argument, recorded);
  } else if (key == ARGP_KEY_ARG) {
    recorded->name = recorded->name ? recorded->name : argument;
    add_part(recorded, argument);
  } else if (key == ARGP_KEY_NO_ARGS) {
    argp_error(state, "no trace; `sluice run --trace FILE -- PROGRAM` records one");
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

const struct argp trace_parser = {
    .options = (const struct argp_option[]){{"operations", 'n', "FIRST-LAST", 0,
                                             "Use only these operations, counted from 1", 0},
                                            {0}},
    .parser = parse_option,
    .args_doc = "TRACE...",
};

static int compare_sites(const void *left, const void *right) {
  const site *a = left, *b = right;
  int order = ORDER(a->line, b->line);
  order = order ? order : strcmp(a->construct, b->construct);
  order = order ? order : strcmp(a->file, b->file);
  return order ? order : strcmp(a->kernel, b->kernel);
}

uint32_t find_site(trace *recorded, site wanted) {
  site **found = tfind(&wanted, &recorded->site_tree, compare_sites);
  if (found)
    return (*found)->index;
  site *added = heap_zeroed(sizeof *added + strlen(wanted.file) + strlen(wanted.kernel) +
                            strlen(wanted.construct) + 3);
  char *file = (char *)(added + 1), *kernel = stpcpy(file, wanted.file) + 1;
  char *construct = stpcpy(kernel, wanted.kernel) + 1;
  stpcpy(construct, wanted.construct);
  *added = (site){file, kernel, construct, wanted.line, recorded->sites.count};
  *VECTOR_PUSH(&recorded->sites) = added;
  heap_checked(tsearch(added, &recorded->site_tree, compare_sites));
  return added->index;
}

static int compare_tracks(const void *left, const void *right) {
  const track *a = left, *b = right;
  if (a->part != b->part)
    return ORDER(a->part, b->part);
  return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->thread, b->thread);
}

track *find_track(trace *recorded, uint32_t part_index, long long process, long long thread) {
  track wanted = {part_index, process, thread, .index = recorded->tracks.count};
  track **found = tfind(&wanted, &recorded->track_tree, compare_tracks);
  if (found)
    return *found;
  track *added = heap_zeroed(sizeof *added);
  *added = wanted;
  *VECTOR_PUSH(&recorded->tracks) = added;
  heap_checked(tsearch(added, &recorded->track_tree, compare_tracks));
  return added;
}

/* clang names a kernel __omp_offloading_DEVICE_INODE_FUNCTION_lLINE. */
static phrase function_of(const char *kernel) {
  int skipped = 0;
  sscanf(kernel, "__omp_offloading_%*x_%*x_%n", &skipped);
  const char *function = kernel + skipped, *line = strrchr(function, '_');
  bool has_line = skipped && line && line[1] == 'l';
  return format_phrase("%.*s", has_line ? (int)(line - function) : (int)strlen(function), function);
}

phrase site_label(const site *place, size_t characters) {
  if (!*place->file && !*place->kernel)
    return format_phrase("(%s%sno line)", printable(place->construct, 10).text,
                         *place->construct ? ", " : "");
  phrase name = *place->file ? printable(basename(place->file), characters)
                             : printable(function_of(place->kernel).text, characters);
  return printable(format_phrase("%s:%lld", name.text, place->line).text, characters);
}

phrase track_label(const track *where, size_t characters) {
  if (where->name)
    return printable(where->name, characters);
  bool on_host = where->process == HOST_PROCESS;
  if (where->thread != NO_THREAD)
    return format_phrase("%s %lld", on_host ? "thread" : "stream", where->thread);
  return on_host ? format_phrase("host") : format_phrase("device %lld", where->process - 1);
}

phrase rank_prefix(const trace *recorded, const part *one) {
  return is_merged(recorded) ? format_phrase("rank %u, ", one->rank) : (phrase){""};
}

void load_trace(trace *recorded) {
  const part *cut = NULL;
  VECTOR_FOREACH (one, &recorded->parts) {
    read_part(recorded, one, ALL_EVENTS);
    cut = cut || one->complete ? cut : one;
  }
  link_trace(recorded);
  recorded->complete = !cut;
  if (cut)
    warnx("%s is truncated: the program died or is still running, or the file was cut. Using the "
          "%zu operations that are there",
          cut->file, recorded->operations.count);
}

void free_trace(trace *recorded) {
  VECTOR_FOREACH (where, &recorded->tracks)
    free((*where)->name);
  VECTOR_FOREACH (one, &recorded->parts)
    free_part(one);
  free(recorded->parts.items);
  tdestroy(recorded->site_tree, free);
  tdestroy(recorded->track_tree, free);
  free((void *)recorded->sites.items);
  free((void *)recorded->tracks.items);
  free(recorded->spans.items);
  free(recorded->operations.items);
  free(recorded->edges.items);
  free(recorded->policy);
  free(recorded->command);
}
