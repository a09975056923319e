#ifndef CPU_AWAIT_H
#define CPU_AWAIT_H

#include "support/wakeup.h"

/* Returns once `condition` holds. Lingers `lingers` times over, then sleeps on `signal`. */
#define AWAIT(signal, lingers, condition)                                                          \
  for (unsigned round_ = 0, lingers_ = (lingers); !(condition);) {                                 \
    if (lingers_ == 0) {                                                                           \
      uint32_t ticket_ = wakeup_prepare(signal);                                                   \
      if (!(condition))                                                                            \
        wakeup_sleep(signal, ticket_);                                                             \
    } else if (!wakeup_linger(&round_)) {                                                          \
      round_ = 0;                                                                                  \
      lingers_--;                                                                                  \
    }                                                                                              \
  }

#endif
