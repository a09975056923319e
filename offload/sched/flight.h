/* Nodes that wait for a position on a stream, and the hidden helper threads that watch for it. */
#ifndef SCHED_FLIGHT_H
#define SCHED_FLIGHT_H

#include "device/device.h"
#include "sched/node.h"

/* A postponed node joins the line of another that waits for the same token. */
void flight_add(struct node *node, token until);
/* Moves the nodes whose position has completed to `arrived`, once their data is in host memory. */
void flight_take_arrived(struct stream *stream, struct flight_list *arrived);
/* Has the stream's helper retire nodes up to this token as soon as they complete. */
void flight_watch(token watched);
/* token_sync, for callers that cannot go on after a failure. */
void flight_sync(token awaited);
/* Joins the helper, which first finishes what it is watching. */
void flight_stop_helper(struct stream *stream);

/* What the node is waiting for on this stream; null if it is not there. */
token flight_find(struct stream *stream, const struct node *wanted);

#endif
