/*
 * route.c
 *		Keeps the routes of each relation for as long as the planner's memory lasts.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/description.h"
#include "pg/index/plan/route.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/plan/storage_calls.h"
#include "pg/runtime/memory.h"

/* In nanoseconds: an entry of a lookup, a row that is looked up, and a pair that is made. */
#define PER_ENTRY 30.0
#define PER_LOOKED_UP_ROW 1.0
#define PER_PAIR 4.0

typedef struct RelRoutes
{
	const RelOptInfo *rel;
	List *routes;
} RelRoutes;

/* The routes of one query level.  A relation has no field for an extension to keep them in. */
typedef struct Atlas
{
	PlannerInfo *root;
	RelOptInfo *first_table;
	HTAB *rels;
	bool sees_storage;
	struct Atlas *next;
	MemoryContextCallback forget;
} Atlas;

static Atlas *atlases;

static void
forget_atlas(void *atlas)
{
	Atlas **link = &atlases;

	while (*link != atlas)
		link = &(*link)->next;
	*link = (*link)->next;
}

static Atlas *
atlas_of(const PlannerInfo *root)
{
	Atlas *atlas = atlases;

	while (atlas && atlas->root != root)
		atlas = atlas->next;
	return atlas;
}

static Atlas *
make_atlas(PlannerInfo *root, RelOptInfo *table)
{
	Atlas *atlas = MemoryContextAlloc(root->planner_cxt, sizeof(Atlas));
	HASHCTL control = {
		.keysize = sizeof(RelOptInfo *), .entrysize = sizeof(RelRoutes), .hcxt = root->planner_cxt};

	*atlas =
		(Atlas){root,
				table,
				hash_create("bitmap routes", 8, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
				has_storage_call(root),
				atlases,
				.forget = {.func = forget_atlas, .arg = atlas}};
	MemoryContextRegisterResetCallback(root->planner_cxt, &atlas->forget);
	return atlases = atlas;
}

/* False if the relation has a route from that table which is as good. */
static bool
keep_if_better(Atlas *atlas, const Route *route)
{
	bool found;
	RelRoutes *entry = hash_search(atlas->rels, &route->rel, HASH_ENTER, &found);
	ListCell *cell;

	if (!found)
		entry->routes = NIL;
	foreach (cell, entry->routes)
	{
		if (((Route *) lfirst(cell))->table != route->table)
			continue;
		if (((Route *) lfirst(cell))->score <= route->score)
			return false;
		entry->routes = foreach_delete_current(entry->routes, cell);
	}
	entry->routes = lappend(entry->routes, COPY_OF(route));
	return true;
}

void
note_indexed_table(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *table =
		IS_OTHER_REL(rel) ? find_base_rel(root, bms_singleton_member(rel->top_parent_relids)) : rel;
	Atlas *atlas = atlas_of(root);

	keep_if_better(atlas ? atlas : make_atlas(root, table->rtekind == RTE_RELATION ? table : rel),
				   &(Route){.rel = table, .table = table});
}

RelOptInfo *
first_indexed_table(PlannerInfo *root)
{
	const Atlas *atlas = atlas_of(root);

	return atlas ? atlas->first_table : NULL;
}

bool
query_sees_storage(const PlannerInfo *root)
{
	return atlas_of(root)->sees_storage;
}

List *
routes_to(PlannerInfo *root, const RelOptInfo *rel)
{
	const Atlas *atlas = atlas_of(root);
	const RelRoutes *entry = atlas ? hash_search(atlas->rels, &rel, HASH_FIND, NULL) : NULL;

	return entry ? entry->routes : NIL;
}

bool
is_unnest(Node *node)
{
	const FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcretset &&
		   (call->funcid == F_UNNEST_ANYARRAY || identify_function(call->funcid) == OUR_UNNEST);
}

bool
gives_members(Node *node)
{
	return IsA(node, FuncExpr) && (((FuncExpr *) node)->funcid == F_JSONB_EACH ||
								   ((FuncExpr *) node)->funcid == F_JSONB_EACH_TEXT);
}

/* The call, if the relation is one unnest() of the table's rows into one column, or members. */
static FuncExpr *
unnest_of(PlannerInfo *root, const RelOptInfo *rel, const RelOptInfo *table)
{
	if (rel->reloptkind != RELOPT_BASEREL || rel->rtekind != RTE_FUNCTION ||
		!bms_equal(rel->lateral_relids, table->relids))
		return NULL;

	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	Node *call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;

	return list_length(entry->functions) == 1 && !entry->funcordinality &&
				   (gives_members(call) || (is_unnest(call) && !type_is_rowtype(exprType(call))))
			   ? (FuncExpr *) call
			   : NULL;
}

bool
clause_decides_match(const Route *route, const RestrictInfo *clause)
{
	bool is_outer = (route->gives & (GIVES_UNMATCHED_ROWS | GIVES_UNMATCHED_ENTRIES)) != 0;

	return !is_outer || !RINFO_IS_PUSHED_DOWN(clause, route->rel->relids);
}

static bool
compares(const Route *route, Relids own, Relids other)
{
	return bms_is_subset(own, route->before->rel->relids) &&
		   bms_is_subset(other, route->other->relids);
}

/* A key's clause may be tested again, and a subquery must not be given to the executor twice. */
static bool
is_key(const Route *route, const RestrictInfo *clause)
{
	return clause->can_join && OidIsValid(clause->hashjoinoperator) &&
		   clause_decides_match(route, clause) && !contain_subplans((Node *) clause->clause) &&
		   (compares(route, clause->left_relids, clause->right_relids) ||
			compares(route, clause->right_relids, clause->left_relids));
}

List *
sides_of_key(const Route *route, const RestrictInfo *clause)
{
	if (!is_key(route, clause))
		return NIL;

	List *sides = ((OpExpr *) clause->clause)->args;

	return compares(route, clause->left_relids, clause->right_relids)
			   ? sides
			   : list_make2(lsecond(sides), linitial(sides));
}

static bool
can_look_up(const Route *route)
{
	ListCell *cell;

	if (route->other->lateral_relids || !route->other->cheapest_total_path ||
		route->other->cheapest_total_path->param_info || route->lookups > LOOKUPS_MAX)
		return false;

	/* It must be tested before either side is read.  Before 17 the hook is not even called. */
	if (extract_actual_clauses(route->clauses, true))
		return false;
	foreach (cell, route->clauses)
		if (is_key(route, lfirst(cell)))
			return true;
	return false;
}

/* A lookup that is itself read from an index makes no tuples, which is most of its path's cost. */
static Cost
score_of_lookup(PlannerInfo *root, const Route *route)
{
	const RelOptInfo *other = route->other;
	Cost reading = other->cheapest_total_path->total_cost + nanoseconds(other->rows * PER_ENTRY);
	ListCell *cell;

	foreach (cell, routes_to(root, other))
		reading = Min(reading,
					  ((Route *) lfirst(cell))->score + nanoseconds(other->rows * PER_ENTRY / 4));
	return reading + nanoseconds(route->before->rel->rows * PER_LOOKED_UP_ROW +
								 Max(route->rel->rows - route->before->rel->rows, 0) * PER_PAIR);
}

static List *
extend_side(Atlas *atlas, Route step, const RelOptInfo *side, List *added)
{
	ListCell *cell;

	foreach (cell, routes_to(atlas->root, side))
	{
		const Route *before = lfirst(cell);
		Route route = step;

		route.table = before->table;
		route.before = before;
		route.unnest =
			step.gives == GIVES_PAIRS ? unnest_of(atlas->root, step.other, before->table) : NULL;
		route.lookups = before->lookups + (route.unnest == NULL);
		route.gives_entries = before->gives_entries || (step.gives & GIVES_ENTRIES);
		if (!route.unnest && !can_look_up(&route))
			continue;
		route.score = before->score + (route.unnest ? 0 : score_of_lookup(atlas->root, &route));
		if (keep_if_better(atlas, &route))
			added = lappend(added, llast(routes_to(atlas->root, route.rel)));
	}
	return added;
}

/*
 * The hook comes for both orders of a pair, except that older versions have no way to turn a
 * semijoin or an antijoin round.  The genetic search frees its relations, so it gets no routes.
 */
List *
extend_routes(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
			  JoinType type, List *clauses)
{
	Atlas *atlas = atlas_of(root);
	Route step = {.rel = join, .other = inner, .clauses = clauses};
	Route reversed = {.rel = join, .other = outer, .clauses = clauses};

	if (!atlas || join->reloptkind != RELOPT_JOINREL || root->join_search_private)
		return NIL;
	switch (type)
	{
		case JOIN_INNER:
			step.gives = GIVES_PAIRS;
			break;
		case JOIN_LEFT:
			step.gives = GIVES_PAIRS | GIVES_UNMATCHED_ROWS;
			break;
		case JOIN_RIGHT:
			step.gives = GIVES_PAIRS | GIVES_UNMATCHED_ENTRIES;
			break;
		case JOIN_FULL:
			step.gives = GIVES_PAIRS | GIVES_UNMATCHED_ROWS | GIVES_UNMATCHED_ENTRIES;
			break;
		case JOIN_SEMI:
			step.gives = GIVES_MATCHED_ROWS;

			/* A later join may use an inner column, but an entry does not keep the row it met. */
			if (!bms_overlap(pull_varnos(root, (Node *) join->reltarget->exprs), inner->relids))
				reversed.gives = GIVES_MATCHED_ENTRIES;
			break;
		case JOIN_ANTI:
			step.gives = GIVES_UNMATCHED_ROWS;
			reversed.gives = GIVES_UNMATCHED_ENTRIES;
			break;
		default:
			return NIL;
	}

	List *added = extend_side(atlas, step, outer, NIL);

	return reversed.gives != 0 ? extend_side(atlas, reversed, inner, added) : added;
}
