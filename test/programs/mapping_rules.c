/* Map types, modifiers and reference counts, on scalars and arrays. */
#include "mapping.h"

#include <stdint.h>

enum { N = 16 };

MAPPING_CASE(map_types_copy_only_what_they_name) {
  int to = 1, from = 2, both = 3, scratch = 4;
#pragma omp target map(to : to) map(from : from) map(tofrom : both) map(alloc : scratch) ORDERED
  {
    scratch = 10;
    from = to + scratch;
    both += to;
    to = 0;
  }
  settle();
  CHECK(to == 1 && from == 11 && both == 4 && scratch == 4);
  CHECK(!is_present(&to) && !is_present(&from) && !is_present(&both) && !is_present(&scratch));
}

MAPPING_CASE(only_the_first_and_last_reference_copy) {
  int value = 1;
#pragma omp target enter data map(to : value) ORDERED
  settle();
  value = 2;
#pragma omp target enter data map(to : value) ORDERED
#pragma omp target map(value) ORDERED
  value += 10;
#pragma omp target exit data map(from : value) ORDERED
  settle();
  CHECK(value == 2 && is_present(&value));
#pragma omp target exit data map(from : value) ORDERED
  settle();
  CHECK(value == 11 && !is_present(&value));
}

MAPPING_CASE(always_copies_whatever_the_count) {
  int value = 1;
#pragma omp target enter data map(alloc : value) ORDERED
#pragma omp target map(always, tofrom : value) ORDERED
  value += 10;
  settle();
  CHECK_EQ(value, 11);
  value = 20;
#pragma omp target enter data map(always, close, to : value) ORDERED
#pragma omp target map(present, alloc : value) ORDERED
  value++;
#pragma omp target exit data map(always, present, from : value) ORDERED
  settle();
  CHECK(value == 21 && is_present(&value));
#pragma omp target exit data map(release : value) ORDERED
  settle();
  CHECK(!is_present(&value));
}

MAPPING_CASE(delete_drops_every_reference) {
  int value = 1;
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : value) ORDERED
  }
#pragma omp target map(value) ORDERED
  value = 2;
#pragma omp target exit data map(delete : value) ORDERED
  /* Absent data is ignored. */
#pragma omp target update from(value) ORDERED
#pragma omp target exit data map(from : value) ORDERED
  settle();
  CHECK(value == 1 && !is_present(&value));
}

MAPPING_CASE(hold_is_a_second_count) {
  int value = 1;
#pragma omp target data map(ompx_hold, tofrom : value)
  {
#pragma omp target enter data map(to : value) ORDERED
#pragma omp target map(ompx_hold, tofrom : value) ORDERED
    value = 2;
#pragma omp target exit data map(delete : value) ORDERED
#pragma omp target exit data map(from : value) ORDERED
    settle();
    CHECK(value == 1 && is_present(&value));
#pragma omp target enter data map(to : value) ORDERED
    settle();
  }
  CHECK(value == 1 && is_present(&value));
#pragma omp target exit data map(from : value) ORDERED
  settle();
  CHECK(value == 2 && !is_present(&value));
}

MAPPING_CASE(sections_are_separate_and_may_nest) {
  int values[N] = {0}, *pointer = values;
#pragma omp target enter data map(to : values[2 : 6]) ORDERED
#pragma omp target enter data map(to : pointer[8 : 4]) ORDERED
#pragma omp target map(pointer[3 : 2]) ORDERED
  pointer[4] = 4;
#pragma omp target map(values[8 : 4]) ORDERED
  values[8] = values[11] = 8;
#pragma omp target update from(values[11 : 1]) ORDERED
  settle();
  CHECK(values[4] == 0 && values[8] == 0 && values[11] == 8);
  CHECK(!is_present(&values[1]) && is_present(&values[2]) && is_present(&values[11]));
  CHECK(!is_present(&values[12]));
  /* The last reference may be dropped through a part, and only that part is copied. */
#pragma omp target exit data map(from : values[4 : 1]) map(release : pointer[8 : 4]) ORDERED
  settle();
  CHECK(values[4] == 4 && values[8] == 0 && !is_present(&values[2]) && !is_present(&values[8]));
}

MAPPING_CASE(an_implicit_map_may_overlap_a_section) {
  int values[N] = {[5] = 1};
#pragma omp target enter data map(to : values[4 : 4]) ORDERED
#pragma omp target ORDERED
  values[5] += 10;
  settle();
  CHECK(values[5] == 1 && !is_present(values));
#pragma omp target exit data map(from : values[4 : 4]) ORDERED
  settle();
  CHECK(values[5] == 11 && !is_present(&values[4]));
}

MAPPING_CASE(a_bare_pointer_is_translated_if_it_can_be) {
  int values[N] = {0}, absent = 0, *inside = &values[5], *outside = &absent, *null = NULL;
  uintptr_t seen[2] = {1, 1};
#pragma omp target enter data map(to : values) ORDERED
#pragma omp target map(seen) ORDERED
  {
    inside[1] = 6;
    seen[0] = (uintptr_t)outside;
    seen[1] = (uintptr_t)null;
  }
#pragma omp target map(inside[0 : 0], outside[0 : 0]) ORDERED
  inside[2] = outside ? 7 : 0;
#pragma omp target exit data map(from : values) ORDERED
  settle();
  CHECK(values[6] == 6 && values[7] == 7 && seen[0] == (uintptr_t)&absent && seen[1] == 0);
  CHECK(!is_present(values) && !is_present(&absent));
}

MAPPING_CASE(one_construct_names_the_same_data_twice) {
  int values[N] = {1}, *first = values, *second = values;
#pragma omp target map(first[0 : N], second[0 : N]) ORDERED
  {
    first[1] = 2;
    second[2] = second[0] + 2;
  }
  settle();
  CHECK(values[1] == 2 && values[2] == 3 && !is_present(values));
}

MAPPING_CASE(each_device_has_its_own_copy) {
  const int other = other_device();
  int value = 1;
  SKIP_UNLESS(other != omp_get_default_device(), "needs two devices");
#pragma omp target enter data map(to : value) ORDERED
#pragma omp target map(value) ORDERED
  value += 10;
#pragma omp target device(other) map(value) ORDERED
  value += 100;
  settle();
  CHECK(value == 101 && device_int(&value) == 11 && !omp_target_is_present(&value, other));
#pragma omp target exit data map(delete : value) ORDERED
  settle();
}

MAPPING_CASE(many_scalars_travel_by_value) {
  signed char a = -1;
  short b = -2;
  int c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, m = 13, n = 14;
  long o = 1L << 40, p = 16, q = 17, r = 18;
  float s = 0.5F;
  double t = 0.25, got = 0;
#pragma omp target map(from : got) ORDERED
  {
    got = a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + (double)s + t;
    c = 0;
  }
  settle();
  CHECK(got == (1L << 40) + 150.75 && c == 3);
#pragma omp target defaultmap(tofrom : scalar) ORDERED
  c = 30;
  settle();
  CHECK_EQ(c, 30);
}

MAPPING_CASE(firstprivate_data_stays_out_of_the_table) {
  char odd[3] = {1, 2, 3};
  double small[2] = {4, 5};
  _Alignas(64) int big[1000] = {[999] = 6};
  int sum = 0;
  uintptr_t address = 1;
#pragma omp target enter data map(alloc : small) ORDERED
#pragma omp target firstprivate(odd, small, big) map(from : sum, address) ORDERED
  {
    address = (uintptr_t)big;
    sum = odd[2] + (int)small[1] + big[999];
    odd[2] = small[1] = big[999] = 0;
  }
#pragma omp target exit data map(delete : small) ORDERED
  settle();
  CHECK(sum == 14 && address % 64 == 0 && odd[2] == 3 && small[1] == 5 && big[999] == 6);
}

MAPPING_CASE(device_addresses_can_be_taken_and_used) {
  int values[N] = {0}, *pointer = &values[2], *expected = NULL;
#pragma omp target data map(values)
  {
    expected = device_address(values);
    CHECK(expected && expected != values);
#pragma omp target data use_device_ptr(pointer)
    {
      CHECK(pointer == expected + 2);
#pragma omp target is_device_ptr(pointer) ORDERED
      *pointer = 2;
    }
#pragma omp target data use_device_addr(values)
    {
      CHECK(&values[0] == expected);
#pragma omp target has_device_addr(values) ORDERED
      values[3] = 3;
    }
    settle();
  }
  CHECK(values[2] == 2 && values[3] == 3);
#pragma omp target data map(to : pointer[1 : 4]) use_device_ptr(pointer)
  CHECK(pointer + 1 == device_address(&values[3]));
}

MAPPING_CASE(reductions_in_flight_together_do_not_mix) {
  enum { TERMS = 3000 };
  long sum = 5, other_sum = 0, bins[3] = {0};
  double largest = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : largest) ORDERED
  for (int i = 0; i < TERMS; i++) {
    sum += i;
    largest = i > largest ? i : largest;
  }
#pragma omp target teams distribute parallel for reduction(+ : other_sum) num_teams(2) nowait
  for (int i = 0; i < TERMS; i++)
    other_sum += 2;
#pragma omp target parallel for reduction(+ : bins) ORDERED
  for (int i = 0; i < TERMS; i++)
    bins[i % 3]++;
#pragma omp taskwait
  CHECK(sum == 5 + TERMS * (TERMS - 1) / 2 && largest == TERMS - 1 && other_sum == 2 * TERMS);
  CHECK(bins[0] == TERMS / 3 && bins[2] == TERMS / 3);
}

MAPPING_CASE(teams_and_thread_limits_apply_to_one_construct) {
  const int host_limit = omp_get_thread_limit();
  int teams = 0, threads = 0, host_threads = 0;
#pragma omp target teams num_teams(2) thread_limit(1) map(teams) ORDERED
  if (omp_get_team_num() == 0)
    teams = omp_get_num_teams();
#pragma omp target thread_limit(2) map(threads) ORDERED
#pragma omp parallel
#pragma omp masked
  threads = omp_get_num_threads();
  settle();
  CHECK(teams >= 1 && teams <= 2 && threads >= 1 && threads <= 2);
#pragma omp parallel num_threads(3) reduction(+ : host_threads)
  host_threads++;
  CHECK(host_threads == 3 && omp_get_thread_limit() == host_limit);
}

/* The threads race to be the first to map the table and the last to unmap it. */
CASE(many_threads_map_the_same_data) {
  enum { THREADS = 4, ROUNDS = 200, ENTRIES = 1000 };
  int table[ENTRIES], totals[THREADS] = {0};
  for (int i = 0; i < ENTRIES; i++)
    table[i] = i;
#pragma omp parallel num_threads(THREADS)
  {
    int *total = &totals[omp_get_thread_num()];
    for (int round = 0; round < ROUNDS; round++) {
      if (round % 2) {
#pragma omp target enter data map(to : table) ORDERED
      }
#pragma omp target map(to : table) map(total[0 : 1]) ORDERED
      *total += table[ENTRIES - 1 - round] + round;
      if (round % 2) {
#pragma omp target exit data map(release : table) ORDERED
      }
    }
  }
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(totals[i], ROUNDS * (ENTRIES - 1));
  CHECK(!is_present(table));
}

CASE(many_threads_write_parts_of_one_mapping) {
  enum { THREADS = 4, ROUNDS = 200 };
  int counts[THREADS] = {0};
#pragma omp parallel num_threads(THREADS)
  for (int round = 0, own = omp_get_thread_num(); round < ROUNDS; round++) {
#pragma omp target map(counts) ORDERED
    counts[own]++;
  }
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(counts[i], ROUNDS);
  CHECK(!is_present(counts));
}
