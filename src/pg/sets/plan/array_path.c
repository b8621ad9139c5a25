/*
 * array_path.c
 *		Gets PostgreSQL's own index paths for "key <@ set", by reading it as "key = ANY
 *		(set::bigint[])".
 *
 * In that form a set works wherever a list of values does: under OR, in an index on an expression,
 * in a later column of an index, and in an index-only scan.  We translate one clause, and ask
 * PostgreSQL for the index paths of a copy of the relation that has the translation.  Those paths
 * would be very slow for a large set, so they are only ever used as a branch of a choice
 * (choice_path.c).
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/plan/array_path.h"
#include "pg/sets/plan/membership.h"

Expr *
key_is_any(Node *key, Node *array)
{
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);

	test->opno = get_opfamily_member(INTEGER_BTREE_FAM_OID, getBaseType(exprType(key)), INT8OID,
									 BTEqualStrategyNumber);
	test->opfuncid = get_opcode(test->opno);
	test->useOr = true;
	test->args = list_make2(key, array);
	test->location = -1;
	return (Expr *) test;
}

/*
 * Did translate() make this test?  Its cast is marked as implicit, which a user's cast of a bitmap
 * never is.
 */
static bool
is_translation(const Node *node)
{
	if (!IsA(node, ScalarArrayOpExpr))
		return false;

	const FuncExpr *cast = lsecond(((const ScalarArrayOpExpr *) node)->args);

	return IsA(cast, FuncExpr) && cast->funcformat == COERCE_IMPLICIT_CAST &&
		   function_address(cast->funcid) == pgbitmap_bitmap_to_int8_array;
}

/* Translates each test of membership, and appends to "casts" the casts that it makes. */
static Node *
translate(PlannerInfo *root, const RelOptInfo *rel, Node *condition, List **casts)
{
	Membership match;
	Oid cast;

	if (match_membership(root, rel, condition, &match) &&
		find_coercion_pathway(INT8ARRAYOID, exprType(match.set), COERCION_EXPLICIT, &cast) ==
			COERCION_PATH_FUNC &&
		may_execute(cast))
	{
		*casts = lappend(*casts, makeFuncExpr(cast, INT8ARRAYOID, list_make1(match.set), InvalidOid,
											  InvalidOid, COERCE_IMPLICIT_CAST));
		return (Node *) key_is_any(match.key, llast(*casts));
	}
	if (!is_andclause(condition) && !is_orclause(condition))
		return condition;

	const BoolExpr *junction = (const BoolExpr *) condition;
	List *args = NIL;
	ListCell *cell;

	foreach (cell, junction->args)
		args = lappend(args, translate(root, rel, lfirst(cell), casts));
	return (Node *) makeBoolExpr(junction->boolop, args, -1);
}

static RestrictInfo *
translate_clause(PlannerInfo *root, const RelOptInfo *rel, const RestrictInfo *clause,
				 Node *condition, List **casts)
{
	Expr *translated = (Expr *) translate(root, rel, condition, casts);

#if PG_VERSION_NUM >= 160000
	return make_restrictinfo(root, translated, clause->is_pushed_down, clause->has_clone,
							 clause->is_clone, false, clause->security_level,
							 clause->required_relids, clause->incompatible_relids,
							 clause->outer_relids);
#else
	return make_restrictinfo(root, translated, clause->is_pushed_down, clause->outerjoin_delayed,
							 false, clause->security_level, clause->required_relids,
							 clause->outer_relids, clause->nullable_relids);
#endif
}

static List *
with_replaced(List *list, const void *old, void *new, bool appends)
{
	List *result = list_copy(list);
	ListCell *cell;

	if (appends)
		return lappend(result, new);
	foreach (cell, result)
		if (lfirst(cell) == old)
			lfirst(cell) = new;
	return result;
}

/* Points a path that was made for copies of a relation and its indexes at the originals. */
static void
adopt_path(Path *path, RelOptInfo *rel, List *index_copies)
{
	ListCell *cell;
	ListCell *original;

	path->parent = rel;
	if (IsA(path, BitmapHeapPath))
		adopt_path(((BitmapHeapPath *) path)->bitmapqual, rel, index_copies);
	else if (IsA(path, IndexPath))
	{
		forboth (cell, index_copies, original, rel->indexlist)
			if (((IndexPath *) path)->indexinfo == lfirst(cell))
				((IndexPath *) path)->indexinfo = lfirst(original);
	}
	else
		foreach (cell, IsA(path, BitmapOrPath) ? ((BitmapOrPath *) path)->bitmapquals
											   : castNode(BitmapAndPath, path)->bitmapquals)
			adopt_path(lfirst(cell), rel, index_copies);
}

/*
 * Returns the index paths that the relation would have with "stand_in" in place of "clause".  They
 * are made for a copy of the relation.  Their plans take the quals from the original, and so still
 * test "clause".  If the relation has no such clause, only their index conditions test it.
 */
static List *
index_paths_with(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, RestrictInfo *stand_in)
{
	RelOptInfo *copy = makeNode(RelOptInfo);
	bool is_new =
		!list_member_ptr(rel->baserestrictinfo, clause) && !list_member_ptr(rel->joininfo, clause);
	ListCell *cell;

	*copy = *rel;
	copy->pathlist = copy->partial_pathlist = copy->ppilist = copy->indexlist = NIL;
	copy->baserestrictinfo = with_replaced(rel->baserestrictinfo, clause, stand_in, is_new);
	copy->joininfo = with_replaced(rel->joininfo, clause, stand_in, false);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = makeNode(IndexOptInfo);

		*index = *lfirst_node(IndexOptInfo, cell);
		index->rel = copy;
		index->indrestrictinfo = with_replaced(index->indrestrictinfo, clause, stand_in, is_new);
		copy->indexlist = lappend(copy->indexlist, index);
	}
	create_index_paths(root, copy);
	foreach (cell, copy->pathlist)
		adopt_path(lfirst(cell), rel, copy->indexlist);
	return copy->pathlist;
}

/*
 * For a set that it can see, PostgreSQL would build the array and estimate a million ids one by
 * one.  So the casts get their sets only after the paths are made.  The paths point to the
 * translated clause, and have no copy of it.
 */
static List *
translated_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, Node *condition)
{
	List *casts = NIL;
	RestrictInfo *stand_in = translate_clause(root, rel, clause, condition, &casts);
	List *sets = NIL;
	ListCell *cast;
	ListCell *set;

	foreach (cast, casts)
	{
		List *args = lfirst_node(FuncExpr, cast)->args;
		CaseTestExpr *unknown = makeNode(CaseTestExpr);

		unknown->typeId = exprType(linitial(args));
		unknown->typeMod = -1;
		sets = lappend(sets, linitial(args));
		if (!contain_var_clause(linitial(args)))
			linitial(args) = unknown;
	}

	List *paths = index_paths_with(root, rel, clause, stand_in);

	forboth (cast, casts, set, sets)
		linitial(lfirst_node(FuncExpr, cast)->args) = lfirst(set);
	return paths;
}

/* The IndexPaths of a path that search for a translated set. */
static List *
array_searches(const Path *path)
{
	List *found = NIL;
	ListCell *cell;

	if (IsA(path, BitmapHeapPath))
		return array_searches(((const BitmapHeapPath *) path)->bitmapqual);
	if (IsA(path, IndexPath))
	{
		foreach (cell, ((const IndexPath *) path)->indexclauses)
			if (is_translation((Node *) lfirst_node(IndexClause, cell)->rinfo->clause))
				return list_make1((Path *) path);
		return NIL;
	}
	foreach (cell, IsA(path, BitmapOrPath) ? ((const BitmapOrPath *) path)->bitmapquals
										   : castNode(BitmapAndPath, (Path *) path)->bitmapquals)
		found = list_concat(found, array_searches(lfirst(cell)));
	return found;
}

/* An index such as BRIN would be read whole for each id. */
static bool
looks_up_ids(const Path *path)
{
	List *searches = array_searches(path);
	ListCell *cell;

	foreach (cell, searches)
	{
		const IndexOptInfo *index = lfirst_node(IndexPath, cell)->indexinfo;

		if (!index->amsearcharray && index->relam != HASH_AM_OID)
			return false;
	}
	return searches != NIL;
}

List *
create_array_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, Node *condition,
				   Relids outer)
{
	List *paths = NIL;
	ListCell *cell;

	foreach (cell, translated_paths(root, rel, clause, condition))
	{
		Path *path = lfirst(cell);

		if (!looks_up_ids(path) || !bms_is_subset(PATH_REQ_OUTER(path), outer))
			continue;

		/* The plan must test the join's own clauses, and not their translation. */
		path->param_info = get_baserel_parampathinfo(root, rel, outer);
		paths = lappend(paths, path);
	}
	return paths;
}

LookupWork
array_path_work(PlannerInfo *root, const Path *path, KeyShape shape, bool is_alone)
{
	double work = path_work(root, path);
	double descent = DESCENT_WORK;
	ListCell *cell;

	/* Without its earlier columns, an index may be read from end to end for each id. */
	foreach (cell, array_searches(path))
	{
		Cost excess = lfirst_node(IndexPath, cell)->indextotalcost / ASSUMED_IDS -
					  2 * random_page_cost - shape.rows_per_id * cost_of_work(1);

		if (excess > cost_of_work(descent) && cost_of_work(1) > 0)
			descent = excess / cost_of_work(1);
	}
	if (is_alone)
		return (LookupWork){0, descent + work / ASSUMED_IDS};
	return (LookupWork){work,
						descent + shape.rows_per_id * Min(shape.fetch_work, SORTED_FETCH_WORK)};
}

static Node *
weaken_translations(Node *node, void *unused)
{
	if (!node || !is_translation(node))
		return expression_tree_mutator(node, weaken_translations, NULL);

	NullTest *test = makeNode(NullTest);

	test->arg = linitial(((ScalarArrayOpExpr *) node)->args);
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Node *) test;
}

/*
 * On a lossy page, a bitmap heap scan rechecks its index condition, and so would build and search
 * the array for each row.  The scan's qual tests membership anyway.  So the recheck becomes "key IS
 * NOT NULL", which the planner may have left out of the qual as implied.
 */
void
finish_array_plan(Plan *plan)
{
	while (IsA(plan, Sort) || IsA(plan, Result))
		plan = outerPlan(plan);
	if (IsA(plan, BitmapHeapScan))
	{
		BitmapHeapScan *scan = (BitmapHeapScan *) plan;

		scan->bitmapqualorig = (List *) weaken_translations((Node *) scan->bitmapqualorig, NULL);
	}
}
