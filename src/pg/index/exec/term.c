/*
 * term.c
 *		Works out each kind of term.
 *
 * Values that are passed by reference are made in the batch's memory.  What is kept for longer
 * is in the memory of the segment or of the run.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/exec/term_input.h"

/* A term's results in one segment, by the class of its input. */
typedef struct Memo
{
	const Buckets *buckets; /* that are its classes, or NULL */
	uint32 unknown;         /* how many classes have no result yet */
	bool *is_known;
	Datum *values;
	bool *nulls;
	bool has_nulls;
} Memo;

/* The results of CASE, COALESCE, AND or OR so far, and the items that are still to be decided. */
typedef struct Choice
{
	Items *all;
	Datum *values;
	bool *nulls;
	uint32 *undecided;
	uint32 undecided_count;
} Choice;

static Vector evaluate(Term *term, Items *items);

/* The result may lie in the expression's own state, and so is copied to the current context. */
static NullableDatum
run_executor(const Term *term, ExprContext *econtext)
{
	NullableDatum result;

	result.value = ExecEvalExprSwitchContext(term->state, econtext, &result.isnull);
	if (result.isnull)
		result.value = 0;
	else if (term->packed)
		result.value = pack_numeric(result.value);
	else if (term->type.by_value)
		result.value = sign_extended(result.value, term->type.length);
	else
		result.value = datumCopy(result.value, term->type.by_value, term->type.length);
	ResetExprContext(econtext);
	return result;
}

NullableDatum
term_fixed_value(Term *term, Scope *scope)
{
	if (term->run_number == scope->run_number)
		return term->fixed;

	MemoryContext caller = MemoryContextSwitchTo(scope->run_memory);
	const Const *constant = (Const *) term->expression;

	if (term->state)
		term->fixed = run_executor(term, scope->node->ps_ExprContext);
	else if (term->packed && !constant->constisnull)
		term->fixed = (NullableDatum){pack_numeric(constant->constvalue), false};
	else if (term->type.by_value)
		term->fixed = (NullableDatum){sign_extended(constant->constvalue, term->type.length),
									  constant->constisnull};
	else
		term->fixed = (NullableDatum){constant->constvalue, constant->constisnull};
	term->run_number = scope->run_number;
	MemoryContextSwitchTo(caller);
	return term->fixed;
}

static Vector
repeat_fixed(Term *term, Items *items)
{
	NullableDatum fixed = term_fixed_value(term, items->scope);
	Datum *values = items_buffer(items);

	for (size_t i = 0, count = items->count; i < count; i++)
		values[i] = fixed.value;
	return (Vector){values, fixed.isnull ? memset(items_buffer(items), true, items->count) : NULL};
}

static Memo *
start_memo(Scope *scope, uint32 classes, const Buckets *buckets)
{
	MemoryContext caller = MemoryContextSwitchTo(scope->segment_memory);
	Memo *memo = palloc0(sizeof(Memo));

	memo->buckets = buckets;
	memo->unknown = classes;
	memo->is_known = alloc_zeroed(classes);
	memo->nulls = host_alloc(classes);
	memo->values = host_alloc(classes * sizeof(Datum));
	scope->memo_bytes += classes * (2 * sizeof(bool) + sizeof(Datum));
	MemoryContextSwitchTo(caller);
	return memo;
}

static void
fill_memo(const Term *term, Memo *memo, Items *items, const uint32 *classes)
{
	uint32 *picks = items_buffer(items);
	uint32 count = 0;
	Items missing;

	for (uint32 i = 0; i < items->count; i++)
	{
		picks[count] = i;
		count += !memo->is_known[classes[i]];
		memo->is_known[classes[i]] = true;
	}
	if (count == 0)
		return;
	items_pick(&missing, items, picks, count);

	Vector results = evaluate(linitial(term->arguments), &missing);

	MemoryContextSwitchTo(items->scope->segment_memory);
	for (uint32 i = 0; i < count; i++)
	{
		uint32 class = classes[picks[i]];
		Datum value = results.values[i];

		memo->nulls[class] = vector_is_null(results, i);
		if (!term->type.by_value && !memo->nulls[class] &&
			!(term->packed && packed_is_decimal(value)))
		{
			value = datumCopy(value, false, term->type.length);
			items->scope->memo_bytes += GetMemoryChunkSpace(DatumGetPointer(value));
		}
		memo->values[class] = value;
	}
	MemoryContextSwitchTo(items->scope->batch_memory);
	memo->has_nulls |= results.nulls != NULL;
	memo->unknown -= count;
	items_end(&missing);
}

/* NULL if so few of the wanted rows share a class that nothing would be gained. */
static Memo *
memo_for(Term *term, const Items *items)
{
	Scope *scope = items->scope;
	bool of_column = term->input->plan.kind == INPUT_COLUMN;
	const Buckets *buckets =
		of_column && items->buckets ? items->buckets[term->input->plan.source] : NULL;
	uint32 classes = input_class_count(term->input, scope);

	if (term->segment_number != scope->segment_number)
		term->memo = term->memo_by_bucket = NULL;
	term->segment_number = scope->segment_number;
	if (buckets && (!term->memo_by_bucket || term->memo_by_bucket->buckets != buckets))
		term->memo_by_bucket = start_memo(scope, buckets->count, buckets);
	if (buckets)
		return term->memo_by_bucket;
	if (!term->memo && !scope_memos_are_full(scope) &&
		!(of_column && (classes > 2 * scope->marked || classes > scope->rows - scope->rows / 8)))
		term->memo = start_memo(scope, classes, NULL);
	return term->memo;
}

static Vector
remember(Term *term, Items *items)
{
	Memo *memo = memo_for(term, items);

	if (!memo || (memo->unknown > 0 && !term->type.by_value && scope_memos_are_full(items->scope)))
		return evaluate(linitial(term->arguments), items);

	const uint32 *classes = input_classes(term->input, items);

	if (memo->buckets)
	{
		uint32 *buckets = items_buffer(items);

		buckets_of_codes(memo->buckets, classes, items->count, buckets);
		classes = buckets;
	}
	if (memo->unknown > 0)
		fill_memo(term, memo, items, classes);

	Datum *restrict values = items_buffer(items);
	bool *restrict nulls = memo->has_nulls ? items_buffer(items) : NULL;
	const Datum *known_values = memo->values;
	const bool *known_nulls = memo->nulls;
	size_t count = items->count;

	for (size_t i = 0; i < count; i++)
		values[i] = known_values[classes[i]];
	for (size_t i = 0; nulls && i < count; i++)
		nulls[i] = known_nulls[classes[i]];
	return (Vector){values, nulls ? nulls_if_any(nulls, count) : NULL};
}

static Vector *
evaluate_arguments(const Term *term, Items *items)
{
	Vector *arguments = palloc(list_length(term->arguments) * sizeof(Vector));
	ListCell *cell;

	foreach (cell, term->arguments)
		arguments[foreach_current_index(cell)] = evaluate(lfirst(cell), items);
	return arguments;
}

static const bool *
any_argument_is_null(const Vector *arguments, int argument_count, Items *items)
{
	const bool *nulls = NULL;

	for (const Vector *argument = arguments; argument < arguments + argument_count; argument++)
	{
		bool *either = nulls && argument->nulls ? items_buffer(items) : NULL;

		for (uint32 i = 0; either && i < items->count; i++)
			either[i] = nulls[i] | argument->nulls[i];
		nulls = either ? either : nulls ? nulls : argument->nulls;
	}
	return nulls;
}

static Vector
call_for_each(const Term *term, Vector *arguments, const bool *skipped, Items *items)
{
	FunctionCallInfo call = term->call;
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);

	for (int a = 0; a < call->nargs; a++)
		if (((Term *) list_nth(term->arguments, a))->packed)
			arguments[a] = convert_numerics(arguments[a], items, false);
	for (uint32 i = 0; i < items->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (int a = 0; a < call->nargs; a++)
			call->args[a] = (NullableDatum){arguments[a].values[i], false};
		call->isnull = skipped && skipped[i];
		values[i] = call->isnull ? 0 : FunctionCallInvoke(call);
		nulls[i] = call->isnull;

		/* Another item may get the same datum, so no function may change it in place. */
		values[i] = term->type.by_value
						? sign_extended(values[i], term->type.length)
						: MakeExpandedObjectReadOnly(values[i], nulls[i], term->type.length);
	}
	return packed_if_wanted(term, (Vector){values, nulls_if_any(nulls, items->count)}, items);
}

static Vector
call_function(const Term *term, Items *items)
{
	int count = list_length(term->arguments);
	Vector *arguments = evaluate_arguments(term, items);
	const bool *nulls = any_argument_is_null(arguments, count, items);

	if (term->kernel)
	{
		Operands operands = {items->count, arguments[0].values,
							 count > 1 ? arguments[1].values : NULL, nulls,
							 term->call->fncollation};
		Datum *values = items_buffer(items);
		Vector result = {values, nulls};

		if (term->kernel->run(term->kernel, operands, values))
			return term->type.by_value || term->packed ? result
													   : convert_numerics(result, items, false);
	}
	return call_for_each(term, arguments, nulls, items);
}

static Vector
run_executor_for_each(const Term *term, Items *items)
{
	Scope *scope = items->scope;
	ExprContext *econtext = scope->node->ps_ExprContext;
	TupleTableSlot *slot = ExecStoreAllNullTuple(((ScanState *) scope->node)->ss_ScanTupleSlot);
	Vector *inputs = evaluate_arguments(term, items);
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);
	ListCell *cell;

	econtext->ecxt_scantuple = slot;
	for (uint32 i = 0; i < items->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		foreach (cell, term->arguments)
		{
			ptrdiff_t attribute = ((Term *) lfirst(cell))->input - scope->inputs;

			slot->tts_values[attribute] = inputs[foreach_current_index(cell)].values[i];
			slot->tts_isnull[attribute] = vector_is_null(inputs[foreach_current_index(cell)], i);
		}

		NullableDatum result = run_executor(term, econtext);

		values[i] = result.value;
		nulls[i] = result.isnull;
	}
	return (Vector){values, nulls_if_any(nulls, items->count)};
}

static Choice
start_choice(Items *items)
{
	Choice choice = {items, items_buffer(items), items_buffer(items), items_buffer(items),
					 items->count};

	memset(choice.nulls, false, items->count);
	for (uint32 i = 0; i < items->count; i++)
		choice.undecided[i] = i;
	return choice;
}

/* The items are for the caller to end, once it has read the vector. */
static Vector
evaluate_undecided(Term *term, const Choice *choice, Items *undecided)
{
	bool is_all = choice->undecided_count == choice->all->count;

	items_pick(undecided, choice->all, is_all ? NULL : choice->undecided, choice->undecided_count);
	return evaluate(term, undecided);
}

static Vector
finish_choice(const Choice *choice)
{
	return (Vector){choice->values, nulls_if_any(choice->nulls, choice->all->count)};
}

static void
decide_by(Term *result, const uint32 *picks, uint32 count, Choice *choice)
{
	Items taken;

	if (count == 0)
		return;
	items_pick(&taken, choice->all, picks, count);

	Vector vector = evaluate(result, &taken);

	for (uint32 i = 0; i < count; i++)
		choice->values[picks[i]] = vector.values[i];
	for (uint32 i = 0; vector.nulls && i < count; i++)
		choice->nulls[picks[i]] = vector.nulls[i];
	items_end(&taken);
}

static Vector
choose_case(const Term *term, Items *items)
{
	Choice choice = start_choice(items);
	uint32 *taken = items_buffer(items);

	for (int arm = 0; arm + 1 < list_length(term->arguments) && choice.undecided_count > 0;
		 arm += 2)
	{
		Items undecided;
		Vector holds = evaluate_undecided(list_nth(term->arguments, arm), &choice, &undecided);
		uint32 taken_count = 0;

		for (uint32 i = 0; i < undecided.count; i++)
		{
			uint32 item = choice.undecided[i];

			taken[taken_count] = item;
			choice.undecided[i - taken_count] = item;
			taken_count += vector_is_true(holds, i);
		}
		choice.undecided_count -= taken_count;
		items_end(&undecided);
		decide_by(list_nth(term->arguments, arm + 1), taken, taken_count, &choice);
	}
	decide_by(llast(term->arguments), choice.undecided, choice.undecided_count, &choice);
	return finish_choice(&choice);
}

static Vector
choose_first_value(const Term *term, Items *items)
{
	Choice choice = start_choice(items);

	for (int next = 0; next < list_length(term->arguments) && choice.undecided_count > 0; next++)
	{
		Items undecided;
		Vector vector = evaluate_undecided(list_nth(term->arguments, next), &choice, &undecided);

		choice.undecided_count = 0;
		for (uint32 i = 0; i < undecided.count; i++)
		{
			uint32 item = choice.undecided[i];

			choice.values[item] = vector.values[i];
			choice.undecided[choice.undecided_count] = item;
			choice.undecided_count += vector_is_null(vector, i);
		}
		items_end(&undecided);
	}
	for (uint32 i = 0; i < choice.undecided_count; i++)
		choice.nulls[choice.undecided[i]] = true;
	return finish_choice(&choice);
}

/* As in the executor, an item goes on after a NULL, and stops at the "deciding" truth. */
static Vector
choose_truth(const Term *term, bool deciding, Items *items)
{
	Choice choice = start_choice(items);

	for (int next = 0; next < list_length(term->arguments) && choice.undecided_count > 0; next++)
	{
		Items undecided;
		Vector vector = evaluate_undecided(list_nth(term->arguments, next), &choice, &undecided);

		choice.undecided_count = 0;
		for (uint32 i = 0; i < undecided.count; i++)
		{
			uint32 item = choice.undecided[i];
			bool is_null = vector_is_null(vector, i);
			bool decides = !is_null & (DatumGetBool(vector.values[i]) == deciding);

			choice.values[item] = BoolGetDatum(decides == deciding);
			choice.nulls[item] = (choice.nulls[item] | is_null) & !decides;
			choice.undecided[choice.undecided_count] = item;
			choice.undecided_count += !decides;
		}
		items_end(&undecided);
	}
	return finish_choice(&choice);
}

static Vector
test_value(const Term *term, Items *items)
{
	Vector tested = evaluate(linitial(term->arguments), items);
	Datum *values = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
		values[i] = BoolGetDatum(term->kind == TERM_NOT       ? !DatumGetBool(tested.values[i])
								 : term->kind == TERM_IS_TRUE ? vector_is_true(tested, i)
															  : vector_is_null(tested, i));
	return (Vector){values, term->kind == TERM_NOT ? tested.nulls : NULL};
}

Search *
term_search(Term *term, Scope *scope)
{
	if (term->run_number == scope->run_number)
		return term->search;

	NullableDatum argument = term_fixed_value(linitial(term->arguments), scope);
	MemoryContext caller = MemoryContextSwitchTo(scope->run_memory);

	term->search = search_prepare(&scope->types, term->spec, argument);
	term->run_number = scope->run_number;
	MemoryContextSwitchTo(caller);
	return term->search;
}

/* A search is blind, so it may be done for all the segment's rows. */
static Vector
read_search(Term *term, Items *items)
{
	Scope *scope = items->scope;
	const uint32 *rows = items_axis(items, AXIS_OF_ROWS);
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);

	if (term->segment_number != scope->segment_number)
	{
		MemoryContextSwitchTo(scope->segment_memory);
		for (int truth = 0; truth < 2; truth++)
			search_narrow(term_search(term, scope), scope->stored[term->spec.column], truth,
						  term->rows_by_truth[truth] = marks_all(scope->rows));
		MemoryContextSwitchTo(scope->batch_memory);
		term->segment_number = scope->segment_number;
	}
	for (uint32 i = 0; i < items->count; i++)
	{
		values[i] = BoolGetDatum(bit_test(term->rows_by_truth[true], rows[i]));
		nulls[i] = !DatumGetBool(values[i]) & !bit_test(term->rows_by_truth[false], rows[i]);
	}
	return (Vector){values, nulls_if_any(nulls, items->count)};
}

static Vector
evaluate(Term *term, Items *items)
{
	Assert(items->count > 0);
	check_stack_depth();
	switch (term->kind)
	{
		case TERM_INPUT:
			return read_input(term, items);
		case TERM_FIXED:
			return repeat_fixed(term, items);
		case TERM_REMEMBERED:
			return remember(term, items);
		case TERM_CALL:
			return call_function(term, items);
		case TERM_CASE:
			return choose_case(term, items);
		case TERM_COALESCE:
			return choose_first_value(term, items);
		case TERM_AND:
		case TERM_OR:
			return choose_truth(term, term->kind == TERM_OR, items);
		case TERM_NOT:
		case TERM_IS_TRUE:
		case TERM_IS_NULL:
			return test_value(term, items);
		case TERM_SEARCH:
			return read_search(term, items);
		case TERM_GENERAL:
			break;
	}
	return run_executor_for_each(term, items);
}

Vector
term_evaluate(Term *term, Items *items)
{
	MemoryContext caller = MemoryContextSwitchTo(items->scope->batch_memory);
	Vector result = evaluate(term, items);

	MemoryContextSwitchTo(caller);
	return result;
}

FieldValues *
field_values(List *terms, Items *items)
{
	FieldValues *fields = palloc0(list_length(terms) * sizeof(FieldValues));
	ListCell *cell;

	foreach (cell, terms)
	{
		Term *term = lfirst(cell);
		FieldValues *field = &fields[foreach_current_index(cell)];

		field->column = term->type.by_value ? NULL : term_column(term, items->scope);
		if (field->column)
			field->codes = items_axis(items, term_input(term)->plan.source);
		else
			field->vector = term_evaluate(term, items);
	}
	return fields;
}
