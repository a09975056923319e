/* The subcommands of `sluice`. Each gets the arguments from its own name on, and returns the exit
 * status. */
#ifndef SLUICE_TOOLS_COMMANDS_H
#define SLUICE_TOOLS_COMMANDS_H

#include "support/exit_status.h"
#include "support/heap.h"

int run_command(int argc, char **argv);
int restart_command(int argc, char **argv);
int info_command(int argc, char **argv);
int report_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int bench_command(int argc, char **argv);

#endif
