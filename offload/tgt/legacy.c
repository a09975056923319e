/* The launch and data calls of older compilers. Their nowait forms wait for their own dependence
 * lists, and then block. */
#include "tgt/constructs.h"

#include "kmp/front.h"

#define MAPS int32_t count, void **bases, void **begins, int64_t *sizes, uint64_t *types
#define MAPPERS const char **names, void **mappers
#define TEAMS int32_t teams, int32_t threads
#define LISTS                                                                                      \
  int32_t dependence_count, depgraph_dependence *dependences, int32_t unaliased_count,             \
      depgraph_dependence *unaliased
#define WAIT_FOR_LISTS()                                                                           \
  front_wait_deps(&nowhere, llvm.thread(&nowhere), dependence_count, dependences, unaliased_count, \
                  unaliased)

int __tgt_target_kernel(const kmp_ident *where, int64_t device, TEAMS, const void *region,
                        const tgt_kernel_arguments *arguments);

int __tgt_target_kernel_nowait(const kmp_ident *where, int64_t device, TEAMS, const void *region,
                               const tgt_kernel_arguments *arguments, LISTS) {
  WAIT_FOR_LISTS();
  return __tgt_target_kernel(where, device, teams, threads, region, arguments);
}

int __tgt_target_teams_mapper(const kmp_ident *where, int64_t device, const void *region, MAPS,
                              MAPPERS, TEAMS) {
  tgt_kernel_arguments arguments = {1,       count, bases, begins,  sizes,     types, names,
                                    mappers, 0,     0,     {teams}, {threads}, 0};
  return construct_target(CONSTRUCT(CONSTRUCT_TARGET, where), device, region, &arguments);
}

int __tgt_target_teams_nowait_mapper(const kmp_ident *where, int64_t device, const void *region,
                                     MAPS, MAPPERS, TEAMS, LISTS) {
  WAIT_FOR_LISTS();
  return __tgt_target_teams_mapper(where, device, region, count, bases, begins, sizes, types, names,
                                   mappers, teams, threads);
}

int __tgt_target_teams(int64_t device, const void *region, MAPS, TEAMS) {
  return __tgt_target_teams_mapper(NULL, device, region, count, bases, begins, sizes, types, NULL,
                                   NULL, teams, threads);
}

int __tgt_target_teams_nowait(int64_t device, const void *region, MAPS, TEAMS, LISTS) {
  WAIT_FOR_LISTS();
  return __tgt_target_teams(device, region, count, bases, begins, sizes, types, teams, threads);
}

int __tgt_target_mapper(const kmp_ident *where, int64_t device, const void *region, MAPS, MAPPERS) {
  return __tgt_target_teams_mapper(where, device, region, count, bases, begins, sizes, types, names,
                                   mappers, TGT_NO_TEAMS, 0);
}

int __tgt_target_nowait_mapper(const kmp_ident *where, int64_t device, const void *region, MAPS,
                               MAPPERS, LISTS) {
  WAIT_FOR_LISTS();
  return __tgt_target_mapper(where, device, region, count, bases, begins, sizes, types, names,
                             mappers);
}

int __tgt_target(int64_t device, const void *region, MAPS) {
  return __tgt_target_mapper(NULL, device, region, count, bases, begins, sizes, types, NULL, NULL);
}

int __tgt_target_nowait(int64_t device, const void *region, MAPS, LISTS) {
  WAIT_FOR_LISTS();
  return __tgt_target(device, region, count, bases, begins, sizes, types);
}

#define DATA_ENTRY_POINTS(name, kind)                                                              \
  void __tgt_target_data_##name(int64_t device, MAPS) {                                            \
    construct_data(CONSTRUCT(kind, NULL), device,                                                  \
                   (struct map_list){count, bases, begins, sizes, types, NULL, NULL, NULL});       \
  }                                                                                                \
  void __tgt_target_data_##name##_nowait(int64_t device, MAPS, LISTS) {                            \
    WAIT_FOR_LISTS();                                                                              \
    __tgt_target_data_##name(device, count, bases, begins, sizes, types);                          \
  }

DATA_ENTRY_POINTS(begin, CONSTRUCT_ENTER_DATA)
DATA_ENTRY_POINTS(end, CONSTRUCT_EXIT_DATA)
DATA_ENTRY_POINTS(update, CONSTRUCT_UPDATE)

/* A trip count only sizes a launch. LLVM ignores these too. */
void __kmpc_push_target_tripcount(void) {}
void __kmpc_push_target_tripcount_mapper(void) {}
