/*
 * division.c
 *		Makes partial paths as copies of serial ones.
 *
 * Only the BitmapSegments nodes need be aware of the other processes.  An Append above them is an
 * ordinary one, since a process may have to read its rows again, and each process fills all the
 * lookups for itself.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "access/xlog.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"

#include "pg/index/mvcc/heap_check.h"
#include "pg/index/plan/division.h"
#include "pg/runtime/memory.h"

/*
 * What a worker takes to start, and to warm its caches, in units of parallel_setup_cost.  That
 * setting is fitted to the server's own costs, a unit of which takes far longer than one of ours.
 */
#define WORKER_START 12.0

/* A lookup is charged at the rate of a Hash Join, and a worker is slower still to fill one. */
#define FILLING_IN_WORKER 2.0

#define PAGES_PER_VISIT 1.5

/* Costs of visiting the changed pages of the table. */
typedef struct Visits
{
	Cost spared;     /* by the leader's notes, which a worker lacks */
	Cost unforeseen; /* by the statistics, and so by the serial path */
} Visits;

static List *
scans_under(Path *source)
{
	return IsA(source, AppendPath) ? ((AppendPath *) source)->subpaths : list_make1(source);
}

/* 0 if a leaf has an ordinary scan, which every process would read whole. */
static int
workers_for(const RowsPath *rows)
{
	double pages = 0;
	ListCell *cell;

	foreach (cell, scans_under(linitial(rows->custom.custom_paths)))
	{
		const Path *scan = lfirst(cell);

		if (!IsA(scan, CustomPath) || !scan->parallel_safe ||
			scan->parent->rel_parallel_workers == 0)
			return 0;
		pages += scan->parent->pages;
	}
	return compute_parallel_worker(rows->match->request.route->table, pages, -1,
								   max_parallel_workers_per_gather);
}

/* The share of a leaf's pages that have any of its rows. */
static double
share_of_pages_met(const RelOptInfo *leaf)
{
	return -expm1(-leaf->rows / Max(leaf->pages, 1));
}

static Visits
cost_of_visits(const RowsPath *rows)
{
	Visits visits = {0};
	ListCell *cell;

	foreach (cell, scans_under(linitial(rows->custom.custom_paths)))
	{
		const RelOptInfo *leaf = ((Path *) lfirst(cell))->parent;
		Relation heap =
			table_open(planner_rt_fetch(leaf->relid, rows->match->request.root)->relid, NoLock);
		ChangedPages pages = estimate_changed_pages(heap, leaf->pages);
		Cost each = share_of_pages_met(leaf) * PAGES_PER_VISIT * seq_page_cost;

		visits.spared += pages.noted * each;
		visits.unforeseen += Max(pages.others - (1 - leaf->allvisfrac) * leaf->pages, 0) * each;
		table_close(heap, NoLock);
	}
	return visits;
}

Cost
cost_of_unforeseen_visits(const RowsPath *rows)
{
	double pages = 0;
	ListCell *cell;

	foreach (cell, scans_under(linitial(rows->custom.custom_paths)))
	{
		const RelOptInfo *leaf = ((Path *) lfirst(cell))->parent;

		pages += leaf->pages * share_of_pages_met(leaf);
	}

	/* Most queries could not pay for a worker even if every page had changed. */
	if (pages * PAGES_PER_VISIT * seq_page_cost <= WORKER_START * parallel_setup_cost ||
		workers_for(rows) == 0)
		return 0;
	return cost_of_visits(rows).unforeseen;
}

/* The server's own rule, which it does not export. */
static double
divisor_for(int workers)
{
	return workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0);
}

static void
divide_size(Path *path, int workers)
{
	path->parallel_workers = workers;
	path->rows = clamp_row_est(path->rows / divisor_for(workers));
	path->startup_cost /= divisor_for(workers);
	path->total_cost /= divisor_for(workers);
}

static Path *
make_partial_source(Path *source, int workers)
{
	Path *path;
	ListCell *cell;

	if (IsA(source, AppendPath))
	{
		AppendPath *append = COPY_OF((AppendPath *) source);

		append->subpaths = list_copy(append->subpaths);
		foreach (cell, append->subpaths)
			lfirst(cell) = make_partial_source(lfirst(cell), workers);
		path = &append->path;
	}
	else
	{
		path = (Path *) COPY_OF((CustomPath *) source);
		path->parallel_aware = true;
	}
	divide_size(path, workers);
	return path;
}

/* The cheapest way to a lookup's rows may have a Gather of its own.  NULL if there is no other. */
static Path *
lookup_for_workers(PlannerInfo *root, Path *lookup)
{
	if (lookup->parallel_safe)
		return lookup;

	Path *safe = get_cheapest_parallel_safe_total_inner(lookup->parent->pathlist);

	safe = safe ? (Path *) create_projection_path(root, lookup->parent, safe, lookup->pathtarget)
				: NULL;
	return safe && safe->parallel_safe ? safe : NULL;
}

/*
 * On a standby a reader may have to start again with a new view, which one process cannot do by
 * itself.  A join that gives the entries that no row has matched must have seen all the rows.
 */
bool
divide_rows(const RowsPath *rows, Cost work, double discount, Division *division)
{
	const Request *request = &rows->match->request;
	Cost start = WORKER_START * parallel_setup_cost * discount;
	ListCell *cell;

	if (!rows->suits_workers || work - rows->reading.filling <= start ||
		request->route->gives_entries || RecoveryInProgress())
		return false;

	int workers = workers_for(rows);

	if (workers == 0)
		return false;

	List *children = list_make1(make_partial_source(linitial(rows->custom.custom_paths), workers));

	*division = (Division){COPY_OF(rows), divisor_for(workers), rows->reading.filling,
						   rows->reading.filling * FILLING_IN_WORKER + start +
							   cost_of_visits(rows).spared * discount};
	for_each_from (cell, rows->custom.custom_paths, 1)
	{
		Path *lookup = lookup_for_workers(request->root, lfirst(cell));

		if (!lookup)
			return false;
		division->overhead += lookup->total_cost - ((Path *) lfirst(cell))->total_cost;
		children = lappend(children, lookup);
	}
	division->rows->custom.custom_paths = children;
	make_partial(&division->rows->custom, division);
	return true;
}

static Cost
divided(const Division *division, Cost cost)
{
	return division->overhead + Max(cost - division->filling, 0) / division->divisor;
}

void
make_partial(CustomPath *custom, const Division *division)
{
	Path *path = &custom->path;

	if (custom != &division->rows->custom)
	{
		custom->custom_paths = list_make1(division->rows);
		path->parallel_aware = true;
	}
	path->parallel_safe = true;
	path->parallel_workers = ((Path *) linitial(custom->custom_paths))->parallel_workers;
	path->rows = clamp_row_est(path->rows / division->divisor);
	path->startup_cost = divided(division, path->startup_cost);
	path->total_cost = divided(division, path->total_cost);
}

Path *
make_gather_path(PlannerInfo *root, Path *partial, double rows, double discount)
{
	Path *path = (Path *) create_gather_path(root, partial->parent, partial, partial->pathtarget,
											 NULL, &rows);

	path->startup_cost -= parallel_setup_cost * (1 - discount);
	path->total_cost -= parallel_setup_cost * (1 - discount);
	return path;
}

/* An upper relation's partial paths are under a Gather by now, and must not be freed for this one.
 */
void
offer_partial_path(RelOptInfo *rel, Path *path)
{
	if (!IS_UPPER_REL(rel) || !rel->partial_pathlist)
		add_partial_path(rel, path);
}
