/*
 * refusal.h
 *		Why the index does not answer a query, for bitmap.explain_declined.
 */
#ifndef BITMAP_PG_REFUSAL_H
#define BITMAP_PG_REFUSAL_H

#include "nodes/pathnodes.h"

#define NO_ROUTE "a table or function is not joined by equal keys, or depends on another's rows"
#define COSTS_MORE "an ordinary plan is estimated to cost less"

/* Start one as all zeros. */
typedef struct Refusal
{
	const char *reason; /* with a %s for the node, if there is one */
	Node *node;
} Refusal;

/* It keeps the first reason that it is given, and returns false. */
static inline bool
refuse(Refusal *refusal, const char *reason, void *node)
{
	if (!refusal->reason)
		*refusal = (Refusal){reason, node};
	return false;
}

/* While it is set, it is given the reasons in place of the client.  The table may be InvalidOid. */
extern void (*refusal_hook)(Oid table, const char *reason);

extern void report_refusal(PlannerInfo *root, const RelOptInfo *table, Refusal refusal);

#endif
