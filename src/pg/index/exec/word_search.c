/*
 * word_search.c
 *		Follows TS_execute_recurse() and TS_phrase_execute(), with marks for rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tsearch/ts_type.h"

#include "index/key_ranges.h"
#include "pg/index/exec/word_search.h"

typedef enum Wanted
{
	CERTAIN_ROWS,
	POSSIBLE_ROWS,

	/* Within a phrase, NOT is about one position, and says nothing of the row as a whole. */
	POSSIBLE_IN_PHRASE
} Wanted;

typedef struct WordSearch
{
	Column *words;
	const char *operands;
} WordSearch;

bool
words_decide(Datum query)
{
	TSQuery items = (TSQuery) PG_DETOAST_DATUM(query);

	for (const QueryItem *item = GETQUERY(items); item < GETQUERY(items) + items->size; item++)
		if (item->type == QI_VAL ? item->qoperand.weight != 0 : item->qoperator.oper == OP_PHRASE)
			return false;
	return true;
}

static void
keep_operand(const WordSearch *search, const QueryOperand *operand, Wanted wanted, Word *marks)
{
	Span word = {(const uint8 *) search->operands + operand->distance, operand->length};

	if (wanted == CERTAIN_ROWS && operand->weight != 0)
		marks_clear(marks, search->words->rows);
	else
		narrow_to_range(search->words,
						operand->prefix ? codes_with_prefix(search->words, word)
										: codes_of_key(search->words, word),
						marks);
}

static void keep(const WordSearch *search, const QueryItem *item, Wanted wanted, Word *marks);

/* A list of alternatives nests to the left.  A loop takes any number in the same memory. */
static void
keep_either(const WordSearch *search, const QueryItem *item, Wanted wanted, Word *marks)
{
	uint32 rows = search->words->rows;
	Word *met = marks_none(rows);

	for (; item->type == QI_OPR && item->qoperator.oper == OP_OR; item += item->qoperator.left)
	{
		Word *right = marks_copy(marks, rows);

		keep(search, item + 1, wanted, right);
		marks_apply(BIT_OR, met, right, rows);
		pfree(right);
	}
	keep(search, item, wanted, marks);
	marks_apply(BIT_OR, marks, met, rows);
	pfree(met);
}

static void
keep(const WordSearch *search, const QueryItem *item, Wanted wanted, Word *marks)
{
	uint32 rows = search->words->rows;
	Word *other;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!marks_any(marks, rows))
		return;
	if (item->type == QI_VAL)
	{
		keep_operand(search, &item->qoperand, wanted, marks);
		return;
	}
	switch (item->qoperator.oper)
	{
		case OP_NOT:
			if (wanted == POSSIBLE_IN_PHRASE)
				break;
			other = marks_copy(marks, rows);
			keep(search, item + 1, wanted == CERTAIN_ROWS ? POSSIBLE_ROWS : CERTAIN_ROWS, other);
			marks_apply(BIT_ANDNOT, marks, other, rows);
			pfree(other);
			break;
		case OP_OR:
			keep_either(search, item, wanted, marks);
			break;
		default:
			if (item->qoperator.oper == OP_PHRASE && wanted == CERTAIN_ROWS)
				marks_clear(marks, rows);
			if (item->qoperator.oper == OP_PHRASE)
				wanted = POSSIBLE_IN_PHRASE;
			keep(search, item + item->qoperator.left, wanted, marks);
			keep(search, item + 1, wanted, marks);
			break;
	}
}

void
narrow_to_words(Column *words, Datum query, bool certainly, Word *marks)
{
	TSQuery items = DatumGetTSQuery(query);

	if (items->size == 0)
		marks_clear(marks, words->rows);
	else
		keep(&(WordSearch){words, GETOPERAND(items)}, GETQUERY(items),
			 certainly ? CERTAIN_ROWS : POSSIBLE_ROWS, marks);
}

void
narrow_to_all_words(Column *words, Datum vector, Word *marks)
{
	TSVector all = DatumGetTSVector(vector);

	for (int i = 0; i < all->size && marks_any(marks, words->rows); i++)
	{
		Span word = {(const uint8 *) STRPTR(all) + ARRPTR(all)[i].pos, ARRPTR(all)[i].len};

		narrow_to_range(words, codes_of_key(words, word), marks);
	}
}
