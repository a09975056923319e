/* `sluice restart LD_PRELOAD EXECUTABLE ARGV...`, which is not for users: Sluice's libomp.so.5
 * calls it when a program was started with the wrong libomp behind it.
 * See offload/stubs/backing.c. */
#include "commands.h"
#include "layout.h"

#include <err.h>
#include <unistd.h>

int restart_command(int argc, char **argv) {
  if (argc < 4)
    errx(EXIT_USAGE, "restart is for Sluice's own libraries; use 'sluice run'");
  if (setenv("LD_PRELOAD", argv[1], 1) == 0) {
    use_sluice_with_checked_libomp();
    execv(argv[2], argv + 3);
  }
  err(EXIT_CANNOT_RUN, "cannot restart %s", argv[2]);
}
