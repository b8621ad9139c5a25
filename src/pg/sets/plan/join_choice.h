/*
 * join_choice.h
 *		Plans a query's joins a second time, for a small set, and chooses when the query runs.
 */
#ifndef BITMAP_PG_JOIN_CHOICE_H
#define BITMAP_PG_JOIN_CHOICE_H

#include "optimizer/paths.h"

/* Joins the relations by "search", which it may call several times. */
extern RelOptInfo *search_joins_with_choice(PlannerInfo *root, List *rels,
											join_search_hook_type search);

#endif
