/*
 * storage_calls.c
 *		Walks the query, the levels above it, and the subqueries that are already planned.
 */
#include "postgres.h"

#include "access/transam.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "pg/index/plan/storage_calls.h"

static bool
looks_at_storage(Oid function, void *context)
{
	char *library;
	char *symbol;

#if PG_VERSION_NUM >= 170000
	if (function == F_PG_COLUMN_TOAST_CHUNK_ID)
		return true;
#endif
	if (function < FirstNormalObjectId)
		return function == F_PG_COLUMN_SIZE || function == F_PG_COLUMN_COMPRESSION;

	/* A user may have given one of them another name. */
	fmgr_symbol(function, &library, &symbol);
	return !library && symbol && strncmp(symbol, "pg_column_", strlen("pg_column_")) == 0;
}

static bool
find_call(Node *node, void *context)
{
	if (node && IsA(node, Query))
		return query_tree_walker((Query *) node, find_call, context, 0);
	return node && (check_functions_in_node(node, looks_at_storage, NULL) ||
					expression_tree_walker(node, find_call, context));
}

bool
has_storage_call(PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, root->glob->subroots)
		if (lfirst(cell) && find_call((Node *) ((PlannerInfo *) lfirst(cell))->parse, NULL))
			return true;

	/* The select lists of a UNION ALL that has been flattened are in append_rel_list. */
	for (; root; root = root->parent_root)
		if (find_call((Node *) root->parse, NULL) ||
			find_call((Node *) root->append_rel_list, NULL))
			return true;
	return false;
}
