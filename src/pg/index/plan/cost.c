/*
 * cost.c
 *		Costs the node by its three kinds of work: rows as codes, heap pages, and slots as values.
 *
 * The constants are in units of cpu_operator_cost, which on the server's own plans comes to about
 * five nanoseconds.  Those for values lean to the high side, so that a close call goes to the
 * ordinary plan.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/index/plan/scan_cost.h"
#include "pg/index/exec/column.h"
#include "pg/index/exec/state.h"
#include "pg/index/plan/cost.h"

#define PER_CODE 0.1        /* reading one code and counting it */
#define PER_ID 0.6          /* adding an id to a set */
#define PER_HASHED_ITEM 3.0 /* finding an item's slot by a hash table */
#define PER_CHECKED_ROW 2.0 /* in the heap */
#define PER_VALUE 4.0       /* from a code to its value */
#define PER_SLOT 10.0       /* finding its group */
#define PER_SORTED_ENTRY 60.0
#define PER_PASSING_VALUE 8.0 /* from a partition with no index */
#define PER_EDGE 20.0         /* evaluations that it takes to find one bucket */

#define DIRECT_SLOTS_MAX 1000000.0
#define ELEMENTS_GUESS 10.0
#define BYTES_PER_ENTRY 64.0

typedef struct Estimator
{
	const Request *request;
	const Match *match;
	double segments;
	double items;
} Estimator;

static Cost
expression_cost(const Estimator *estimator, const Term *term)
{
	QualCost cost;

	cost_qual_eval_node(&cost, term->expression, estimator->request->root);
	return cost.per_tuple + PER_VALUE * cpu_operator_cost;
}

/* From the least value that ANALYZE saw to the greatest, or NaN. */
static double
spread_of(const VariableStatData *column)
{
	AttStatsSlot slot;
	double spread = NAN;

	if (HeapTupleIsValid(column->statsTuple) &&
		get_attstatsslot(&slot, column->statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						 ATTSTATSSLOT_VALUES))
	{
		Oid type = getBaseType(slot.valuetype);

		spread = number_of_datum(type, slot.values[slot.nvalues - 1]) -
				 number_of_datum(type, slot.values[0]);
		free_attstatsslot(&slot);
	}
	return spread;
}

/* The statistics of an array's elements name the common ones, and end with their mean number. */
static double
element_statistic(const VariableStatData *column, int kind, double guess)
{
	AttStatsSlot slot;

	if (!HeapTupleIsValid(column->statsTuple) ||
		!get_attstatsslot(&slot, column->statsTuple, kind, InvalidOid, ATTSTATSSLOT_NUMBERS))
		return guess;
	guess = kind == STATISTIC_KIND_MCELEM ? 2.0 * slot.nnumbers : slot.numbers[slot.nnumbers - 1];
	free_attstatsslot(&slot);
	return guess;
}

static VariableStatData
examine_column(const Estimator *estimator, int column)
{
	VariableStatData statistics;

	examine_variable(estimator->request->root, list_nth(estimator->match->sources, column), 0,
					 &statistics);
	return statistics;
}

/* How many codes or buckets the term's column has in the whole table. */
static double
class_count(const Estimator *estimator, const Term *term)
{
	if (term->column == NO_COLUMN)
		return 1;

	VariableStatData column = examine_column(estimator, term->column);
	bool is_default;
	double count = term->of_elements
					   ? element_statistic(&column, STATISTIC_KIND_MCELEM, DEFAULT_NUM_DISTINCT)
					   : get_variable_numdistinct(&column, &is_default);

	/* fmin() leaves out a NaN. */
	if (term->monotone)
		count = fmin(fmin(count, term->monotone->most_buckets),
					 spread_of(&column) / term->monotone->width + 1);
	ReleaseVariableStats(column);
	return count;
}

/* How many of "classes" come up in all the segments together, each segment counting apart. */
static double
classes_met(const Estimator *estimator, double classes, double items)
{
	return estimator->segments * classes * -expm1(-items / estimator->segments / classes);
}

static Cost
term_cost(const Estimator *estimator, const Term *term, double classes, double items)
{
	return term->is_column
			   ? 0
			   : fmin(classes_met(estimator, classes, items) * (term->monotone ? PER_EDGE : 1),
					  items) *
					 expression_cost(estimator, term);
}

/* Adds the searches to "searches", and returns the cost of the terms. */
static Cost
conditions_cost(const Estimator *estimator, List *conditions, double rows, double *searches)
{
	Cost cost = 0;
	ListCell *cell;

	foreach (cell, conditions)
	{
		const Condition *condition = lfirst(cell);

		*searches += condition->term != NULL;
		if (condition->kind == CONDITION_TERM && condition->sees_values)
			cost += rows * 2 * PER_CODE * cpu_operator_cost +
					term_cost(estimator, condition->term, class_count(estimator, condition->term),
							  rows);
		cost += conditions_cost(estimator, condition->children, rows, searches);
	}
	return cost;
}

/* Pages cost as in a bitmap heap scan: the more of them are read, the nearer to sequential. */
static Cost
visibility_cost(const RelOptInfo *rel, double rows)
{
	double pages = Max(rel->pages, 1);
	double checked = (1 - rel->allvisfrac) * pages * -expm1(-rows / pages);

	return checked *
			   (random_page_cost - (random_page_cost - seq_page_cost) * sqrt(checked / pages)) +
		   (1 - rel->allvisfrac) * rows * PER_CHECKED_ROW * cpu_operator_cost;
}

static Cost
reading_cost(Estimator *estimator)
{
	const Match *match = estimator->match;
	const Part *part = match->part;
	RelOptInfo *rel = match->rel;

	if (!match->index)
	{
		estimator->segments = 1 + rel->rows / 100000;
		return match->child->total_cost +
			   rel->rows * (1 + part->columns->count) * PER_PASSING_VALUE * cpu_operator_cost;
	}

	IndexSize size = index_size(match->index->indexoid);
	List *blind = list_truncate(list_copy(match->conditions), part->blind_conditions);
	double rows = part->blind_conditions == list_length(part->conditions)
					  ? rel->rows
					  : match->index->tuples * clauselist_selectivity(estimator->request->root,
																	  blind, 0, JOIN_INNER, NULL);
	double searches = 0;

	estimator->segments = size.segments + (size.pending_rows > 0 || size.segments == 0);

	Cost cost = conditions_cost(estimator, part->conditions, rows, &searches);

	for (int i = 0; i < estimator->request->shape->aggregate_count; i++)
		cost += conditions_cost(estimator, part->aggregates[i].filter, rel->rows, &searches);
	return cost + cost_of_searching(match->index, size, searches) + visibility_cost(rel, rows);
}

static void
add_pass(const Estimator *estimator, double classes, int terms, Estimate *estimate)
{
	double items = estimator->items;
	double slots = classes_met(estimator, classes, items);

	estimate->visits += slots;
	estimate->cost +=
		cpu_operator_cost *
		(items * (terms * PER_CODE + (classes > DIRECT_SLOTS_MAX ? PER_HASHED_ITEM : 0)) +
		 slots * (PER_SLOT + terms * PER_VALUE));
}

static void
add_aggregate(const Estimator *estimator, int number, double classes, int keys, Estimate *estimate)
{
	const Aggregate *aggregate = &estimator->request->shape->aggregates[number];
	const PartAggregate *terms = &estimator->match->part->aggregates[number];
	bool by_values = aggregate->kind == AGGREGATE_DISTINCT_VALUES || aggregate->of_members;
	double items = estimator->items;

	for (int i = 0; i < terms->argument_count; i++)
		by_values |= !terms->arguments[i]->is_column;
	if (!by_values)
	{
		estimate->cost += cpu_operator_cost * items * terms->argument_count *
						  (aggregate_gathers_ids(aggregate) ? PER_ID : PER_CODE);
		if (terms->filter && terms->filter_owner == number)
			add_pass(estimator, classes, keys, estimate);
		return;
	}
	for (int i = 0; i < terms->argument_count; i++)
	{
		double own = class_count(estimator, terms->arguments[i]);

		classes *= own;
		estimate->cost += term_cost(estimator, terms->arguments[i], own, items);
	}
	add_pass(estimator, classes, keys + terms->argument_count, estimate);
	if (aggregate->kind == AGGREGATE_DISTINCT_VALUES)
		estimate->entries += fmin(classes, items);
}

Estimate
estimate_match(const Request *request, const Match *match)
{
	const Shape *shape = request->shape;
	const Part *part = match->part;
	Estimator estimator = {request, match, 1, match->rel->rows};
	Estimate estimate = {.cost = reading_cost(&estimator)};
	double *key_classes = palloc(shape->key_count * sizeof(double));
	ListCell *set;
	ListCell *key;

	if (part->unnested != NO_COLUMN)
	{
		VariableStatData column = examine_column(&estimator, part->unnested);

		estimator.items *=
			Max(element_statistic(&column, STATISTIC_KIND_DECHIST, ELEMENTS_GUESS), 1);
		ReleaseVariableStats(column);
	}
	for (int i = 0; i < shape->key_count; i++)
	{
		key_classes[i] = class_count(&estimator, part->keys[i]);
		estimate.cost += term_cost(&estimator, part->keys[i], key_classes[i], estimator.items);
	}
	foreach (set, shape->sets)
	{
		double classes = 1;

		foreach (key, (List *) lfirst(set))
			classes = fmin(classes * key_classes[lfirst_int(key)], 1e30);
		estimate.groups += fmin(classes, estimator.items);
		add_pass(&estimator, classes, list_length(lfirst(set)), &estimate);
		for (int i = 0; i < shape->aggregate_count; i++)
			add_aggregate(&estimator, i, classes, list_length(lfirst(set)), &estimate);
	}
	estimate.entries += estimate.groups;
	return estimate;
}

void
estimate_add(Estimate *total, Estimate part)
{
	total->cost += part.cost;
	total->visits += part.visits;
	total->groups = Max(total->groups, part.groups);
	total->entries = Max(total->entries, part.entries);
}

Cost
estimate_total_cost(const Shape *shape, Estimate total)
{
	double bytes = total.entries * BYTES_PER_ENTRY +
				   total.groups * 2 * shape->aggregate_count * sizeof(Accumulator);
	double sorted = bytes > (double) get_hash_memory_limit() ? total.visits
					: shape_is_told_by_bytes(shape)          ? 0
															 : total.entries;

	return total.cost + sorted * PER_SORTED_ENTRY * cpu_operator_cost;
}
