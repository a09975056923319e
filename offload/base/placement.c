#include "base/placement.h"

#include "support/heap.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_PROCESSORS = 8192, MOST_NODES = 1024 };

/* Read at load time, before libomp binds the initial thread to its first place. */
static cpu_set_t process_processors[MOST_PROCESSORS / CPU_SETSIZE];
static int processor_count;

__attribute__((constructor)) static void read_process_processors(void) {
  sched_getaffinity(0, sizeof process_processors, process_processors);
  processor_count = CPU_COUNT_S(sizeof process_processors, process_processors);
}

int placement_processor_count(void) {
  return processor_count > 0 ? processor_count : 1;
}

static hwloc_topology_t loaded_topology;

static void load_topology(void) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology))
    return;
  /* A rank that a cgroup confines must still see that some devices are far from it. */
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                                         HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(topology))
    hwloc_topology_destroy(topology);
  else
    loaded_topology = topology;
}

/* Null if the machine cannot be read. */
static hwloc_topology_t machine(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_topology);
  return loaded_topology;
}

/* The smallest part of the machine that holds the device. Null if the device is unknown. */
static hwloc_obj_t home_of(hwloc_topology_t topology, const char *pci_address) {
  hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, pci_address);
  return device ? hwloc_get_non_io_ancestor_obj(topology, device) : NULL;
}

/* Negative if no node is nearer than the others. */
static int node_near(hwloc_topology_t topology, const char *pci_address) {
  hwloc_obj_t home = home_of(topology, pci_address);
  if (!home || hwloc_bitmap_isequal(home->nodeset, hwloc_get_root_obj(topology)->nodeset))
    return -1;
  return hwloc_bitmap_first(home->nodeset);
}

static hwloc_bitmap_t own_processors(hwloc_topology_t topology) {
  hwloc_bitmap_t own = heap_checked(hwloc_bitmap_alloc());
  hwloc_cpuset_from_glibc_sched_affinity(topology, own, process_processors,
                                         sizeof process_processors);
  return own;
}

static hwloc_bitmap_t processors_near(hwloc_topology_t topology, const char *pci_address) {
  hwloc_bitmap_t near = own_processors(topology);
  hwloc_obj_t home = home_of(topology, pci_address);
  if (home && hwloc_bitmap_intersects(near, home->cpuset))
    hwloc_bitmap_and(near, near, home->cpuset);
  return near;
}

/* Placement is a matter of speed only, so a refusal is not an error. */
void placement_bind(const char *pci_address) {
  /* Discovery takes milliseconds, and a device that is no PCI device is near every processor. */
  hwloc_topology_t topology = *pci_address ? machine() : NULL;
  if (!topology) {
    sched_setaffinity(0, sizeof process_processors, process_processors);
    return;
  }
  cpu_set_t chosen[COUNT_OF(process_processors)];
  hwloc_bitmap_t near = processors_near(topology, pci_address);
  hwloc_cpuset_to_glibc_sched_affinity(topology, near, chosen, sizeof chosen);
  sched_setaffinity(0, sizeof chosen, chosen);
  hwloc_bitmap_free(near);
}

/* A preference rather than a binding, so that a full node is no failure. */
bool placement_prefer_memory(const char *pci_address) {
  hwloc_topology_t topology = *pci_address ? machine() : NULL;
  int node = topology ? node_near(topology, pci_address) : -1, policy;
  if (node < 0 || node >= MOST_NODES || syscall(SYS_get_mempolicy, &policy, NULL, 0L, NULL, 0L) ||
      policy != MPOL_DEFAULT)
    return false;
  uint64_t nodes[MOST_NODES / 64] = {0};
  nodes[node / 64] = UINT64_C(1) << node % 64;
  return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, MOST_NODES + 1L) == 0;
}

void placement_end_preference(void) {
  syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0L);
}

int placement_distance(const char *pci_address) {
  hwloc_topology_t topology = machine();
  if (!topology)
    return 0;
  hwloc_obj_t around = home_of(topology, pci_address);
  if (!around)
    around = hwloc_get_root_obj(topology);
  hwloc_bitmap_t set = own_processors(topology);
  while (around->parent && !hwloc_bitmap_intersects(around->cpuset, set))
    around = around->parent;
  hwloc_bitmap_andnot(set, around->cpuset, set);
  int others = hwloc_bitmap_weight(set);
  hwloc_bitmap_free(set);
  return others;
}

phrase placement_describe(const char *pci_address) {
  hwloc_topology_t topology = machine();
  if (!topology)
    return phrase_of("any processor");
  hwloc_bitmap_t near = processors_near(topology, pci_address);
  hwloc_bitmap_t nodes = heap_checked(hwloc_bitmap_alloc());
  hwloc_cpuset_to_nodeset(topology, near, nodes);
  char processor_list[200], node_list[200];
  hwloc_bitmap_list_snprintf(processor_list, sizeof processor_list, near);
  hwloc_bitmap_list_snprintf(node_list, sizeof node_list, nodes);
  hwloc_bitmap_free(near);
  hwloc_bitmap_free(nodes);
  phrase threads = phrase_of("processors %s, NUMA nodes %s", processor_list, node_list);
  int node = node_near(topology, pci_address);
  return node < 0 ? threads : phrase_of("%s, pinned memory on node %d", threads.text, node);
}
