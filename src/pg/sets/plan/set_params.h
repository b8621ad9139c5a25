/*
 * set_params.h
 *		Moves sets out of a query's conditions, into parameters that are computed once.
 */
#ifndef BITMAP_PG_SET_PARAMS_H
#define BITMAP_PG_SET_PARAMS_H

#include "nodes/pathnodes.h"

/* For the conditions on one table, before the server has handed them out to the tables. */
extern void make_set_params(PlannerInfo *root, RelOptInfo *rel, bool is_parent);

#endif
