/* Registration, questions about devices, and diagnostics. */
#include "base/lock.h"
#include "base/source.h"
#include "kmp/frame.h"
#include "kmp/front.h"
#include "kmp/routine.h"
#include "kmp/waits.h"
#include "registry/info.h"
#include "registry/registry.h"

void __tgt_register_lib(const tgt_descriptor *descriptor) {
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  SERVING_OTHER("loading the program", NULL);
  registry_add(descriptor);
  front_activate();
  if (!front_is_present() && !atomic_flag_test_and_set(&warned))
    report("the process has loaded %s in place of Sluice's libomp.so.5, so dependences wait on the "
           "host; start it with 'sluice run'",
           llvm_path());
}

void __tgt_unregister_lib(const tgt_descriptor *descriptor) {
  bool is_exit = registry_is_exiting(descriptor);
  if (is_exit || registry_is_last(descriptor))
    frame_finish_initial_task(); /* exit handlers may have made more tasks */
  if (!is_exit)
    wait_for_tasks_of_library(descriptor);
  registry_remove(descriptor);
  routine_forget_all();
}

/* Requirements come with the entries, and the runtime starts when it is first used. */
void __tgt_register_requires(void) {}
void __tgt_rtl_init(void) {}
void __tgt_rtl_deinit(void) {}

/* libomp calls these to drive LLVM's deferred operations. Sluice's need no driving. */
void __tgt_target_nowait_query(void) {}
void __tgt_target_sync(void) {}

void __tgt_init_all_rtls(void) {
  for (int number = 0; number < registry_device_count(); number++) {
    struct device *device;
    if (registry_device(number, &device))
      report("%s", failure_cause());
  }
}

int omp_get_num_devices(void) {
  return registry_device_count();
}

#define SAME_AS(other) __attribute__((alias(#other)))

int __tgt_get_num_devices(void) SAME_AS(omp_get_num_devices);
int omp_get_initial_device(void) SAME_AS(omp_get_num_devices);
/* Kernels do not come here. */
int omp_get_device_num(void) SAME_AS(omp_get_num_devices);

static const char host_uid[] = "HOST";

const char *omp_get_uid_from_device(int number) {
  int count = registry_device_count();
  if (number == count || number == -1)
    return host_uid;
  return number >= 0 && number < count ? registry_peek(number)->info.uid : NULL;
}

int omp_get_device_from_uid(const char *uid) {
  for (int number = 0; uid && number <= registry_device_count(); number++)
    if (!strcmp(uid, omp_get_uid_from_device(number)))
      return number;
  return TGT_INVALID_DEVICE;
}

void __tgt_set_info_flag(uint32_t bits) {
  registry_device_count(); /* reads the environment, which must not undo this later */
  settings.info = bits;
}

int __tgt_print_device_info(int64_t number) {
  if (number < 0 || number >= registry_device_count())
    return 0;
  printf("Device %d: ", (int)number);
  info_print_device(&registry_peek((int)number)->info);
  return 1;
}

void ompx_dump_mapping_tables(void) {
  for (int number = 0; number < registry_device_count(); number++) {
    struct device *device = registry_peek(number);
    lock(&device->lock);
    table_print(&device->table, number);
    unlock(&device->lock);
  }
}
