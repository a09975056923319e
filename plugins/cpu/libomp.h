/* The functions of the process's libomp that kernels may end up in. They are LLVM's own: Sluice's
 * front would take a kernel's tasks and waits for those of the host thread that happens to run it.
 */
#ifndef CPU_LIBOMP_H
#define CPU_LIBOMP_H

#include "abi/kmp.h"
#include "device.h"

/* An outlined region: (int32_t *global_thread, int32_t *thread, one word per captured value). */
typedef void (*outlined_function)(void);
typedef void (*kmp_combiner)(void *, void *);

/* The leading parameters of most entry points, and the arguments that pass them on. */
#define KMP_CALLER const kmp_ident *at, int32_t thread
#define KMP_PASS at, thread

/* X(suffix, type of the bounds, type of the stride) */
#define KMP_LOOP_TYPES(X)                                                                          \
  X(4, int32_t, int32_t) X(4u, uint32_t, int32_t) X(8, int64_t, int64_t) X(8u, uint64_t, int64_t)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists. */
#define KMP_LOOP_FUNCTIONS(suffix, bound, step)                                                    \
  KMP_FUNCTION(void, __kmpc_for_static_init_##suffix, KMP_CALLER, int32_t, int32_t *, bound *,     \
               bound *, step *, step, step)                                                        \
  KMP_FUNCTION(void, __kmpc_dispatch_init_##suffix, KMP_CALLER, int32_t, bound, bound, step, step) \
  KMP_FUNCTION(int, __kmpc_dispatch_next_##suffix, KMP_CALLER, int32_t *, bound *, bound *,        \
               step *)                                                                             \
  KMP_FUNCTION(void, __kmpc_dispatch_fini_##suffix, KMP_CALLER)

typedef struct libomp_functions {
#define KMP_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
#include "libomp.def"
#undef KMP_FUNCTION
} libomp_functions;
/* NOLINTEND(bugprone-macro-parentheses) */

extern libomp_functions libomp;
extern const kmp_ident unknown_location;

/* Fills `libomp`, once. `image` is a loaded image that imports from it. False if it is not there.
 */
bool libomp_find(void *image);
/* After libomp_find. Null if libomp has no such function. */
void *libomp_entry_point(const char *name);

/* Calls body(argument) in a task that libomp sees outside every parallel region, with ICVs of its
 * own. That is on another thread if the caller is inside one. The context goes along. */
void libomp_run_initial_task(void (*body)(void *), void *argument);

#endif
