/*
 * filter.c
 *		Applies conditions to a segment's rows.
 *
 * A tree of searches is asked for its true rows or for its false ones, and narrows as it goes.  A
 * tree with a user's expression in it must show that expression the very values that the executor
 * would, so it is asked for both at once: AND goes on after NULL, and stops only at false.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "index/narrow.h"
#include "index/tally.h"
#include "pg/index/exec/column.h"
#include "pg/index/exec/condition.h"

typedef struct Filter
{
	Segment *segment;
	uint32 rows;
	MemoryContext memory;
} Filter;

/* The codes, or the rows, for which a condition is false and true, in that order. */
typedef struct CodesByTruth
{
	CodeSet codes[2];
} CodesByTruth;

typedef struct RowsByTruth
{
	Word *rows[2];
} RowsByTruth;

static void narrow(const Filter *filter, Condition *condition, bool truth, Word *marks);

static void
forget_search(void *condition)
{
	((Condition *) condition)->search = NULL;
}

static Search *
prepared_search(const Filter *filter, Condition *condition)
{
	if (condition->search)
		return condition->search;

	MemoryContext caller = MemoryContextSwitchTo(filter->memory);
	NullableDatum argument = term_value(condition->term, NULL, 0);
	ValueType type = condition->term->result;

	if (!argument.isnull)
		argument.value = datumCopy(argument.value, type.by_value, type.length);
	condition->search = search_prepare(condition->columns, condition->spec, argument);
	condition->forget = (MemoryContextCallback){.func = forget_search, .arg = condition};
	MemoryContextRegisterResetCallback(filter->memory, &condition->forget);
	MemoryContextSwitchTo(caller);
	return condition->search;
}

static NullableDatum
test_code(const Term *term, Column *column, uint32 code)
{
	MemoryContext caller = MemoryContextSwitchTo(term->econtext->ecxt_per_tuple_memory);
	NullableDatum result = term_value(term, column, code);

	MemoryContextSwitchTo(caller);
	ResetExprContext(term->econtext);
	CHECK_FOR_INTERRUPTS();
	return result;
}

static void
add_tested(CodesByTruth *sets, NullableDatum result, uint32 first, uint32 end)
{
	if (!result.isnull)
		code_set_add(&sets->codes[DatumGetBool(result.value)], first, end);
}

static CodesByTruth
test_buckets(const Term *term, Column *column, const Buckets *buckets, const Word *marks)
{
	Tally *tally = palloc(sizeof(Tally));
	TallyKey key = {column, buckets};
	CodesByTruth sets = {0};

	tally_describe(tally, &key, 1, NULL, 0, false);
	tally_start(tally, column->rows, marks, NULL);
	Assert(!tally->hashed);
	while (tally_next(tally))
		continue;
	tally_settle(tally);
	for (uint32 bucket = 0; bucket < buckets->count; bucket++)
		if (tally->counts[bucket] > 0)
			add_tested(&sets, test_code(term, column, code_of_bucket(buckets, bucket)),
					   buckets->edges[bucket], Min(buckets->edges[bucket + 1], column->code_count));
	pfree(tally);
	return sets;
}

/* A code that no marked row has may go with either neighbour, which keeps the ranges few. */
static CodesByTruth
test_codes(const Term *term, Column *column, const Word *marks)
{
	Word *present = marked_codes(column, marks);
	CodesByTruth sets = {0};
	uint32 first = 0;

	FOR_EACH_MARK (code, present, 0, column->code_count)
	{
		add_tested(&sets, test_code(term, column, code), first, code + 1);
		first = code + 1;
	}
	pfree(present);
	return sets;
}

static CodesByTruth
test_term(const Filter *filter, const Term *term, const Word *marks)
{
	Column *column = segment_column(filter->segment, term->column);
	Buckets *buckets = term_buckets(term, column, marks);

	return buckets ? test_buckets(term, column, buckets, marks) : test_codes(term, column, marks);
}

static void
narrow_by_term(const Filter *filter, const Term *term, bool truth, Word *marks)
{
	if (term->column != NO_COLUMN)
	{
		narrow_to_codes(segment_column(filter->segment, term->column),
						test_term(filter, term, marks).codes[truth], marks);
		return;
	}

	NullableDatum result = test_code(term, NULL, 0);

	if (result.isnull || DatumGetBool(result.value) != truth)
		marks_clear(marks, filter->rows);
}

/*
 * Keeps the rows for which any of the conditions has the given truth, or those for which none has.
 */
static void
narrow_by_any(const Filter *filter, List *conditions, bool truth, bool any, Word *marks)
{
	Word *unmet = any ? marks_copy(marks, filter->rows) : marks;
	ListCell *cell;

	foreach (cell, conditions)
	{
		Word *met = marks_copy(unmet, filter->rows);

		narrow(filter, lfirst(cell), truth, met);
		marks_apply(BIT_ANDNOT, unmet, met, filter->rows);
		pfree(met);
	}
	if (any)
	{
		marks_apply(BIT_ANDNOT, marks, unmet, filter->rows);
		pfree(unmet);
	}
}

static void
narrow(const Filter *filter, Condition *condition, bool truth, Word *marks)
{
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!marks_any(marks, filter->rows))
		return;
	switch (condition->kind)
	{
		case CONDITION_AND:
		case CONDITION_OR:
			if (truth == (condition->kind == CONDITION_OR))
				narrow_by_any(filter, condition->children, truth, true, marks);
			else
				foreach (cell, condition->children)
					narrow(filter, lfirst(cell), truth, marks);
			break;
		case CONDITION_NOT:
			narrow(filter, linitial(condition->children), !truth, marks);
			break;
		case CONDITION_IS_TRUE:
			narrow_by_any(filter, condition->children, true, truth, marks);
			break;
		case CONDITION_SEARCH:
			search_narrow(prepared_search(filter, condition), filter->segment, truth, marks);
			break;
		case CONDITION_TERM:
			narrow_by_term(filter, condition->term, truth, marks);
			break;
	}
}

static RowsByTruth split(const Filter *filter, Condition *condition, const Word *marks);

/* One child with the "deciding" truth decides a row; otherwise all must have the other. */
static void
split_by_children(const Filter *filter, List *children, bool deciding, RowsByTruth result)
{
	Word *undecided = marks_copy(result.rows[deciding], filter->rows);
	ListCell *cell;

	foreach (cell, children)
	{
		RowsByTruth child = split(filter, lfirst(cell), undecided);

		marks_apply(BIT_ANDNOT, undecided, child.rows[deciding], filter->rows);
		marks_apply(BIT_AND, result.rows[!deciding], child.rows[!deciding], filter->rows);
		pfree(child.rows[false]);
		pfree(child.rows[true]);
	}
	marks_apply(BIT_ANDNOT, result.rows[deciding], undecided, filter->rows);
	pfree(undecided);
}

static RowsByTruth
split(const Filter *filter, Condition *condition, const Word *marks)
{
	RowsByTruth result;

	check_stack_depth();
	if (condition->kind == CONDITION_NOT || condition->kind == CONDITION_IS_TRUE)
	{
		result = split(filter, linitial(condition->children), marks);
		if (condition->kind == CONDITION_NOT)
			return (RowsByTruth){{result.rows[true], result.rows[false]}};
		kernels.words_apply(BIT_ANDNOT, result.rows[false], marks, result.rows[true],
							marks_words(filter->rows));
		return result;
	}
	result = (RowsByTruth){{marks_copy(marks, filter->rows), marks_copy(marks, filter->rows)}};
	if (!condition->sees_values || !marks_any(marks, filter->rows))
		for (int truth = 0; truth < 2; truth++)
			narrow(filter, condition, truth, result.rows[truth]);
	else if (condition->kind != CONDITION_TERM)
		split_by_children(filter, condition->children, condition->kind == CONDITION_OR, result);
	else
	{
		CodesByTruth sets = test_term(filter, condition->term, marks);

		for (int truth = 0; truth < 2; truth++)
			narrow_to_codes(segment_column(filter->segment, condition->term->column),
							sets.codes[truth], result.rows[truth]);
	}
	return result;
}

void
conditions_narrow(List *conditions, int first, int end, Segment *segment, Word *marks,
				  MemoryContext memory)
{
	Filter filter = {segment, segment->rows, memory};
	List *searches = NIL;

	for (int i = first; i < end && marks_any(marks, segment->rows); i++)
	{
		Condition *condition = list_nth(conditions, i);

		/* Searches with constants can wait for each other, to make one range of BETWEEN. */
		if (condition->kind == CONDITION_SEARCH)
		{
			if (!condition->search && !IsA(condition->term->expression, Const))
			{
				searches_narrow(searches, segment, marks);
				searches = NIL;
			}
			if (marks_any(marks, segment->rows))
				searches = lappend(searches, prepared_search(&filter, condition));
			continue;
		}
		searches_narrow(searches, segment, marks);
		searches = NIL;
		if (condition->sees_values && condition->kind != CONDITION_TERM)
			memcpy(marks, split(&filter, condition, marks).rows[true], marks_bytes(segment->rows));
		else
			narrow(&filter, condition, true, marks);
	}
	searches_narrow(searches, segment, marks);
}
