/*
 * pipeline.c
 *		Sets the steps up, fills their joins, and takes segments and items through them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/tlist.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pg/index/exec/compile.h"
#include "pg/index/exec/condition.h"
#include "pg/index/exec/pipeline.h"
#include "pg/index/storage/retry.h"

#define NO_STEP (-1)

/* The way of items from one step on. */
typedef struct Passage
{
	Pipeline *pipeline;
	int step;
	ItemsVisitor *visit;
	void *context;
} Passage;

typedef struct SinkRun
{
	Pipeline *pipeline;
	Sink sink;
} SinkRun;

static void
describe_scope(Scope *scope, const RowsPlan *plan, List *inputs)
{
	Relation model = index_open(plan->model.index, AccessShareLock);
	Columns *all = palloc(sizeof(Columns));

	columns_of_index(all, model);
	index_close(model, NoLock);
	scope_describe(scope, plan, all, inputs);
	pfree(all);
}

static void
init_join(Pipeline *pipeline, Step *step, const StepPlan *plan, int number,
		  PipelineOfNode *pipeline_of)
{
	step->child = list_nth(((CustomScanState *) pipeline->scope.node)->custom_ps, number + 1);
	step->join =
		join_make(&pipeline->scope, number, plan, step->expressions, step->child->plan->targetlist);
	step->child_pipeline = pipeline_of(step->child);
	for (int i = 0; step->child_pipeline && i < list_length(step->child->plan->targetlist); i++)
		step->child_terms = lappend(step->child_terms,
									compile_value(&step->child_pipeline->scope,
												  pipeline_output(step->child_pipeline, i), false));
}

void
pipeline_init(Pipeline *pipeline, CustomScanState *node, PipelineOfNode *pipeline_of)
{
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	Scope *scope = &pipeline->scope;
	int joins = 0;

	pipeline->plan = decode_rows_plan(plan->custom_private);
	describe_scope(scope, &pipeline->plan, get_tlist_exprs(plan->custom_scan_tlist, true));
	scope_init(scope, &node->ss.ps);
	source_init(&pipeline->source, scope, &pipeline->plan, linitial(node->custom_ps));
	pipeline->unnest = NO_COLUMN;
	pipeline->steps = palloc0(pipeline->plan.step_count * sizeof(Step));
	for (int i = 0; i < pipeline->plan.step_count; i++)
	{
		const StepPlan *step_plan = &pipeline->plan.steps[i];
		Step *step = &pipeline->steps[i];

		step->kind = step_plan->kind;
		for (int at = step_plan->first; at < step_plan->first + step_plan->count; at++)
			step->expressions = lappend(step->expressions, list_nth(plan->custom_exprs, at));
		switch (step->kind)
		{
			case STEP_CONDITION:
				step->condition = compile_condition(scope, linitial(step->expressions));
				break;
			case STEP_UNNEST:
				/* As a term it has a document's members derived, even if nothing else reads them.
				 */
				pipeline->unnest =
					term_input(compile_value(scope, linitial(step->expressions), false))
						->plan.source;
				break;
			case STEP_LOOKUP:
				init_join(pipeline, step, step_plan, joins++, pipeline_of);
				break;
		}
	}
}

void
pipeline_stop(Pipeline *pipeline)
{
	source_reset(&pipeline->source);
	scope_start_run(&pipeline->scope);
}

void
pipeline_end(Pipeline *pipeline)
{
	pipeline->source.has_run = false;
	source_reset(&pipeline->source);
	for (Step *step = pipeline->steps; step < pipeline->steps + pipeline->plan.step_count; step++)
		if (step->join && step->join->table.spill)
			spill_end(step->join->table.spill);
}

Node *
pipeline_output(const Pipeline *pipeline, int position)
{
	return (Node *) list_nth_node(TargetEntry, pipeline->scope.node->plan->targetlist, position)
		->expr;
}

static void
empty_join(void *step)
{
	lookup_table_reset(&((Step *) step)->join->table);
}

static void
add_items_to_join(void *context, Items *items)
{
	const Step *step = context;
	MemoryContext caller = MemoryContextSwitchTo(items->scope->batch_memory);
	Vector *vectors = palloc(list_length(step->child_terms) * sizeof(Vector));
	ListCell *cell;

	foreach (cell, step->child_terms)
		vectors[foreach_current_index(cell)] = term_evaluate(lfirst(cell), items);
	lookup_table_add(&step->join->table, vectors, items->count);
	MemoryContextSwitchTo(caller);
}

static void
add_segment_to_join(void *step, Word *marks)
{
	pipeline_push_rows(((Step *) step)->child_pipeline, marks, add_items_to_join, step);
}

/* Returns how many tuples it put in the vectors; 0 only at the end. */
static uint32
read_tuples(PlanState *child, Datum *values, bool *nulls, bool *has_more)
{
	TupleDesc descriptor = ExecGetResultType(child);
	MemoryContext memory = CurrentMemoryContext;
	uint32 count = 0;

	for (; count < BATCH_ITEMS; count++)
	{
		MemoryContextSwitchTo(child->state->es_query_cxt);

		TupleTableSlot *tuple = ExecProcNode(child);

		MemoryContextSwitchTo(memory);
		*has_more = !TupIsNull(tuple);
		if (!*has_more)
			break;
		slot_getallattrs(tuple);
		for (int i = 0; i < descriptor->natts; i++)
		{
			const FormData_pg_attribute *attribute = TupleDescAttr(descriptor, i);
			Datum value = tuple->tts_values[i];

			if (attribute->attbyval)
				value = sign_extended(value, attribute->attlen);
			else if (!tuple->tts_isnull[i])
				value = datumCopy(value, false, attribute->attlen);
			values[i * BATCH_ITEMS + count] = value;
			nulls[i * BATCH_ITEMS + count] = tuple->tts_isnull[i];
		}
	}
	return count;
}

static void
fill_from_tuples(Scope *scope, Step *step)
{
	int width = ExecGetResultType(step->child)->natts;
	MemoryContext caller = MemoryContextSwitchTo(scope->segment_memory);
	Datum *values = palloc(sizeof(Datum) * width * BATCH_ITEMS);
	bool *nulls = palloc(sizeof(bool) * width * BATCH_ITEMS);
	Vector *vectors = palloc(width * sizeof(Vector));

	MemoryContextSwitchTo(scope->batch_memory);
	empty_join(step);
	for (bool has_more = true; has_more;)
	{
		uint32 count = read_tuples(step->child, values, nulls, &has_more);

		for (int i = 0; i < width; i++)
			vectors[i] =
				(Vector){values + i * BATCH_ITEMS, nulls_if_any(nulls + i * BATCH_ITEMS, count)};
		lookup_table_add(&step->join->table, vectors, count);
		MemoryContextReset(scope->batch_memory);
	}
	MemoryContextSwitchTo(caller);
}

static void
fill_join(Pipeline *pipeline, Step *step)
{
	if (step->is_filled && !step->child->chgParam)
		return;
	if (step->child_pipeline)
		pipeline_run(step->child_pipeline, (Sink){empty_join, add_segment_to_join, step});
	else
		fill_from_tuples(&pipeline->scope, step);

	MemoryContext caller = MemoryContextSwitchTo(pipeline->scope.batch_memory);

	lookup_table_finish(&step->join->table);
	MemoryContextSwitchTo(caller);
	step->is_filled = true;
}

static bool
works_on_rows(const Step *step)
{
	return step->kind == STEP_CONDITION || (step->join && join_is_condition(step->join));
}

/* Readies the joins before "end" for another reading of the source. */
static void
start_reading(Pipeline *pipeline, int end)
{
	const Step *steps = pipeline->steps;
	int count = 0;

	for (int i = 0; i < end; i++)
		if (steps[i].join)
		{
			lookup_table_rewind(&steps[i].join->table);
			join_forget_matches(steps[i].join);
		}
	while (
		count < pipeline->plan.step_count && works_on_rows(&steps[count]) &&
		(steps[count].join ? join_is_blind(steps[count].join) : steps[count].condition->is_blind))
		count++;
	pipeline->blind_steps = count;
	while (count < pipeline->plan.step_count && works_on_rows(&steps[count]))
		count++;
	pipeline->row_steps = count;
	pipeline->owing_step = NO_STEP;
	pipeline->is_done = false;
	source_reset(&pipeline->source);
}

void
pipeline_start(Pipeline *pipeline)
{
	for (Step *step = pipeline->steps; step < pipeline->steps + pipeline->plan.step_count; step++)
		if (step->join)
			fill_join(pipeline, step);
	start_reading(pipeline, pipeline->plan.step_count);
}

static void
narrow_by_steps(Pipeline *pipeline, int first, int end, Word *marks)
{
	Scope *scope = &pipeline->scope;
	List *conditions = NIL;

	for (const Step *step = pipeline->steps + first; step < pipeline->steps + end; step++)
	{
		if (step->condition)
		{
			conditions = lappend(conditions, step->condition);
			continue;
		}
		conditions_narrow(scope, conditions, marks);
		conditions = NIL;
		if (!marks_any(marks, scope->rows))
			return;
		scope_derive(scope, needs_of(scope, (Node *) step->expressions), marks);
		join_narrow(step->join, scope, marks);
	}
	conditions_narrow(scope, conditions, marks);
}

/* A join that is more than a condition can still rule rows out, if it is the next step. */
static void
sieve_by_next_join(Pipeline *pipeline, Word *marks)
{
	int next = pipeline->row_steps;

	if (next < pipeline->plan.step_count && pipeline->steps[next].join &&
		marks_any(marks, pipeline->scope.rows))
		join_sieve(pipeline->steps[next].join, &pipeline->scope, marks);
}

bool
pipeline_check_rows(Pipeline *pipeline, Word *marks)
{
	Scope *scope = &pipeline->scope;
	int done = pipeline->plan.scan_steps;

	if (pipeline->defers_checks)
		scope_forget_derived(scope);
	if (source_is_index(&pipeline->source))
	{
		done = pipeline->blind_steps;
		source_keep_wanted(&pipeline->source, marks);
	}
	narrow_by_steps(pipeline, done, pipeline->row_steps, marks);
	if (pipeline->blind_steps < pipeline->row_steps)
		sieve_by_next_join(pipeline, marks);
	scope->marked = marks_count(marks, scope->rows);
	pipeline->items_given += scope->marked;
	if (scope->marked > 0)
		scope_derive(scope, NEEDS_COLUMNS, marks);
	return scope->marked > 0;
}

/* The first condition that is not blind may have a sieve that is. */
static void
narrow_blindly(Pipeline *pipeline, Word *marks)
{
	int next = pipeline->blind_steps;
	const Term *condition = next < pipeline->row_steps ? pipeline->steps[next].condition : NULL;

	narrow_by_steps(pipeline, 0, next, marks);
	if (pipeline->restriction && marks_any(marks, pipeline->scope.rows))
		pipeline->restriction(pipeline->restriction_context, marks);
	if (condition && condition->sieve)
		conditions_narrow(&pipeline->scope, list_make1(condition->sieve), marks);
	if (next == pipeline->row_steps)
		sieve_by_next_join(pipeline, marks);
}

static bool
narrow_segment(Pipeline *pipeline, Word *marks)
{
	if (source_is_index(&pipeline->source))
		narrow_blindly(pipeline, marks);
	if (!marks_any(marks, pipeline->scope.rows))
		return false;
	return (pipeline->defers_checks && pipeline_gives_rows(pipeline)) ||
		   pipeline_check_rows(pipeline, marks);
}

/*
 * The source has ended, or a join has given its entries.  The joins' parts are gone through like
 * the digits of a counter, the first join's fastest.  So when it is a join's turn to move on, all
 * rows have met its part, and it knows which entries it owes.
 */
static void
move_on(Pipeline *pipeline)
{
	int paid = pipeline->owing_step;

	for (int i = Max(paid, 0); i < pipeline->plan.step_count; i++)
	{
		LookupJoin *join = pipeline->steps[i].join;

		if (join && i != paid && (join->gives & GIVES_ENTRIES))
		{
			pipeline->owing_step = i;
			return;
		}
		if (join && lookup_table_advance(&join->table))
		{
			join_forget_matches(join);
			start_reading(pipeline, i);
			return;
		}
	}
	pipeline->is_done = true;
}

Word *
pipeline_next_segment(Pipeline *pipeline)
{
	while (!pipeline->is_done)
	{
		Word *marks = pipeline->owing_step == NO_STEP ? source_next(&pipeline->source) : NULL;

		if (marks && narrow_segment(pipeline, marks))
			return marks;
		if (marks)
			continue;
		move_on(pipeline);
		if (!pipeline->is_done && pipeline->owing_step != NO_STEP)
			return source_row_of_nulls(&pipeline->source);
	}
	return NULL;
}

static void
read_all(void *context)
{
	const SinkRun *run = context;
	Pipeline *pipeline = run->pipeline;

	for (Word *marks; (marks = pipeline_next_segment(pipeline)) != NULL;)
		run->sink.add_segment(run->sink.context, marks);
}

void
pipeline_run(Pipeline *pipeline, Sink sink)
{
	PlanState *node = pipeline->scope.node;
	MemoryContext caller = CurrentMemoryContext;

	if (node->chgParam)
		ExecReScan(node);
	if (node->instrument)
		InstrStartNode(node->instrument);
	for (int attempt = 1;; attempt++)
	{
		pipeline->items_given = 0;
		pipeline_start(pipeline);
		sink.start(sink.context);
		if (try_reading(read_all, &(SinkRun){pipeline, sink}, attempt))
			break;
		source_recover(&pipeline->source);
	}
	scope_leave_segment(&pipeline->scope);
	MemoryContextSwitchTo(caller);
	if (node->instrument)
		InstrStopNode(node->instrument, pipeline->items_given);
}

bool
pipeline_gives_rows(const Pipeline *pipeline)
{
	return pipeline->row_steps == pipeline->plan.step_count;
}

Needs
pipeline_item_needs(const Pipeline *pipeline)
{
	Needs needs = 0;

	for (int i = pipeline->row_steps; i < pipeline->plan.step_count; i++)
	{
		const Step *step = &pipeline->steps[i];

		if (step->condition)
			needs |= step->condition->needs;
		else if (step->join)
			needs |= needs_of(&pipeline->scope, (Node *) step->expressions);
	}
	return needs;
}

static void
take_step(void *context, Items *items)
{
	Passage next = *(Passage *) context;
	Items passed;

	check_stack_depth();
	if (next.step == next.pipeline->plan.step_count)
	{
		next.visit(next.context, items);
		return;
	}

	const Step *step = &next.pipeline->steps[next.step++];

	switch (step->kind)
	{
		case STEP_CONDITION:
			items_pick_true(&passed, items, term_evaluate(step->condition, items));
			if (passed.count > 0)
				take_step(&next, &passed);
			items_end(&passed);
			break;
		case STEP_UNNEST:
			/* The items have been elements from the start, which earlier steps cannot tell. */
			take_step(&next, items);
			break;
		case STEP_LOOKUP:
			join_items(step->join, items, take_step, &next);
			break;
	}
}

void
pipeline_push(Pipeline *pipeline, Items *items, ItemsVisitor *visit, void *context)
{
	int owing = pipeline->owing_step;

	if (owing == NO_STEP)
		take_step(&(Passage){pipeline, pipeline->row_steps, visit, context}, items);
	else
		join_entries(pipeline->steps[owing].join, items, take_step,
					 &(Passage){pipeline, owing + 1, visit, context});
}

static void
push_batch(void *context, Items *items)
{
	const Passage *passage = context;

	pipeline_push(passage->pipeline, items, passage->visit, passage->context);
}

void
pipeline_push_rows(Pipeline *pipeline, const Word *marks, ItemsVisitor *visit, void *context)
{
	each_batch(&pipeline->scope, marks, pipeline->unnest, push_batch,
			   &(Passage){pipeline, 0, visit, context});
}
