/* The addresses in the dependences of one task's host children. A target task needs a probe only
 * for those. libomp keeps some hundred bytes for every address and every reader that it is told of,
 * until the parent ends, so a needless probe is a leak.
 *
 * It belongs to the thread that runs the parent. A null table is empty. */
#ifndef KMP_HOST_USES_H
#define KMP_HOST_USES_H

#include "depgraph/depgraph.h"

struct host_uses;

void host_uses_add(struct host_uses **uses, depgraph_dependences dependences);
/* There may be children that nobody has noted. */
void host_uses_add_unknown(struct host_uses **uses);
size_t host_uses_count(const struct host_uses *uses);

/* Whether a host child that this dependence follows may be unfinished. */
bool host_uses_may_precede(const struct host_uses *uses, depgraph_dependence dependence);
/* The node with this sequence number is held by a probe with these dependences. */
void host_uses_note_probe(struct host_uses *uses, depgraph_dependences dependences,
                          uint64_t sequence);
/* The probes of the nodes up to this one have run. */
void host_uses_settle(struct host_uses *uses, uint64_t sequence);

/* Fills `list` with the next dependences of a wait that follows every child, and returns how many.
 * That is 0 at the end. Start `*cursor` at 0. */
size_t host_uses_list(const struct host_uses *uses, size_t *cursor, depgraph_dependence *list,
                      size_t room);

#endif
