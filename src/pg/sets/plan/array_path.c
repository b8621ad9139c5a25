/*
 * array_path.c
 *		The server's own index paths for "key <@ set", read as "key = ANY (set::bigint[])".
 *
 * In that form a set serves wherever a list of values does: under OR, in an index on an expression,
 * in a later column of an index, in an index-only scan.  The server is shown the table with one
 * clause so translated, and the paths that it makes are taken aside.  They are ruinous for a large
 * set, so they are only ever used under a choice (choice_path.c).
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

/* A cast that a user wrote is never marked as implicit, since "bitmap" has no implicit cast. */
static bool
is_translation(const Node *node)
{
	if (!IsA(node, ScalarArrayOpExpr))
		return false;

	const FuncExpr *cast = lsecond(((const ScalarArrayOpExpr *) node)->args);

	return IsA(cast, FuncExpr) && cast->funcformat == COERCE_IMPLICIT_CAST &&
		   function_address(cast->funcid) == pgbitmap_bitmap_to_int8_array;
}

/* Adds to "casts" the calls that make arrays of sets. */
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
translate_clause(PlannerInfo *root, const RelOptInfo *rel, const RestrictInfo *clause, List **casts)
{
	Expr *translated = (Expr *) translate(root, rel, (Node *) clause->clause, casts);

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
with_replaced(List *list, const void *old, void *new)
{
	List *result = list_copy(list);
	ListCell *cell;

	foreach (cell, result)
		if (lfirst(cell) == old)
			lfirst(cell) = new;
	return result;
}

/* Leaves the relation and its indexes as it found them. */
static List *
index_paths_with(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, RestrictInfo *stand_in)
{
	RelOptInfo saved = *rel;
	List *saved_clauses = NIL;
	ListCell *cell;
	ListCell *clauses;

	rel->pathlist = rel->partial_pathlist = rel->ppilist = NIL;
	rel->baserestrictinfo = with_replaced(rel->baserestrictinfo, clause, stand_in);
	rel->joininfo = with_replaced(rel->joininfo, clause, stand_in);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		saved_clauses = lappend(saved_clauses, index->indrestrictinfo);
		index->indrestrictinfo = with_replaced(index->indrestrictinfo, clause, stand_in);
	}
	create_index_paths(root, rel);

	List *paths = rel->pathlist;

	*rel = saved;
	forboth (cell, rel->indexlist, clauses, saved_clauses)
		lfirst_node(IndexOptInfo, cell)->indrestrictinfo = lfirst(clauses);
	return paths;
}

/*
 * The server would make the array of a set that it can see, and estimate a million ids one by one.
 * So the sets are hidden meanwhile.  The paths point to the clause, and have no copy of it.
 */
static List *
translated_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause)
{
	List *casts = NIL;
	RestrictInfo *stand_in = translate_clause(root, rel, clause, &casts);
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
create_array_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, Relids outer)
{
	List *paths = NIL;
	ListCell *cell;

	foreach (cell, translated_paths(root, rel, clause))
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
 * On a lossy page a bitmap heap scan would make the array and search it for each row.  Its filter
 * tests the membership anyway, so the recheck keeps only what the server may have inferred.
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
