/*
 * pass.c
 *		Chooses between counted combinations and rows, and adds either to the aggregates.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/tally.h"
#include "pg/index/exec/condition.h"
#include "pg/index/exec/groups/pass.h"
#include "pg/runtime/memory.h"

/*
 * Counting a row is several times as fast as adding it to an aggregate, and a combination is then
 * several times as slow as a row.  If there is nothing but counts, only the empty slots cost.
 */
#define ROWS_PER_COMBINATION 12
#define SLOTS_PER_COUNTED_ROW 16

/* A column with fewer values has no use for buckets. */
#define BUCKETED_CODES_MIN 64

/* What a pass has found out about the segment at hand. */
typedef struct Visit
{
	Pass *pass;
	Scope *scope;
	GroupTable *table;
	const Word *marks;
	RowList few;
	uint64 items;
	int unnest;
	bool filters_items;
	Buckets *key_buckets[COLUMNS_MAX];
	uint32 known_buckets;
} Visit;

void
pass_prepare(Pass *pass, List *arguments)
{
	Scope *scope = &pass->pipeline->scope;
	Needs argument_needs = needs_of(scope, (Node *) arguments);
	List *keys = pass->key_expressions;

	pass->key_needs = needs_of(scope, (Node *) keys);
	pass->finder = (GroupFinder){.keys = pass->keys, .inputs = inputs_in((Node *) keys)};
	for (int i = 0; i < scope->types.count; i++)
	{
		if (pass->key_needs >> i & 1)
			pass->by_keys[i] = pass->by_all[i] = bucketing_make(keys, i);
		if (argument_needs >> i & 1)
			pass->by_all[i] = bucketing_make(list_concat_copy(keys, arguments), i);
	}
}

void
pool_keep_within_memory(TablePool *pool)
{
	GroupTable *largest = NULL;
	size_t most = 0;
	size_t total = 0;
	ListCell *cell;

	foreach (cell, pool->tables)
	{
		GroupTable *table = lfirst(cell);
		size_t size = table ? group_table_memory(table) : 0;

		total += size;

		/* A single group would only come back. */
		if (size > most && !table->is_read && table->keys.count > 1)
		{
			largest = table;
			most = size;
		}
	}

	/* The next query should not have to fault the same pages in again. */
	expect_values_of_size(total / 2);

	/* A small table is not to blame, and would go to disk again and again. */
	if (total > pool->memory_limit && most >= pool->memory_limit / 2 / list_length(pool->tables))
		group_table_spill(largest);
}

/* count(x) is count(*) where the index, or a constraint that can be trusted, rules NULL out. */
static bool
reads_arguments(const Aggregate *aggregate, const Scope *scope)
{
	if (!aggregate->arguments || !aggregate->kind->ignores_values)
		return aggregate->arguments != NIL;

	const Input *input = term_input(linitial(aggregate->arguments));
	const Column *column = term_column(linitial(aggregate->arguments), scope);

	if (input && input->plan.kind == INPUT_TABLE)
		return !bms_is_member(input->plan.position, scope->never_null);
	return !column || column->stored.has_null;
}

static void
add_to_aggregate(const Visit *visit, int number, Targets targets, Items *items)
{
	Aggregate *aggregate = list_nth(visit->table->aggregates, number);
	Vector arguments[AGGREGATE_ARGUMENTS_MAX];
	Items own;
	ListCell *cell;

	targets.states = visit->table->states[number];
	if (!reads_arguments(aggregate, visit->scope))
	{
		aggregate->kind->add(aggregate, targets, NULL);
		return;
	}

	const Term *first = linitial(aggregate->arguments);

	/* The vectors of one aggregate are given back before those of the next are made. */
	items_pick(&own, items, NULL, items->count);
	if (!aggregate->kind->add_codes || !term_column(first, visit->scope) ||
		!aggregate->kind->add_codes(aggregate, targets, &own, term_input(first)->plan.source))
	{
		foreach (cell, aggregate->arguments)
			arguments[foreach_current_index(cell)] = term_evaluate(lfirst(cell), &own);
		aggregate->kind->add(aggregate, targets, arguments);
	}
	items_end(&own);
}

static void
add_if_filter_holds(const Visit *visit, int number, Targets targets, Items *items)
{
	Term *filter = ((Aggregate *) list_nth(visit->table->aggregates, number))->filter;
	Items passed;

	if (!filter)
	{
		add_to_aggregate(visit, number, targets, items);
		return;
	}
	items_pick_true(&passed, items, term_evaluate(filter, items));
	targets.count = passed.count;
	targets.weights = passed.weights;
	if (targets.groups)
		targets.groups = items_picked(&passed, targets.groups);
	if (passed.count > 0)
		add_to_aggregate(visit, number, targets, &passed);
	items_end(&passed);
}

static void
add_filtered_items(const Visit *visit, Items *items)
{
	Pass *pass = visit->pass;
	MemoryContext caller = MemoryContextSwitchTo(visit->scope->batch_memory);
	ListCell *cell;

	if (visit->table->passes_through && !visit->table->aggregates)
	{
		group_finder_encode(&pass->finder, items);
		group_table_add(visit->table, pass->pool->batch->keys, items->count);
	}
	else
	{
		Targets targets = group_finder_find(&pass->finder, items);

		targets.group_count = visit->table->keys.count;
		MemoryContextSwitchTo(visit->table->state_memory);
		foreach (cell, pass->aggregates)
			add_if_filter_holds(visit, lfirst_int(cell), targets, items);
	}
	MemoryContextSwitchTo(caller);
	pool_keep_within_memory(pass->pool);
}

static void
add_items(void *context, Items *items)
{
	const Visit *visit = context;
	Items passed;

	if (!visit->filters_items)
	{
		add_filtered_items(visit, items);
		return;
	}
	items_pick_true(&passed, items, term_evaluate(visit->pass->filter, items));
	if (passed.count > 0)
		add_filtered_items(visit, &passed);
	items_end(&passed);
}

static void
push_items(void *context, Items *items)
{
	pipeline_push(((Visit *) context)->pass->pipeline, items, add_items, context);
}

/* Buckets are found from the marked rows, so every one of those must come to the expressions. */
static bool
may_have_buckets(const Visit *visit, Bucketing *bucketing, int column)
{
	return bucketing && visit->unnest == NO_COLUMN && pipeline_gives_rows(visit->pass->pipeline) &&
		   visit->scope->columns[column]->code_count >= BUCKETED_CODES_MIN &&
		   bucketing_applies(bucketing, visit->scope);
}

static Buckets *
find_buckets(Visit *visit, Bucketing *bucketing, int column)
{
	if (!may_have_buckets(visit, bucketing, column))
		return NULL;
	if (bucketing != visit->pass->by_keys[column])
		return bucketing_find(bucketing, visit->scope, visit->marks);
	if ((visit->known_buckets >> column & 1) == 0)
		visit->key_buckets[column] = bucketing_find(bucketing, visit->scope, visit->marks);
	visit->known_buckets |= UINT32_C(1) << column;
	return visit->key_buckets[column];
}

static Needs
needs_of_arguments(const Visit *visit)
{
	Needs needs = 0;
	ListCell *number;
	ListCell *cell;

	foreach (number, visit->pass->aggregates)
	{
		const Aggregate *aggregate = list_nth(visit->table->aggregates, lfirst_int(number));

		foreach (cell, reads_arguments(aggregate, visit->scope) ? aggregate->arguments : NIL)
			needs |= ((Term *) lfirst(cell))->needs;

		/* Buckets would evaluate the arguments of rows that the filter keeps out. */
		if (aggregate->filter)
			needs |= NEEDS_ROWS;
	}
	return needs;
}

/* Fills in the keys by which the rows are best counted first; returns how many, or -1 for none. */
static int
choose_tally(Visit *visit, TallyKey *keys, int *columns)
{
	Pass *pass = visit->pass;
	Needs arguments = needs_of_arguments(visit);
	Needs needs = pass->key_needs | arguments | pipeline_item_needs(pass->pipeline) |
				  (visit->filters_items ? pass->filter->needs : 0);
	double limit = arguments == 0
					   ? Min(TALLY_SLOTS_MAX, (visit->items + 64) * SLOTS_PER_COUNTED_ROW)
					   : Min(TALLY_SLOTS_MAX, visit->items / ROWS_PER_COMBINATION);
	double fewest = 1;
	int count = 0;

	for (int i = 0; i < visit->scope->types.count; i++)
		if (needs >> i & 1)
		{
			if (!may_have_buckets(visit, pass->by_all[i], i))
				fewest *= Max(visit->scope->columns[i]->code_count, 1);
			columns[count++] = i;
		}
	if ((needs & NEEDS_ROWS) || fewest > limit)
		return -1;
	for (int i = 0; i < count; i++)
		keys[i] = (TallyKey){visit->scope->columns[columns[i]],
							 find_buckets(visit, pass->by_all[columns[i]], columns[i])};
	return (double) tally_slot_count(keys, count) <= limit ? count : -1;
}

static void
add_combinations(Visit *visit, const TallyKey *keys, const int *columns, int key_count)
{
	Scope *scope = visit->scope;
	Batch *batch = palloc(sizeof(Batch));
	uint32 *codes[COLUMNS_MAX];

	batch_start(batch, scope->rows, visit->marks,
				visit->unnest == NO_COLUMN ? NULL : scope->columns[visit->unnest]);
	batch->list = visit->few;

	Tally tally = tally_count(keys, key_count, batch);

	pfree(batch);
	for (bool more = true; more;)
	{
		Items items;

		CHECK_FOR_INTERRUPTS();
		items_start(&items, scope, 0);

		uint32 *weights = items_buffer(&items);

		for (int i = 0; i < key_count; i++)
			items_set_axis(&items, columns[i], codes[i] = items_buffer(&items));
		items.weights = weights;
		items.count = tally_next(&tally, scope->batch_limit, codes, weights);
		more = items.count == scope->batch_limit;
		if (items.count > 0)
			push_items(visit, &items);
		items_end(&items);
		MemoryContextReset(scope->batch_memory);
	}
	pfree(tally.counts);
}

/* No two combinations have the same classes in the keys, if those have all of their columns. */
static bool
keys_tell_combinations(const Visit *visit, const int *columns, int count)
{
	const Scope *scope = visit->scope;
	const Bitmapset *inputs = visit->pass->finder.inputs;
	uint32 others = 0;

	for (int i = 0; i < count; i++)
		others |= UINT32_C(1) << columns[i];
	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		if (scope->inputs[i].plan.kind != INPUT_LOOKUP)
			others &= ~(UINT32_C(1) << scope->inputs[i].plan.source);
	return others == 0 && count > 0;
}

static void
add_rows(Visit *visit)
{
	Pass *pass = visit->pass;
	Scope *scope = visit->scope;
	TallyKey keys[COLUMNS_MAX];
	int columns[COLUMNS_MAX];
	int count = choose_tally(visit, keys, columns);
	uint64 items = count < 0 ? visit->items : Min(visit->items, tally_slot_count(keys, count));
	bool repeats = count < 0 || !keys_tell_combinations(visit, columns, count) ||
				   !pipeline_gives_rows(pass->pipeline);

	for (int i = 0; i < scope->types.count && repeats; i++)
		find_buckets(visit, pass->by_keys[i], i);
	group_finder_start(&pass->finder, scope, visit->key_buckets, repeats ? items : 0);
	if (count < 0)
		each_batch(scope, visit->marks, visit->unnest, push_items, visit);
	else
		add_combinations(visit, keys, columns, count);
	if (pass->finder.groups)
		pfree(pass->finder.groups);
	if (pass->finder.tags)
		pfree(pass->finder.tags);
}

void
pass_run(Pass *pass, const Word *marks, RowList few)
{
	Scope *scope = &pass->pipeline->scope;
	Visit visit = {.pass = pass,
				   .scope = scope,
				   .table = list_nth(pass->pool->tables, pass->table),
				   .marks = marks,
				   .few = few};
	Word *filtered = NULL;

	pass->finder.table = visit.table;
	pass->finder.batch = pass->pool->batch;
	visit.unnest = pass->unnest != NO_COLUMN ? pass->unnest : pass->pipeline->unnest;
	visit.filters_items = pass->filter && !pipeline_gives_rows(pass->pipeline);
	if (pass->filter && !visit.filters_items)
	{
		visit.marks = filtered = marks_copy(marks, scope->rows);
		visit.few = (RowList){0};
		conditions_narrow(scope, list_make1(pass->filter), filtered);
	}
	visit.items = scope->marked = marks_count(visit.marks, scope->rows);
	if (visit.unnest != NO_COLUMN)
		visit.items = visit.items * scope->columns[visit.unnest]->codes.count / scope->rows + 1;
	if (scope->marked > 0)
		add_rows(&visit);
	if (filtered)
		pfree(filtered);
}
