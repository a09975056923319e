/* A token names an issued operation: a position on a stream. Positions on one stream complete in
 * order, so a set of tokens needs only the latest of each stream. */
#ifndef DEPGRAPH_TOKEN_H
#define DEPGRAPH_TOKEN_H

#include "support/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct stream; /* opaque here */

typedef struct token {
  struct stream *stream; /* null: nothing to wait for */
  uint64_t position;
} token;

enum { TOKENS_IN_PLACE = 3 };

/* All zero is empty. */
typedef struct token_set {
  uint32_t count, spilled_capacity;
  token *spilled;
  token in_place[TOKENS_IN_PLACE];
} token_set;

static inline token *tokens_begin(const token_set *set) {
  return set->spilled ? set->spilled : (token *)set->in_place;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared */
#define TOKENS_FOREACH(each, set)                                                                  \
  for (token *each = tokens_begin(set), *each##_end = each + (set)->count; each != each##_end;     \
       each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns false if the set already implied the token. */
static inline bool tokens_add(token_set *set, token added) {
  if (!added.stream)
    return false;
  TOKENS_FOREACH (held, set) {
    if (held->stream != added.stream)
      continue;
    if (held->position >= added.position)
      return false;
    held->position = added.position;
    return true;
  }
  if (set->count == (set->spilled ? set->spilled_capacity : TOKENS_IN_PLACE)) {
    size_t capacity = 2 * (size_t)set->count + 2;
    token *larger = heap_zeroed(sizeof(token) * capacity);
    memcpy(larger, tokens_begin(set), sizeof(token) * set->count);
    free(set->spilled);
    set->spilled = larger;
    set->spilled_capacity = capacity;
  }
  tokens_begin(set)[set->count++] = added;
  return true;
}

static inline void tokens_add_all(token_set *set, const token_set *added) {
  TOKENS_FOREACH (each, added)
    tokens_add(set, *each);
}

static inline void tokens_free(token_set *set) {
  free(set->spilled);
}

#endif
