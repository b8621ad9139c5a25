/*
 * operators.c
 *		Tells the planner which conditions an index serves.
 *
 * One operator class serves every type, also those made after it, so its family cannot list all
 * their operators.  The planner is therefore shown each plain column as having its type's B-tree
 * family.  The executor looks an operator up in the real family, but only for its strategy number,
 * and calls the function that the plan names.  So an operator that the family lacks is replaced, in
 * the index conditions alone, by the one for records that has the same name.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/index/plan/hypothetical.h"
#include "pg/index/plan/operators.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/page.h"
#include "pg/runtime/memory.h"

/* False if the index cannot be searched, because a type's order has changed or is gone. */
static bool
read_columns(const IndexOptInfo *info, Columns *columns)
{
	if (info->hypothetical)
		return columns_of_hypothetical(columns, info);

	Relation index = index_open(info->indexoid, NoLock);
	bool usable = try_columns_of_index(columns, index) && meta_read(index).order == columns->order;

	index_close(index, NoLock);
	return usable;
}

void
offer_btree_operators(RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst(cell);
		Columns columns;

		if (!plans_bitmap_index(info))
			continue;
		if (!read_columns(info, &columns))
		{
			rel->indexlist = foreach_delete_current(rel->indexlist, cell);
			continue;
		}
		for (int i = 0; i < columns.count; i++)
			if (columns.types[i].kind == COLUMN_PLAIN)
				info->opfamily[i] = columns.types[i].family;
	}
}

static RestrictInfo *
with_known_operator(RestrictInfo *condition, Oid offered_family, Oid real_family)
{
	Expr *clause = condition->clause;
	Oid operator_oid = IsA(clause, OpExpr)              ? ((OpExpr *) clause)->opno
					   : IsA(clause, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *) clause)->opno
														: InvalidOid;

	if (!OidIsValid(operator_oid) || op_in_opfamily(operator_oid, real_family))
		return condition;

	Oid stand_in = get_opfamily_member(
		lookup_type_cache(RECORDOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf, RECORDOID, RECORDOID,
		(int16) get_op_opfamily_strategy(operator_oid, offered_family));
	RestrictInfo *copy = COPY_OF(condition);

	copy->clause = clause = copyObject(clause);
	fix_opfuncids((Node *) clause);
	if (IsA(clause, OpExpr))
		((OpExpr *) clause)->opno = stand_in;
	else
		((ScalarArrayOpExpr *) clause)->opno = stand_in;
	return copy;
}

/* Paths share their index clauses, so these are copies. */
List *
with_known_operators(const IndexPath *path, const Oid *real_families)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, path->indexclauses)
	{
		IndexClause *clause = COPY_OF(lfirst_node(IndexClause, cell));
		ListCell *condition;

		clause->indexquals = list_copy(clause->indexquals);
		foreach (condition, clause->indexquals)
			lfirst(condition) =
				with_known_operator(lfirst(condition), path->indexinfo->opfamily[clause->indexcol],
									real_families[clause->indexcol]);
		clauses = lappend(clauses, clause);
	}
	return clauses;
}
