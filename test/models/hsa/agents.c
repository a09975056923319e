/* The runtime itself, and what it says of the machine. */
#include "state.h"

#include "hsa/code_object.h"

#include <stdlib.h>

enum {
  FIRST_AGENT_HANDLE = 0xa9e000,
  FIRST_ISA_HANDLE = 0x15a000,
  COMPUTE_UNITS = 104,
  AGENT_INFO_TIMESTAMP_FREQUENCY = 0xa016, /* not in ROCm 5.2 */
  MAX_EVENT_HANDLERS = 8,
};

unsigned runtime_references;
bool gpus_have_halted;
char gpu_targets[2][64];

static struct {
  hsa_amd_system_event_callback_t function;
  void *data;
} event_handlers[MAX_EVENT_HANDLERS];

void *handle_new(size_t bytes, handle_kind kind) {
  static handle *newest;
  handle *made = model_new(bytes);
  *made = (handle){kind, newest};
  return newest = made;
}

void *handle_check(uint64_t value, handle_kind kind, const char *call) {
  handle *found = (handle *)value;
  MODEL_REQUIRE(found, "%s: a handle is 0", call);
  MODEL_REQUIRE(found->kind != HANDLE_DESTROYED, "%s: a handle has been destroyed", call);
  MODEL_REQUIRE(found->kind == kind, "%s: a handle is of the wrong kind", call);
  return found;
}

/* MODEL_ARCH may name a generic target too, after a comma. */
hsa_status_t hsa_init(void) {
  MODEL_LOCKED();
  model_start("ROCR_VISIBLE_DEVICES");
  const char *targets = getenv("MODEL_ARCH");
  sscanf(targets ? targets : "gfx90a:sramecc+:xnack-", "%63[^,],%63s", gpu_targets[0],
         gpu_targets[1]);
  runtime_references++;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void) {
  REFUSABLE_CALL();
  if (!--runtime_references)
    model_stop_workers();
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **status_string) {
  *status_string = status == HSA_STATUS_ERROR_EXCEPTION          ? "a kernel trapped"
                   : status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? "out of resources"
                                                                 : "an error of the model";
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  REFUSABLE_CALL();
  switch (attribute) {
  case HSA_SYSTEM_INFO_VERSION_MAJOR:
  case HSA_SYSTEM_INFO_VERSION_MINOR:
    return ANSWER(uint16_t, 1);
  case HSA_SYSTEM_INFO_TIMESTAMP:
    return ANSWER(uint64_t, system_ticks());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY:
    return ANSWER(uint64_t, 1000000000);
  case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
    return ANSWER(bool, strstr(gpu_targets[0], "xnack+"));
  default:
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_agent_t agent_handle(int agent) {
  return (hsa_agent_t){FIRST_AGENT_HANDLE + agent};
}

int agent_check(hsa_agent_t agent, const char *call) {
  uint64_t number = agent.handle - FIRST_AGENT_HANDLE;
  MODEL_REQUIRE(number < (uint64_t)model.device_count || number - FIRST_HOST < HOSTS,
                "%s: there is no such agent", call);
  return (int)number;
}

int gpu_check(hsa_agent_t agent, const char *call) {
  int number = agent_check(agent, call);
  MODEL_REQUIRE(number < FIRST_HOST, "%s: the agent is not a GPU", call);
  return number;
}

static int agent_count(void) {
  RUNTIME_CALL();
  return HOSTS + model.device_count;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void *data),
                                void *data) {
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (int i = 0; i < agent_count() && status == HSA_STATUS_SUCCESS; i++)
    status = callback(agent_handle(i < HOSTS ? FIRST_HOST + i : i - HOSTS), data);
  return status;
}

/* The real runtime fills the whole array, however short the text. */
static hsa_status_t answer_text(void *value, size_t room, const char *text, size_t length) {
  memcpy(memset(value, 0, room), text, length);
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t describe_gpu(int physical, int attribute, void *value) {
  static const char product[] = "HSA driver model";
  switch (attribute) {
  case HSA_AGENT_INFO_NAME:
    return answer_text(value, 64, gpu_targets[0], strcspn(gpu_targets[0], ":"));
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    return answer_text(value, 64, product, sizeof product);
  case HSA_AMD_AGENT_INFO_UUID:
    snprintf(value, 21, "GPU-%08x%08x", model.serial, physical + 1);
    return HSA_STATUS_SUCCESS;
  case HSA_AMD_AGENT_INFO_DOMAIN:
    return ANSWER(uint32_t, 0);
  case HSA_AMD_AGENT_INFO_BDFID:
    return ANSWER(uint32_t, (0xc0 + physical) << 8);
  case HSA_AGENT_INFO_WAVEFRONT_SIZE:
    return ANSWER(uint32_t, 64);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
    for (int axis = 0; axis < 3; axis++)
      ((uint16_t *)value)[axis] = MAX_THREADS_PER_BLOCK;
    return HSA_STATUS_SUCCESS;
  case HSA_AGENT_INFO_GRID_MAX_DIM:
    return ANSWER(hsa_dim3_t, ((hsa_dim3_t){UINT32_MAX, UINT32_MAX, UINT32_MAX}));
  case HSA_AGENT_INFO_QUEUES_MAX:
    return ANSWER(uint32_t, MAX_QUEUES);
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
    return ANSWER(uint32_t, MAX_QUEUE_PACKETS);
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    return ANSWER(uint32_t, COMPUTE_UNITS);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
    return ANSWER(uint32_t, 32);
  case AGENT_INFO_TIMESTAMP_FREQUENCY:
    return ANSWER(uint64_t, 25000000);
  default:
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  REFUSABLE_CALL();
  int number = agent_check(agent, __func__);
  if (attribute == HSA_AGENT_INFO_DEVICE)
    return ANSWER(hsa_device_type_t,
                  number < FIRST_HOST ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  if (attribute == HSA_AGENT_INFO_FEATURE)
    return ANSWER(uint32_t, number < FIRST_HOST ? HSA_AGENT_FEATURE_KERNEL_DISPATCH : 0);
  return describe_gpu(model.physical_device[gpu_check(agent, __func__)], attribute, value);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent,
                                    hsa_status_t (*callback)(hsa_isa_t isa, void *data),
                                    void *data) {
  gpu_check(agent, __func__);
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (int i = 0; i < 2 && gpu_targets[i][0] && status == HSA_STATUS_SUCCESS; i++)
    status = callback((hsa_isa_t){FIRST_ISA_HANDLE + i}, data);
  return status;
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  REFUSABLE_CALL();
  MODEL_REQUIRE(isa.handle - FIRST_ISA_HANDLE < 2, "%s: there is no such ISA", __func__);
  char name[128];
  /* The length counts the terminator, as in the real runtime and whatever its header says. */
  size_t length = 1 + snprintf(name, sizeof name, TARGET_TRIPLE "%s",
                               gpu_targets[isa.handle - FIRST_ISA_HANDLE]);
  if (attribute == HSA_ISA_INFO_NAME_LENGTH)
    return ANSWER(uint32_t, length);
  return attribute == HSA_ISA_INFO_NAME ? answer_text(value, length, name, length)
                                        : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data) {
  REFUSABLE_CALL();
  for (int i = 0; i < MAX_EVENT_HANDLERS; i++)
    if (!event_handlers[i].function) {
      event_handlers[i].function = callback;
      event_handlers[i].data = data;
      return HSA_STATUS_SUCCESS;
    }
  return HSA_STATUS_ERROR;
}

void raise_memory_fault(int gpu) {
  hsa_amd_event_t event = {
      .event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
      .memory_fault = {agent_handle(gpu), 0x1000, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT}};
  bool handled = false;
  for (int i = 0; i < MAX_EVENT_HANDLERS && event_handlers[i].function; i++)
    handled |= event_handlers[i].function(&event, event_handlers[i].data) == HSA_STATUS_SUCCESS;
  MODEL_REQUIRE(handled, "nobody handled a memory fault, so the runtime aborts");
}
