/*
 * page_order.c
 *		Splits rows key by key: those before a value are settled, and its ties go to the next key.
 */
#include "postgres.h"

#include "index/narrow.h"
#include "pg/index/exec/page_order.h"
#include "pg/index/exec/search.h"

typedef struct RankRange
{
	uint32 first;
	uint32 end;
} RankRange;

Ranking
ranking_of_key(const PageOrder *order, int key)
{
	const SortKeyPlan *plan = &order->keys[key];

	return (Ranking){order->scope->columns[plan->column], plan->descending, plan->nulls_first};
}

NullableDatum
value_of_key(const PageOrder *order, int key, uint32 code)
{
	int number = order->keys[key].column;
	Column *column = order->scope->columns[number];

	if (code_is_null(column, code))
		return (NullableDatum){0, true};
	return (NullableDatum){datum_of_code(&order->scope->types.types[number], column, code), false};
}

static uint32
count_codes(const PageOrder *order, int key, SearchKind kind, NullableDatum value)
{
	const Scope *scope = order->scope;
	int number = order->keys[key].column;
	SearchSpec spec = {
		.column = number, .kind = kind, .argument_type = scope->types.types[number].class_type};
	CodeSet codes =
		search_codes(search_prepare(&scope->types, spec, value), scope->columns[number]);

	return codes.count > 0 ? codes.ranges[0].end - codes.ranges[0].first : 0;
}

/* If the segment lacks the value, the range is empty, and lies where the value would. */
static RankRange
ranks_of_value(const PageOrder *order, int key, NullableDatum value)
{
	Ranking ranking = ranking_of_key(order, key);
	uint32 null = rank_of_code(ranking, ranking.column->stored.value_count);

	if (value.isnull)
		return (RankRange){null, null + 1};

	SearchKind before = ranking.descending ? SEARCH_GREATER : SEARCH_LESS;
	SearchKind through = ranking.descending ? SEARCH_GREATER_EQUAL : SEARCH_LESS_EQUAL;

	return (RankRange){1 + count_codes(order, key, before, value),
					   1 + count_codes(order, key, through, value)};
}

/* Moves the rows that come before the value to "settled", and leaves those that tie with it. */
static void
split_at_value(const PageOrder *order, int key, NullableDatum value, Word *marks, Word *settled)
{
	Ranking ranking = ranking_of_key(order, key);
	RankRange ties = ranks_of_value(order, key, value);
	uint32 rows = order->scope->rows;

	narrow_to_codes(ranking.column, codes_before_rank(ranking, ties.end), marks);
	marks_apply(BIT_OR, settled, marks, rows);
	narrow_from_codes(ranking.column, codes_before_rank(ranking, ties.first), marks);
	marks_apply(BIT_ANDNOT, settled, marks, rows);
}

static NullableDatum
attribute_of(TupleTableSlot *tuple, int position)
{
	NullableDatum attribute;

	attribute.value = slot_getattr(tuple, position + 1, &attribute.isnull);
	return attribute;
}

void
drop_rows_after(const PageOrder *order, TupleTableSlot *bound, int key_count, Word *marks)
{
	uint32 rows = order->scope->rows;
	Word *settled = marks_none(rows);

	for (int key = 0; key < Min(key_count, order->coded_keys) && marks_any(marks, rows); key++)
		split_at_value(order, key, attribute_of(bound, key), marks, settled);
	marks_apply(BIT_OR, marks, settled, rows);
	pfree(settled);
}

uint32
drop_rows_before(const PageOrder *order, TupleTableSlot *bound, Word *marks)
{
	Ranking ranking = ranking_of_key(order, 0);
	RankRange ties = ranks_of_value(order, 0, attribute_of(bound, 0));
	uint32 count = marks_count(marks, order->scope->rows);

	narrow_from_codes(ranking.column, codes_before_rank(ranking, ties.first), marks);
	return count - marks_count(marks, order->scope->rows);
}

static void
keep_first_marks(Word *marks, uint32 rows, uint32 count)
{
	for (uint32 word = 0; word < marks_words(rows); word++)
	{
		uint64 rest = marks[word];

		for (; rest != 0 && count > 0; count--)
			rest &= rest - 1;
		marks[word] ^= rest;
	}
}

void
keep_first_rows(const PageOrder *order, int64 count, Word *marks)
{
	uint32 rows = order->scope->rows;
	Word *settled = marks_none(rows);
	int64 missing = count;

	for (int key = 0; key < order->coded_keys && marks_count(marks, rows) > missing; key++)
	{
		uint32 code = nth_code(ranking_of_key(order, key), marks, (uint32) missing);

		split_at_value(order, key, value_of_key(order, key, code), marks, settled);
		missing = count - marks_count(settled, rows);
		if (missing <= 0)
			fail_index("a segment's values are out of order");
	}
	if (order->may_cut_ties && missing < rows)
		keep_first_marks(marks, rows, (uint32) missing);
	marks_apply(BIT_OR, marks, settled, rows);
	pfree(settled);
}
