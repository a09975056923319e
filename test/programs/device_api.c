/* The omp_target_* routines, and interop objects. */
#include "steps.h"

#include <dlfcn.h>

enum { N = 64 };

/* An extension of LLVM's that omp.h does not declare. */
void *llvm_omp_target_alloc_host(size_t, int);
void llvm_omp_target_free_host(void *, int);

static unsigned *device_words(size_t count, int device) {
  unsigned *words = omp_target_alloc(count * sizeof *words, device);
  if (!words)
    abort();
  return words;
}

CASE(the_host_comes_after_the_devices) {
  const int host = omp_get_initial_device();
  int value = 0;
  CHECK(omp_get_num_devices() > 0 && host == omp_get_num_devices());
  CHECK(omp_get_device_num() == host && omp_is_initial_device());
  CHECK(omp_target_is_present(&value, host) && omp_get_mapped_ptr(&value, host) == &value);
  unsigned *word = device_words(1, host);
  *word = 1;
  omp_target_free(word, host);
}

CASE(a_kernel_knows_its_device) {
  for (int device = 0; device < omp_get_num_devices(); device++) {
    int number = -1;
#pragma omp target device(device) map(from : number) nowait
    number = omp_get_device_num();
#pragma omp taskwait
    CHECK_EQ(number, device);
  }
}

CASE(allocations_fail_with_null) {
  const int device = omp_get_default_device();
  CHECK(omp_target_alloc(0, device) == NULL);
  CHECK(omp_target_alloc((size_t)1 << 50, device) == NULL);
  omp_target_free(NULL, device);
  omp_target_free(device_words(1, device), device);
}

CASE(copies_go_in_every_direction_with_offsets) {
  const int host = omp_get_initial_device(), one = omp_get_default_device(), two = other_device();
  unsigned source[N], result[N] = {0}, *first = device_words(N, one),
                      *second = device_words(N, two);
  for (int i = 0; i < N; i++)
    source[i] = i;
  CHECK_EQ(omp_target_memcpy(first, source, 32, 4, 8, one, host), 0);
  CHECK_EQ(omp_target_memcpy(first, first, 32, 64, 4, one, one), 0);
  CHECK_EQ(omp_target_memcpy(second, first, 32, 12, 64, two, one), 0);
  CHECK(omp_target_memset(second + 4, 0x11, 4, two) == second + 4);
  CHECK_EQ(omp_target_memcpy(result, second, 32, 0, 12, host, two), 0);
  CHECK_EQ(omp_target_memcpy(result, result, 4, 40, 0, host, host), 0);
  CHECK_EQ(omp_target_memcpy(first, source, 0, 0, 0, one, host), 0);
  CHECK(result[0] == 2 && result[1] == 0x11111111 && result[7] == 9 && result[8] == 0);
  CHECK_EQ(result[10], 2);
  omp_target_free(first, one);
  omp_target_free(second, two);
}

/* A box of 2 x 2 x 3 goes from a host array through a device array of another shape, and back. */
static void copy_box(bool deferred, int delay) {
  const int host = omp_get_initial_device(), device = omp_get_default_device();
  size_t volume[] = {2, 2, 3}, host_shape[] = {3, 4, 5}, host_at[] = {1, 2, 1};
  size_t device_shape[] = {4, 3, 4}, device_at[] = {2, 0, 1};
  unsigned source[3][4][5], result[3][4][5] = {0}, *middle = device_words(48, device);
  for (int i = 0; i < 60; i++)
    ((unsigned *)source)[i] = i + 1;
  const unsigned corner = step(source[1][2][1], 1);
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : source[1][2][1])
  device_step(&source[1][2][1], 1, delay);
  if (deferred) {
    CHECK(!omp_target_memcpy_rect_async(middle, source, sizeof *middle, 3, volume, device_at,
                                        host_at, device_shape, host_shape, device, host, 1,
                                        &order));
    CHECK(!omp_target_memcpy_rect_async(result, middle, sizeof *middle, 3, volume, host_at,
                                        device_at, host_shape, device_shape, host, device, 1,
                                        &order));
    /* The description of the box is the caller's again once the call has returned. */
    volume[0] = 0;
  } else {
#pragma omp taskwait
    CHECK(!omp_target_memcpy_rect(middle, source, sizeof *middle, 3, volume, device_at, host_at,
                                  device_shape, host_shape, device, host));
    CHECK(!omp_target_memcpy_rect(result, middle, sizeof *middle, 3, volume, host_at, device_at,
                                  host_shape, device_shape, host, device));
  }
#pragma omp taskwait
#pragma omp depobj(order) destroy
  CHECK_EQ(result[1][2][1], corner);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 4; j++)
      for (int k = 0; k < 5; k++)
        CHECK_EQ(result[i][j][k], i >= 1 && j >= 2 && k >= 1 && k <= 3 ? source[i][j][k] : 0);
  omp_target_free(middle, device);
}

CASE(rectangular_copies) {
  CHECK(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL,
                               omp_get_default_device(), omp_get_initial_device()) >= 3);
  copy_box(false, SHORT);
}

PACED_CASE(deferred_rectangular_copies) {
  copy_box(true, delay);
}

PACED_CASE(deferred_copies_are_links_of_a_chain) {
  const int host = omp_get_initial_device(), one = omp_get_default_device(), two = other_device();
  unsigned value = 0, unrelated, *first = device_words(2, one), *second = device_words(2, two);
  unsigned result[2] = {0};
  omp_depend_t order[2];
#pragma omp depobj(order[0]) depend(in : result)
#pragma omp depobj(order[1]) depend(inout : value)
  omp_event_handle_t obstacle = hold(&unrelated);
  device_step(&value, 1, delay);
  CHECK(!omp_target_memcpy_async(first, &value, sizeof value, 0, 0, one, host, 2, order));
#pragma omp target device(one) is_device_ptr(first) nowait depend(inout : value)
  {
    slow_step(first, 2, delay);
    first[1] = 0;
  }
  CHECK(omp_target_memset_async(first + 1, 1, sizeof value, one, 2, order) == first + 1);
  CHECK(!omp_target_memcpy_async(second, first, sizeof result, 0, 0, two, one, 2, order));
#pragma omp target device(two) is_device_ptr(second) nowait depend(inout : value)
  slow_step(second, 3, delay);
  CHECK(!omp_target_memcpy_async(result, second, sizeof result, 0, 0, host, two, 2, order));
#pragma omp taskwait depend(in : value)
  CHECK_EQ(result[0], after_steps(3));
  CHECK_EQ(result[1], 0x01010101);
  omp_fulfill_event(obstacle);
  /* With no dependences, it is still a child task. */
  CHECK(!omp_target_memcpy_async(&value, first, sizeof value, 0, 0, host, one, 0, NULL));
#pragma omp taskwait
  CHECK_EQ(value, after_steps(2));
#pragma omp depobj(order[0]) destroy
#pragma omp depobj(order[1]) destroy
  omp_target_free(first, one);
  omp_target_free(second, two);
}

CASE(a_deferred_copy_does_not_block_its_caller) {
  const int host = omp_get_initial_device();
  unsigned value = 0, copy = 0;
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : value)
  omp_event_handle_t obstacle = hold(&value);
  CHECK(!omp_target_memcpy_async(&copy, &value, sizeof value, 0, 0, host, host, 1, &order));
#pragma omp depobj(order) destroy
  value = 7;
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(copy, 7);
}

CASE(an_associated_pointer_stays_until_it_is_disassociated) {
  const int device = omp_get_default_device();
  unsigned value = 0, *storage = device_words(4, device);
  CHECK_EQ(omp_target_associate_ptr(&value, storage, sizeof value, 8, device), 0);
  CHECK_EQ(omp_target_associate_ptr(&value, storage, sizeof value, 8, device), 0);
  CHECK(omp_get_mapped_ptr(&value, device) == storage + 2);
#pragma omp target update to(value) nowait depend(inout : value)
  device_step(&value, 1, SLOW);
#pragma omp target exit data map(delete : value) depend(inout : value)
  CHECK(value == 0 && is_present(&value));
  CHECK_EQ(omp_target_disassociate_ptr(&value, device), 0);
  CHECK(!is_present(&value) && !omp_get_mapped_ptr(&value, device));
  CHECK(!omp_target_memcpy(&value, storage, sizeof value, 0, 8, omp_get_initial_device(), device));
  CHECK_EQ(value, 1);
  omp_target_free(storage, device);
}

CASE(misuse_of_associations_is_refused) {
  const int device = omp_get_default_device();
  unsigned value = 0, *storage = device_words(4, device);
  CHECK(omp_target_disassociate_ptr(&value, device) != 0);
#pragma omp target data map(value)
  {
    CHECK(omp_target_associate_ptr(&value, storage, sizeof value, 0, device) != 0);
    CHECK(omp_target_disassociate_ptr(&value, device) != 0);
  }
  CHECK(!is_present(&value));
  omp_target_free(storage, device);
}

PACED_CASE(pinned_host_memory_can_be_mapped) {
  const int device = omp_get_default_device();
  unsigned *value = llvm_omp_target_alloc_host(sizeof *value, device);
  if (!CHECK(value))
    return;
  *value = 0;
  device_step(value, 1, delay);
  device_step(value, 2, SHORT);
#pragma omp taskwait
  CHECK_EQ(*value, after_steps(2));
  llvm_omp_target_free_host(value, device);
}

/* LLVM 19 lacks the routine, so a program linked against it can only look it up. */
CASE(host_memory_is_accessible_to_the_host) {
  int (*is_accessible)(const void *, size_t, int) = dlsym(RTLD_DEFAULT, "omp_target_is_accessible");
  int value = 0;
  CHECK(is_accessible && is_accessible(&value, sizeof value, omp_get_initial_device()));
}

CASE(an_interop_object_describes_its_device) {
  const int device = other_device();
  omp_interop_t object = omp_interop_none;
  int code = -1;
#pragma omp interop init(targetsync : object) device(device)
  if (!CHECK(object != omp_interop_none))
    return;
  CHECK_EQ(omp_get_interop_int(object, omp_ipr_device_num, &code), device);
  CHECK_EQ(code, omp_irc_success);
  CHECK(omp_get_interop_ptr(object, omp_ipr_targetsync, &code) != NULL);
  CHECK(omp_get_interop_str(object, omp_ipr_vendor_name, &code) != NULL);
  CHECK(omp_get_interop_name(object, omp_ipr_device_num) != NULL);
  CHECK(omp_get_interop_ptr(object, omp_ipr_device_num, &code) == NULL);
  CHECK_EQ(code, omp_irc_type_int);
  omp_get_interop_int(object, (omp_interop_property_t)(omp_ipr_first - 1), &code);
  CHECK_EQ(code, omp_irc_out_of_range);
#pragma omp interop destroy(object)
  CHECK(object == omp_interop_none);
  omp_get_interop_int(object, omp_ipr_device_num, &code);
  CHECK_EQ(code, omp_irc_empty);
}

PACED_CASE(interop_constructs_are_links_of_a_chain) {
  omp_interop_t object = omp_interop_none;
  unsigned value = 0, unrelated, links[2];
  omp_event_handle_t obstacle = hold(&unrelated);
  device_step(&value, 1, delay);
#pragma omp interop init(targetsync : object) depend(in : value)
  CHECK_EQ(value, after_steps(1));
  device_step(&value, 2, delay);
#pragma omp interop use(object) nowait depend(in : value) depend(out : links[0])
#pragma omp target map(value) nowait depend(inout : links[0])
  slow_step(&value, 3, delay);
#pragma omp interop destroy(object) nowait depend(in : links[0]) depend(out : links[1])
#pragma omp task shared(value) depend(in : links[1])
  value = step(value, 4);
  omp_fulfill_event(obstacle);
#pragma omp taskwait
  CHECK_EQ(value, after_steps(4));
}

static void copy_on_cuda_stream(omp_interop_t object, void *to, const void *from, size_t bytes) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!CHECK(driver))
    return;
  int (*set_context)(void *) = dlsym(driver, "cuCtxSetCurrent");
  int (*copy)(void *, const void *, size_t, void *) = dlsym(driver, "cuMemcpyDtoDAsync_v2");
  int code;
  CHECK(set_context && !set_context(omp_get_interop_ptr(object, omp_ipr_device_context, &code)));
  CHECK(copy && !copy(to, from, bytes, omp_get_interop_ptr(object, omp_ipr_targetsync, &code)));
  dlclose(driver);
}

PACED_CASE(an_upload_sees_what_a_kernel_wrote_to_memory_from_the_cuda_driver) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  SKIP_UNLESS(driver, "needs a CUDA device");
  int (*allocate)(unsigned **, size_t, unsigned) = dlsym(driver, "cuMemHostAlloc");
  int (*release)(void *) = dlsym(driver, "cuMemFreeHost");
  unsigned *pinned = NULL, seen = 0;
  if (allocate && release && CHECK_EQ(allocate(&pinned, sizeof *pinned, 1), 0)) {
    *pinned = 0;
#pragma omp target is_device_ptr(pinned) nowait depend(out : pinned[0])
    slow_step(pinned, 1, delay);
#pragma omp target map(to : pinned[0 : 1]) map(from : seen) nowait depend(in : pinned[0])
    seen = *pinned;
#pragma omp taskwait
    CHECK_EQ(release(pinned), 0);
  }
  CHECK_EQ(seen, after_steps(1));
  dlclose(driver);
}

PACED_CASE(cuda_work_sits_between_two_target_tasks) {
  const int device = omp_get_default_device();
  omp_interop_t object = omp_interop_none;
  unsigned first = 0, second = 0;
  int code;
#pragma omp interop init(targetsync : object)
  omp_intptr_t runtime = omp_get_interop_int(object, omp_ipr_fr_id, &code);
  const bool is_cuda = runtime == omp_ifr_cuda || runtime == omp_ifr_cuda_driver;
  if (is_cuda) {
#pragma omp target data map(first, second)
    {
      device_step(&first, 1, delay);
#pragma omp interop use(object) depend(in : first)
      copy_on_cuda_stream(object, omp_get_mapped_ptr(&second, device),
                          omp_get_mapped_ptr(&first, device), sizeof first);
#pragma omp interop use(object) nowait depend(out : second)
      device_step(&second, 2, SHORT);
#pragma omp taskwait
    }
    CHECK_EQ(second, after_steps(2));
  }
#pragma omp interop destroy(object)
  SKIP_UNLESS(is_cuda, "needs a CUDA device");
}
