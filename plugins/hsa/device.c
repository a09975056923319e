#include "hsa/device.h"

#include "hsa/code_object.h"

#include <stdlib.h>

enum {
  DEFAULT_THREADS = 256,
  BLOCKS_PER_COMPUTE_UNIT = 4,
  COMPUTE_STREAMS = 4, /* the queues that the hardware serves side by side */
  FOREIGN_RUNTIME_HSA = 7,
  VENDOR_AMD = 1,
  AGENT_INFO_TIMESTAMP_FREQUENCY = 0xa016, /* not in ROCm 5.2 */
};

#define READ(agent, attribute, value)                                                              \
  HSA_TRY(agent_read((agent), (attribute), (value)), "read a GPU's attributes")

/* A GPU lists its own instruction set first, and then the generic ones that it also runs. */
typedef struct target_search {
  const char *image;
  bool fits;
  char own[TARGET_ROOM];
} target_search;

static hsa_status_t consider_isa(hsa_isa_t isa, void *data) {
  target_search *search = data;
  char name[2 * TARGET_ROOM] = "";
  uint32_t length = 0;
  hsa_status_t result = hsa.isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length);
  if (result == HSA_STATUS_SUCCESS && length < sizeof name)
    result = hsa.isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name);
  const char *target = name + strlen(TARGET_TRIPLE);
  if (!search->own[0])
    memcpy(search->own, target, sizeof search->own - 1);
  search->fits |= target_runs_on(search->image, target);
  return result;
}

static sluice_status search_targets(int index, target_search *search) {
  SLUICE_TRY(driver_state());
  return driver_check(hsa.agent_iterate_isas(gpus[index].agent, consider_isa, search),
                      "read a GPU's instruction set");
}

sluice_status device_describe(int index, sluice_device_info *info) {
  *info = (sluice_device_info){.memory_bytes = gpus[index].memory_bytes,
                               .compute_streams = COMPUTE_STREAMS,
                               .foreign_runtime = FOREIGN_RUNTIME_HSA,
                               .vendor = VENDOR_AMD};
  target_search search = {.image = ""};
  SLUICE_TRY(search_targets(index, &search));
  snprintf(info->architecture, sizeof info->architecture, "%s", search.own);

  hsa_agent_t agent = gpus[index].agent;
  READ(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, info->name);
  if (!info->name[0])
    READ(agent, HSA_AGENT_INFO_NAME, info->name);
  uint32_t domain = 0, place = 0;
  READ(agent, HSA_AMD_AGENT_INFO_DOMAIN, &domain);
  READ(agent, HSA_AMD_AGENT_INFO_BDFID, &place);
  snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x", domain & 0xffffff,
           place >> 8 & 0xff, place >> 3 & 0x1f, place & 7);
  READ(agent, HSA_AMD_AGENT_INFO_UUID, info->uid);
  if (strcmp(info->uid, "GPU-XX") == 0) /* it has none */
    snprintf(info->uid, sizeof info->uid, "GPU-%s", info->pci_address);
  hsa.system_get_info(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &info->reaches_host_memory);
  return SLUICE_OK;
}

sluice_status device_fits_image(int index, const sluice_image *image) {
  int version = code_object_version(image);
  if (version < OLDEST_CODE_OBJECT || version > NEWEST_CODE_OBJECT)
    return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                       "the program's image is an AMD code object of version %d; build it with "
                       "-mcode-object-version=%d or %d",
                       version, OLDEST_CODE_OBJECT, NEWEST_CODE_OBJECT);
  char built_for[TARGET_ROOM];
  code_object_target(image, built_for, sizeof built_for);
  target_search search = {.image = built_for};
  SLUICE_TRY(search_targets(index, &search));
  if (search.fits)
    return SLUICE_OK;
  return PLUGIN_FAIL(SLUICE_UNSUPPORTED,
                     "the program's image is for %s, but AMD GPU %d is %s; build it with "
                     "--offload-arch=%.*s",
                     built_for, index, search.own, (int)strcspn(search.own, ":"), search.own);
}

static sluice_status read_limits(sluice_device *device) {
  hsa_agent_t agent = device->gpu->agent;
  uint32_t warp_size, units, warps_each;
  uint16_t block[3];
  hsa_dim3_t grid;
  READ(agent, HSA_AGENT_INFO_WAVEFRONT_SIZE, &warp_size);
  READ(agent, HSA_AGENT_INFO_WORKGROUP_MAX_DIM, block);
  READ(agent, HSA_AGENT_INFO_GRID_MAX_DIM, &grid);
  READ(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &units);
  READ(agent, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &warps_each);
  device->limits = (grid_limits){.warp_size = warp_size,
                                 .default_threads = DEFAULT_THREADS,
                                 .max_threads = block[0],
                                 .default_blocks = units * BLOCKS_PER_COMPUTE_UNIT,
                                 .max_blocks = grid.x / block[0]};
  device->resident_warps = (uint64_t)units * warps_each;
  /* Only omp_get_wtime in a kernel needs it. */
  agent_read(agent, AGENT_INFO_TIMESTAMP_FREQUENCY, &device->clock_hertz);
  return SLUICE_OK;
}

sluice_status device_open(int index, sluice_device **opened) {
  SLUICE_TRY(driver_state());
  sluice_device described = {.index = index, .gpu = &gpus[index]};
  SLUICE_TRY(read_limits(&described));
  sluice_device *device = malloc(sizeof *device);
  if (!device)
    return PLUGIN_NO_HOST_MEMORY();
  *device = described;
  mark_pool_init(&device->packet_signals);
  mark_pool_init(&device->copy_signals);
  argument_pool_init(&device->arguments, device->gpu);
  queue_pool_init(&device->queues, device->gpu->agent);
  *opened = device;
  return SLUICE_OK;
}

static void destroy_signal(uint64_t handle) {
  if (driver_is_usable())
    hsa.signal_destroy((hsa_signal_t){handle});
}

void device_close(sluice_device *device) {
  queue_pool_destroy(&device->queues);
  argument_pool_destroy(&device->arguments);
  mark_pool_destroy(&device->packet_signals, destroy_signal);
  mark_pool_destroy(&device->copy_signals, destroy_signal);
  free(device);
}
