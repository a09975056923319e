/* Counts the held nodes of all scopes, which no stream knows of yet. */
#ifndef SCHED_HOLDS_H
#define SCHED_HOLDS_H

#include <stdbool.h>

void holds_adjust(int change);
/* Exact only while no other thread changes the count. */
bool holds_exist(void);
/* In the child of a fork. */
void holds_forget(void);

#endif
