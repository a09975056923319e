#include "client/host_writes.h"

#include "support/heap.h"

#include <search.h>
#include <stdint.h>
#include <sys/param.h>

typedef struct span {
  uintptr_t begin, end;
  size_t writes;
  host_write latest;
} span;

static void *disjoint_spans;

static int compare(const void *left, const void *right) {
  const span *a = left, *b = right;
  return (a->begin >= b->end) - (a->end <= b->begin);
}

static span span_of(const void *begin, size_t bytes) {
  return (span){(uintptr_t)begin, (uintptr_t)begin + bytes, .writes = 1};
}

static span *overlapping(span wanted) {
  span **found = tfind(&wanted, &disjoint_spans, compare);
  return found ? *found : NULL;
}

static void drop(span *old) {
  tdelete(old, &disjoint_spans, compare);
  free(old);
}

/* A range that sticks out of the span may meet a second one. */
const host_write *host_writes_overlapping(const void *begin, size_t bytes) {
  static const host_write several;
  span wanted = span_of(begin, bytes);
  const span *found = overlapping(wanted);
  if (!found)
    return NULL;
  return found->begin <= wanted.begin && wanted.end <= found->end ? &found->latest : &several;
}

void host_writes_add(host_write added) {
  span *merged = heap_zeroed(sizeof *merged);
  *merged = span_of(added.begin, added.bytes);
  merged->latest = added;
  for (span *old; (old = overlapping(*merged)); drop(old)) {
    merged->begin = MIN(merged->begin, old->begin);
    merged->end = MAX(merged->end, old->end);
    merged->writes += old->writes;
    if (old->latest.lane != added.lane)
      merged->latest.lane = NULL;
  }
  heap_checked(tsearch(merged, &disjoint_spans, compare));
}

void host_writes_remove(const void *begin, size_t bytes) {
  span *holder = overlapping(span_of(begin, bytes));
  if (holder && --holder->writes == 0)
    drop(holder);
}
