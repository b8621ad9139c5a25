/*
 * cost.c
 *		Estimates a BitmapRows node's work in nanoseconds, from the index's census.
 *
 * The constants were fitted to timings; "bench/run --costs FILE choices" prints what that takes.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "index/batch.h"
#include "pg/common/recognize.h"
#include "pg/index/exec/arithmetic.h"
#include "pg/index/exec/monotone.h"
#include "pg/index/plan/cost.h"
#include "pg/index/plan/document_cost.h"
#include "pg/index/plan/scan_cost.h"

#define PER_CODE 0.3       /* unpacking one, or looking something up by it */
#define PER_TESTED_ROW 1.5 /* listing its code, and then finding the row again */
#define PER_KERNEL_STEP 1.0
#define PER_CALL 12.0      /* beside what the server charges for the function */
#define PER_VALUE 12.0     /* from a code to a datum that is passed by reference */
#define PER_VALUE_BYTE 1.0 /* for what a function then does with it */
#define CALLS_PER_EDGE 12.0
#define PER_CHECKED_ROW 8.0    /* in the heap */
#define PER_SCANNED_VALUE 30.0 /* from an ordinary scan into a segment */
#define SCANNED_SEGMENT_ROWS 100000.0

/* Of a scan's cost for a page.  A check takes no row apart, and remembers what it found. */
#define CHECKED_PAGE_SHARE 0.8

#define BYTES_PER_INTEGER 2.0 /* packed in a dictionary */

#define PER_LOOKUP 3000.0
#define PER_ENTRY 60.0
#define ENTRIES_PER_LOOP 8.0
#define PER_SEARCHED_KEY 700.0
#define PER_ENTRY_COLUMN 20.0
#define PER_ENTRY_FROM_TUPLE 10.0
#define PER_MEMBER 2.0 /* an entry that is a bit */
#define PER_HASHED_KEY 8.0
#define PER_PROBE 12.0
#define PER_POSTING 100.0
#define PER_POSTED_ROW 2.0
#define PER_PAIR 3.0
#define BYTES_PER_ENTRY 48.0

#define PER_TUPLE 12.0
#define PER_STORED_TUPLE 50.0

typedef struct TermSize
{
	double kernel_steps;
	double calls;
} TermSize;

const ColumnCensus *
census_of_column(const Match *match, int column)
{
	if (match->scope.fields[column])
		return census_of_field(match, column);
	return &leaf_census(match->model)->columns[match->plan.model.numbers[column]];
}

double
classes_met(double classes, double items, double segments)
{
	return segments * classes * -expm1(-items / segments / classes);
}

/* Bin by bin, so that one far value adds no more buckets than its bin has rows. */
static double
buckets_in_histogram(const VariableStatData *column, double width, double rows)
{
	AttStatsSlot slot;
	double buckets = 1;

	if (!HeapTupleIsValid(column->statsTuple) ||
		!get_attstatsslot(&slot, column->statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						  ATTSTATSSLOT_VALUES))
		return INFINITY;

	Oid type = getBaseType(slot.valuetype);

	for (int i = 1; i < slot.nvalues; i++)
	{
		double span =
			(number_of_datum(type, slot.values[i]) - number_of_datum(type, slot.values[i - 1])) /
			width;

		/* fmin() leaves out a NaN, which an infinity gives. */
		buckets += fmin(span, rows / slot.nvalues);
	}
	free_attstatsslot(&slot);
	return buckets;
}

/* In the model's table; infinity if the expressions make no buckets. */
static double
buckets_of(const Match *match, List *expressions, int column)
{
	const Monotone *monotone = monotone_find(&match->scope, expressions, column);
	const IndexOptInfo *info = match->model->info;
	VariableStatData statistics;

	if (!monotone || !monotone->parts || isfinite(monotone->most_buckets))
		return monotone ? monotone->most_buckets + 1 : INFINITY;

	/* A partition is analyzed by autovacuum, and its parent is not. */
	examine_variable(
		match->request.root,
		(Node *) list_nth_node(TargetEntry, info->indextlist, match->plan.model.numbers[column])
			->expr,
		0, &statistics);

	double buckets = buckets_in_histogram(&statistics, monotone->width, Max(info->tuples, 1));

	ReleaseVariableStats(statistics);
	return buckets;
}

static double
classes_of_input(const Match *match, int input, List *expressions, const Reading *reading)
{
	InputPlan plan = match->plan.inputs[input];
	ListCell *cell;
	int lookup = 0;

	if (plan.kind == INPUT_TABLE)
		return 1;
	if (plan.kind != INPUT_LOOKUP)
	{
		double codes = census_of_column(match, plan.source)->codes;

		if (leaf_census(match->model)->segments == 0)
			codes = Max(reading->table_rows, 1);
		if (plan.kind == INPUT_ELEMENT || codes < 64)
			return codes;
		return fmin(codes, buckets_of(match, expressions, plan.source));
	}
	foreach (cell, match->steps)
	{
		const MatchedStep *step = lfirst(cell);

		if (step->plan.kind == STEP_LOOKUP && lookup++ == plan.source)
			return estimate_num_groups(match->request.root,
									   list_make1(list_nth(match->inputs, input)),
									   step->route->other->rows, NULL, NULL);
	}
	pg_unreachable();
}

double
classes_of(const Match *match, List *expressions, const Reading *reading)
{
	Bitmapset *inputs = inputs_in((Node *) expressions);
	double classes = 1;

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		classes = fmin(classes * classes_of_input(match, i, expressions, reading), 1e30);
	return classes;
}

static bool
measure_term(Node *node, void *context)
{
	TermSize *size = context;
	List *arguments = NIL;

	if (!node || IsA(node, Var) || !inputs_in(node))
		return false;
	if (IsA(node, List) || IsA(node, RelabelType) || IsA(node, CaseExpr) || IsA(node, CaseWhen) ||
		IsA(node, CoalesceExpr) || IsA(node, BoolExpr) || IsA(node, NullTest) ||
		kernel_of_function(called_function(node, &arguments)))
		size->kernel_steps++;
	else
		size->calls++;
	return expression_tree_walker(node, measure_term, context);
}

/* Of one value of an input, as a datum that a function is to be called on. */
static double
reading_time(const Match *match, int input, bool is_for_call)
{
	const Input *which = &match->scope.inputs[input];

	if (which->type.by_value || which->plan.kind == INPUT_LOOKUP)
		return 2 * PER_CODE;
	if (which->plan.kind == INPUT_TABLE)
		return 0;
	return PER_VALUE + census_of_column(match, which->plan.source)->bytes * PER_VALUE_BYTE *
						   (is_for_call ? 1 : 0.1);
}

/* As in a bitmap heap scan: the more of the pages are read, the nearer to sequential. */
static Cost
cost_of_some_pages(double read, double pages)
{
	return read * (random_page_cost - (random_page_cost - seq_page_cost) * sqrt(read / pages));
}

static Cost
cost_of_part(double bytes, double items, const Reading *reading)
{
	double pages = 1 + bytes / BLCKSZ;

	return cost_of_some_pages(classes_met(pages, items, reading->segments),
							  pages * reading->segments);
}

/* A few rows cost a page each for their codes, and another for their values. */
Cost
cost_of_pages(const Match *match, const Input *input, double items, const Reading *reading)
{
	if (input->plan.kind > INPUT_ELEMENT)
		return 0;

	const ColumnCensus *column = census_of_column(match, input->plan.source);
	double codes =
		reading->table_rows / reading->segments * log2(column->codes + 1) / BITS_PER_BYTE;
	double values = column->codes * (column->bytes + BYTES_PER_INTEGER);

	return cost_of_part(codes, items, reading) + cost_of_part(values, items, reading);
}

Cost
cost_of_term(const Match *match, Node *expression, double items, const Reading *reading)
{
	Bitmapset *inputs = inputs_in(expression);
	TermSize size = {0};
	QualCost charged = {0};
	int only;

	if (!inputs || items <= 0)
		return 0;
	measure_term(expression, &size);
	if (size.calls > 0)
		cost_qual_eval(&charged, in_terms_of_query(match, list_make1(expression)),
					   match->request.root);

	Cost once = nanoseconds(size.kernel_steps * PER_KERNEL_STEP + size.calls * PER_CALL) +
				charged.per_tuple;

	if (bms_get_singleton_member(inputs, &only))
	{
		double classes = classes_of_input(match, only, list_make1(expression), reading);
		double met = classes_met(classes, items, reading->segments);
		bool is_bucketed =
			match->plan.inputs[only].kind == INPUT_COLUMN &&
			classes < census_of_column(match, match->plan.inputs[only].source)->codes;

		once += nanoseconds(reading_time(match, only, size.calls > 0));
		return charged.startup + nanoseconds(items * 2 * PER_CODE) +
			   cost_of_pages(match, &match->scope.inputs[only], items, reading) +
			   fmin(met * (is_bucketed ? CALLS_PER_EDGE : 1), items) * once;
	}

	Cost cost = charged.startup + items * once;

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		cost += cost_of_term(match, input_variable(&match->scope, i), items, reading);
	return cost;
}

/* Adds up the searches of a condition; false if it has something else too. */
static bool
add_searches(const Match *match, Node *condition, Searching *searching)
{
	Comparison comparison;
	ListCell *cell;
	bool all = true;

	check_stack_depth();
	if (IsA(condition, BooleanTest))
		return add_searches(match, (Node *) ((BooleanTest *) condition)->arg, searching);
	if (IsA(condition, BoolExpr))
	{
		foreach (cell, ((BoolExpr *) condition)->args)
			all &= add_searches(match, lfirst(cell), searching);
		return all;
	}
	if (!recognize_comparison(&match->scope, condition, &comparison) &&
		!recognize_candidates(&match->scope, condition, &comparison))
		return !inputs_in(condition);

	const ColumnCensus *column =
		&leaf_census(match->model)->columns[match->plan.model.numbers[comparison.spec.column]];
	bool is_narrow = comparison.spec.kind == SEARCH_EQUAL || comparison.spec.kind > SEARCH_GREATER;

	searching->searches++;
	searching->values +=
		comparison.spec.any ? array_length_estimate(match->request.root, comparison.argument) : 1;
	searching->bits += is_narrow && column->has_postings ? 1 : log2(column->codes + 1);
	return true;
}

Cost
cost_of_condition(const Match *match, Node *condition, double rows, const Reading *reading)
{
	Searching searching = {0};

	if (add_searches(match, condition, &searching))
		return cost_of_searches(reading->segments, reading->table_rows, searching);
	return nanoseconds(rows * PER_TESTED_ROW) + cost_of_term(match, condition, rows, reading);
}

static Cost
cost_of_visibility(const RelOptInfo *rel, double rows)
{
	double pages = Max(rel->pages, 1);
	double checked = (1 - rel->allvisfrac) * pages * -expm1(-rows / pages);

	return CHECKED_PAGE_SHARE * cost_of_some_pages(checked, pages) +
		   nanoseconds((1 - rel->allvisfrac) * rows * PER_CHECKED_ROW);
}

/* The selectivities are the whole table's, so the leaf's own estimate of its rows is the floor. */
void
cost_segments(Path *path, const Match *match, LeafIndex *index, const SegmentsPlan *plan,
			  Reading *reading)
{
	const Census *census = leaf_census(index);
	const RelOptInfo *rel = path->parent;
	IndexSize size = {census->segments, census->pending_rows};
	Reading own = {.segments = Max(size.segments + (size.pending_rows > 0), 1),
				   .table_rows = Max(index->info->tuples, 0)};
	Searching searching = {.columns = match->plan.column_count};
	double rows = own.table_rows;
	double checked_rows = rel->rows;
	bool is_blind = true;
	Cost terms = 0;

	for (int i = 0; i < match->plan.scan_steps; i++)
	{
		const MatchedStep *step = list_nth(match->steps, i);

		if (!add_searches(match, linitial(step->expressions), &searching))
		{
			checked_rows = is_blind ? rows : checked_rows;
			is_blind = false;
			terms += nanoseconds(rows * PER_TESTED_ROW) +
					 cost_of_term(match, linitial(step->expressions), rows, &own);
		}
		rows = Max(rows * step->selectivity, rel->rows);
	}
	reading->checks += terms + cost_of_visibility(rel, checked_rows);
	path->rows = rel->rows;
	path->total_cost = cost_of_reading(size, own.table_rows, searching) + terms +
					   cost_of_visibility(rel, checked_rows);
	path->startup_cost = cost_of_opening(size, searching);
	path->startup_cost += (path->total_cost - path->startup_cost) / own.segments;

	/* The server estimates one row for a leaf that it expects none from. */
	if (rel->rows > 1 || rel->reloptkind == RELOPT_BASEREL)
	{
		reading->segments += own.segments;
		reading->table_rows += own.table_rows;
	}
}

void
cost_ordinary_scan(const Path *path, Reading *reading)
{
	reading->segments += (path->rows > 1) + path->rows / SCANNED_SEGMENT_ROWS;
	reading->table_rows += path->rows;
	reading->cost +=
		nanoseconds(path->rows * (1 + list_length(path->pathtarget->exprs)) * PER_SCANNED_VALUE);
}

static bool
has_integer_key(const MatchedStep *step)
{
	return step->plan.key_count == 1 &&
		   type_is_integer(getBaseType(exprType(linitial(step->entries))));
}

/* Sets "parts" to how many times the lookup makes the index be read. */
static Cost
cost_of_filling(const MatchedStep *step, const Path *path, bool is_quick, double items,
				double *parts)
{
	int columns = list_length(step->entries) - step->plan.key_count;
	bool is_set = has_integer_key(step) && columns == 0 && !(step->plan.gives & GIVES_ENTRIES);
	double each = is_set ? PER_MEMBER : PER_ENTRY + columns * PER_ENTRY_COLUMN;
	double bytes = path->rows * (is_set ? 1 : BYTES_PER_ENTRY + path->pathtarget->width);

	*parts = ceil(bytes / (double) get_hash_memory_limit());

	Cost own = nanoseconds(each * (*parts > 1 ? 2 : 1) + (is_quick ? 0 : PER_ENTRY_FROM_TUPLE));

	/*
	 * With many items the rival is a Hash Join, which is slower at this but is charged far less.
	 * With few it is a nested loop, whose price is about true.
	 */
	if (items * ENTRIES_PER_LOOP >= path->rows)
		own = Min(own, cpu_tuple_cost + step->plan.key_count * cpu_operator_cost);
	return path->total_cost + nanoseconds(PER_LOOKUP) + path->rows * own;
}

static Cost
cost_of_finding(const Match *match, const MatchedStep *step, double items, double parts,
				const Reading *reading)
{
	List *keys = list_truncate(list_copy(step->expressions), step->plan.key_count);
	double met = classes_met(classes_of(match, keys, reading), items, reading->segments);
	double pairs = Max(step->route->rel->rows, 0);
	double time = items * 2 * PER_CODE +
				  (has_integer_key(step) ? 0 : met * (PER_HASHED_KEY + PER_PROBE / Max(parts, 1)));
	int column = column_of(&match->scope, linitial(keys));

	/* A few keys are looked for in the index, and not the other way round. */
	if (column != NO_COLUMN && step->plan.key_count == 1 &&
		!(step->plan.gives & GIVES_UNMATCHED_ROWS))
	{
		double searches = step->route->other->rows * reading->segments *
						  (has_integer_key(step) ? PER_POSTING : PER_SEARCHED_KEY);
		double rows = census_of_column(match, column)->has_postings
						  ? pairs / items * reading->table_rows * PER_POSTED_ROW
						  : items * 2 * PER_CODE;

		time = fmin(time, searches + rows);
	}

	Cost cost = nanoseconds(time);
	ListCell *cell;

	if (pairs > items || list_length(step->expressions) > step->plan.key_count ||
		(step->plan.gives & GIVES_ENTRIES))
		cost += nanoseconds((items + pairs) * PER_PAIR);
	foreach (cell, step->expressions)
		if (!input_of(&match->scope, lfirst(cell)))
			cost += cost_of_term(match, lfirst(cell), Max(items, pairs), reading);
	return cost;
}

static double
elements_of_row(const Match *match, const MatchedStep *unnest)
{
	const Input *element = input_of(&match->scope, linitial(unnest->expressions));

	return Max(census_of_column(match, element->plan.source)->elements, 1);
}

void
cost_rows(CustomPath *path, const Match *match, List *quick_lookups, Reading *reading)
{
	const Path *source = linitial(path->custom_paths);
	Cost reading_cost = source->total_cost + reading->cost + cost_of_documents(match, reading);
	Cost filling = 0;
	double passes = 1;
	double items = reading->rows = Max(source->rows, 1);
	int lookups = 0;
	ListCell *cell;

	reading->segments = Max(reading->segments, 1);
	for_each_from (cell, match->steps, match->plan.scan_steps)
	{
		const MatchedStep *step = lfirst(cell);
		double parts;

		switch (step->plan.kind)
		{
			case STEP_CONDITION:
				reading_cost +=
					cost_of_condition(match, linitial(step->expressions), items, reading);
				break;
			case STEP_UNNEST:
				items *= elements_of_row(match, step);
				reading_cost += nanoseconds(items * 2 * PER_CODE);
				break;
			case STEP_LOOKUP:
				filling += cost_of_filling(step, list_nth(path->custom_paths, lookups + 1),
										   list_nth_int(quick_lookups, lookups), items, &parts);
				reading_cost += cost_of_finding(match, step, items, parts, reading);
				items *= step->route->rel->rows / Max(step->route->before->rel->rows, 1);
				passes *= Max(parts, 1);
				lookups++;
				break;
		}
	}
	reading->items = items;
	reading->filling = filling;
	reading->cost = filling + passes * reading_cost;
	path->path.rows = match->request.route->rel->rows;
	path->path.startup_cost = filling + source->startup_cost;
	path->path.total_cost = reading->cost;
}

void
cost_tuples(Path *path, const Match *match, const Reading *reading)
{
	Bitmapset *inputs = inputs_in((Node *) match->outputs);
	bool is_stored = reading->items > reading->rows;
	Cost cost = nanoseconds(reading->items * (is_stored ? PER_STORED_TUPLE : PER_TUPLE)) +
				reading->items * path->pathtarget->cost.per_tuple;

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		cost += nanoseconds(reading->items * PER_KERNEL_STEP) +
				cost_of_term(match, input_variable(&match->scope, i), reading->items, reading);

	/* A whole batch is read for the first tuple. */
	path->startup_cost += cost * Min(BATCH_ITEMS / Max(reading->items, 1), 1);
	path->total_cost += cost;
}
