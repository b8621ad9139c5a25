/*
 * refusal.c
 *		Puts a refusal into words.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "pg/index/plan/refusal.h"

void (*refusal_hook)(Oid table, const char *reason);

/* Only a finished plan can name these. */
static bool
has_plan_reference(Node *node, void *context)
{
	return node && (IsA(node, Param) || IsA(node, SubPlan) || IsA(node, PlaceHolderVar) ||
					expression_tree_walker(node, has_plan_reference, context));
}

static char *
describe_expression(PlannerInfo *root, Node *node)
{
	Relids tables = NULL;
	ListCell *cell;
	int relid;

	if (has_plan_reference(node, NULL))
		return "an expression";
	foreach (cell, pull_vars_of_level(node, 0))
		tables = bms_add_member(tables, (int) ((Var *) lfirst(cell))->varno);
	if (!bms_get_singleton_member(tables, &relid) ||
		planner_rt_fetch(relid, root)->rtekind != RTE_RELATION)
		return "an expression";

	Oid table = planner_rt_fetch(relid, root)->relid;

	node = copyObject(node);
	ChangeVarNodes(node, relid, 1, 0);
	return deparse_expression(node, deparse_context_for(get_rel_name(table), table), false, false);
}

void
report_refusal(PlannerInfo *root, const RelOptInfo *table, Refusal refusal)
{
	const RangeTblEntry *entry = planner_rt_fetch(table->relid, root);
	const char *reason = refusal.node
							 ? psprintf(refusal.reason, describe_expression(root, refusal.node))
							 : refusal.reason;

	if (refusal_hook)
		refusal_hook(entry->relid, reason);
	else
		ereport(NOTICE, errmsg("the bitmap index on \"%s\" does not answer this query: %s",
							   get_rel_name(entry->relid), reason));
}
