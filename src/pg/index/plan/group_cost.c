/*
 * group_cost.c
 *		Follows the executor's choices, pass by pass, with estimates in place of a segment's counts.
 */
#include "postgres.h"

#include <math.h>

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/index/exec/aggregates/catalog.h"
#include "pg/index/exec/condition.h"
#include "pg/index/plan/group_cost.h"
#include "pg/index/plan/harmless.h"
#include "pg/index/plan/scan_cost.h"

/* In nanoseconds. */
#define PER_PASS 1500.0 /* over one segment */
#define PER_DIGIT 0.5   /* a code of an item, on its way to the item's group */
#define PER_HASHED_ITEM 25.0
#define PER_KEY_BYTE 0.2
#define PER_LOOSE_FIELD 40.0
#define PER_SPILLED_GROUP 40.0
#define PER_DISTINCT_VALUE 10.0
#define PER_SORTED_COMPARISON 15.0
#define PER_RESULT 10.0

/* A group that is handed on is written, read, and hashed again, into memory that is all new. */
#define EXCHANGE_PER_SPILL 1.5

#define BYTES_PER_GROUP 40.0
#define GROUPS_IN_CACHE 20000.0
#define SKETCHED_GROUPS_MIN 100000.0
#define ROWS_PER_COMBINATION 12.0

/* A set of ids takes a bit for each integer in their range, or two bytes for each id. */
#define DENSE_RANGE_PER_ROW 16.0
#define ROWS_PER_SET_OF_IDS 32.0

typedef struct Estimator
{
	Shape *shape;
	List *inputs;
	const Match *match;
	const Reading *reading;
	GroupEstimate *estimate;
} Estimator;

/* A pass, with its keys and arguments in the match's terms. */
typedef struct PassWork
{
	List *keys;
	List *arguments;
	List *coded_arguments; /* columns whose values are not read, but only their codes */
	double items;
	double aggregate_time; /* for each item */
	double loose_fields;
} PassWork;

static Node *
input_of_key(const Estimator *estimator, int key)
{
	return list_nth(estimator->inputs, estimator->shape->plan.keys[key].position);
}

static int
plain_column_of(const Estimator *estimator, Node *expression)
{
	const Scope *scope = &estimator->match->scope;
	int column = column_of(scope, expression);

	return column == NO_COLUMN || scope->fields[column] ||
				   scope->types.types[column].kind != COLUMN_PLAIN
			   ? NO_COLUMN
			   : column;
}

static void
add_key(const Estimator *estimator, int key, PassWork *work)
{
	const KeyPlan *plan = &estimator->shape->plan.keys[key];

	work->keys = lappend(work->keys, input_of_key(estimator, key));
	work->loose_fields +=
		OidIsValid(plan->equals) && !equality_is_of_bytes(plan->equals, plan->collation);
}

/* The statistics know how far a column's values repeat from segment to segment. */
static double
values_of_key(const Estimator *estimator, Node *key)
{
	const Match *match = estimator->match;
	const Reading *reading = estimator->reading;
	double in_segment = classes_of(match, list_make1(key), reading);
	Bitmapset *inputs = inputs_in(key);

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		if (match->plan.inputs[i].kind == INPUT_ELEMENT)
			return in_segment;

	double estimate =
		estimate_num_groups(match->request.root, in_terms_of_query(match, list_make1(key)),
							Max(reading->items, 1), NULL, NULL);
	const Input *input = input_of(&match->scope, key);

	/* A sample mostly underrates how many values there are, and a dictionary does not. */
	if (input && !input->type.by_value && input->plan.kind == INPUT_COLUMN &&
		leaf_census(match->model)->segments > 0)
		estimate = fmax(estimate, classes_met(in_segment, reading->items, 1));
	return fmin(estimate, in_segment * reading->segments);
}

static double
groups_of(const Estimator *estimator, List *keys, double items)
{
	double combinations = 1;
	ListCell *cell;

	foreach (cell, keys)
		combinations = fmin(combinations * values_of_key(estimator, lfirst(cell)), 1e30);
	if (list_length(keys) < 2)
		return fmin(combinations, fmax(items, 1));

	/* Keys of one column, such as a day and an hour, do not multiply. */
	combinations = fmin(combinations, classes_of(estimator->match, keys, estimator->reading) *
										  estimator->reading->segments);
	return fmax(classes_met(combinations, items, 1), 1);
}

static double
bytes_of_keys(const Estimator *estimator, List *keys)
{
	double bytes = 0;
	ListCell *cell;

	foreach (cell, keys)
	{
		const Input *input = input_of(&estimator->match->scope, lfirst(cell));

		if (input && !input->type.by_value && input->plan.kind <= INPUT_ELEMENT)
			bytes += census_of_column(estimator->match, input->plan.source)->bytes;
		else
			bytes += Max(get_typavgwidth(exprType(lfirst(cell)), exprTypmod(lfirst(cell))), 8);
	}
	return bytes;
}

/* "hashed" is set to how many items go as far as the table of groups. */
static Cost
cost_of_pass(const Estimator *estimator, const PassWork *work, double *hashed)
{
	const Match *match = estimator->match;
	const Reading *reading = estimator->reading;
	List *arguments = list_concat_copy(work->arguments, work->coded_arguments);
	List *all = list_concat_copy(work->keys, arguments);
	int digits = bms_num_members(inputs_in((Node *) all));
	double combinations =
		classes_met(classes_of(match, all, reading), work->items, reading->segments);
	bool is_counted = !arguments || combinations * ROWS_PER_COMBINATION < work->items;
	double items = is_counted ? combinations : work->items;
	Cost cost = 0;
	Cost apart = 0;
	ListCell *cell;

	*hashed = classes_met(classes_of(match, work->keys, reading), work->items, reading->segments);
	foreach (cell, work->keys)
		if (!input_of(&match->scope, lfirst(cell)))
			cost += cost_of_term(match, lfirst(cell), is_counted ? work->items : *hashed, reading);
		else
			cost +=
				cost_of_pages(match, input_of(&match->scope, lfirst(cell)), work->items, reading);
	foreach (cell, work->coded_arguments)
		cost += cost_of_pages(match, input_of(&match->scope, lfirst(cell)), items, reading);
	foreach (cell, work->arguments)
		apart += cost_of_term(match, lfirst(cell), items, reading);

	/* Arguments that share a column read it once. */
	cost += fmin(apart, cost_of_term(match, (Node *) work->arguments, items, reading));
	return cost + nanoseconds(reading->segments * PER_PASS + work->items * digits * PER_DIGIT +
							  items * work->aggregate_time +
							  *hashed * (PER_HASHED_ITEM + work->loose_fields * PER_LOOSE_FIELD +
										 bytes_of_keys(estimator, work->keys) * PER_KEY_BYTE));
}

static bool
has_range_key(const Estimator *estimator, List *keys)
{
	int column = estimator->shape->plan.ranges.column;
	ListCell *cell;

	foreach (cell, column == NO_COLUMN ? NIL : keys)
		if (column_of(&estimator->match->scope, lfirst(cell)) == column)
			return true;
	return false;
}

/*
 * A team hands on its groups as if they spilled, and each member may have nearly all of them.  It
 * need not if the table "has_ranges".
 */
static Cost
cost_of_spilling(const Estimator *estimator, List *keys, bool has_ranges, double groups,
				 double state_bytes, double hashed)
{
	double key_bytes = bytes_of_keys(estimator, keys);
	Cost each = nanoseconds(PER_SPILLED_GROUP + (key_bytes + state_bytes) * PER_KEY_BYTE);
	bool spills =
		groups * (BYTES_PER_GROUP + key_bytes + state_bytes) > (double) get_hash_memory_limit();

	/* Groups that spill are written and read once in any case. */
	Cost exchange = fmin(groups, hashed / 2) * each * (EXCHANGE_PER_SPILL - (spills ? 1 : 0));

	estimator->estimate->exchange += exchange;
	estimator->estimate->exchange_in_ranges += has_ranges ? 0 : exchange;
	return spills ? hashed * each : 0;
}

static bool
gathers_ids(const Estimator *estimator, int number, double groups)
{
	const AggregatePlan *plan = &estimator->shape->plan.aggregates[number];
	const Match *match = estimator->match;

	if (estimator->shape->aggregates[number].kind != &count_aggregate || plan->is_row ||
		!aggregate_takes_distinct_values(&estimator->shape->aggregates[number]))
		return false;

	const Input *input = input_of(&match->scope, input_of_key(estimator, plan->first_argument));

	if (!input || input->plan.kind > INPUT_ELEMENT ||
		!match->scope.types.types[input->plan.source].integers ||
		!equality_is_of_bytes(estimator->shape->plan.keys[plan->first_argument].equals, InvalidOid))
		return false;

	const ColumnCensus *column = census_of_column(match, input->plan.source);

	return column->least <= column->greatest &&
		   (double) column->greatest - (double) column->least <=
			   DENSE_RANGE_PER_ROW * column->elements * estimator->reading->table_rows &&
		   groups * ROWS_PER_SET_OF_IDS <= fmax(estimator->reading->items, ROWS_PER_SET_OF_IDS);
}

/* Returns the cost of the aggregate's FILTER, and leaves in "work" only the items that pass it. */
static Cost
apply_filter(const Estimator *estimator, int filter, PassWork *work)
{
	const Match *match = estimator->match;

	if (filter == NO_POSITION)
		return 0;

	Node *condition = list_nth(estimator->inputs, filter);
	Cost cost = cost_of_condition(match, condition, work->items, estimator->reading);
	Node *clause = linitial(in_terms_of_query(match, list_make1(condition)));

	/* An estimate calls stable functions and operators, which the server never does for a FILTER.
	 */
	work->items *= cannot_fail(clause)
					   ? clause_selectivity(match->request.root, clause, 0, JOIN_INNER, NULL)
					   : 0.5;
	return cost;
}

static Cost
cost_of_distinct_values(const Estimator *estimator, int number, PassWork work, double groups)
{
	const AggregatePlan *plan = &estimator->shape->plan.aggregates[number];
	Cost cost = apply_filter(estimator, plan->filter, &work);
	bool is_sorted = estimator->shape->aggregates[number].kind->of_sorted != NULL;
	List *group_keys = work.keys;
	double hashed;

	work.keys = list_copy(work.keys);
	for (int i = 0; i < plan->argument_count; i++)
		add_key(estimator, plan->first_argument + i, &work);
	cost += cost_of_pass(estimator, &work, &hashed);

	double values = groups_of(estimator, work.keys, work.items);
	bool has_ranges = has_range_key(estimator, is_sorted ? group_keys : work.keys);

	if (is_sorted)
	{
		Cost sorting = nanoseconds(values * log2(values + 1) * PER_SORTED_COMPARISON);

		/* One member sorts all the values of a group. */
		estimator->estimate->sorting += sorting;
		estimator->estimate->exchange += sorting / groups / 2;
		estimator->estimate->exchange_in_ranges += sorting / groups / 2;
	}
	return cost + cost_of_spilling(estimator, work.keys, has_ranges, values, 0, hashed) +
		   nanoseconds(values * PER_DISTINCT_VALUE);
}

static bool
is_plain(const Shape *shape, int number)
{
	return shape->plan.aggregates[number].dense_ids ||
		   !aggregate_takes_distinct_values(&shape->aggregates[number]);
}

static int
filter_of_pass(const Shape *shape, int number)
{
	return shape->plan.shares_passes ? NO_POSITION : shape->plan.aggregates[number].filter;
}

/* The pass of the plain aggregates that have a FILTER, or of those that have none. */
static Cost
cost_of_plain_pass(const Estimator *estimator, int filter, PassWork work, double *hashed)
{
	const Shape *shape = estimator->shape;
	Cost cost = apply_filter(estimator, filter, &work);

	for (int i = 0; i < shape->plan.aggregate_count; i++)
	{
		const AggregatePlan *plan = &shape->plan.aggregates[i];
		const AggregateKind *kind = plan->dense_ids ? &id_set_aggregate : shape->aggregates[i].kind;

		if (filter_of_pass(shape, i) != filter || !is_plain(shape, i))
			continue;
		if (plan->filter != filter)
			cost += apply_filter(estimator, plan->filter, &(PassWork){.items = work.items});
		work.aggregate_time += kind->cost;
		for (int key = 0; key < plan->argument_count; key++)
		{
			Node *argument = input_of_key(estimator, plan->first_argument + key);

			if (kind == &extreme_aggregate && plain_column_of(estimator, argument) != NO_COLUMN)
				work.coded_arguments = list_append_unique(work.coded_arguments, argument);
			else if (!kind->ignores_values || !input_of(&estimator->match->scope, argument))
				work.arguments = lappend(work.arguments, argument);
		}
	}
	return cost + cost_of_pass(estimator, &work, hashed);
}

static PassWork
work_of_set(const Estimator *estimator, int set)
{
	const GroupingPlan *plan = &estimator->shape->plan;
	PassWork work = {.items = estimator->reading->items};

	for (int key = 0; key < plan->group_key_count; key++)
		if (plan->sets[set * plan->group_key_count + key])
			add_key(estimator, key, &work);
	return work;
}

static Cost
cost_of_set(const Estimator *estimator, PassWork work, double groups)
{
	const Shape *shape = estimator->shape;
	List *filters = list_make1_int(NO_POSITION);
	double state_bytes = 0;
	double all_hashed = 0;
	Cost cost = 0;
	ListCell *cell;

	for (int i = 0; i < shape->plan.aggregate_count; i++)
	{
		state_bytes += (double) shape->aggregates[i].kind->state_size;
		if (is_plain(shape, i))
			filters = list_append_unique_int(filters, filter_of_pass(shape, i));
		else
			cost += cost_of_distinct_values(estimator, i, work, fmax(groups, 1));
	}
	foreach (cell, filters)
	{
		double hashed;

		cost += cost_of_plain_pass(estimator, lfirst_int(cell), work, &hashed);
		all_hashed += hashed;
	}
	return cost + cost_of_spilling(estimator, work.keys, has_range_key(estimator, work.keys),
								   groups, state_bytes, all_hashed);
}

/* See sketch.h.  The rows that it drops must have no expression that could raise an error. */
static bool
suits_sketch(const Estimator *estimator, double groups)
{
	const Shape *shape = estimator->shape;
	const GroupingPlan *plan = &shape->plan;
	const Match *match = estimator->match;
	ListCell *cell;

	if (plan->top.count == 0 || !plan->top.descending || plan->set_count > 1 ||
		groups < SKETCHED_GROUPS_MIN ||
		shape->aggregates[plan->top.aggregate].kind != &count_aggregate ||
		!is_plain(shape, plan->top.aggregate) || shape->unnested)
		return false;
	foreach (cell, match->steps)
		if (((MatchedStep *) lfirst(cell))->plan.kind != STEP_CONDITION)
			return false;
	for (int key = 0; key < plan->key_count; key++)
		if (key < plan->group_key_count
				? only_column(needs_of(&match->scope, input_of_key(estimator, key))) == NO_COLUMN
				: !cannot_fail(input_of_key(estimator, key)))
			return false;
	for (int i = 0; i < plan->aggregate_count; i++)
		if (!is_plain(shape, i) ||
			(plan->aggregates[i].filter != NO_POSITION &&
			 !cannot_fail(list_nth(estimator->inputs, plan->aggregates[i].filter))))
			return false;
	return true;
}

/* The values of one partition then say nothing of the others'. */
static bool
orders_partitions(const Estimator *estimator, Node *input)
{
	const RelOptInfo *table = estimator->match->request.route->table;

	return table->part_scheme && table->part_scheme->strategy != PARTITION_STRATEGY_HASH &&
		   list_member(table->partexprs[0],
					   linitial(in_terms_of_query(estimator->match, list_make1(input))));
}

/* Of the plain columns that are hashed, the one whose values take the most bytes. */
static RangesPlan
choose_ranges(const Estimator *estimator)
{
	const Shape *shape = estimator->shape;
	const GroupingPlan *plan = &shape->plan;
	Bitmapset *hashed = bms_add_range(NULL, 0, plan->group_key_count - 1);
	RangesPlan ranges = {.column = NO_COLUMN};
	Needs needs = 0;
	double most = 0;

	for (int i = 0; i < plan->aggregate_count; i++)
		if (!is_plain(shape, i) && !shape->aggregates[i].kind->of_sorted)
			hashed = bms_add_member(hashed, plan->aggregates[i].first_argument);
	for (int key = -1; (key = bms_next_member(hashed, key)) >= 0;)
	{
		Node *input = input_of_key(estimator, key);
		int column = plain_column_of(estimator, input);

		needs |= needs_of(&estimator->match->scope, input);
		if (column == NO_COLUMN || orders_partitions(estimator, input) ||
			!equality_is_of_bytes(plan->keys[key].equals, plan->keys[key].collation))
			continue;

		double bytes =
			values_of_key(estimator, input) * bytes_of_keys(estimator, list_make1(input));

		if (bytes > most)
			ranges.column = column;
		most = fmax(most, bytes);
	}
	ranges.repeats_are_free = only_column(needs) != NO_COLUMN;
	return ranges;
}

/* An Agg sorts each group's rows for every DISTINCT, and is charged nothing for that. */
static Cost
sorting_by_agg(const Shape *shape, double items, double groups)
{
	int sorts = 0;

	for (int i = 0; i < shape->plan.aggregate_count; i++)
		sorts += shape->aggregates[i].call && shape->aggregates[i].call->aggdistinct;
	return nanoseconds(sorts * items * log2(items / fmax(groups, 1) + 1) * PER_SORTED_COMPARISON);
}

GroupEstimate
estimate_groups(Shape *shape, List *inputs, const Match *match, const Reading *reading)
{
	GroupEstimate estimate = {0};
	Estimator estimator = {shape, inputs, match, reading, &estimate};
	const GroupingPlan *plan = &shape->plan;
	PassWork *works = palloc(plan->set_count * sizeof(PassWork));
	double *groups = palloc(plan->set_count * sizeof(double));

	for (int set = 0; set < plan->set_count; set++)
	{
		works[set] = work_of_set(&estimator, set);
		estimate.groups += groups[set] = groups_of(&estimator, works[set].keys, reading->items);
	}
	for (int i = 0; i < plan->aggregate_count; i++)
		plan->aggregates[i].dense_ids =
			gathers_ids(&estimator, i, estimate.groups / plan->set_count);
	shape->plan.shares_passes = estimate.groups / plan->set_count > GROUPS_IN_CACHE;
	if (plan->top.count > 0 && plan->aggregates[plan->top.aggregate].dense_ids)
		shape->plan.top.count = 0;
	shape->plan.ranges = match->request.root->glob->parallelModeOK
							 ? choose_ranges(&estimator)
							 : (RangesPlan){.column = NO_COLUMN};

	/* Each member passes over the codes of the others' rows too. */
	estimate.exchange_in_ranges =
		nanoseconds(reading->table_rows * (list_length(inputs) + 1) * PER_DIGIT);
	for (int set = 0; set < plan->set_count; set++)
		estimate.cost += cost_of_set(&estimator, works[set], groups[set]);
	estimate.sorting =
		fmax(estimate.sorting - sorting_by_agg(shape, reading->items, estimate.groups), 0);
	if (suits_sketch(&estimator, estimate.groups))
	{
		shape->plan.top.sketched_groups = estimate.groups;
		shape->plan.ranges.column = NO_COLUMN;
		estimate.exchange = 0;
	}
	if (plan->top.count > 0)
		estimate.groups = fmin(estimate.groups, 4 * (double) plan->top.count);
	estimate.cost += nanoseconds(estimate.groups * list_length(shape->outputs) * PER_RESULT);
	return estimate;
}
