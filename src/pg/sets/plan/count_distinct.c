/*
 * count_distinct.c
 *		Runs count(DISTINCT x) of an integer as the size of a set.
 *
 * The server sorts each group's values, and can neither hash the groups nor share them among
 * workers.  cardinality(bitmap_agg(x)) has the same result, also for NULLs and for no rows, and can
 * do both.  The query is rewritten before it is planned, and never where it is stored.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/plan/count_distinct.h"

extern PGDLLEXPORT Datum pgbitmap_bitmap_agg_final(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bitmap_cardinality(PG_FUNCTION_ARGS);

/* Hashing loses to sorting if its table outgrows the cache and the groups have only a few rows. */
#define HASHED_GROUPS_MAX 20000
#define HASHED_GROUP_ROWS_MIN 3

typedef struct Replacement
{
	Oid aggregate; /* InvalidOid if this database has none */
	Oid set_type;
	Oid cardinality;
} Replacement;

static bool
is_our_aggregate(const FormData_pg_proc *function)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function->oid));

	if (!tuple)
		return false;

	Oid final = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn;

	ReleaseSysCache(tuple);

	/* Anyone can build an aggregate on our functions, but not with this signature in our schema. */
	return OidIsValid(final) && function_address(final) == pgbitmap_bitmap_agg_final &&
		   get_func_namespace(final) == function->pronamespace;
}

/* The extension may be in any schema, also one that is not in the search path. */
static Replacement
find_replacement(Oid id_type)
{
	CatCList *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum("bitmap_agg"));
	Replacement found = {0};

	for (int i = 0; i < namesakes->n_members; i++)
	{
		const FormData_pg_proc *function = (Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple);

		if (function->pronargs != 1 || function->proargtypes.values[0] != id_type ||
			!is_our_aggregate(function))
			continue;

		Oid cardinality = find_sibling(function->oid, "cardinality", function->prorettype);

		if (OidIsValid(cardinality) &&
			function_address(cardinality) == pgbitmap_bitmap_cardinality &&
			may_execute(function->oid) && may_execute(F_COUNT_ANY))
			found = (Replacement){function->oid, function->prorettype, cardinality};
	}
	ReleaseSysCacheList(namesakes);
	return found;
}

static bool
is_distinct_count(const Node *node)
{
	const Aggref *call = (const Aggref *) node;

	return IsA(node, Aggref) && call->aggfnoid == F_COUNT_ANY && call->aggdistinct &&
		   call->agglevelsup == 0;
}

static bool
has_distinct_count(Node *node, void *unused)
{
	return node &&
		   (is_distinct_count(node) || expression_tree_walker(node, has_distinct_count, NULL));
}

static Node *
rewrite_counts(Node *node, void *unused)
{
	if (!node || !is_distinct_count(node))
		return expression_tree_mutator(node, rewrite_counts, NULL);

	Aggref *call = copyObject((Aggref *) node);
	TargetEntry *argument = linitial(call->args);
	Oid id_type = getBaseType(exprType((Node *) argument->expr));

	/* A bitmap_agg() of any other type is a user's, and may count something else. */
	if (id_type != INT2OID && id_type != INT4OID && id_type != INT8OID)
		return node;

	Replacement replacement = find_replacement(id_type);

	if (!OidIsValid(replacement.aggregate))
		return node;
	argument->ressortgroupref = 0;
	call->aggfnoid = replacement.aggregate;
	call->aggtype = replacement.set_type;
	call->aggargtypes = list_make1_oid(id_type);
	call->aggdistinct = call->aggorder = NIL;
	return (Node *) makeFuncExpr(replacement.cardinality, INT8OID, list_make1(call), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

static bool
has_bitmap_index(Oid table_oid)
{
	Oid method = get_index_am_oid("bitmap", true);
	Relation table = table_open(table_oid, NoLock);
	bool found = false;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		HeapTuple index = SearchSysCache1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (!index)
			continue;
		found |= ((Form_pg_class) GETSTRUCT(index))->relam == method;
		ReleaseSysCache(index);
	}
	table_close(table, NoLock);
	return found;
}

/* Does it read a table that may count by itself: through our index, or on another server? */
static bool
reads_better_counter(Node *node, void *unused)
{
	if (!node)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		const RangeTblEntry *entry = (const RangeTblEntry *) node;

		return entry->rtekind == RTE_RELATION &&
			   (entry->relkind == RELKIND_FOREIGN_TABLE || has_bitmap_index(entry->relid));
	}
	return IsA(node, Query) &&
		   query_tree_walker((Query *) node, reads_better_counter, NULL, QTW_EXAMINE_RTES_BEFORE);
}

static bool
rewrite_queries(Node *node, void *unused)
{
	if (!node || !IsA(node, Query))
		return expression_tree_walker(node, rewrite_queries, NULL);

	Query *query = (Query *) node;

	if (query->hasAggs &&
		(has_distinct_count((Node *) query->targetList, NULL) ||
		 has_distinct_count(query->havingQual, NULL)) &&
		!reads_better_counter(node, NULL))
	{
		query->targetList = (List *) rewrite_counts((Node *) query->targetList, NULL);
		query->havingQual = rewrite_counts(query->havingQual, NULL);
	}
	return query_tree_walker(query, rewrite_queries, NULL, 0);
}

void
rewrite_distinct_counts(Query *query)
{
	rewrite_queries((Node *) query, NULL);
}

/* Our calls have no location in the query's text, which tells them from a user's. */
static bool
has_rewritten_count(Node *node, void *unused)
{
	const FuncExpr *call = (const FuncExpr *) node;

	if (node && IsA(node, FuncExpr) && call->location < 0 && list_length(call->args) == 1 &&
		IsA(linitial(call->args), Aggref) &&
		function_address(call->funcid) == pgbitmap_bitmap_cardinality)
		return true;
	return expression_tree_walker(node, has_rewritten_count, NULL);
}

/*
 * Replaces a hashed aggregate over many tiny groups by a sorted one.  Otherwise the rewrite would
 * be slower than the count(DISTINCT) that it replaced.
 */
void
sort_tiny_groups(PlannerInfo *root, RelOptInfo *groups, const GroupPathExtraData *extra)
{
	const AggPath *hashed = groups->pathlist ? linitial(groups->pathlist) : NULL;

	if (!hashed || !IsA(hashed, AggPath) || hashed->aggstrategy != AGG_HASHED ||
		hashed->aggsplit != AGGSPLIT_SIMPLE || hashed->numGroups <= HASHED_GROUPS_MAX ||
		hashed->subpath->rows >= hashed->numGroups * HASHED_GROUP_ROWS_MIN ||
		!root->group_pathkeys || !enable_sort ||
		!has_rewritten_count((Node *) list_make2(extra->targetList, extra->havingQual), NULL))
		return;

	Path *sorted =
		(Path *) create_sort_path(root, groups, hashed->subpath, root->group_pathkeys, -1);
	AggClauseCosts costs = {0};

	get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	groups->pathlist = list_delete_first(groups->pathlist);
	add_path(groups, (Path *) create_agg_path(root, groups, sorted, hashed->path.pathtarget,
											  AGG_SORTED, AGGSPLIT_SIMPLE, hashed->groupClause,
											  hashed->qual, &costs, hashed->numGroups));
}
