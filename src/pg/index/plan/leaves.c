/*
 * leaves.c
 *		Walks down a tree of partitions, and translates columns between its levels.
 */
#include "postgres.h"

#include "access/genam.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "pg/common/whole_heap.h"
#include "pg/index/plan/hypothetical.h"
#include "pg/index/plan/leaves.h"
#include "pg/index/plan/scan_cost.h"

typedef struct Translation
{
	PlannerInfo *root;
	const RelOptInfo *table;
	bool failed;
} Translation;

bool
has_bitmap_index(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
		if (plans_bitmap_index(lfirst(cell)))
			return true;
	return false;
}

static Node *
in_terms_of_table(Node *node, void *context)
{
	Translation *translation = context;

	if (!node || !IsA(node, Var))
		return expression_tree_mutator(node, in_terms_of_table, context);

	const Var *column = (Var *) node;
	Index relid = column->varno;
	AttrNumber number = column->varattno;

	while (relid != translation->table->relid && number > 0)
	{
		const AppendRelInfo *link = translation->root->append_rel_array[relid];

		number = link->parent_colnos[number - 1];
		relid = link->parent_relid;
	}
	translation->failed |= number <= 0;
	return (Node *) makeVar((int) relid, number, column->vartype, column->vartypmod,
							column->varcollid, 0);
}

static LeafIndex *
describe_index(PlannerInfo *root, RelOptInfo *table, IndexOptInfo *info)
{
	LeafIndex *index = palloc(sizeof(LeafIndex));
	Translation predicate = {root, table, false};
	ListCell *cell;

	if (info->hypothetical)
	{
		columns_of_hypothetical(&index->types, info);
		index->census = census_of_hypothetical(root, info, &index->types);
	}
	else
	{
		Relation rel = index_open(info->indexoid, NoLock);

		columns_of_index(&index->types, rel);
		index_close(rel, NoLock);
		index->census = NULL;
	}
	index->info = info;
	index->columns = NIL;
	foreach (cell, info->indextlist)
	{
		Translation translation = {root, table, false};
		Node *column =
			in_terms_of_table((Node *) lfirst_node(TargetEntry, cell)->expr, &translation);

		index->columns = lappend(index->columns, translation.failed ? NULL : column);
	}
	index->predicate = (List *) in_terms_of_table((Node *) info->indpred, &predicate);
	return predicate.failed ? NULL : index;
}

static Leaf *
make_leaf(PlannerInfo *root, RelOptInfo *table, RelOptInfo *rel, Refusal *refusal)
{
	Leaf *leaf = palloc(sizeof(Leaf));
	ListCell *cell;

	*leaf = (Leaf){rel, NIL};
	if (has_bitmap_index(rel) && !heap_is_whole_table(root, rel))
	{
		refuse(refusal, "the table is sampled, or is not read as an ordinary heap", NULL);
		return leaf;
	}
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst(cell);
		LeafIndex *index;

		if (!plans_bitmap_index(info))
			continue;
		if (info->indpred && !info->predOK)
			refuse(refusal, "the query does not imply the index's predicate, %s",
				   make_ands_explicit(info->indpred));
		else if ((index = describe_index(root, table, info)) != NULL)
			leaf->indexes = lappend(leaf->indexes, index);
	}
	return leaf;
}

static List *
add_leaves(PlannerInfo *root, RelOptInfo *table, RelOptInfo *rel, List *leaves, Refusal *refusal)
{
	ListCell *cell;

	if (!rel || IS_DUMMY_REL(rel))
		return leaves;
	if (!planner_rt_fetch(rel->relid, root)->inh)
		return lappend(leaves, make_leaf(root, table, rel, refusal));
	foreach (cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (link->parent_relid == rel->relid)
			leaves =
				add_leaves(root, table, root->simple_rel_array[link->child_relid], leaves, refusal);
	}
	return leaves;
}

List *
leaves_of(PlannerInfo *root, RelOptInfo *table, Refusal *refusal)
{
	return add_leaves(root, table, table, NIL, refusal);
}

const Census *
leaf_census(LeafIndex *index)
{
	if (!index->census)
		index->census = census_of_index(index->info->indexoid);
	return index->census;
}

List *
in_terms_of_leaf(PlannerInfo *root, List *expressions, RelOptInfo *table, RelOptInfo *leaf)
{
	if (leaf == table || !expressions)
		return expressions;
#if PG_VERSION_NUM >= 160000
	return (List *) adjust_appendrel_attrs_multilevel(root, (Node *) expressions, leaf, table);
#else
	return (List *) adjust_appendrel_attrs_multilevel(root, (Node *) expressions, leaf->relids,
													  table->relids);
#endif
}
