/*
 * leaves.h
 *		The tables that hold a relation's rows, and their bitmap indexes in that relation's terms.
 */
#ifndef BITMAP_PG_LEAVES_H
#define BITMAP_PG_LEAVES_H

#include "pg/index/plan/census.h"
#include "pg/index/plan/refusal.h"

typedef struct LeafIndex
{
	IndexOptInfo *info;
	List *columns; /* expressions of the relation; NULL for one that only the leaf has */
	List *predicate;
	Columns types;
	const Census *census; /* read by leaf_census() */
} LeafIndex;

typedef struct Leaf
{
	RelOptInfo *rel;
	List *indexes; /* those that have all the rows which the query wants */
} Leaf;

extern bool has_bitmap_index(const RelOptInfo *rel);

/* The relation itself, or those of its partitions and children that are not pruned. */
extern List *leaves_of(PlannerInfo *root, RelOptInfo *table, Refusal *refusal);

extern const Census *leaf_census(LeafIndex *index);

extern List *in_terms_of_leaf(PlannerInfo *root, List *expressions, RelOptInfo *table,
							  RelOptInfo *leaf);

#endif
