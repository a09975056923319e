/* The local plugins' devices, modules and kernels, by the handles that other ranks know. */
#ifndef MPI_SERVER_OBJECTS_H
#define MPI_SERVER_OBJECTS_H

#include "sluice/plugin.h"

typedef struct served_device {
  const sluice_plugin *plugin;
  sluice_device *native;
  bool is_in_host_memory;     /* MPI can read and write the device's memory itself */
  struct conveyor *conveyors; /* the idle ones; see transfer.c */
} served_device;

typedef enum object_kind { OBJECT_GONE, OBJECT_DEVICE, OBJECT_MODULE, OBJECT_KERNEL } object_kind;

typedef struct object {
  object_kind kind;
  served_device *device;
  void *native;
  uint32_t module; /* of a kernel */
  void *image;     /* of a module */
} object;

uint32_t object_add(object added);
/* Refuses the sender's message unless the handle is of that kind. */
object object_find(int sender, uint32_t handle, object_kind kind);
/* A module's kernels go with it. */
void object_remove(uint32_t handle);

#endif
