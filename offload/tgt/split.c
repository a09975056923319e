/* The split form of a blocking enter data, which lets the program compute during the copies. */
#include "tgt/constructs.h"

#include "sched/failure.h"
#include "sched/issue.h"

struct pending {
  construct construct;
  token token;
};

/* `*handle` is not initialised. */
void __tgt_target_data_begin_mapper_issue(const kmp_ident *where, int64_t device_number,
                                          int32_t count, void **bases, void **begins,
                                          int64_t *sizes, uint64_t *types, const char **names,
                                          void **mappers, struct pending **handle) {
  static const token_set none;
  operation op = {.construct = CONSTRUCT(CONSTRUCT_ENTER_DATA, where),
                  .deferred = true,
                  .maps = {count, bases, begins, sizes, types, names, mappers, NULL}};
  *handle = NULL;
  op.device = construct_device(&op.construct, device_number);
  if (!op.device)
    return;
  issued result;
  do {
    if (issue_deferred(&op, &none, &result))
      construct_failed(&op.construct);
    if (result.outcome != ISSUE_QUEUED && issue_await(result.token))
      device_failed(result.token.stream->device, NULL);
  } while (result.outcome != ISSUE_QUEUED);
  if (token_done(result.token))
    return;
  *handle = heap_zeroed(sizeof **handle);
  **handle = (struct pending){op.construct, result.token};
}

void __tgt_target_data_begin_mapper_wait(int64_t device_number, struct pending **handle) {
  (void)device_number;
  struct pending *pending = *handle;
  if (pending && issue_await(pending->token))
    device_failed(pending->token.stream->device, &pending->construct);
  free(pending);
  *handle = NULL;
}
