/* The routines that read an interop object. */
#include "tgt/interop.h"

enum result { NO_VALUE = 1, SUCCESS = 0, EMPTY = -1, OUT_OF_RANGE = -2, OTHER = -6 };
/* Also the result of asking for a property of this type as another. */
enum type { INTEGER = -3, POINTER = -4, STRING = -5 };

/* Property n is row -1 - n. */
static const struct property {
  const char *name, *c_type;
  enum type type;
} properties[] = {
    {"fr_id", "int", INTEGER},         {"fr_name", "const char *", STRING},
    {"vendor", "int", INTEGER},        {"vendor_name", "const char *", STRING},
    {"device_num", "int", INTEGER},    {"platform", "void *", POINTER},
    {"device", "void *", POINTER},     {"device_context", "void *", POINTER},
    {"targetsync", "void *", POINTER},
};

static const struct property *property_of(const struct interop *object, int id) {
  return object && id < 0 && id >= -(int)COUNT_OF(properties) ? &properties[-1 - id] : NULL;
}

static const char *name_in(const char *const *names, size_t count, int id) {
  return id >= 0 && (size_t)id < count && names[id] ? names[id] : "unknown";
}

static intptr_t read_property(const struct interop *object, int id, enum type wanted, int *result) {
  static const char *const runtimes[] = {
      [1] = "cuda", [2] = "cuda_driver", [5] = "hip", [7] = "hsa"};
  static const char *const vendors[] = {[1] = "amd", [11] = "nvidia"};
  int ignored;
  result = result ? result : &ignored;
  const struct property *property = property_of(object, id);
  if (!property || property->type != wanted) {
    *result = !object ? EMPTY : !property ? OUT_OF_RANGE : (int)property->type;
    return 0;
  }
  const sluice_device_info *info = &object->device->info;
  const intptr_t values[] = {
      info->foreign_runtime,
      (intptr_t)name_in(runtimes, COUNT_OF(runtimes), info->foreign_runtime),
      info->vendor,
      (intptr_t)name_in(vendors, COUNT_OF(vendors), info->vendor),
      object->device->descriptor.number,
      (intptr_t)object->handles.platform,
      (intptr_t)object->handles.device,
      (intptr_t)object->handles.context,
      (intptr_t)object->handles.stream,
  };
  intptr_t value = values[property - properties];
  bool is_gpu_ordinal = !strcmp(property->name, "device") && info->foreign_runtime; /* may be 0 */
  *result = wanted == POINTER && !value && !is_gpu_ordinal ? NO_VALUE : SUCCESS;
  return value;
}

intptr_t omp_get_interop_int(const struct interop *object, int id, int *result) {
  return read_property(object, id, INTEGER, result);
}

void *omp_get_interop_ptr(const struct interop *object, int id, int *result) {
  return (void *)read_property(object, id, POINTER, result);
}

const char *omp_get_interop_str(const struct interop *object, int id, int *result) {
  return (const char *)read_property(object, id, STRING, result);
}

const char *omp_get_interop_name(const struct interop *object, int id) {
  return property_of(object, id) ? property_of(object, id)->name : NULL;
}

const char *omp_get_interop_type_desc(const struct interop *object, int id) {
  return property_of(object, id) ? property_of(object, id)->c_type : NULL;
}

/* Beyond the standard ones. */
int omp_get_num_interop_properties(const struct interop *object) {
  (void)object;
  return 0;
}

const char *omp_get_interop_rc_desc(const struct interop *object, int result) {
  static const char *const texts[] = {
      "the property has no value",  "success",
      "the object is empty",        "there is no such property",
      "the property is an integer", "the property is a pointer",
      "the property is a string",   "another error",
  };
  (void)object;
  return result <= NO_VALUE && result >= OTHER ? texts[NO_VALUE - result] : NULL;
}
