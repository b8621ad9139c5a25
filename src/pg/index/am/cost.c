/*
 * cost.c
 *		Tells the planner which conditions an index serves, and what a scan of it costs.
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
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/typcache.h"

#include "pg/index/am/am.h"
#include "pg/index/storage/log.h"

/* A condition reads a bit of each row for a common value, and ten or twenty for a range. */
#define BITS_PER_CONDITION 4.0

/*
 * In operators: opening a segment and one of its dictionaries; a row of the log, for each column.
 */
#define OPERATORS_PER_SEGMENT 500
#define OPERATORS_PER_PENDING_VALUE 20

void
offer_btree_operators(RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst(cell);

		for (int i = 0; plans_bitmap_index(info) && i < info->nkeycolumns; i++)
		{
			Node *column = (Node *) list_nth_node(TargetEntry, info->indextlist, i)->expr;
			ColumnType type;

			if (column_type_of(exprType(column), InvalidOid, &type) && type.kind == COLUMN_PLAIN)
				info->opfamily[i] = type.family;
		}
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
	RestrictInfo *copy = memcpy(palloc(sizeof(RestrictInfo)), condition, sizeof(RestrictInfo));

	copy->clause = clause = copyObject(clause);
	fix_opfuncids((Node *) clause);
	if (IsA(clause, OpExpr))
		((OpExpr *) clause)->opno = stand_in;
	else
		((ScalarArrayOpExpr *) clause)->opno = stand_in;
	return copy;
}

/* Paths share their index clauses, so these are copies. */
static List *
with_known_operators(const IndexPath *path, const Oid *real_families)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, path->indexclauses)
	{
		IndexClause *clause =
			memcpy(palloc(sizeof(IndexClause)), lfirst(cell), sizeof(IndexClause));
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

IndexSize
index_size(Oid index)
{
	Relation rel = index_open(index, NoLock);
	Meta meta;

	UnlockReleaseBuffer(log_lock_meta(&(BitmapIndex){.rel = rel}, BUFFER_LOCK_SHARE, &meta));
	index_close(rel, NoLock);
	return (IndexSize){(double) meta.segments, (double) (log_row(meta.tail) - log_row(meta.head))};
}

Cost
cost_of_searching(const IndexOptInfo *info, IndexSize size, double conditions)
{
	double pages = conditions * Max(info->tuples, 0) * BITS_PER_CONDITION / BITS_PER_BYTE / BLCKSZ;
	double operators =
		size.segments * OPERATORS_PER_SEGMENT + size.pending_rows * OPERATORS_PER_PENDING_VALUE;

	return random_page_cost + pages * seq_page_cost +
		   (conditions + 1) * operators * cpu_operator_cost;
}

void
bitmap_am_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup, Cost *total,
			   Selectivity *selectivity, double *correlation, double *pages)
{
	IndexOptInfo *info = path->indexinfo;
	List *conditions = get_quals_from_indexclauses(path->indexclauses);
	IndexSize size = {1, 0};

	*selectivity = clauselist_selectivity(root, add_predicate_to_index_quals(info, conditions),
										  (int) info->rel->relid, JOIN_INNER, NULL);
	if (!info->hypothetical)
	{
		Relation rel = index_open(info->indexoid, NoLock);

		path->indexclauses = with_known_operators(path, rel->rd_opfamily);
		index_close(rel, NoLock);
		size = index_size(info->indexoid);
	}
	*startup = index_other_operands_eval_cost(root, conditions) +
			   cost_of_searching(info, size, list_length(conditions));
	*total = *startup + *selectivity * info->rel->tuples * cpu_index_tuple_cost;
	*correlation = 0;
	*pages = info->pages * *selectivity;
}
