/*
 * catalog.h
 *		Recognizes the aggregates that the node computes.
 */
#ifndef BITMAP_PG_AGGREGATE_CATALOG_H
#define BITMAP_PG_AGGREGATE_CATALOG_H

#include "pg/index/exec/aggregates/aggregate.h"

/*
 * Fills in what the planner needs; false if the node cannot compute it.  The expression is an
 * Aggref, or a column that has one value in each group.  With "dense_ids", count(DISTINCT) gathers
 * a set.
 */
extern bool aggregate_recognize(Node *expression, bool dense_ids, Aggregate *aggregate);

/* Must the aggregate be given each of a group's values once, with the number of its rows? */
extern bool aggregate_takes_distinct_values(const Aggregate *aggregate);

/* The operator by which min, max and their like keep the first value. */
extern Oid aggregate_sort_operator(Oid function);

#endif
