/* What is known about the compiler's task routines.
 *
 * A target task is allocated the same way whether its body calls the device or, under if(false), is
 * the host version. But each has a routine of its own, and only the first calls libomptarget. */
#ifndef KMP_ROUTINE_H
#define KMP_ROUTINE_H

#include "abi/kmp.h"

#include <stdbool.h>

enum routine_kind {
  ROUTINE_UNKNOWN,
  ROUTINE_DEVICE,    /* its body only makes the device call */
  ROUTINE_LAUNCHED,  /* the same, and that call has succeeded */
  ROUTINE_HOST,      /* a target task's, not known to do so */
  ROUTINE_DEPENDENT, /* a host task's that has had dependences, so not a taskloop's */
};

/* A cache: what was learnt may be forgotten. */
enum routine_kind routine_known(kmp_routine routine);
void routine_learn(kmp_routine routine, enum routine_kind kind);
/* Code has been unloaded, and other code may take its address. */
void routine_forget_all(void);

/* Reads the machine code, without running it. False if in doubt, which is always safe. */
bool routine_calls_libomptarget(kmp_routine routine);

#endif
