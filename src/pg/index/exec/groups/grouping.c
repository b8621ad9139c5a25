/*
 * grouping.c
 *		Runs the passes over all the rows, and reads the groups back.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/index/exec/groups/grouping.h"

/* A table's keys are numbered and placed in 32 bits. */
#define TABLE_MEMORY_MAX ((size_t) 4 << 30)

/* A rank is a double, or even a real, and so may be off by so much of its size. */
#define RANK_TOLERANCE 1e-6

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
