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

/* A part of a query, and which of its rows are asked for. */
typedef struct Branch
{
	const QueryItem *item;
	uint32 size; /* in items */
	Wanted wanted;
	bool negated; /* all but the wanted rows */
} Branch;

bool
words_decide(Datum query)
{
	TSQuery items = (TSQuery) PG_DETOAST_DATUM(query);

	for (const QueryItem *item = GETQUERY(items); item < GETQUERY(items) + items->size; item++)
		if (item->type == QI_VAL ? item->qoperand.weight != 0 : item->qoperator.oper == OP_PHRASE)
			return false;
	return true;
}

/* Is the branch one that the words cannot tell anything of? */
static bool
is_opaque(Branch branch)
{
	if (branch.item->type == QI_VAL)
		return branch.wanted == CERTAIN_ROWS && branch.item->qoperand.weight != 0;
	if (branch.item->qoperator.oper == OP_PHRASE)
		return branch.wanted == CERTAIN_ROWS;
	return branch.wanted == POSSIBLE_IN_PHRASE && branch.item->qoperator.oper == OP_NOT;
}

static void
keep_operand(const WordSearch *search, Branch branch, Word *marks)
{
	const QueryOperand *operand = &branch.item->qoperand;
	Span word = {(const uint8 *) search->operands + operand->distance, operand->length};
	Word *having = branch.negated ? marks_copy(marks, search->words->rows) : marks;

	narrow_to_range(search->words,
					operand->prefix ? codes_with_prefix(search->words, word)
									: codes_of_key(search->words, word),
					having);
	if (!branch.negated)
		return;
	marks_apply(BIT_ANDNOT, marks, having, search->words->rows);
	pfree(having);
}

static Branch
operand_of_not(Branch branch)
{
	return (Branch){branch.item + 1, branch.size - 1,
					branch.wanted == CERTAIN_ROWS ? POSSIBLE_ROWS : CERTAIN_ROWS, !branch.negated};
}

/* Returns the smaller side of an operator, and makes "branch" the larger. */
static Branch
take_smaller_side(Branch *branch)
{
	const QueryOperator *top = &branch->item->qoperator;
	Wanted wanted = top->oper == OP_PHRASE ? POSSIBLE_IN_PHRASE : branch->wanted;
	Branch left = {branch->item + top->left, branch->size - top->left, wanted, branch->negated};
	Branch right = {branch->item + 1, top->left - 1, wanted, branch->negated};

	*branch = left.size > right.size ? left : right;
	return left.size > right.size ? right : left;
}

/*
 * Each level of recursion holds marks of its own.  So only the smaller side of an operator gets a
 * call, and the loop goes on with the larger: a query of any shape takes a few levels.  In the
 * loop, the answer is "met", and those of "marks" that the branch keeps.
 */
static void
keep(const WordSearch *search, Branch branch, Word *marks)
{
	uint32 rows = search->words->rows;
	Word *met = NULL;

	while (branch.item->type == QI_OPR && !is_opaque(branch) && marks_any(marks, rows))
	{
		int oper = (uint8) branch.item->qoperator.oper;

		CHECK_FOR_INTERRUPTS();
		if (oper == OP_NOT)
			branch = operand_of_not(branch);
		else if ((oper == OP_OR) == branch.negated)
			keep(search, take_smaller_side(&branch), marks);
		else
		{
			Word *side = marks_copy(marks, rows);

			keep(search, take_smaller_side(&branch), side);
			met = met ? met : marks_none(rows);
			marks_apply(BIT_OR, met, side, rows);
			pfree(side);
		}
	}

	/* Of an opaque branch, no row is certain, and all are possible. */
	if (is_opaque(branch) && (branch.wanted == CERTAIN_ROWS) != branch.negated)
		marks_clear(marks, rows);
	else if (!is_opaque(branch) && marks_any(marks, rows))
		keep_operand(search, branch, marks);
	if (!met)
		return;
	marks_apply(BIT_OR, marks, met, rows);
	pfree(met);
}

void
narrow_to_words(Column *words, Datum query, bool certainly, Word *marks)
{
	TSQuery items = DatumGetTSQuery(query);

	if (items->size == 0)
		marks_clear(marks, words->rows);
	else
		keep(
			&(WordSearch){words, GETOPERAND(items)},
			(Branch){GETQUERY(items), items->size, certainly ? CERTAIN_ROWS : POSSIBLE_ROWS, false},
			marks);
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
