/* The one status type of the runtime and its plugins. */
#ifndef SLUICE_STATUS_H
#define SLUICE_STATUS_H

/* A failure carries a sentence, which whoever knows the cause leaves with the calling thread (see
 * sluice_host.fail). The OpenMP entry point adds the construct and prints it. */
typedef enum sluice_status {
  SLUICE_OK = 0,
  SLUICE_NO_MEMORY,   /* may succeed once memory has been released */
  SLUICE_NOT_FOUND,   /* no such kernel, variable or driver */
  SLUICE_UNSUPPORTED, /* valid, but not for this device or this runtime */
  SLUICE_INVALID,     /* the program or a setting is wrong */
  SLUICE_FAILED,      /* the device, its driver or the system failed */
} sluice_status;

#define SLUICE_MUST_CHECK __attribute__((warn_unused_result))

/* Returns a failure to the caller. */
#define SLUICE_TRY(call)                                                                           \
  do {                                                                                             \
    sluice_status tried_ = (call);                                                                 \
    if (__builtin_expect(tried_ != SLUICE_OK, 0))                                                  \
      return tried_;                                                                               \
  } while (0)

#endif
