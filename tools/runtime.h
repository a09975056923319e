/* The runtime's own library, for what only it can answer. */
#ifndef SLUICE_TOOLS_RUNTIME_H
#define SLUICE_TOOLS_RUNTIME_H

#include <argp.h>

/* Loads the runtime as a program would. Ends the command if it cannot. */
void *runtime_function(const char *name);

enum { MAX_POLICIES = 16 };

/* Names of built-in policies, and paths of users' own. */
typedef struct {
  const char *names[MAX_POLICIES];
  int count;
} policy_list;

void add_built_in_policies(policy_list *policies);
/* Adds those of a comma-separated list, in which "all" stands for the built-in ones. */
void parse_policies(const struct argp_state *state, char *list, policy_list *policies);

#endif
