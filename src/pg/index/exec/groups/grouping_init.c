/*
 * grouping_init.c
 *		Compiles a node's keys and aggregates, and divides those among passes.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/index/exec/aggregates/catalog.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/groups/grouping.h"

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
