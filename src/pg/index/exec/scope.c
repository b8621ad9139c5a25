/*
 * scope.c
 *		Moves a scope from run to run and from segment to segment, and finds inputs in expressions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "index/batch.h"
#include "index/derived_column.h"
#include "pg/index/exec/decimal.h"
#include "pg/index/exec/scope.h"

/* About what the values of one batch may take. */
#define BATCH_BYTES (1 << 20)

/* What all the memos may take beside work_mem, so that a tiny work_mem costs no speed. */
#define MEMO_BYTES_MIN ((size_t) 12 << 20)

#define CODES_PER_READ_ROW 2
#define CODES_PER_TRIAL_READ 32

static void
describe_field(Scope *scope, InputPlan input, Node *expression)
{
	if (input.kind == INPUT_COLUMN)
		scope->fields[input.source] = field_of_expression(expression, input.position);
	else if (input.position == MEMBER_VALUE)
		scope->fields[input.source] = field_of_members(exprType(expression) == TEXTOID);
}

/* A list or a document as a whole is for searches, and a search gives rows. */
static Needs
needs_of_input(const Scope *scope, InputPlan input)
{
	if (input.kind == INPUT_LOOKUP || (input.kind == INPUT_TABLE && !input.has_words))
		return input.kind == INPUT_TABLE ? NEEDS_ROWS : 0;

	bool is_whole = input.kind == INPUT_COLUMN && input.position == 0 &&
					scope->types.types[input.source].kind != COLUMN_PLAIN;

	return UINT64CONST(1) << input.source | (is_whole || input.has_words ? NEEDS_ROWS : 0);
}

void
scope_describe(Scope *scope, const RowsPlan *plan, const Columns *model, List *inputs)
{
	scope->types.sorter = model->sorter;
	scope->types.count = plan->column_count;
	for (int i = 0; i < plan->column_count; i++)
	{
		scope->types.types[i] = model->types[plan->model.numbers[i]];
		scope->types.shapes[i] = model->shapes[plan->model.numbers[i]];
	}
	scope->input_count = plan->input_count;
	scope->inputs = palloc(plan->input_count * sizeof(Input));
	for (int i = 0; i < plan->input_count; i++)
	{
		InputPlan input = plan->inputs[i];
		Node *expression = list_nth(inputs, i);

		if ((input.kind == INPUT_COLUMN || input.kind == INPUT_ELEMENT) &&
			scope->types.types[input.source].kind == COLUMN_JSON)
			describe_field(scope, input, expression);
		scope->inputs[i] =
			(Input){input, value_type_of(exprType(expression)), needs_of_input(scope, input)};
	}
}

void
scope_init(Scope *scope, PlanState *node)
{
	MemoryContext parent = CurrentMemoryContext;

	scope->node = node;
	scope->run_number = scope->segment_number = 1;
	scope->run_memory = AllocSetContextCreate(parent, "bitmap run", ALLOCSET_SMALL_SIZES);
	scope->segment_memory = AllocSetContextCreate(parent, "bitmap segment", ALLOCSET_DEFAULT_SIZES);
	scope->batch_memory = AllocSetContextCreate(parent, "bitmap batch", ALLOCSET_DEFAULT_SIZES);
}

void
scope_end(Scope *scope)
{
	MemoryContextDelete(scope->run_memory);
	MemoryContextDelete(scope->segment_memory);
	MemoryContextDelete(scope->batch_memory);
}

void
scope_start_run(Scope *scope)
{
	MemoryContext caller = CurrentMemoryContext;

	scope_leave_segment(scope);
	MemoryContextSwitchTo(caller);
	scope->run_number++;
	scope->free_buffers = NULL;
	MemoryContextReset(scope->run_memory);
}

void
scope_leave_segment(Scope *scope)
{
	scope->segment_number++;
	scope->memo_bytes = 0;
	MemoryContextReset(scope->batch_memory);
	MemoryContextReset(scope->segment_memory);
	MemoryContextSwitchTo(scope->segment_memory);
}

void
scope_enter_segment(Scope *scope, Segment *segment, const int8 *numbers)
{
	double width = 1;

	scope->rows = scope->marked = segment->rows;
	scope->derived_fields = 0;
	for (int i = 0; i < scope->types.count; i++)
	{
		scope->stored[i] = numbers[i] == NO_COLUMN ? NULL : segment_column(segment, numbers[i]);
		scope->columns[i] = scope->fields[i] ? derive_plain_column(scope->rows, 1, &(CodedRows){0})
											 : scope->stored[i];
		scope->decimals[i] = NULL;
		scope->numerics_read[i] = 0;
		width += scope->stored[i] ? column_mean_bytes(scope->stored[i]) : 0;
	}
	scope->batch_limit = (uint32) Min(BATCH_BYTES / width + 1, BATCH_ITEMS);
}

void
scope_derive(Scope *scope, Needs needs, const Word *marks)
{
	Needs missing = needs & scope->read_fields & ~scope->derived_fields;
	MemoryContext caller = MemoryContextSwitchTo(scope->segment_memory);

	for (int i = 0; i < scope->types.count; i++)
		if (missing >> i & 1 && scope->stored[i])
			scope->columns[i] = field_derive(scope->fields[i], scope->stored[i], marks);
	scope->derived_fields |= missing;
	MemoryContextSwitchTo(caller);
}

/* The new codes will have other meanings, so what was cached by code must go too. */
void
scope_forget_derived(Scope *scope)
{
	scope->segment_number += scope->derived_fields != 0;
	scope->derived_fields = 0;
}

bool
scope_memos_are_full(const Scope *scope)
{
	return scope->memo_bytes > (size_t) work_mem * 1024 + MEMO_BYTES_MIN;
}

const Datum *
scope_decimals(Scope *scope, int number, uint32 count)
{
	Column *column = scope->columns[number];
	uint32 null = column->stored.value_count;

	scope->numerics_read[number] += count;
	if (scope->decimals[number] || scope->numerics_read[number] < null / CODES_PER_TRIAL_READ ||
		scope->marked < null / CODES_PER_READ_ROW || scope_memos_are_full(scope))
		return scope->decimals[number];

	MemoryContext caller = MemoryContextSwitchTo(scope->segment_memory);
	Datum *decimals = host_alloc((null + 1) * sizeof(Datum));

	for (uint32 code = 0; code < null; code++)
		decimals[code] = pack_numeric_bytes(column_bytes(column, code));
	decimals[null] = 0;
	scope->memo_bytes += null * sizeof(Datum);
	MemoryContextSwitchTo(caller);
	return scope->decimals[number] = decimals;
}

Node *
input_variable(const Scope *scope, int input)
{
	return (Node *) makeVar(INDEX_VAR, (AttrNumber) (input + 1), scope->inputs[input].type.oid, -1,
							InvalidOid, 0);
}

const Input *
input_of(const Scope *scope, Node *expression)
{
	while (IsA(expression, RelabelType))
		expression = (Node *) ((RelabelType *) expression)->arg;
	return IsA(expression, Var) ? &scope->inputs[((Var *) expression)->varattno - 1] : NULL;
}

int
column_of(const Scope *scope, Node *expression)
{
	const Input *input = input_of(scope, expression);

	return input && (input->plan.kind == INPUT_COLUMN || input->plan.has_words) ? input->plan.source
																				: NO_COLUMN;
}

static bool
collect_inputs(Node *node, void *context)
{
	Bitmapset **found = context;

	if (node && IsA(node, Var))
		*found = bms_add_member(*found, ((Var *) node)->varattno - 1);
	return expression_tree_walker(node, collect_inputs, context);
}

Bitmapset *
inputs_in(Node *expression)
{
	Bitmapset *found = NULL;

	collect_inputs(expression, &found);
	return found;
}

Needs
needs_of(const Scope *scope, Node *expression)
{
	Bitmapset *inputs = inputs_in(expression);
	Needs needs = 0;

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		needs |= scope->inputs[i].needs;
	return needs;
}
