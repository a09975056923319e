/* Constructs with many small items, which a GPU copies in batches. A batch must leave alone the
 * data that lies between its members, on either side. */
#include "mapping.h"

enum { SECTIONS = 6, MOST_WORDS = 1500, ROUNDS = 60, RECORDS = 300 };

static int host[SECTIONS][MOST_WORDS], on_host[SECTIONS][MOST_WORDS],
    on_device[SECTIONS][MOST_WORDS];
static unsigned seed = 1;

static int below(int limit) {
  return rand_r(&seed) % limit;
}

/* Often a whole number of 256-byte blocks, which leaves no padding. */
static int some_length(void) {
  return below(3) ? 1 + below(below(2) ? 8 : MOST_WORDS) : 64 * (1 + below(4));
}

static void scramble_host(void) {
  for (int s = 0; s < SECTIONS; s++)
    for (int i = 0; i < MOST_WORDS; i++)
      host[s][i] = on_host[s][i] = below(1000);
}

static void check_host(void) {
  settle();
  CHECK(!memcmp(host, on_host, sizeof host));
}

/* Separate pointers make separate mappings. */
#define WITH_SECTIONS                                                                              \
  int *a = host[0], *b = host[1], *c = host[2], *d = host[3], *e = host[4], *f = host[5];          \
  int n[SECTIONS];                                                                                 \
  for (int s = 0; s < SECTIONS; s++)                                                               \
  n[s] = some_length()

MAPPING_CASE(chain_of_kernels_on_small_sections) {
  for (int round = 0; round < ROUNDS / 4; round++) {
    WITH_SECTIONS;
    scramble_host();
    const int last_b = n[1] - 1, last_d = n[3] - 1, last_f = n[5] - 1, all_c = n[2];
    for (int step = 0; step < 3; step++) {
#pragma omp target map(tofrom : a[0 : n[0]], b[0 : n[1]], d[0 : n[3]], f[0 : n[5]])                \
    map(from : c[0 : n[2]]) map(to : e[0 : n[4]]) ORDERED
      {
        a[0] += e[0] + b[last_b]++ + d[last_d]++;
        f[last_f] += a[0];
        for (int i = 0; i < all_c; i++)
          c[i] = a[0] + i;
      }
      on_host[0][0] += on_host[4][0] + on_host[1][last_b]++ + on_host[3][last_d]++;
      on_host[5][last_f] += on_host[0][0];
      for (int i = 0; i < all_c; i++)
        on_host[2][i] = on_host[0][0] + i;
    }
    check_host();
  }
}

/* Each section is updated wholly, in part or not at all. */
static void choose_parts(const int *n, int *at, int *count, int (*to)[MOST_WORDS],
                         int (*from)[MOST_WORDS]) {
  for (int s = 0; s < SECTIONS; s++) {
    at[s] = below(2) ? 0 : below(n[s]);
    count[s] = below(2) ? n[s] - at[s] : below(4) ? below(n[s] - at[s] + 1) : 0;
    memcpy(&to[s][at[s]], &from[s][at[s]], count[s] * sizeof(int));
  }
}

#define SECTIONS_WHOLE a [0:n[0]], b [0:n[1]], c [0:n[2]], d [0:n[3]], e [0:n[4]], f [0:n[5]]
#define SECTIONS_IN_PART                                                                           \
  a [at[0]:count[0]], b [at[1]:count[1]], c [at[2]:count[2]], d [at[3]:count[3]],                  \
  e [at[4]:count[4]], f [at[5]:count[5]]

MAPPING_CASE(updates_of_some_neighbours) {
  for (int round = 0; round < ROUNDS; round++) {
    WITH_SECTIONS;
    int at[SECTIONS], count[SECTIONS];
    scramble_host();
    memcpy(on_device, host, sizeof host);
#pragma omp target enter data map(to : SECTIONS_WHOLE)
    scramble_host();
    choose_parts(n, at, count, on_device, on_host);
#pragma omp target update to(SECTIONS_IN_PART) ORDERED
    choose_parts(n, at, count, on_host, on_device);
#pragma omp target update from(SECTIONS_IN_PART) ORDERED
    check_host();
#pragma omp target exit data map(from : SECTIONS_WHOLE) ORDERED
    for (int s = 0; s < SECTIONS; s++)
      memcpy(on_host[s], on_device[s], n[s] * sizeof(int));
    check_host();
  }
}

/* The survivor's memory must not go back to the pool with its neighbours'. */
MAPPING_CASE(one_mapping_outlives_its_neighbours) {
  int *a = host[0], *b = host[1], *c = host[2], *d = host[3], *e = host[4], *f = host[5];
  scramble_host();
  int kept = c[0];
#pragma omp target enter data map(to : a[0 : 1], b[0 : 1], c[0 : 1], d[0 : 1]) ORDERED
#pragma omp target exit data map(release : a[0 : 1], b[0 : 1], d[0 : 1]) ORDERED
  settle();
  memset(host, 0xff, sizeof host);
#pragma omp target data map(to : a[0 : 64], b[0 : 64], e[0 : 64], f[0 : 64])
  CHECK_EQ(device_int(c), kept);
#pragma omp target exit data map(release : c[0 : 1])
}

typedef struct record {
  int length, device_only, sum;
  int *values;
} record;
#pragma omp declare mapper(record r) map(r.length, r.sum, r.values[0 : r.length])

MAPPING_CASE(array_of_records_with_a_mapper) {
  static record records[RECORDS];
  static int values[RECORDS][4];
  for (int r = 0; r < RECORDS; r++) {
    records[r] = (record){.length = 1 + r % 3, .device_only = -1, .values = values[r]};
    for (int i = 0; i < 4; i++)
      values[r][i] = r + i;
  }
#pragma omp target map(tofrom : records[0 : RECORDS]) ORDERED
  for (int r = 0; r < RECORDS; r++) {
    records[r].device_only = r;
    for (int i = 0; i < records[r].length; i++)
      records[r].sum += records[r].values[i]++;
  }
  settle();
  for (int r = 0; r < RECORDS; r++) {
    int length = 1 + r % 3;
    CHECK_EQ(records[r].sum, length * r + length * (length - 1) / 2);
    CHECK(records[r].values == values[r] && records[r].device_only == -1);
    for (int i = 0; i < 4; i++)
      CHECK_EQ(values[r][i], r + i + (i < length));
  }
}
