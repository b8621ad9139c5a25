/*
 * operators.h
 *		Lets the planner match each column of an index with its own type's operators.
 */
#ifndef BITMAP_PG_OPERATORS_H
#define BITMAP_PG_OPERATORS_H

#include "nodes/pathnodes.h"

/*
 * For get_relation_info_hook.  It also takes out of rel->indexlist any bitmap index that is not in
 * the order that columns_of_index() gives, so the rest of the planner may trust those that are
 * left.
 */
extern void offer_btree_operators(RelOptInfo *rel);

/* The path's index clauses, with only such operators as the index's real families have. */
extern List *with_known_operators(const IndexPath *path, const Oid *real_families);

#endif
