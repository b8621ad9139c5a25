/*
 * condition.c
 *		Walks a tree of AND, OR and NOT with marks for rows, and tests its leaves.
 *
 * A tree of searches is asked for its true rows or for its false ones, and narrows as it goes.  A
 * tree with a user's expression in it must show that expression the very values that the executor
 * would, so it is asked for both at once: AND goes on after NULL, and stops only at false.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "index/narrow.h"
#include "index/tally.h"
#include "pg/index/exec/bucketing.h"
#include "pg/index/exec/condition.h"

/* A quick test goes by codes only if each has so many rows. */
#define ROWS_PER_TESTED_CODE 8

/* Marks for the false rows, or codes, and for the true ones.  Either may be left out as NULL. */
typedef struct ByTruth
{
	Word *marks[2];
} ByTruth;

typedef struct BatchTest
{
	RowTest test;
	ByTruth rows;
} BatchTest;

static void narrow(Scope *scope, Term *term, bool truth, Word *marks);

int
only_column(Needs needs)
{
	bool is_one = needs != 0 && (needs & (needs - 1)) == 0 && (needs & NEEDS_COLUMNS) != 0;

	return is_one ? pg_rightmost_one_pos64(needs) : NO_COLUMN;
}

static inline bool
has_truth(Vector results, uint32 i, bool truth)
{
	return (DatumGetBool(results.values[i]) == truth) & !vector_is_null(results, i);
}

static void
test_batch(void *context, Items *items)
{
	const BatchTest *batch = context;
	Vector results = batch->test.run(batch->test.context, items);
	const uint32 *rows = items_axis(items, AXIS_OF_ROWS);

	for (int truth = 0; truth < 2; truth++)
	{
		Word *marks = batch->rows.marks[truth];

		for (uint32 i = 0; marks && i < items->count; i++)
			marks[rows[i] / 64] ^= (uint64) !has_truth(results, i, truth) << rows[i] % 64;
	}
}

/* A code that no marked row has may go with either neighbour, which keeps the ranges few. */
static ByTruth
test_codes(Scope *scope, RowTest test, int column, const Word *present)
{
	uint32 end = scope->columns[column]->code_count;
	ByTruth codes = {{marks_none(end), marks_none(end)}};

	for (uint32 code = marks_next(present, 0, end), done = 0; code < end;)
	{
		Items items;

		CHECK_FOR_INTERRUPTS();
		items_start(&items, scope, 0);

		uint32 *tested = items_buffer(&items);

		for (; code < end && items.count < scope->batch_limit;
			 code = marks_next(present, code + 1, end))
			tested[items.count++] = code;
		items_set_axis(&items, column, tested);

		Vector results = test.run(test.context, &items);

		for (uint32 i = 0; i < items.count; done = tested[i++] + 1)
			if (!vector_is_null(results, i))
				marks_add_range(codes.marks[DatumGetBool(results.values[i])], done, tested[i] + 1);
		items_end(&items);
		MemoryContextReset(scope->batch_memory);
	}
	return codes;
}

/* Marks a code for each bucket that has a marked row: its last, so that it speaks for the rest. */
static Word *
codes_for_buckets(Scope *scope, Column *column, const Buckets *buckets, const Word *marks)
{
	Word *present = marks_none(column->code_count);
	Batch *batch = palloc(sizeof(Batch));
	TallyKey key = {column, buckets};

	batch_start(batch, scope->rows, marks, NULL);

	Tally tally = tally_count(&key, 1, batch);

	for (uint32 bucket = 0; bucket < buckets->count; bucket++)
		if (tally.counts[bucket] > 0)
			bit_set(present, last_code_of_bucket(buckets, bucket));
	pfree(batch);
	return present;
}

static void
split_by_codes(Scope *scope, RowTest test, int number, const Word *present, ByTruth rows)
{
	ByTruth codes = test_codes(scope, test, number, present);

	for (int truth = 0; truth < 2; truth++)
	{
		if (rows.marks[truth])
			narrow_to_marked_codes(scope->columns[number], codes.marks[truth], rows.marks[truth]);
		pfree(codes.marks[truth]);
	}
}

/* "rows" begins as copies of "marks".  If only one is wanted, it may be "marks" itself. */
static void
split_by_test(Scope *scope, RowTest test, const Word *marks, ByTruth rows)
{
	int number = only_column(test.needs);
	Column *column = number == NO_COLUMN ? NULL : scope->columns[number];

	scope->marked = marks_count(marks, scope->rows);
	if (!column || (test.is_quick && column->code_count > scope->marked / ROWS_PER_TESTED_CODE))
	{
		each_batch(scope, marks, NO_COLUMN, test_batch, &(BatchTest){test, rows});
		return;
	}

	Word *present = test.is_blind && column->code_count <= scope->marked
						? marks_all(column->code_count)
						: marked_codes(column, marks);

	split_by_codes(scope, test, number, present, rows);
	pfree(present);
}

void
test_narrow(Scope *scope, RowTest test, Word *marks)
{
	split_by_test(scope, test, marks, (ByTruth){{NULL, marks}});
}

static Vector
run_term(void *term, Items *items)
{
	return term_evaluate(term, items);
}

static void
split_by_term(Scope *scope, Term *term, const Word *marks, ByTruth rows)
{
	int number = only_column(term->needs);
	bool is_remembered = term->kind == TERM_REMEMBERED && term->input->plan.kind == INPUT_COLUMN &&
						 number != NO_COLUMN;
	RowTest test = {run_term, is_remembered ? linitial(term->arguments) : term, term->needs, false,
					term->kind != TERM_REMEMBERED};

	if (number != NO_COLUMN && term->expression && !term->bucketing)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(term));

		term->bucketing = bucketing_make(list_make1(term->expression), number);
		MemoryContextSwitchTo(caller);
	}

	Buckets *buckets = number != NO_COLUMN && term->bucketing
						   ? bucketing_find(term->bucketing, scope, marks)
						   : NULL;

	if (buckets)
		split_by_codes(scope, test, number,
					   codes_for_buckets(scope, scope->columns[number], buckets, marks), rows);
	else
		split_by_test(scope, test, marks, rows);
}

/* Keeps the rows for which any of the terms has the given truth, or those for which none has. */
static void
narrow_by_any(Scope *scope, List *terms, bool truth, bool any, Word *marks)
{
	Word *unmet = any ? marks_copy(marks, scope->rows) : marks;
	ListCell *cell;

	foreach (cell, terms)
	{
		Word *met = marks_copy(unmet, scope->rows);

		narrow(scope, lfirst(cell), truth, met);
		marks_apply(BIT_ANDNOT, unmet, met, scope->rows);
		pfree(met);
	}
	if (any)
	{
		marks_apply(BIT_ANDNOT, marks, unmet, scope->rows);
		pfree(unmet);
	}
}

/* For a blind term: keeps the rows for which it has the given truth. */
static void
narrow(Scope *scope, Term *term, bool truth, Word *marks)
{
	NullableDatum fixed;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!marks_any(marks, scope->rows))
		return;
	switch (term->kind)
	{
		case TERM_AND:
		case TERM_OR:
			if (truth == (term->kind == TERM_OR))
				narrow_by_any(scope, term->arguments, truth, true, marks);
			else
				foreach (cell, term->arguments)
					narrow(scope, lfirst(cell), truth, marks);
			break;
		case TERM_NOT:
			narrow(scope, linitial(term->arguments), !truth, marks);
			break;
		case TERM_IS_TRUE:
			narrow_by_any(scope, term->arguments, true, truth, marks);
			break;
		case TERM_SEARCH:
			search_narrow(term_search(term, scope), scope->stored[term->spec.column], truth, marks);
			break;
		default:
			Assert(term->kind == TERM_FIXED);
			fixed = term_fixed_value(term, scope);
			if (fixed.isnull || DatumGetBool(fixed.value) != truth)
				marks_clear(marks, scope->rows);
			break;
	}
}

static ByTruth split(Scope *scope, Term *term, const Word *marks);

/* One argument with the "deciding" truth decides a row; otherwise all must have the other. */
static void
split_by_arguments(Scope *scope, List *arguments, bool deciding, ByTruth rows)
{
	Word *undecided = marks_copy(rows.marks[deciding], scope->rows);
	ListCell *cell;

	foreach (cell, arguments)
	{
		ByTruth own = split(scope, lfirst(cell), undecided);

		marks_apply(BIT_ANDNOT, undecided, own.marks[deciding], scope->rows);
		marks_apply(BIT_AND, rows.marks[!deciding], own.marks[!deciding], scope->rows);
		pfree(own.marks[false]);
		pfree(own.marks[true]);
	}
	marks_apply(BIT_ANDNOT, rows.marks[deciding], undecided, scope->rows);
	pfree(undecided);
}

static bool
is_logic(const Term *term)
{
	return term->kind == TERM_AND || term->kind == TERM_OR || term->kind == TERM_NOT ||
		   term->kind == TERM_IS_TRUE;
}

static ByTruth
split(Scope *scope, Term *term, const Word *marks)
{
	ByTruth rows;

	check_stack_depth();
	if (term->kind == TERM_NOT || term->kind == TERM_IS_TRUE)
	{
		rows = split(scope, linitial(term->arguments), marks);
		if (term->kind == TERM_NOT)
			return (ByTruth){{rows.marks[true], rows.marks[false]}};
		kernels.words_apply(BIT_ANDNOT, rows.marks[false], marks, rows.marks[true],
							marks_words(scope->rows));
		return rows;
	}
	rows = (ByTruth){{marks_copy(marks, scope->rows), marks_copy(marks, scope->rows)}};
	if (term->is_blind || !marks_any(marks, scope->rows))
		for (int truth = 0; truth < 2; truth++)
			narrow(scope, term, truth, rows.marks[truth]);
	else if (is_logic(term))
		split_by_arguments(scope, term->arguments, term->kind == TERM_OR, rows);
	else
		split_by_term(scope, term, marks, rows);
	return rows;
}

static void
narrow_by_condition(Scope *scope, Term *term, Word *marks)
{
	if (term->sieve)
		narrow(scope, term->sieve, true, marks);
	if (marks_any(marks, scope->rows))
		scope_derive(scope, term->needs, marks);
	if (term->is_blind || !marks_any(marks, scope->rows))
		narrow(scope, term, true, marks);
	else if (!is_logic(term))
		split_by_term(scope, term, marks, (ByTruth){{NULL, marks}});
	else
	{
		ByTruth rows = split(scope, term, marks);

		memcpy(marks, rows.marks[true], marks_bytes(scope->rows));
		pfree(rows.marks[false]);
		pfree(rows.marks[true]);
	}
}

/* Is a search's argument known, so that asking for it now cannot raise an error too soon? */
static bool
can_wait(const Term *term, const Scope *scope)
{
	if (term->kind != TERM_SEARCH || term->run_number == scope->run_number)
		return term->kind == TERM_SEARCH;
	return IsA(((Term *) linitial(term->arguments))->expression, Const);
}

/* Searches wait for each other, so that the two of a BETWEEN make one range. */
void
conditions_narrow(Scope *scope, List *conditions, Word *marks)
{
	List *searches = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		Term *term = lfirst(cell);

		if (!can_wait(term, scope))
		{
			searches_narrow(searches, scope->stored, marks);
			searches = NIL;
			if (!marks_any(marks, scope->rows))
				return;
		}
		if (term->kind == TERM_SEARCH)
			searches = lappend(searches, term_search(term, scope));
		else
			narrow_by_condition(scope, term, marks);
	}
	searches_narrow(searches, scope->stored, marks);
}
