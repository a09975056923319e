/* The environment variables that the runtime reads. Each is declared once, in settings.c. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "sluice/status.h"

#include <stdint.h>
#include <stdio.h>

enum { MOST_STREAMS = 32 };

/* The bits of LIBOMPTARGET_INFO. */
enum {
  INFO_ARGUMENTS = 0x1,
  INFO_EXISTING = 0x2,
  INFO_TABLE = 0x4,
  INFO_CHANGES = 0x8,
  INFO_LAUNCHES = 0x10,
  INFO_COPIES = 0x20,
};

/* 0 or null means unset. */
extern struct settings {
  uint64_t cpu_devices, streams, stats, bind_device;
  const char *policy, *plugin, *trace;
  const char *libomp; /* only shown: it has had its effect before the runtime is loaded */
  uint64_t seed, watchdog_ms;
  uint64_t info, attach_always;
  uint64_t stack_bytes, heap_bytes, dynamic_shared_bytes, device_debug;
  uint64_t teams_limit, threads_limit;
} settings;

/* A bad variable is left unset. The failure names all of them. */
SLUICE_MUST_CHECK sluice_status settings_read(void);
/* The same, without a warning about misspelt names. */
SLUICE_MUST_CHECK sluice_status settings_read_quietly(void);
void settings_print(FILE *out);

#endif
