/*
 * grouping.c
 *		Divides the aggregates among passes, and reads the groups back.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/index/exec/aggregates/catalog.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/groups/grouping.h"

/* A table's keys are numbered and placed in 32 bits. */
#define TABLE_MEMORY_MAX ((size_t) 4 << 30)

/* A rank is a double, or even a real, and so may be off by so much of its size. */
#define RANK_TOLERANCE 1e-6

/* The terms for the child's target list.  Each is made once, and only if it is used. */
typedef struct Builder
{
	Grouping *grouping;
	Term **values[2]; /* plain and packed */
	Term **conditions;
} Builder;

static Term *
value_at(const Builder *builder, int position, bool packed)
{
	Pipeline *pipeline = builder->grouping->pipeline;
	Term **term = &builder->values[packed][position];

	if (!*term)
		*term = compile_value(&pipeline->scope, pipeline_output(pipeline, position), packed);
	return *term;
}

static Term *
condition_at(const Builder *builder, int position)
{
	Pipeline *pipeline = builder->grouping->pipeline;

	if (position == NO_POSITION)
		return NULL;
	if (!builder->conditions[position])
		builder->conditions[position] =
			compile_condition(&pipeline->scope, pipeline_output(pipeline, position));
	return builder->conditions[position];
}

static void
prepare_order(Aggregate *aggregate, Oid sort_operator, Oid collation)
{
	aggregate->sort_operator = sort_operator;
	aggregate->order = palloc0(sizeof(SortSupportData));
	aggregate->order->ssup_cxt = CurrentMemoryContext;
	aggregate->order->ssup_collation = collation;
	PrepareSortSupportFromOrderingOp(sort_operator, aggregate->order);
}

static Aggregate *
make_aggregate(const Builder *builder, const AggregatePlan *plan, Node *output)
{
	Grouping *grouping = builder->grouping;
	const KeyPlan *arguments = &grouping->plan.keys[plan->first_argument];
	Aggregate *aggregate = palloc(sizeof(Aggregate));

	if (!aggregate_recognize(output, plan->dense_ids, aggregate))
		elog(ERROR, "an aggregate has changed since the query was planned");
	aggregate->scope = &grouping->pipeline->scope;
	aggregate->scratch_memory = grouping->memory;
	if (aggregate->call)
		require_execute(aggregate->call->aggfnoid, OBJECT_AGGREGATE);
	if (grouping->plan.shares_passes && !aggregate_takes_distinct_values(aggregate))
		aggregate->filter = condition_at(builder, plan->filter);
	if (plan->first_direct != NO_POSITION)
		aggregate->direct = value_at(builder, plan->first_direct, false);
	if (aggregate->kind == &extreme_aggregate || aggregate->kind->of_sorted)
		prepare_order(aggregate, arguments->sorts_before, arguments->collation);
	for (int i = 0; i < plan->argument_count && !aggregate_takes_distinct_values(aggregate); i++)
		aggregate->arguments =
			lappend(aggregate->arguments,
					value_at(builder, arguments[i].position,
							 aggregate->kind->takes_packed || aggregate->kind->ignores_values));
	return aggregate;
}

static void
add_field(const Builder *builder, const KeyPlan *key, bool by_bytes, KeyLayout *layout)
{
	Node *expression = pipeline_output(builder->grouping->pipeline, key->position);

	/* The server's own Agg calls the operator. */
	if (OidIsValid(key->equals))
		require_execute(get_opcode(key->equals), OBJECT_FUNCTION);
	layout->fields[layout->count++] =
		key_field(exprType(expression), by_bytes ? InvalidOid : key->equals, key->collation);
}

static List *
keys_of_set(const GroupingPlan *plan, int set)
{
	List *keys = NIL;

	for (int key = 0; key < plan->group_key_count; key++)
		if (set_has_key(plan, set, key))
			keys = lappend(keys, &plan->keys[key]);
	return keys;
}

static Pass *
add_pass(const Builder *builder, int table, List *keys, int filter)
{
	Grouping *grouping = builder->grouping;
	Pass *pass = palloc(sizeof(Pass));
	ListCell *cell;

	*pass = (Pass){grouping->pipeline, &grouping->pool, table,
				   .filter = condition_at(builder, filter), .unnest = NO_COLUMN};
	foreach (cell, keys)
	{
		int position = ((KeyPlan *) lfirst(cell))->position;

		pass->keys = lappend(pass->keys, value_at(builder, position, false));
		pass->key_expressions =
			lappend(pass->key_expressions, pipeline_output(grouping->pipeline, position));
	}
	grouping->passes = lappend(grouping->passes, pass);
	return pass;
}

static bool
takes_same_values(const GroupingPlan *plan, const AggregatePlan *a, const AggregatePlan *b)
{
	if (a->filter != b->filter || a->argument_count != b->argument_count || a->is_row != b->is_row)
		return false;
	for (int i = 0; i < a->argument_count; i++)
	{
		const KeyPlan *left = &plan->keys[a->first_argument + i];
		const KeyPlan *right = &plan->keys[b->first_argument + i];

		if (left->position != right->position || left->equals != right->equals ||
			left->sorts_before != right->sorts_before)
			return false;
	}
	return true;
}

/* Values that are to be sorted need not be told apart before that. */
static ValueSet *
add_value_set(const Builder *builder, int set, const AggregatePlan *plan, bool is_sorted)
{
	Grouping *grouping = builder->grouping;
	ValueSet *values = palloc0(sizeof(ValueSet));
	List *keys = keys_of_set(&grouping->plan, set);
	ListCell *cell;

	values->group_key_count = list_length(keys);
	values->table = grouping->plan.set_count + list_length(grouping->value_sets);
	values->group_table = set;
	values->plan = plan;
	for (int i = 0; i < plan->argument_count; i++)
		keys = lappend(keys, &grouping->plan.keys[plan->first_argument + i]);
	values->layout.fields = palloc(list_length(keys) * sizeof(KeyField));
	values->orders = is_sorted ? palloc(list_length(keys) * sizeof(KeyPlan *)) : NULL;
	foreach (cell, keys)
	{
		add_field(builder, lfirst(cell), is_sorted, &values->layout);
		if (is_sorted)
			values->orders[foreach_current_index(cell)] = lfirst(cell);
	}
	add_pass(builder, values->table, keys, plan->filter)->aggregates =
		is_sorted ? list_make1_int(0) : NIL;
	grouping->value_sets = lappend(grouping->value_sets, values);
	return values;
}

static void
place_distinct_aggregate(const Builder *builder, int set, int number)
{
	Grouping *grouping = builder->grouping;
	const AggregatePlan *plan = &grouping->plan.aggregates[number];
	bool is_sorted =
		((Aggregate *) list_nth(grouping->aggregates, number))->kind->of_sorted != NULL;
	ValueSet *values = NULL;
	ListCell *cell;

	foreach (cell, grouping->value_sets)
	{
		ValueSet *other = lfirst(cell);

		if (other->group_table == set && (other->orders != NULL) == is_sorted &&
			takes_same_values(&grouping->plan, other->plan, plan))
			values = other;
	}
	if (!values)
		values = add_value_set(builder, set, plan, is_sorted);
	values->aggregates = lappend_int(values->aggregates, number);
}

/* bsi_count_agg of a bitmap has an element for its argument, though the query unnests nothing. */
static int
own_unnest(const Grouping *grouping, const Aggregate *aggregate)
{
	const Input *input = aggregate->arguments ? term_input(linitial(aggregate->arguments)) : NULL;

	return input && input->plan.kind == INPUT_ELEMENT && grouping->pipeline->unnest == NO_COLUMN
			   ? input->plan.source
			   : NO_COLUMN;
}

static void
place_aggregate(const Builder *builder, int set, int number, int first_pass)
{
	Grouping *grouping = builder->grouping;
	int filter =
		grouping->plan.shares_passes ? NO_POSITION : grouping->plan.aggregates[number].filter;
	int unnest = own_unnest(grouping, list_nth(grouping->aggregates, number));
	Pass *pass = NULL;
	ListCell *cell;

	for_each_from (cell, grouping->passes, first_pass)
	{
		Pass *other = lfirst(cell);

		if (other->table == set && other->filter == condition_at(builder, filter) &&
			other->unnest == unnest)
			pass = other;
	}
	if (!pass)
		pass = add_pass(builder, set, keys_of_set(&grouping->plan, set), filter);
	pass->unnest = unnest;
	pass->aggregates = lappend_int(pass->aggregates, number);
}

static void
plan_set(const Builder *builder, int set)
{
	Grouping *grouping = builder->grouping;
	List *keys = keys_of_set(&grouping->plan, set);
	int first_pass = list_length(grouping->passes);
	bool makes_groups = keys == NIL;
	ListCell *cell;

	grouping->layouts[set] = (KeyLayout){0, palloc(list_length(keys) * sizeof(KeyField))};
	foreach (cell, keys)
		add_field(builder, lfirst(cell), false, &grouping->layouts[set]);
	foreach (cell, grouping->aggregates)
		if (aggregate_takes_distinct_values(lfirst(cell)))
			place_distinct_aggregate(builder, set, foreach_current_index(cell));
		else
			place_aggregate(builder, set, foreach_current_index(cell), first_pass);

	/* The groups come from all the rows, whatever a FILTER lets through. */
	for_each_from (cell, grouping->passes, first_pass)
		makes_groups |=
			!((Pass *) lfirst(cell))->filter && ((Pass *) lfirst(cell))->unnest == NO_COLUMN;
	if (!makes_groups)
		add_pass(builder, set, keys, NO_POSITION);
}

static List *
arguments_of_pass(const Grouping *grouping, const Pass *pass)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach (cell, pass->table < grouping->plan.set_count ? pass->aggregates : NIL)
	{
		const AggregatePlan *plan = &grouping->plan.aggregates[lfirst_int(cell)];

		for (int i = plan->first_argument; i < plan->first_argument + plan->argument_count; i++)
			expressions = lappend(
				expressions, pipeline_output(grouping->pipeline, grouping->plan.keys[i].position));
	}
	return expressions;
}

void
grouping_init(Grouping *grouping, GroupingPlan plan, List *outputs, Pipeline *pipeline)
{
	size_t size = list_length(pipeline->scope.node->plan->targetlist) * sizeof(Term *);
	Builder builder = {grouping, {palloc0(size), palloc0(size)}, palloc0(size)};
	ListCell *cell;

	*grouping = (Grouping){plan, pipeline, .layouts = palloc(plan.set_count * sizeof(KeyLayout))};
	grouping->memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap aggregate", ALLOCSET_DEFAULT_SIZES);
	grouping->share_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap ranges", ALLOCSET_SMALL_SIZES);
	for (const AggregatePlan *own = plan.aggregates; own < plan.aggregates + plan.aggregate_count;
		 own++)
		grouping->aggregates = lappend(
			grouping->aggregates, make_aggregate(&builder, own, list_nth(outputs, own->output)));
	for (int set = 0; set < plan.set_count; set++)
		plan_set(&builder, set);
	foreach (cell, grouping->passes)
		pass_prepare(lfirst(cell), arguments_of_pass(grouping, lfirst(cell)));
}

void
grouping_stop(Grouping *grouping)
{
	ListCell *cell;

	foreach (cell, grouping->value_sets)
		value_set_stop(lfirst(cell));
	foreach (cell, grouping->pool.tables)
		if (lfirst(cell))
			group_table_end(lfirst(cell));
	foreach (cell, grouping->aggregates)
		((Aggregate *) lfirst(cell))->scratch = NULL;
	grouping->pool.tables = NIL;
	grouping->table = NULL;
	grouping->best_ranks = NULL;
	MemoryContextReset(grouping->memory);
}

/* Is it the column by which the team divides the rows, and equal only to the same bytes? */
static bool
is_range_key(const Grouping *grouping, int number)
{
	const KeyPlan *key = &grouping->plan.keys[number];
	const Pipeline *pipeline = grouping->pipeline;

	return grouping->share && OidIsValid(key->equals) &&
		   column_of(&pipeline->scope, pipeline_output(pipeline, key->position)) ==
			   grouping->plan.ranges.column &&
		   equality_is_of_bytes(key->equals, key->collation);
}

static bool
set_has_range_key(const Grouping *grouping, int set)
{
	for (int key = 0; key < grouping->plan.group_key_count; key++)
		if (set_has_key(&grouping->plan, set, key) && is_range_key(grouping, key))
			return true;
	return false;
}

/* Values that are to be sorted must come together by their groups, whatever they are. */
static bool
values_have_range_key(const Grouping *grouping, const ValueSet *values)
{
	for (int i = 0; i < values->plan->argument_count && !values->orders; i++)
		if (is_range_key(grouping, values->plan->first_argument + i))
			return true;
	return set_has_range_key(grouping, values->group_table);
}

static void
add_table(Grouping *grouping, const KeyLayout *layout, List *aggregates, bool has_range_key)
{
	TablePool *pool = &grouping->pool;
	int count = grouping->plan.set_count + list_length(grouping->value_sets);
	GroupTable *table =
		group_table_make(layout, aggregates, pool->memory_limit, pool->memory_limit / 4 / count);
	uint32 group;

	table->team = has_range_key ? NULL : grouping->team;
	pool->tables = lappend(pool->tables, table);

	/* With no keys there is a group even if there are no rows. */
	if (layout->count == 0)
	{
		keys_encode(layout, NULL, 1, pool->batch);
		group_table_find(table, pool->batch->keys, 1, &group);
	}
}

static void
start_run(void *context)
{
	static Aggregate count = {.kind = &count_aggregate};
	Grouping *grouping = context;
	ListCell *cell;

	grouping_stop(grouping);

	MemoryContext caller = MemoryContextSwitchTo(grouping->memory);

	grouping->pool.memory_limit = Min(get_hash_memory_limit(), TABLE_MEMORY_MAX);
	grouping->pool.batch = key_batch_make();
	for (int set = 0; set < grouping->plan.set_count; set++)
		add_table(grouping, &grouping->layouts[set], grouping->aggregates,
				  set_has_range_key(grouping, set));
	foreach (cell, grouping->value_sets)
	{
		ValueSet *values = lfirst(cell);

		add_table(grouping, &values->layout, values->orders ? list_make1(&count) : NIL,
				  values_have_range_key(grouping, values));
		value_set_start(values, &grouping->pool);
	}
	MemoryContextSwitchTo(caller);
}

static void
add_segment(void *context, Word *marks)
{
	Grouping *grouping = context;
	uint32 rows = grouping->pipeline->scope.rows;
	RowList few = {0};
	ListCell *cell;

	if (grouping->sketch)
		sketch_narrow(grouping->sketch, marks);
	if (list_length(grouping->passes) > 1)
		few = list_few_rows(marks, rows, marks_count(marks, rows));
	foreach (cell, grouping->passes)
		pass_run(lfirst(cell), marks, few);
}

static void
group_rows(Grouping *grouping)
{
	Sink sink = {start_run, add_segment, grouping};
	ListCell *cell;

	if (grouping->share)
		value_share_run(grouping->share, sink);
	else
		pipeline_run(grouping->pipeline, sink);

	MemoryContext caller = MemoryContextSwitchTo(grouping->memory);

	foreach (cell, grouping->pool.tables)
		group_table_settle(lfirst(cell));
	foreach (cell, grouping->value_sets)
		value_set_finish(lfirst(cell));
	for (int set = 0; set < grouping->plan.set_count; set++)
		group_table_exchange(list_nth(grouping->pool.tables, set));
	MemoryContextSwitchTo(caller);
}

static bool
has_enough_groups_above(const Grouping *grouping, double threshold)
{
	GroupTable *table = linitial(grouping->pool.tables);
	const TopGroupsPlan *top = &grouping->plan.top;
	const Aggregate *aggregate = list_nth(grouping->aggregates, top->aggregate);
	uint32 groups = group_table_gather(table) ? table->keys.count : 0;
	int64 count = 0;

	for (uint32 group = 0; group < groups; group++)
		count +=
			aggregate->kind->rank(aggregate, group_state(table, top->aggregate, group)) > threshold;
	return (grouping->team ? team_sum(grouping->team, count) : count) >= top->count;
}

/* Groups only the rows that a sketch lets through.  False if that may have lost a top group. */
static bool
group_frequent_rows(Grouping *grouping)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap sketch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Sketch *sketch = sketch_make(linitial(grouping->passes), grouping->layouts,
								 grouping->plan.top.sketched_groups);
	bool is_enough = false;

	MemoryContextSwitchTo(caller);
	Assert(!grouping->share);
	pipeline_run(grouping->pipeline, (Sink){sketch_clear, sketch_count, sketch});
	if (grouping->team)
		sketch_exchange(sketch, grouping->team);
	if (sketch_choose(sketch, grouping->plan.top.count))
	{
		grouping->sketch = sketch;
		group_rows(grouping);
		grouping->sketch = NULL;
		is_enough = has_enough_groups_above(grouping, sketch->threshold);
	}
	MemoryContextDelete(memory);
	return is_enough;
}

static int
compare_ranks(Datum a, Datum b, void *context)
{
	return (DatumGetFloat8(a) < DatumGetFloat8(b)) - (DatumGetFloat8(a) > DatumGetFloat8(b));
}

void
grouping_run(Grouping *grouping, Team *team)
{
	MemoryContext caller = MemoryContextSwitchTo(grouping->share_memory);

	MemoryContextReset(grouping->share_memory);
	grouping->team = team;
	grouping->share = team && grouping->plan.ranges.column != NO_COLUMN
						  ? value_share_start(grouping->pipeline, team, grouping->plan.ranges)
						  : NULL;
	MemoryContextSwitchTo(caller);
	if (grouping->plan.top.sketched_groups == 0 || !group_frequent_rows(grouping))
		group_rows(grouping);
	MemoryContextSwitchTo(grouping->memory);
	if (grouping->plan.top.count > 0)
		grouping->best_ranks =
			binaryheap_allocate((int) grouping->plan.top.count, compare_ranks, NULL);
	MemoryContextSwitchTo(caller);
	grouping->set = 0;
}

/* Greater is better.  A group whose rank is NaN is never left out. */
static inline double
rank_of_group(const Grouping *grouping, uint32 group)
{
	const TopGroupsPlan *top = &grouping->plan.top;
	const Aggregate *aggregate = list_nth(grouping->aggregates, top->aggregate);
	double rank =
		aggregate->kind->rank(aggregate, group_state(grouping->table, top->aggregate, group));

	return top->descending ? rank : -rank;
}

static void
note_best_ranks(Grouping *grouping)
{
	binaryheap *best = grouping->best_ranks;

	for (uint32 group = 0; group < grouping->table->keys.count; group++)
	{
		double rank = rank_of_group(grouping, group);

		CHECK_FOR_INTERRUPTS();
		if (best->bh_size < best->bh_space && !isnan(rank))
			binaryheap_add(best, Float8GetDatum(rank));
		else if (best->bh_size == best->bh_space && rank > DatumGetFloat8(best->bh_nodes[0]))
			binaryheap_replace_first(best, Float8GetDatum(rank));
	}
}

/* Enough groups that are clearly better have been seen, so the Limit above would drop this one. */
static inline bool
is_outranked(const Grouping *grouping, uint32 group)
{
	const binaryheap *best = grouping->best_ranks;

	if (!best || best->bh_size < best->bh_space)
		return false;

	double worst = DatumGetFloat8(best->bh_nodes[0]);

	return rank_of_group(grouping, group) < worst - fabs(worst) * RANK_TOLERANCE - DBL_EPSILON;
}

static bool
next_part(Grouping *grouping)
{
	for (; grouping->set < grouping->plan.set_count; grouping->set++)
	{
		grouping->table = list_nth(grouping->pool.tables, grouping->set);
		grouping->next_group = 0;
		grouping->next_place = 0;
		if (!group_table_next_part(grouping->table))
		{
			group_table_end(grouping->table);
			lfirst(list_nth_cell(grouping->pool.tables, grouping->set)) = NULL;
			continue;
		}
		if (grouping->best_ranks)
			note_best_ranks(grouping);
		return true;
	}
	grouping->table = NULL;
	return false;
}

int
grouping_next(Grouping *grouping, Datum *values, bool *nulls)
{
	const GroupingPlan *plan = &grouping->plan;
	const uint8 *at;
	uint32 group;
	ListCell *cell;

	do
	{
		CHECK_FOR_INTERRUPTS();
		while (!grouping->table || grouping->next_group == grouping->table->keys.count)
			if (!next_part(grouping))
				return -1;
		group = grouping->next_group++;
		at = key_table_next(&grouping->table->keys, &grouping->next_place).bytes;
	} while (is_outranked(grouping, group));

	const KeyField *field = grouping->table->layout->fields;

	for (int key = 0; key < plan->group_key_count; key++)
	{
		NullableDatum value = set_has_key(plan, grouping->set, key) ? key_read_value(field++, &at)
																	: (NullableDatum){0, true};

		values[key] = value.value;
		nulls[key] = value.isnull;
	}
	foreach (cell, grouping->aggregates)
	{
		Aggregate *aggregate = lfirst(cell);
		int number = foreach_current_index(cell);
		NullableDatum result =
			aggregate->kind->finish(aggregate, group_state(grouping->table, number, group));

		values[plan->aggregates[number].output] = result.value;
		nulls[plan->aggregates[number].output] = result.isnull;
	}
	return grouping->set;
}
