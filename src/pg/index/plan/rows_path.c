/*
 * rows_path.c
 *		Chooses an index for each leaf and a path for each lookup, and makes the plans.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/placeholder.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "pg/index/exec/rows_node.h"
#include "pg/index/plan/division.h"
#include "pg/index/plan/document_cost.h"
#include "pg/index/plan/harmless.h"
#include "pg/index/plan/rows_path.h"
#include "pg/runtime/memory.h"

static Plan *make_rows_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target,
							List *clauses, List *children);

static const CustomPathMethods rows_methods = {.CustomName = ROWS_NODE,
											   .PlanCustomPath = make_rows_plan};

RowsPath *
as_rows_path(Path *path)
{
	return IsA(path, CustomPath) && ((CustomPath *) path)->methods == &rows_methods
			   ? (RowsPath *) path
			   : NULL;
}

void
init_custom_path(CustomPath *path, const CustomPathMethods *methods, RelOptInfo *parent,
				 PathTarget *target, List *children)
{
	ListCell *cell;

	*path = (CustomPath){.path = {.type = T_CustomPath,
								  .pathtype = T_CustomScan,
								  .parent = parent,
								  .pathtarget = target,
								  .parallel_safe = parent->consider_parallel},
						 .custom_paths = children,
						 .methods = methods};
#if PG_VERSION_NUM >= 150000
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
#endif
	foreach (cell, children)
	{
		path->path.parallel_safe &= ((Path *) lfirst(cell))->parallel_safe;
#if PG_VERSION_NUM >= 180000
		path->path.disabled_nodes += ((Path *) lfirst(cell))->disabled_nodes;
#endif
	}
}

static PathTarget *
target_of(PlannerInfo *root, List *expressions)
{
	PathTarget *target = create_empty_pathtarget();

	target->exprs = expressions;
	return set_pathtarget_cost_width(root, target);
}

static bool
collect_parameters(Node *node, void *context)
{
	List **parameters = context;

	if (node && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*parameters = lappend(*parameters, node);
	return node && !IsA(node, SubPlan) && !IsA(node, AlternativeSubPlan) &&
		   expression_tree_walker(node, collect_parameters, context);
}

/*
 * The conditions are tested by the node above, for all the partitions.  But an Append prunes again
 * only when a parameter of its children has changed, so the plan names those.
 */
static Plan *
make_segments_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target,
				   List *clauses, List *children)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = target;
	scan->scan.scanrelid = rel->relid;
	scan->flags = path->flags;
	scan->custom_private = path->custom_private;
	collect_parameters((Node *) extract_actual_clauses(clauses, false), &scan->custom_exprs);
	collect_parameters((Node *) extract_actual_clauses(clauses, true), &scan->custom_exprs);
	scan->methods = &segment_scan_methods;
	return (Plan *) scan;
}

List *
make_scan_tlist(List *expressions)
{
	List *entries = NIL;
	ListCell *cell;

	foreach (cell, expressions)
		entries = lappend(entries, makeTargetEntry(copyObject(lfirst(cell)),
												   (AttrNumber) (foreach_current_index(cell) + 1),
												   NULL, false));
	return entries;
}

/*
 * The server looks for the inputs in any target list that it projects onto the node.  But the node
 * may be unable to give an expression that only its conditions read: it can be a list, or a column
 * that no ordinary scan was asked for.  A placeholder hides it, and is gone from the finished plan.
 */
static const Match *
with_private_inputs_hidden(const Match *match)
{
	Match *hidden = COPY_OF(match);
	Bitmapset *given = inputs_in((Node *) match->outputs);
	ListCell *cell;

	hidden->inputs = list_copy(match->inputs);
	foreach (cell, hidden->inputs)
		if (!IsA(lfirst(cell), Var) && !bms_is_member(foreach_current_index(cell), given))
			lfirst(cell) = make_placeholder_expr(match->request.root, lfirst(cell),
												 match->request.route->rel->relids);
	return hidden;
}

static Plan *
make_rows_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target, List *clauses,
			   List *children)
{
	const Match *match = with_private_inputs_hidden(((RowsPath *) path)->match);
	CustomScan *scan = makeNode(CustomScan);
	RowsPlan plan = match->plan;
	ListCell *cell;

	plan.step_count = list_length(match->steps);
	plan.steps = palloc(plan.step_count * sizeof(StepPlan));
	foreach (cell, match->steps)
	{
		const MatchedStep *step = lfirst(cell);
		StepPlan *own = &plan.steps[foreach_current_index(cell)];

		*own = step->plan;
		own->first = list_length(scan->custom_exprs);
		own->count = list_length(step->expressions);
		scan->custom_exprs =
			list_concat(scan->custom_exprs, in_terms_of_query(match, step->expressions));
	}

	/* With no scan tuple of its own, the node would be taken for a scan of relation 0. */
	scan->custom_scan_tlist =
		make_scan_tlist(match->inputs ? match->inputs : list_make1(makeBoolConst(false, true)));
	scan->scan.plan.targetlist = target;
	scan->flags = path->flags;
	scan->custom_plans = children;
	scan->custom_private = encode_rows_plan(&plan);
	scan->methods = &rows_scan_methods;
	return (Plan *) scan;
}

/* Does the index have the match's columns, ordered and compared as the model's are? */
static bool
find_columns(const Match *match, const LeafIndex *index, SegmentsPlan *plan)
{
	*plan = match->plan.model;
	plan->index = index->info->indexoid;
	for (int i = 0; i < match->plan.column_count && index != match->model; i++)
	{
		int model = (uint8) match->plan.model.numbers[i];
		const ColumnType *wanted = &match->model->types.types[model];
		int number = 0;

		while (number < index->types.count &&
			   !(equal(list_nth(index->columns, number), list_nth(match->model->columns, model)) &&
				 index->types.types[number].kind == wanted->kind &&
				 index->types.types[number].collation == wanted->collation))
			number++;
		if (number == index->types.count)
			return false;
		plan->numbers[i] = (int8) number;
	}
	return index == match->model || !match->implied ||
		   (index->predicate && predicate_implied_by(match->implied, index->predicate, false));
}

/* NULL if none of the leaf's indexes serves.  Its target is still to be set. */
static Path *
make_segments_path(const Match *match, const Leaf *leaf, Reading *reading)
{
	static const CustomPathMethods methods = {.CustomName = SEGMENTS_NODE,
											  .PlanCustomPath = make_segments_plan};
	List *indexes =
		list_member_ptr(leaf->indexes, match->model) ? list_make1(match->model) : leaf->indexes;
	SegmentsPlan plan;
	ListCell *cell;

	foreach (cell, indexes)
	{
		if (!find_columns(match, lfirst(cell), &plan))
			continue;

		CustomPath *path = palloc(sizeof(CustomPath));

		init_custom_path(path, &methods, leaf->rel, NULL, NIL);
		path->custom_private = encode_segments_plan(&plan);
		cost_segments(&path->path, match, lfirst(cell), &plan, reading);
		return &path->path;
	}
	return NULL;
}

/* By now the server may have put the query's own target on top of the scan, and that may return
 * sets. */
static Path *
without_projection(Path *path)
{
	while (IsA(path, ProjectionPath) || IsA(path, ProjectSetPath))
		path = IsA(path, ProjectionPath) ? ((ProjectionPath *) path)->subpath
										 : ((ProjectSetPath *) path)->subpath;
	return path;
}

/* Adds the columns that are needed after the table's own conditions, for an ordinary scan to give.
 */
static List *
add_scanned_columns(Match *match, List *given)
{
	Needs needs = needs_of(&match->scope, (Node *) match->outputs);
	ListCell *cell;

	for_each_from (cell, match->steps, match->plan.scan_steps)
		needs |= needs_of(&match->scope, (Node *) ((MatchedStep *) lfirst(cell))->expressions);
	for (int i = 0; i < match->plan.column_count; i++)
		if (needs >> i & 1)
		{
			match->plan.positions[i] = list_length(given);
			given = lappend(given, list_nth(match->model->columns, match->plan.model.numbers[i]));
		}
	return given;
}

/*
 * An ordinary scan computes its columns for every row, also for one that would never reach them.
 * And it has a state of its own for a hashed subquery: in rebuilding that, it hides a change of
 * parameters from the node's state.
 */
static bool
suits_ordinary_scans(const Match *match, List *given)
{
	List *conditions = extract_actual_clauses(match->request.route->table->baserestrictinfo, false);

	return cannot_fail((Node *) given) &&
		   !(match->request.root->parent_root && contain_subplans((Node *) conditions));
}

/* NULL if some leaves need ordinary scans, and cannot have them. */
static Path *
make_source_path(Match *match, List *leaves, Reading *reading)
{
	PlannerInfo *root = match->request.root;
	RelOptInfo *table = match->request.route->table;
	List *given = list_copy(match->table_columns);
	List *paths = NIL;
	ListCell *cell;
	ListCell *leaf;
	ListCell *path;

	/* Made anew, since at the scan no outer join has marked them as nullable yet. */
	foreach (cell, match->request.fetched)
	{
		const Var *column = lfirst(cell);

		given = lappend(given, makeVar(column->varno, column->varattno, column->vartype,
									   column->vartypmod, column->varcollid, 0));
	}
	match->plan.first_fetched = list_length(match->table_columns);
	match->plan.reads_table = given != NIL;
	for (int i = 0; i < COLUMNS_MAX; i++)
		match->plan.positions[i] = NO_POSITION;
	foreach (leaf, leaves)
		paths = lappend(paths, make_segments_path(match, lfirst(leaf), reading));
	if (list_member_ptr(paths, NULL))
	{
		given = add_scanned_columns(match, given);
		if (!suits_ordinary_scans(match, given))
			return NULL;
	}
	forboth (leaf, leaves, path, paths)
	{
		RelOptInfo *rel = ((Leaf *) lfirst(leaf))->rel;
		PathTarget *target = target_of(root, in_terms_of_leaf(root, given, table, rel));

		if (lfirst(path))
		{
			((Path *) lfirst(path))->pathtarget = target;
			continue;
		}
		lfirst(path) =
			create_projection_path(root, rel, without_projection(rel->cheapest_total_path), target);
		cost_ordinary_scan(lfirst(path), reading);
	}
	if (list_length(paths) == 1)
		return linitial(paths);

	/* With the table as its parent, the Append prunes by the table's conditions. */
	Path *append = (Path *) create_append_path(root, table, paths, NIL, NIL, NULL, 0, false, -1);

	append->pathtarget = target_of(root, given);

	/* The server charges it for each row, but an index sends it one tuple for them all. */
	append->total_cost = 0;
	foreach (path, paths)
		append->total_cost += ((Path *) lfirst(path))->total_cost;
	return append;
}

bool
is_cheaper(Path *path, Path *other)
{
	return path && (!other || compare_path_costs(path, other, TOTAL_COST) < 0);
}

bool
add_path_and_win(RelOptInfo *rel, Path *path)
{
	bool wins = true;
	ListCell *cell;

	foreach (cell, rel->pathlist)
		wins &= !is_cheaper(lfirst(cell), path);
	add_path(rel, path);
	return wins && list_member_ptr(rel->pathlist, path);
}

/* A lookup that has an index of its own gives its entries without making tuples. */
static Path *
make_lookup_path(PlannerInfo *root, const MatchedStep *lookup)
{
	RelOptInfo *other = lookup->route->other;
	Path *best = (Path *) create_projection_path(root, other, other->cheapest_total_path,
												 target_of(root, lookup->entries));
	ListCell *cell;

	foreach (cell, routes_to(root, other))
	{
		Request request = {.root = root, .route = lfirst(cell), .outputs = lookup->entries};
		RowsPath *own = make_rows_path(&request, other, &(Refusal){0});

		if (is_cheaper((Path *) own, best))
			best = &own->custom.path;
	}
	return best;
}

static RowsPath *
make_path_of_match(Match *match, List *leaves, RelOptInfo *parent)
{
	PlannerInfo *root = match->request.root;
	RowsPath *path = palloc(sizeof(RowsPath));
	ListCell *cell;

	path->match = match;
	path->reading = (Reading){0};

	List *children = list_make1(make_source_path(match, leaves, &path->reading));
	List *quick_lookups = NIL;

	if (!linitial(children))
		return NULL;
	foreach (cell, match->steps)
		if (((MatchedStep *) lfirst(cell))->plan.kind == STEP_LOOKUP)
		{
			children = lappend(children, make_lookup_path(root, lfirst(cell)));
			quick_lookups = lappend_int(quick_lookups, as_rows_path(llast(children)) != NULL);
		}
	init_custom_path(&path->custom, &rows_methods, parent,
					 target_of(root, in_terms_of_query(match, match->outputs)), children);
	path->suits_workers = match->request.route->rel->consider_parallel &&
						  is_parallel_safe(root, (Node *) match->request.outputs);
	path->custom.path.parallel_safe &= path->suits_workers;
	cost_rows(&path->custom, match, quick_lookups, &path->reading);
	return path;
}

/* The indexes of the largest leaf that has any are tried as models for the others. */
static List *
models_among(List *leaves)
{
	const Leaf *largest = NULL;
	ListCell *cell;

	foreach (cell, leaves)
	{
		const Leaf *leaf = lfirst(cell);

		if (leaf->indexes && (!largest || leaf->rel->tuples > largest->rel->tuples))
			largest = leaf;
	}
	return largest ? largest->indexes : NIL;
}

RowsPath *
make_rows_path(const Request *request, RelOptInfo *parent, Refusal *refusal)
{
	PlannerInfo *root = request->root;
	RelOptInfo *table = request->route->table;
	Refusal of_leaves = {0};
	RowsPath *best = NULL;
	ListCell *cell;

	check_stack_depth();
	if (table->rtekind != RTE_RELATION)
		refuse(refusal, "the table is read as part of a UNION", NULL);
	else if (root->rowMarks)
		refuse(refusal, "the query locks or changes rows", NULL);
	else if (request->route->rel->lateral_relids)
		refuse(refusal, "the table's rows depend on another's", NULL);
	else
	{
		List *leaves = leaves_of(root, table, &of_leaves);

		foreach (cell, models_among(leaves))
		{
			Match *match = match_request(request, lfirst(cell), refusal);
			RowsPath *path = match ? make_path_of_match(match, leaves, parent) : NULL;

			if (is_cheaper((Path *) path, (Path *) best))
				best = path;
		}
		refuse(refusal, of_leaves.reason, of_leaves.node);
		refuse(refusal, "no partition that it reads has one", NULL);
	}
	return best;
}

static bool
has_path_into_jsonb(Node *node, void *context)
{
	return node &&
		   (field_parent(node) || expression_tree_walker(node, has_path_into_jsonb, context));
}

/*
 * The server's bitmap index scan knows no condition on a path into jsonb.  So for those the node
 * takes its place, and reads from the table the columns that the index lacks.
 */
static RowsPath *
make_fetching_path(Request request, RelOptInfo *rel)
{
	ListCell *cell;

	if (request.route->before || rel != request.route->table ||
		!has_path_into_jsonb((Node *) extract_actual_clauses(rel->baserestrictinfo, false), NULL))
		return NULL;
	foreach (cell, request.outputs)
		if (IsA(lfirst(cell), Var) && ((Var *) lfirst(cell))->varattno > 0)
			request.counted = bms_add_member(request.counted, foreach_current_index(cell));

	RowsPath *path = make_rows_path(&request, rel, &(Refusal){0});

	if (path)
		path->custom.path.total_cost += cost_of_table_columns(path->match, &path->reading);
	return path;
}

/*
 * An Append may take only the path of each partition that is cheapest for all its rows.  A query
 * that wants just the first few would then lose the scan that gives those soonest.
 */
static bool
displaces_faster_start(PlannerInfo *root, RelOptInfo *rel, Path *path)
{
	double fraction =
		root->tuple_fraction < 1 ? root->tuple_fraction : root->tuple_fraction / rel->rows;
	ListCell *cell;

	if (!IS_OTHER_REL(rel) || root->query_pathkeys || root->parse->hasAggs)
		return false;
	foreach (cell, rel->pathlist)
		if (!((Path *) lfirst(cell))->param_info && fraction > 0 && fraction < 1 &&
			compare_fractional_path_costs(lfirst(cell), path, fraction) < 0)
			return true;
	return false;
}

void
add_rows_path(PlannerInfo *root, const Route *route, RelOptInfo *rel, PathTarget *target)
{
	Request request = {.root = root, .route = route, .outputs = target->exprs};
	RowsPath *path = make_rows_path(&request, rel, &(Refusal){0});
	Division division;

	if (!path)
		path = make_fetching_path(request, rel);
	if (!path)
		return;
	path->custom.path.pathtarget = target;
	cost_tuples(&path->custom.path, path->match, &path->reading);
	if (displaces_faster_start(root, rel, &path->custom.path))
		return;

	/* Whatever takes the tuples is divided too. */
	if (rel->consider_parallel &&
		divide_rows(path, path->custom.path.total_cost + rel->rows * parallel_tuple_cost, 1,
					&division))
		offer_partial_path(rel, &division.rows->custom.path);
	add_path(rel, &path->custom.path);
}
