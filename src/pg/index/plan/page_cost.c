/*
 * page_cost.c
 *		Estimates how many rows a page selects on codes, how many it sorts, and how many it fetches.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "pg/index/exec/pager.h"
#include "pg/index/plan/page_cost.h"
#include "pg/index/plan/scan_cost.h"

/* In nanoseconds. */
#define PER_PAGE 20000.0
#define PER_RANKED_ROW 1.2   /* in a segment that no bound has narrowed yet */
#define PER_SURVEYED_ROW 1.5 /* counting it by its code */
#define PER_BOUND_TEST 6.0
#define PER_CANDIDATE 80.0
#define PER_COMPARISON 20.0

static Cost
cost_of_sorting(double tuples, double at_once)
{
	return nanoseconds(tuples * (PER_CANDIDATE + PER_COMPARISON * log2(Min(tuples, at_once) + 2)));
}

/* The nth part of the rows has an nth of the first ones among those read so far. */
static double
rows_within_bound(double wanted, double parts)
{
	return wanted * (1 + log(Max(parts, 1)));
}

static bool
gives_rows(const RowsPath *rows)
{
	return !rows->match->request.route->gives_entries && rows->reading.items <= rows->reading.rows;
}

/* How many rows of the table are expected to have the same values of the first keys. */
static double
rows_in_tie(const RowsPath *rows, int key_count)
{
	List *keys = list_truncate(list_copy(rows->match->outputs), key_count);

	return rows->reading.items / classes_of(rows->match, keys, &rows->reading);
}

static Cost
cost_of_fetching(const RowsPath *rows, double count)
{
	const Request *request = &rows->match->request;
	const IndexOptInfo *index = rows->match->model->info;
	double pages = index->rel->pages * rows->reading.table_rows / Max(index->tuples, 1);

	if (!request->fetched)
		return 0;
	return count * cpu_tuple_cost +
		   random_page_cost * index_pages_fetched(count, (BlockNumber) Min(pages, MaxBlockNumber),
												  0, request->root);
}

void
cost_page(Path *path, const PagePlan *plan, const RowsPath *rows, double offset)
{
	const Match *match = rows->match;
	const Reading *reading = &rows->reading;
	double wanted = offset + path->rows;
	double tested = reading->items;
	double sorted = rows_within_bound(2 * wanted, reading->items / wanted);
	Cost cost = reading->cost + nanoseconds(PER_PAGE);
	ListCell *cell;

	if (plan->coded_keys > 0 && gives_rows(rows))
	{
		double bits = log2(census_of_column(match, plan->keys[0].column)->codes + 1);
		Searching bounding = {.searches = plan->coded_keys, .values = 2, .bits = bits};

		cost += cost_of_searches(reading->segments, reading->table_rows, bounding) +
				nanoseconds(reading->items / reading->segments * PER_RANKED_ROW);
		tested = rows_within_bound(wanted, reading->segments);
		if (offset >= SURVEYED_OFFSET_MIN)
		{
			double reports = SURVEY_STEPS * Min(reading->segments, reading->items / wanted);

			cost += reading->cost + nanoseconds(reading->items * PER_SURVEYED_ROW) +
					cost_of_sorting(reports, reports);
			tested = fmin(tested, path->rows + rows_in_tie(rows, 1) +
									  reading->segments * wanted / SURVEY_STEPS);
		}
		sorted = tested;
		if (plan->coded_keys < plan->key_count)
			tested += rows_in_tie(rows, plan->coded_keys);
	}
	if (plan->with_ties)
		sorted += rows_in_tie(rows, plan->key_count);
	sorted = Min(sorted, reading->items);
	tested = Min(Max(tested, sorted), reading->items);
	foreach (cell, match->outputs)
		cost +=
			cost_of_term(match, lfirst(cell),
						 foreach_current_index(cell) < plan->key_count ? tested : sorted, reading);
	path->startup_cost = cost + nanoseconds(tested * PER_BOUND_TEST) +
						 cost_of_sorting(sorted, 2 * wanted) + path->pathtarget->cost.startup;
	path->total_cost = path->startup_cost + cost_of_fetching(rows, path->rows) +
					   path->rows * (cpu_tuple_cost + path->pathtarget->cost.per_tuple);
}
