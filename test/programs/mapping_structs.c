/* Struct members, attached pointers, user-defined mappers and declare target variables. */
#include "mapping.h"

#include <stdint.h>

enum { N = 8 };

struct record {
  int before, first, second;
  double aligned;
  int *items;
  int after;
};

MAPPING_CASE(members_are_mapped_and_copied_one_by_one) {
  struct record record = {1, 2, 3, 4, NULL, 5};
#pragma omp target map(to : record.first) map(from : record.second) map(record.aligned) ORDERED
  {
    record.second = record.first + 10;
    record.aligned *= 2;
    record.first = 0;
  }
  settle();
  CHECK(record.before == 1 && record.first == 2 && record.second == 12 && record.aligned == 8);
  CHECK(!is_present(&record.first) && !is_present(&record.aligned));
}

MAPPING_CASE(members_keep_their_alignment) {
  struct record record = {0};
  uintptr_t address = 1;
#pragma omp target map(record.first, record.aligned, address) ORDERED
  address = (uintptr_t)&record.aligned;
  settle();
  CHECK_EQ(address % _Alignof(double), 0);
}

MAPPING_CASE(members_share_the_count_of_their_struct) {
  struct record record = {1, 2, 3, 4, NULL, 5};
  for (int i = 0; i < 2; i++) {
#pragma omp target enter data map(to : record.first, record.second) ORDERED
  }
#pragma omp target map(record.first, record.second) ORDERED
  record.first = record.second = 9;
#pragma omp target exit data map(from : record.first, record.second) ORDERED
  settle();
  CHECK(record.first == 2 && is_present(&record.second) && !is_present(&record.after));
#pragma omp target exit data map(from : record.first) map(release : record.second) ORDERED
  settle();
  CHECK(record.first == 9 && record.second == 3 && !is_present(&record.first));
  for (int i = 0; i < 2; i++) {
#pragma omp target enter data map(to : record.first, record.second) ORDERED
  }
#pragma omp target exit data map(delete : record.first, record.second) ORDERED
  settle();
  CHECK(!is_present(&record.first));
}

MAPPING_CASE(a_pointer_member_is_attached_and_restored) {
  int items[N] = {0};
  struct record record = {.first = 7, .items = items};
#pragma omp target map(record, record.items[2 : 4]) ORDERED
  record.after = record.items[2] = record.items[5] = record.first;
  settle();
  CHECK(record.items == items && record.after == 7 && items[2] == 7 && items[5] == 7);
  CHECK(!is_present(&record) && !is_present(&items[2]));
}

MAPPING_CASE(an_attachment_survives_copies_in_both_directions) {
  int items[N] = {0};
  struct record record = {.items = items};
#pragma omp target enter data map(to : record, record.items[0 : N]) ORDERED
#pragma omp target update to(record) ORDERED
#pragma omp target map(always, tofrom : record) ORDERED
  record.items[1] = 1;
#pragma omp target update from(record) ORDERED
  settle();
  CHECK(record.items == items && items[1] == 0);
  CHECK(device_pointer((void *)&record.items) == device_address(items));
#pragma omp target exit data map(from : record, record.items[0 : N]) ORDERED
  settle();
  CHECK(record.items == items && items[1] == 1 && !is_present(&record) && !is_present(items));
}

MAPPING_CASE(a_stale_attachment_is_rewritten) {
  int first[N] = {0}, second[N] = {0}, filler[N] = {0};
  struct record record = {0};
#pragma omp target enter data map(to : record) ORDERED
  for (int round = 0; round < 3; round++) {
    settle();
    record.items = round == 0 ? first : second;
    /* In the last round the host pointer is the same, but its data has moved on the device. */
    if (round == 2) {
#pragma omp target enter data map(to : filler) ORDERED
    }
#pragma omp target map(record.items[0 : N]) ORDERED
    record.items[0] += round + 1;
  }
#pragma omp target exit data map(from : record, filler) ORDERED
  settle();
  CHECK(first[0] == 1 && second[0] == 5 && filler[0] == 0 && record.items == second);
}

MAPPING_CASE(pointers_are_attached_at_every_level) {
  int items[N] = {0};
  struct record record = {.first = 3, .items = items};
  struct {
    int tag;
    struct record *inner;
  } outer = {4, &record};
#pragma omp target enter data map(to : outer) ORDERED
#pragma omp target enter data map(to : outer.inner[0 : 1]) ORDERED
#pragma omp target enter data map(to : record.items[0 : N]) ORDERED
#pragma omp target ORDERED
  outer.inner->items[1] = outer.tag + outer.inner->first;
#pragma omp target exit data map(from : record.items[0 : N]) ORDERED
#pragma omp target exit data map(from : outer.inner[0 : 1]) ORDERED
#pragma omp target exit data map(from : outer) ORDERED
  settle();
  CHECK(items[1] == 7 && outer.inner == &record && record.items == items);
  CHECK(!is_present(&outer) && !is_present(&record) && !is_present(items));
}

MAPPING_CASE(members_are_reached_through_a_pointer) {
  int items[N] = {0};
  struct record record = {.first = 3, .items = items}, *pointer = &record;
#pragma omp target map(pointer->first, pointer->items, pointer->items[1 : 3]) ORDERED
  pointer->items[3] = pointer->first++;
  settle();
  CHECK(items[3] == 3 && record.first == 4 && record.items == items);
  CHECK(!is_present(&record.first) && !is_present(&items[1]));
}

struct vector {
  int count;
  int *items;
};
#pragma omp declare mapper(struct vector v) map(v, v.items[0 : v.count])
#pragma omp declare mapper(head : struct vector v) map(v.items, v.items[0 : 1])

struct pair {
  struct vector left, right;
  int sum;
};
#pragma omp declare mapper(struct pair p) map(to : p.left) map(p.right) map(from : p.sum)

MAPPING_CASE(a_mapper_serves_every_construct) {
  int items[N] = {1};
  struct vector vector = {N, items};
#pragma omp target enter data map(to : vector) ORDERED
#pragma omp target ORDERED
  vector.items[N - 1] = vector.items[0] + 1;
#pragma omp target update from(vector) ORDERED
  settle();
  CHECK(items[N - 1] == 2 && vector.items == items);
  items[0] = 10;
#pragma omp target update to(vector) ORDERED
#pragma omp target map(vector) ORDERED
  vector.items[1] = vector.items[0] + 1;
#pragma omp target exit data map(from : vector) ORDERED
  settle();
  CHECK(items[1] == 11 && vector.items == items && !is_present(&vector) && !is_present(items));
}

MAPPING_CASE(a_named_mapper_replaces_the_default) {
  int items[N] = {0};
  struct vector vector = {N, items};
#pragma omp target enter data map(mapper(head), to : vector) ORDERED
  settle();
  CHECK(is_present(&items[0]) && !is_present(&items[1]));
#pragma omp target exit data map(mapper(head), delete : vector) ORDERED
  settle();
  CHECK(!is_present(&items[0]) && !is_present((void *)&vector.items));
}

MAPPING_CASE(mappers_nest_and_combine_map_types) {
  int left[N] = {1}, right[N] = {2};
  struct pair pair = {{N, left}, {N, right}, 0};
#pragma omp target map(pair) ORDERED
  pair.sum = pair.left.items[0]++ + pair.right.items[0]++;
  settle();
  CHECK(pair.sum == 3 && left[0] == 1 && right[0] == 3);
  CHECK(pair.left.items == left && pair.right.items == right);
  CHECK(!is_present(&pair) && !is_present(&pair.sum) && !is_present(left) && !is_present(right));
}

static void map_vectors(int count) {
  struct vector *vectors = calloc(count, sizeof *vectors);
  int *items = calloc(count, sizeof *items), wrong = 0;
  if (!vectors || !items)
    abort();
  for (int i = 0; i < count; i++)
    vectors[i] = (struct vector){1, &items[i]};
#pragma omp target map(vectors[0 : count]) ORDERED
  for (int i = 0; i < count; i++)
    vectors[i].items[0] = i + 1;
  settle();
  for (int i = 0; i < count; i++)
    wrong += items[i] != i + 1 || vectors[i].items != &items[i] || is_present(&items[i]);
  CHECK_EQ(wrong, 0);
  CHECK(!is_present(vectors));
  free(vectors);
  free(items);
}

MAPPING_CASE(a_mapper_applies_to_each_element) {
  map_vectors(1);
  map_vectors(5);
}

/* A map type has only 16 bits for the index of its parent. */
CASE(a_mapper_pushes_more_than_65535_components) {
  SKIP_UNLESS(!getenv("MODEL_TWIN"), "a driver model takes seconds over so many copies");
  map_vectors(23000);
}

#pragma omp begin declare target
int global_count = 5;
int *global_pointer;
#pragma omp end declare target
int linked[N];
#pragma omp declare target link(linked)

MAPPING_CASE(a_global_is_always_present) {
  global_count = 100;
  CHECK_EQ(device_int(&global_count), 5);
#pragma omp target map(global_count) ORDERED
  global_count++;
#pragma omp target exit data map(delete : global_count) ORDERED
  settle();
  CHECK(global_count == 100 && is_present(&global_count));
#pragma omp target update from(global_count) ORDERED
  settle();
  CHECK_EQ(global_count, 6);
  global_count = 5;
#pragma omp target update to(global_count) ORDERED
}

MAPPING_CASE(each_device_has_its_own_globals) {
  int seen = 0;
  SKIP_UNLESS(other_device() != omp_get_default_device(), "needs two devices");
#pragma omp target ORDERED
  global_count++;
#pragma omp target device(other_device()) map(from : seen) ORDERED
  seen = global_count;
#pragma omp target ORDERED
  global_count--;
  settle();
  CHECK_EQ(seen, 5);
}

MAPPING_CASE(a_global_pointer_is_attached) {
  int items[N] = {0};
  global_pointer = items;
#pragma omp target enter data map(to : global_pointer[0 : N]) ORDERED
  settle();
  CHECK(device_pointer((void *)&global_pointer) == device_address(items));
#pragma omp target exit data map(release : global_pointer[0 : N]) ORDERED
  settle();
  CHECK(global_pointer == items && !is_present(items));
  global_pointer = NULL;
}

#pragma omp begin declare target
__attribute__((noinline)) static void bump_linked(int by) {
  linked[2] += by;
}
#pragma omp end declare target

MAPPING_CASE(a_link_variable_is_present_only_while_mapped) {
  linked[2] = 1;
  CHECK(!is_present(linked));
  for (int by = 10; by <= 100; by *= 10) {
#pragma omp target map(linked) ORDERED
    bump_linked(by);
  }
  settle();
  CHECK(linked[2] == 111 && !is_present(linked));
}

int where_am_i(int base) {
  return base + !omp_is_initial_device();
}
#pragma omp declare target enter(where_am_i) indirect

MAPPING_CASE(an_indirect_function_is_called_through_its_host_address) {
  int (*function)(int) = where_am_i, result = 0;
#pragma omp target map(from : result) ORDERED
  result = function(10);
  settle();
  CHECK_EQ(result, 11);
}
