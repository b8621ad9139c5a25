/*
 * probe_path.c
 *		Offers the planner a probe scan in place of a sequential scan that tests a column against a
 *		set or filter.
 *
 * The scan evaluates the set first, as an index scan does its key, and reads a few rows ahead.  It
 * must do nothing to a row that a sequential scan would not.  So conditions keep their order, and
 * those before the probe, which see rows that may never be asked for, must be leakproof: free of
 * errors and effects.  It stays out of queries with row-level security, and of those that lock or
 * change rows.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "pg/sets/exec/probe_reader.h"
#include "pg/sets/exec/probe_scan.h"
#include "pg/sets/plan/probe_path.h"

/* In a smaller table, fetching a large value takes longer than all the cache misses. */
#define TABLE_ROWS_MIN 100000

/* Enough to displace the sequential scan, and too little to change any other choice. */
#define COST_SHARE 0.999

static bool
can_run_early(Node *expression)
{
	return !contain_volatile_functions(expression) && !contain_subplans(expression) &&
		   !contain_leaked_vars(expression);
}

static bool
is_large_probe(PlannerInfo *root, const RestrictInfo *clause)
{
	Probe probe;

	if (clause->pseudoconstant || !recognize_probe((Node *) clause->clause, &probe))
		return false;
	if (IsA(probe.value, Const))
	{
		const Const *value = (const Const *) probe.value;

		return !value->constisnull &&
			   toast_raw_datum_size(value->constvalue) >= LOOK_AHEAD_MIN_SIZE;
	}
	return bms_is_empty(pull_varnos(root, probe.value)) &&
		   !contain_volatile_functions(probe.value) && !contain_subplans(probe.value);
}

static RestrictInfo *
first_probe(PlannerInfo *root, List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
		if (is_large_probe(root, lfirst(cell)))
			return lfirst(cell);
	return NULL;
}

static Cost
clause_cost(PlannerInfo *root, RestrictInfo *clause)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) clause, root);
	return cost.per_tuple;
}

/* Splits the other clauses as the server orders them: by cost, and then as they are listed. */
static void
split_clauses(PlannerInfo *root, List *clauses, RestrictInfo *probe, List **before, List **after)
{
	Cost probe_cost = clause_cost(root, probe);
	List **ties = before;
	ListCell *cell;

	*before = *after = NIL;
	foreach (cell, clauses)
	{
		RestrictInfo *clause = lfirst(cell);
		Cost cost = clause_cost(root, clause);
		List **side = cost == probe_cost ? ties : cost < probe_cost ? before : after;

		if (clause == probe)
			ties = after;
		else if (!clause->pseudoconstant)
			*side = lappend(*side, clause->clause);
	}
}

static Plan *
plan_probe_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
				List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	RestrictInfo *probe = first_probe(root, rel->baserestrictinfo);
	List *before;

	split_clauses(root, clauses, probe, &before, &plan->scan.plan.qual);
	plan->custom_exprs = lcons(probe->clause, before);
	plan->scan.plan.targetlist = targets;
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->methods = &probe_scan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods probe_path_methods = {.CustomName = PROBE_SCAN_NAME,
													 .PlanCustomPath = plan_probe_scan};

static Path *
create_probe_path(PlannerInfo *root, RelOptInfo *rel, int workers)
{
	CustomPath *custom = palloc0(sizeof(CustomPath));
	Path *path = &custom->path;

	*path = *create_seqscan_path(root, rel, NULL, workers);
	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->total_cost = path->startup_cost + (path->total_cost - path->startup_cost) * COST_SHARE;
	custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
#if PG_VERSION_NUM >= 150000
	custom->flags |= CUSTOMPATH_SUPPORT_PROJECTION;
#endif
	custom->methods = &probe_path_methods;
	return path;
}

void
add_probe_paths(PlannerInfo *root, RelOptInfo *rel)
{
	CmdType command = root->parse->commandType;

	if (rel->tuples < TABLE_ROWS_MIN || rel->lateral_relids || root->qual_security_level > 0 ||
		root->rowMarks || (command != CMD_SELECT && command != CMD_INSERT))
		return;

	RestrictInfo *probe = first_probe(root, rel->baserestrictinfo);
	List *before;
	List *after;

	if (!probe)
		return;
	split_clauses(root, rel->baserestrictinfo, probe, &before, &after);
	if (!can_run_early((Node *) before))
		return;
	add_path(rel, create_probe_path(root, rel, 0));

	int workers = compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);

	if (rel->consider_parallel && workers > 0)
		add_partial_path(rel, create_probe_path(root, rel, workers));
}
