/* The part of the OpenMP tools interface that a device runtime uses. */
#ifndef ABI_OMPT_H
#define ABI_OMPT_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t ompt_data, ompt_id;
typedef void (*ompt_function)(void);
typedef ompt_function (*ompt_lookup)(const char *name);

typedef struct ompt_connection {
  int (*initialize)(ompt_lookup lookup, int initial_device, ompt_data *data);
  void (*finalize)(ompt_data *data);
  ompt_data data;
} ompt_connection;

enum ompt_endpoint { OMPT_BEGIN = 1, OMPT_END = 2 };

enum ompt_target_kind {
  OMPT_TARGET = 1,
  OMPT_ENTER_DATA,
  OMPT_EXIT_DATA,
  OMPT_UPDATE,
  OMPT_NOWAIT = 8, /* added to one of those */
};

enum ompt_data_op {
  OMPT_ALLOC = 1,
  OMPT_TO_DEVICE,
  OMPT_FROM_DEVICE,
  OMPT_DELETE,
  OMPT_ASSOCIATE,
  OMPT_DISASSOCIATE,
};

/* C(name, number, parameters...) */
#define OMPT_DEVICE_CALLBACKS(C)                                                                   \
  C(target, 8, int kind, int endpoint, int device, ompt_data *task, ompt_id target,                \
    const void *code)                                                                              \
  C(data_op, 9, ompt_id target, ompt_id op, int type, void *from, int from_device, void *to,       \
    int to_device, size_t bytes, const void *code)                                                 \
  C(submit, 10, ompt_id target, ompt_id op, unsigned teams)                                        \
  C(device_initialize, 12, int device, const char *type, void *handle, ompt_lookup lookup,         \
    const char *documentation)                                                                     \
  C(device_finalize, 13, int device)                                                               \
  C(device_load, 14, int device, const char *file, int64_t offset, void *address_in_file,          \
    size_t bytes, void *on_host, void *on_device, uint64_t module)                                 \
  C(device_unload, 15, int device, uint64_t module)                                                \
  C(target_emi, 33, int kind, int endpoint, int device, ompt_data *task, ompt_data *target_task,   \
    ompt_data *target, const void *code)                                                           \
  C(data_op_emi, 34, int endpoint, ompt_data *target_task, ompt_data *target, ompt_id *op,         \
    int type, void *from, int from_device, void *to, int to_device, size_t bytes,                  \
    const void *code)                                                                              \
  C(submit_emi, 35, int endpoint, ompt_data *target, ompt_id *op, unsigned teams)

#endif
