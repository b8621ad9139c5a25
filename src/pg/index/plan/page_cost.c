/*
 * page_cost.c
 *		Estimates how many rows a page selects on codes, how many it sorts, and how many it fetches.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "pg/index/exec/pager.h"
#include "pg/index/plan/page_cost.h"
#include "pg/index/plan/scan_cost.h"

/* In nanoseconds. */
#define PER_PAGE 20000.0
#define PER_RANKED_ROW 1.2   /* in a segment that no bound has narrowed yet */
#define PER_SURVEYED_ROW 1.5 /* counting it by its code */
#define PER_BOUND_TEST 6.0
#define PER_CANDIDATE 80.0
#define PER_FETCHED_ROW 100.0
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

/* How many rows tie on the first keys, if the page ends at their most common values. */
static double
rows_in_tie(const PagePlan *plan, const RowsPath *rows, int key_count)
{
	const Match *match = rows->match;
	double count = rows->reading.items;

	for (int i = 0; i < key_count; i++)
	{
		Node *key = list_nth(match->request.outputs, i);
		double share =
			1 / classes_of(match, list_make1(list_nth(match->outputs, i)), &rows->reading);
		Selectivity most_common;
		Selectivity unused;

		estimate_hash_bucket_stats(match->request.root, key, 1, &most_common, &unused);
		if (plan->keys[i].nulls_first)
			share =
				fmax(share, nulltestsel(match->request.root, IS_NULL, key, 0, JOIN_INNER, NULL));
		count *= fmax(share, most_common);
	}
	return count;
}

static Cost
cost_of_fetching(const RowsPath *rows, double count)
{
	const IndexOptInfo *index = rows->match->model->info;
	double pages = index->rel->pages * rows->reading.table_rows / Max(index->tuples, 1);

	return nanoseconds(count * PER_FETCHED_ROW) +
		   random_page_cost * index_pages_fetched(count, (BlockNumber) Min(pages, MaxBlockNumber),
												  0, rows->match->request.root);
}

Cost
least_cost_of_page(void)
{
	return nanoseconds(PER_PAGE);
}

void
cost_page(Path *path, const PagePlan *plan, const RowsPath *rows, double offset)
{
	const Match *match = rows->match;
	const Reading *reading = &rows->reading;
	double wanted = offset + path->rows;
	double tested = reading->items;
	double sorted = rows_within_bound(2 * wanted, reading->items / wanted);
	Cost cost = reading->cost + least_cost_of_page();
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
			tested = fmin(tested, path->rows + rows_in_tie(plan, rows, 1) +
									  reading->segments * wanted / SURVEY_STEPS);
		}
		sorted = tested;
		if (plan->coded_keys < plan->key_count)
			tested += rows_in_tie(plan, rows, plan->coded_keys);
		if (plan->defers_checks)
			cost -= reading->checks * fmax(1 - TRIAL_GROWTH * tested / reading->items, 0);
	}
	if (plan->with_ties)
		sorted += rows_in_tie(plan, rows, plan->key_count);
	sorted = Min(sorted, reading->items);
	tested = Min(Max(tested, sorted), reading->items);
	foreach (cell, match->outputs)
		cost +=
			cost_of_term(match, lfirst(cell),
						 foreach_current_index(cell) < plan->key_count ? tested : sorted, reading);
	for (int i = 0; i < match->plan.input_count; i++)
		if (match->plan.inputs[i].kind == INPUT_TABLE && !match->plan.inputs[i].has_words)
			cost += cost_of_fetching(rows, tested);
	path->startup_cost = cost + nanoseconds(tested * PER_BOUND_TEST) +
						 cost_of_sorting(sorted, 2 * wanted) + path->pathtarget->cost.startup;
	path->total_cost = path->startup_cost +
					   (match->request.fetched ? cost_of_fetching(rows, path->rows) : 0) +
					   path->rows * (cpu_tuple_cost + path->pathtarget->cost.per_tuple);
}
