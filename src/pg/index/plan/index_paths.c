/*
 * index_paths.c
 *		Decides at which stages of planning each of the index's paths is offered.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"

#include "pg/index/plan/aggregate_path.h"
#include "pg/index/plan/index_paths.h"
#include "pg/index/plan/page_path.h"
#include "pg/index/plan/rows_path.h"

/* A query of many tables has thousands of joins.  Only small ones, and the whole, get a path. */
#define LOOKUPS_IN_PARTIAL_JOIN 2

#define SWITCHED_OFF "bitmap.enable_index_aggregate is off"

bool enable_index_aggregate = true;
bool explain_declined = false;

/*
 * WHERE CURRENT OF needs a cursor's scan to stand on a row of the table.  Only for a cursor is a
 * share of the rows asked for with no LIMIT.
 */
static bool
may_be_updatable_cursor(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return !root->parent_root && root->tuple_fraction > 0 && !query->limitCount &&
		   !query->hasAggs && !query->groupClause && !query->distinctClause &&
		   bms_membership(root->all_baserels) == BMS_SINGLETON;
}

/*
 * If a hypertable's conditions are not immutable, TimescaleDB may put this node above its chunks.
 * It fails on a child that is not itself the scan of a table, so the chunks must share one path.
 */
static bool
children_share_path(PlannerInfo *root, const RelOptInfo *table)
{
	return root->simple_rte_array[table->relid]->inh && !table->part_scheme &&
		   GetCustomScanMethods("ConstraintAwareAppend", true) &&
		   contain_mutable_functions(
			   (Node *) extract_actual_clauses(table->baserestrictinfo, false));
}

/* Under an Append, each partition usually gives its own rows. */
static bool
gives_own_rows(PlannerInfo *root, const RelOptInfo *rel)
{
	if (!has_bitmap_index(rel))
		return routes_to(root, rel) && children_share_path(root, rel);
	return !IS_OTHER_REL(rel) ||
		   !children_share_path(
			   root, root->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid]);
}

void
add_index_scan_paths(PlannerInfo *root, RelOptInfo *rel)
{
	if (IS_DUMMY_REL(rel) || (!enable_index_aggregate && !explain_declined))
		return;
	if (has_bitmap_index(rel))
		note_indexed_table(root, rel);
	if (!enable_index_aggregate || !gives_own_rows(root, rel) || may_be_updatable_cursor(root))
		return;

	Route *route = palloc(sizeof(Route));

	*route = (Route){.table = rel, .rel = rel};
	add_rows_path(root, route, rel, rel->reltarget);
}

void
add_index_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
					 JoinType type, List *clauses)
{
	ListCell *cell;

	foreach (cell,
			 enable_index_aggregate ? extend_routes(root, join, outer, inner, type, clauses) : NIL)
	{
		const Route *route = lfirst(cell);

		if (route->lookups <= LOOKUPS_IN_PARTIAL_JOIN ||
			bms_is_subset(root->all_baserels, join->relids))
			add_rows_path(root, route, join, join->reltarget);
	}
}

/* The index cannot give an array for the server to unnest, but can give the elements. */
static void
add_unnesting_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output)
{
	const Query *query = root->parse;
	ListCell *cell;

	if (!query->hasTargetSRFs || query->commandType != CMD_SELECT || limit_needed((Query *) query))
		return;
	foreach (cell, routes_to(root, input))
		add_rows_path(root, lfirst(cell), output, root->upper_targets[UPPERREL_FINAL]);
}

static void
add_grouping_paths(PlannerInfo *root, bool is_distinct, RelOptInfo *input, RelOptInfo *output)
{
	const RelOptInfo *table = first_indexed_table(root);
	Refusal refusal = {SWITCHED_OFF, NULL};

	/* The input may also be one partition, or for DISTINCT the output of groups or windows. */
	if ((input->reloptkind != RELOPT_BASEREL && input->reloptkind != RELOPT_JOINREL) ||
		(!table && input->rtekind != RTE_SUBQUERY) || IS_DUMMY_REL(input) || !output->pathlist ||
		(is_distinct && root->parse->hasDistinctOn))
		return;
	if (enable_index_aggregate)
	{
		refusal = (Refusal){0};
		if (add_aggregate_path(root, is_distinct, input, output, &refusal))
			return;
	}
	if (explain_declined && table)
		report_refusal(root, table, refusal);
}

/* A page of groups is the business of add_grouping_paths(). */
static void
add_page_paths(PlannerInfo *root, RelOptInfo *output, const FinalPathExtraData *extra)
{
	const Query *query = root->parse;
	const RelOptInfo *table = first_indexed_table(root);
	Refusal refusal = {enable_index_aggregate ? NULL : SWITCHED_OFF, NULL};

	if (!table || !query->sortClause || extra->count_est == 0 || query->hasAggs ||
		query->groupClause || query->groupingSets || root->hasHavingQual ||
		(query->distinctClause && !query->hasDistinctOn))
		return;
	if (!(enable_index_aggregate && add_page_path(root, output, extra, &refusal)) &&
		explain_declined)
		report_refusal(root, table, refusal);
}

void
add_index_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
					  RelOptInfo *output, void *extra)
{
	if (stage == UPPERREL_GROUP_AGG || stage == UPPERREL_DISTINCT)
		add_grouping_paths(root, stage == UPPERREL_DISTINCT, input, output);
	else if (stage == UPPERREL_FINAL && enable_index_aggregate)
		add_unnesting_paths(root, input, output);
	if (stage == UPPERREL_FINAL)
		add_page_paths(root, output, extra);
}
