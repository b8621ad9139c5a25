/*
 * member_paths.c
 *		Adds the paths that find a table's rows from the members of a set.
 *
 * The aim is that no set, of any size, makes a query much slower than the better of two plans: the
 * one that looks up its members, and the one that PostgreSQL would have made by itself.
 *
 * The members are looked up by an id scan where a B-tree begins with the key (id_path.c), and
 * otherwise by PostgreSQL's own index scans on an array (array_path.c).  An id scan can fall back
 * on reading the whole table or index, so it simply replaces a path that does that.  Any other
 * path, such as one through another index, is replaced by a choice (choice_path.c) between that
 * path and the lookups.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "pg/common/whole_heap.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/exec/probe_scan.h"
#include "pg/sets/plan/array_path.h"
#include "pg/sets/plan/choice_path.h"
#include "pg/sets/plan/id_path.h"
#include "pg/sets/plan/member_paths.h"
#include "pg/sets/plan/membership.h"
#include "pg/sets/plan/sublink_union.h"
#include "pg/sets/stats/peek.h"

/*
 * With more rows for each id than this, an index-only or bitmap scan may take less than half the
 * time of an id scan.
 */
#define ID_SCAN_ROWS_MAX 4

/* A clause by whose sets the table's rows can be looked up, and the means to do so. */
typedef struct Lead
{
	PlannerInfo *root;
	RelOptInfo *rel;
	Relids outer;
	bool is_alone; /* the clause is a single test of membership */
	KeyShape shape;
	List *sets;
	double ids;
	Selectivity dropped; /* see Lookups */
	bool is_guessed;     /* the planner cannot see one of the sets */
	List *indexes;       /* for an id scan */
	IndexOptInfo *index; /* the first of those, or NULL */
	List *array_paths;   /* the cheapest first */
} Lead;

static bool
is_disabled(const Path *path)
{
#if PG_VERSION_NUM >= 180000
	return path->disabled_nodes > 0;
#else
	return path->total_cost >= disable_cost;
#endif
}

static bool
reads_table(const Path *path)
{
	return path->pathtype == T_SeqScan || is_custom(path, PROBE_SCAN_NAME);
}

/* "Condition" is the clause's own expression, or follows from it. */
static bool
find_lead(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, Node *condition, Relids outer,
		  Lead *lead)
{
	List *memberships = find_memberships(root, rel, condition);
	ListCell *cell;

	if (!memberships)
		return false;

	const Membership *first = linitial(memberships);

	*lead = (Lead){root, rel, outer, .is_alone = first->test == (Node *) clause->clause};
	foreach (cell, memberships)
	{
		const Membership *each = lfirst(cell);
		KeyShape shape = key_shape(root, rel, each->key);

		lead->sets = lappend(lead->sets, each->set);
		lead->is_guessed |= !peek_value(root, each->given);
		lead->ids += rel->tuples / shape.rows_per_id *
					 clause_selectivity(root, lead->is_alone ? (Node *) clause : each->test,
										(int) rel->relid, JOIN_INNER, NULL);
		if (shape.rows_per_id > lead->shape.rows_per_id)
			lead->shape = shape;
	}
	if (lead->is_alone)
		lead->indexes = indexes_for_id_scan(rel, first->key);
	lead->index = lead->indexes ? linitial(lead->indexes) : NULL;

	/* A choice cannot pass on the values of a lateral reference. */
	if (!rel->lateral_relids && (!lead->indexes || lead->shape.rows_per_id > ID_SCAN_ROWS_MAX))
		foreach (cell, create_array_paths(root, rel, clause, condition, outer))
			if (!is_disabled(lfirst(cell)))
				lead->array_paths = lappend(lead->array_paths, lfirst(cell));
	return lead->indexes || lead->array_paths;
}

/* The best way to look up the members, for a choice whose other branch has this order. */
static Lookups
find_lookups(const Lead *lead, List *pathkeys)
{
	Lookups few = {
		.sets = lead->sets, .ids = lead->ids, .ids_max = ARRAY_IDS_MAX, .dropped = lead->dropped};
	LookupWork by_id_scan = {0, id_scan_work(lead->shape)};

	if (lead->array_paths)
	{
		few.path = get_cheapest_path_for_pathkeys(lead->array_paths, pathkeys, lead->outer,
												  TOTAL_COST, false);
		if (!few.path)
			few.path = linitial(lead->array_paths);
		few.work = array_path_work(lead->root, few.path, lead->shape, lead->is_alone);
		if (!lead->indexes || 2 * few.work.per_id < by_id_scan.per_id)
			return few;
	}
	few.path =
		create_id_path(lead->root, lead->rel, lead->index, lead->outer, NoMovementScanDirection);
	few.work = by_id_scan;
	few.ids_max = PG_INT32_MAX;
	return few;
}

/* Returns a replacement for a path whose order is of no use, or NULL if there is none. */
static Path *
improve_unordered(const Lead *lead, Path *many)
{
	RelOptInfo *rel = lead->rel;

	/*
	 * For only a few rows, an id scan through the index is the quickest way, however large the set.
	 */
	if (lead->indexes && !lead->outer && list_length(rel->baserestrictinfo) == 1 &&
		first_rows_wanted(lead->root, rel, NIL) > 0)
	{
		Path *path = create_id_path(lead->root, rel, lead->index, NULL, ForwardScanDirection);

		cap_costs(path, many);
		return path;
	}

	Lookups few = find_lookups(lead, NIL);

	if (IsA(few.path, CustomPath) && (reads_table(many) || rel->lateral_relids))
		return few.path;
	return create_choice_path(lead->root, &few, many);
}

/* A pathlist is sorted by cost.  "Only_builtin" leaves out custom paths. */
static Path *
cheapest_path(const RelOptInfo *rel, Relids outer, bool only_builtin)
{
	ListCell *cell;

	foreach (cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (bms_is_subset(PATH_REQ_OUTER(path), outer) && !(only_builtin && IsA(path, CustomPath)))
			return path;
	}
	return NULL;
}

/* The path, or a copy of it that claims no order. */
static Path *
without_order(Path *path)
{
	if (!path->pathkeys)
		return path;

	size_t size = IsA(path, IndexPath) ? sizeof(IndexPath) : sizeof(CustomPath);
	Path *copy = memcpy(palloc(size), path, size);

	Assert(IsA(path, IndexPath) || IsA(path, CustomPath));
	copy->pathkeys = NIL;
	return copy;
}

/* Adds id scans in an index's order, in place of PostgreSQL's own scans of that index. */
static void
add_ordered_id_paths(const Lead *lead, IndexOptInfo *index, bool has_selective_path)
{
	static const ScanDirection directions[] = {ForwardScanDirection, BackwardScanDirection};

	for (size_t i = 0; i < lengthof(directions); i++)
	{
		List *pathkeys = truncate_useless_pathkeys(
			lead->root, lead->rel, build_index_pathkeys(lead->root, index, directions[i]));
		bool stops_early = first_rows_wanted(lead->root, lead->rel, pathkeys) > 0;

		/* If the set turned out large, this path would be much slower than the selective one. */
		if (!pathkeys || (has_selective_path && !stops_early))
			continue;

		Path *path = create_id_path(lead->root, lead->rel, index, lead->outer, directions[i]);
		ListCell *cell;

		path->total_cost *= ORDER_SURCHARGE;
		foreach (cell, lead->rel->pathlist)
		{
			const Path *walk = lfirst(cell);

			if (!id_path_covers(lead->root, index, directions[i], walk) ||
				(walk->pathtype == T_IndexOnlyScan && !stops_early))
				continue;
			cap_costs(path, walk);
			lead->rel->pathlist = foreach_delete_current(lead->rel->pathlist, cell);
		}
		add_path(lead->rel, path);
	}
}

/*
 * Is this an ordered index scan that looks cheap only because of a LIMIT?  The planner assumes that
 * matches are spread evenly, and so expects the scan to stop early.
 */
static bool
relies_on_limit(PlannerInfo *root, const Path *path)
{
	/* Up to PostgreSQL 16, it expects that even under a window that needs every row. */
	return IsA(path, IndexPath) && !path->param_info && path->pathkeys && !is_disabled(path) &&
		   (first_rows_wanted(root, path->parent, path->pathkeys) > 0 ||
			(root->parse->hasWindowFuncs && root->parse->limitCount));
}

/* Replaces each such scan by a choice between it and the lookups. */
static void
guard_ordered_paths(const Lead *lead)
{
	List *choices = NIL;
	ListCell *cell;

	foreach (cell, lead->rel->pathlist)
	{
		Path *walk = lfirst(cell);

		if (!relies_on_limit(lead->root, walk))
			continue;

		Lookups few = find_lookups(lead, walk->pathkeys);
		Path *choice = create_choice_path(lead->root, &few, walk);

		if (!choice)
			continue;
		choices = lappend(choices, choice);
		lead->rel->pathlist = foreach_delete_current(lead->rel->pathlist, cell);
	}
	foreach (cell, choices)
		add_path(lead->rel, lfirst(cell));
}

/* Does the path read only a small part of the table, by a condition other than the set? */
static bool
is_selective(const Lead *lead, const Path *path)
{
	ListCell *cell;

	foreach (cell, lead->indexes)
		if (id_path_covers(lead->root, lfirst(cell), ForwardScanDirection, path) ||
			id_path_covers(lead->root, lfirst(cell), BackwardScanDirection, path))
			return false;
	return !IsA(path, CustomPath) && rows_visited(path) < lead->rel->tuples / FETCH_WORK;
}

static void
add_paths_for_lead(const Lead *lead)
{
	RelOptInfo *rel = lead->rel;
	Path *cheapest = cheapest_path(rel, lead->outer, false);
	ListCell *cell;

	/* An id scan for an earlier clause already intersects all the sets of its column. */
	if (is_custom(cheapest, ID_SCAN_NAME) && lead->index &&
		id_scan_decode(((CustomPath *) cheapest)->custom_private).column ==
			lead->index->indexkeys[0])
		return;

	bool has_selective_path = is_selective(lead, cheapest);
	Path *better = improve_unordered(lead, without_order(cheapest));

	/* "Better" is added last, or add_path() would free paths that are yet to be replaced. */
	if (better && !cheapest->pathkeys && (!rel->lateral_relids || reads_table(cheapest)))
		rel->pathlist = list_delete_ptr(rel->pathlist, cheapest);
	foreach (cell, lead->indexes)
		add_ordered_id_paths(lead, lfirst(cell), has_selective_path);
	if (!rel->lateral_relids)
		guard_ordered_paths(lead);
	if (!better)
		return;
	add_path(rel, better);

	/*
	 * A parallel scan cannot switch to lookups, so a mere guess that the set is large must not lead
	 * to one.
	 */
	if (lead->is_guessed && lead->is_alone && !has_selective_path &&
		lead->ids * id_scan_work(lead->shape) > rel->tuples / 2)
		rel->partial_pathlist = NIL;
}

/* Only a TID scan can evaluate WHERE CURRENT OF. */
static bool
can_use_indexes(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
		if (IsA(lfirst_node(RestrictInfo, cell)->clause, CurrentOfExpr))
			return false;
	return rel->indexlist != NIL;
}

/* No scan has the derived test in its qual, so only the array paths can make use of it. */
static void
add_semi_join_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause)
{
	Node *test = widen_semi_join(root, rel, clause);
	ListCell *cell;
	Lead lead;

	if (!test)
		return;

	RestrictInfo *derived = make_simple_restrictinfo(root, copyObject((Expr *) test));

	derived->security_level = clause->security_level;
	if (!find_lead(root, rel, derived, test, rel->lateral_relids, &lead))
		return;
	Assert(!lead.indexes);
	lead.dropped = 1 - clause_selectivity(root, test, (int) rel->relid, JOIN_INNER, NULL);
	foreach (cell, lead.array_paths)
		((Path *) lfirst(cell))->rows = clamp_row_est(rel->rows * (1 - lead.dropped));
	add_paths_for_lead(&lead);
}

void
add_member_paths(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;
	Lead lead;

	if (!can_use_indexes(rel))
		return;
	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *clause = lfirst(cell);
		Node *condition = widen_sublinks(root, rel, (Node *) clause->clause);

		if (find_lead(root, rel, clause, condition, rel->lateral_relids, &lead))
			add_paths_for_lead(&lead);
	}
	foreach (cell, rel->joininfo)
		add_semi_join_paths(root, rel, lfirst(cell));
}

static bool
find_joined_lead(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause, Lead *lead)
{
	if (!can_use_indexes(rel) || !join_clause_is_movable_to(clause, rel))
		return false;

	Relids tables = bms_union(clause->clause_relids, rel->lateral_relids);

	return find_lead(root, rel, clause, (Node *) clause->clause,
					 bms_del_member(tables, (int) rel->relid), lead);
}

void
add_joined_member_paths(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;
	Lead lead;

	foreach (cell, rel->joininfo)
	{
		if (!find_joined_lead(root, rel, lfirst(cell), &lead))
			continue;

		/*
		 * The relation caches its ParamPathInfo.  Make it now, and not later in a memory context
		 * that GEQO resets.
		 */
		(void) get_baserel_parampathinfo(root, rel, lead.outer);

		Path *cheapest = cheapest_path(rel, lead.outer, true);
		Path *many = cheapest ? reparameterize_path(root, cheapest, lead.outer, 1) : NULL;
		Path *better = many ? improve_unordered(&lead, without_order(many)) : NULL;

		if (better)
			add_path(rel, better);
	}
}

static Path *
improve_joined_walk(const Lead *lead, IndexPath *walk)
{
	Path *many = reparameterize_path(lead->root, &walk->path, lead->outer, 1);
	ScanDirection direction =
		ScanDirectionIsBackward(walk->indexscandir) ? BackwardScanDirection : ForwardScanDirection;

	if (list_member_ptr(lead->indexes, walk->indexinfo) &&
		id_path_covers(lead->root, walk->indexinfo, direction, &walk->path))
	{
		Path *path = create_id_path(lead->root, lead->rel, walk->indexinfo, lead->outer, direction);

		cap_costs(path, many);
		return path;
	}

	Lookups few = find_lookups(lead, many->pathkeys);

	return create_choice_path(lead->root, &few, many);
}

List *
create_ordered_member_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause)
{
	List *paths = NIL;
	ListCell *cell;
	Lead lead;

	foreach (cell, rel->pathlist)
	{
		if (!relies_on_limit(root, lfirst(cell)) || !find_joined_lead(root, rel, clause, &lead))
			continue;

		Path *path = improve_joined_walk(&lead, lfirst(cell));

		if (path)
			paths = lappend(paths, path);
	}
	return paths;
}
