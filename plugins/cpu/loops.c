/* The distribute construct, and the worksharing loops and sections of a solo thread. */
#include "forward.h"
#include "imports.h"
#include "share.h"

enum {
  DISTRIBUTE_CHUNKED = 91,
  DISTRIBUTE_BLOCKS = 92,
  LOCATION_IS_SECTIONS = 0x400,
  LOCATION_IS_DISTRIBUTE = 0x800,
};

/* Counted in iterations from the loop's start. */
typedef struct team_part {
  cpu_share share;
  uint64_t stride; /* to the team's next share, which may lie beyond the end */
  bool has_last;
} team_part;

static team_part distribute(uint64_t trips, int32_t schedule, int64_t chunk_asked) {
  uint64_t team = this_thread.context->team, teams = this_thread.context->teams;
  if (schedule == DISTRIBUTE_BLOCKS) {
    cpu_share share = share_of(trips, team, teams);
    return (team_part){share, trips, share.count && share.first + share.count == trips};
  }
  uint64_t chunk = chunk_asked < 1 ? 1 : (uint64_t)chunk_asked;
  uint64_t chunks = (trips - 1) / chunk + 1;
  if (team >= chunks)
    return (team_part){{trips, 0}, trips, false};
  /* Nothing reaches further than it must, for the program's counter would overflow. */
  uint64_t first = team * chunk, left = trips - first;
  return (team_part){{first, chunk < left ? chunk : left},
                     team + teams < chunks ? chunk * teams : left,
                     team == (chunks - 1) % teams};
}

/* Otherwise libomp lets the thread that ran the last iteration steal earlier ones afterwards, and
 * lastprivate gets the wrong value. */
static int32_t monotonic(int32_t schedule) {
  enum { MONOTONIC = 1 << 29, NONMONOTONIC = 1 << 30 };
  return (schedule & ~NONMONOTONIC) | MONOTONIC;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `bound` and `step` are types. */
#define LOOP_ENTRY_POINTS(suffix, bound, step)                                                     \
  static void device___kmpc_for_static_init_##suffix(KMP_CALLER, int32_t schedule, int32_t *last,  \
                                                     bound *lower, bound *upper, step *stride,     \
                                                     step increment, step chunk) {                 \
    const cpu_context *context = this_thread.context;                                              \
    bool among_teams = schedule == DISTRIBUTE_BLOCKS || schedule == DISTRIBUTE_CHUNKED;            \
    this_thread.habits.loops += !(at->flags & LOCATION_IS_SECTIONS);                               \
    if (context->in_libomp && !among_teams) {                                                      \
      libomp.__kmpc_for_static_init_##suffix(KMP_PASS, schedule, last, lower, upper, stride,       \
                                             increment, chunk);                                    \
      return;                                                                                      \
    }                                                                                              \
    bool rising = increment > 0;                                                                   \
    *last = rising ? *lower <= *upper : *lower >= *upper;                                          \
    uint64_t start = *lower, span = rising ? (uint64_t)*upper - start : start - (uint64_t)*upper;  \
    *stride = (step)(rising ? span + 1 : -(span + 1));                                             \
    if (!among_teams || context->teams == 1 || !*last)                                             \
      return;                                                                                      \
    uint64_t trips = span / (rising ? (uint64_t)increment : -(uint64_t)increment) + 1;             \
    team_part part = distribute(trips, schedule, chunk);                                           \
    *lower = (bound)(start + part.share.first * increment);                                        \
    *upper = (bound)(start + (part.share.first + part.share.count - 1) * increment);               \
    *stride = (step)(part.stride * increment);                                                     \
    *last = part.has_last;                                                                         \
  }                                                                                                \
                                                                                                   \
  static void device___kmpc_dispatch_init_##suffix(KMP_CALLER, int32_t schedule, bound lower,      \
                                                   bound upper, step stride, step chunk) {         \
    cpu_context *context = this_thread.context;                                                    \
    this_thread.habits.loops++;                                                                    \
    if (context->in_libomp) {                                                                      \
      libomp.__kmpc_dispatch_init_##suffix(KMP_PASS, monotonic(schedule), lower, upper, stride,    \
                                           chunk);                                                 \
      return;                                                                                      \
    }                                                                                              \
    context->loop_pending = stride > 0 ? lower <= upper : lower >= upper;                          \
    context->loop_lower = (int64_t)lower;                                                          \
    context->loop_upper = (int64_t)upper;                                                          \
    context->loop_stride = stride;                                                                 \
  }                                                                                                \
                                                                                                   \
  static int device___kmpc_dispatch_next_##suffix(KMP_CALLER, int32_t *last, bound *lower,         \
                                                  bound *upper, step *stride) {                    \
    cpu_context *context = this_thread.context;                                                    \
    if (context->in_libomp)                                                                        \
      return libomp.__kmpc_dispatch_next_##suffix(KMP_PASS, last, lower, upper, stride);           \
    if (!context->loop_pending)                                                                    \
      return 0;                                                                                    \
    context->loop_pending = false;                                                                 \
    *last = 1;                                                                                     \
    *lower = (bound)context->loop_lower;                                                           \
    *upper = (bound)context->loop_upper;                                                           \
    *stride = (step)context->loop_stride;                                                          \
    return 1;                                                                                      \
  }                                                                                                \
                                                                                                   \
  NOTHING_WHEN_SOLO(__kmpc_dispatch_fini_##suffix)
/* NOLINTEND(bugprone-macro-parentheses) */

KMP_LOOP_TYPES(LOOP_ENTRY_POINTS)
NOTHING_WHEN_SOLO(__kmpc_dispatch_deinit)

static bool libomp_keeps_order(void) {
  return this_thread.context->in_libomp && !this_thread.has_loop_to_itself;
}

static void device___kmpc_ordered(KMP_CALLER) {
  if (libomp_keeps_order())
    libomp.__kmpc_ordered(KMP_PASS);
}

static void device___kmpc_end_ordered(KMP_CALLER) {
  if (libomp_keeps_order())
    libomp.__kmpc_end_ordered(KMP_PASS);
}

static void device___kmpc_for_static_fini(KMP_CALLER) {
  if (this_thread.context->in_libomp && !(at->flags & LOCATION_IS_DISTRIBUTE))
    libomp.__kmpc_for_static_fini(KMP_PASS);
}

#define LOOP_IMPORTS(suffix, bound, step)                                                          \
  REPLACE(__kmpc_for_static_init_##suffix), REPLACE(__kmpc_dispatch_init_##suffix),                \
      REPLACE(__kmpc_dispatch_next_##suffix), REPLACE(__kmpc_dispatch_fini_##suffix),

const cpu_import loop_imports[] = {
    REPLACE(__kmpc_for_static_fini), REPLACE(__kmpc_dispatch_deinit), REPLACE(__kmpc_ordered),
    REPLACE(__kmpc_end_ordered),     KMP_LOOP_TYPES(LOOP_IMPORTS){0},
};
