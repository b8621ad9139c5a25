/*
 * term.c
 *		Evaluates a term on a dictionary's values.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "pg/index/exec/column.h"
#include "pg/index/exec/term.h"

/* Asking whether two values are alike evaluates both, so it must spare more than two others. */
#define VALUES_PER_QUESTION 4

typedef struct BucketQuestion
{
	const Term *term;
	Column *column;
} BucketQuestion;

Term *
term_make(Node *expression, const Columns *columns, PlanState *node)
{
	Term *term = palloc0(sizeof(Term));
	int column = columns_in(expression);

	if (column == MANY_COLUMNS)
		return NULL;
	term->expression = expression;
	term->of_elements = column >= ELEMENT_OF;
	term->column = term->of_elements ? column - ELEMENT_OF : column;
	term->is_column = referenced_column(expression) != NO_COLUMN;
	term->input = column == NO_COLUMN ? NULL : &columns->types[term->column];
	term->result = value_type_of(exprType(expression));
	if ((term->input && (term->input->kind != COLUMN_PLAIN) != term->of_elements) ||
		term->result.length == -2)
		return NULL;
	if (term->input && !term->is_column && !term->of_elements)
		term->monotone = monotone_find(expression);
	if (node && !term->is_column)
	{
		term->econtext = node->ps_ExprContext;
		term->state = ExecInitExpr((Expr *) expression, node);
	}
	if (node && term->monotone)
	{
		term->monotone_state = ExecInitExpr(term->monotone->expression, node);
		term->monotone_result = value_type_of(exprType((Node *) term->monotone->expression));
	}
	return term;
}

static NullableDatum
evaluate(const Term *term, ExprState *state, NullableDatum input)
{
	NullableDatum result;

	term->econtext->domainValue_datum = input.value;
	term->econtext->domainValue_isNull = input.isnull;
	result.value = ExecEvalExpr(state, term->econtext, &result.isnull);
	return result;
}

NullableDatum
term_value(const Term *term, Column *column, uint32 code)
{
	NullableDatum input = {0, !column || code_is_null(column, code)};

	if (!input.isnull)
		input.value = datum_of_code(term->input, column, code);
	return term->is_column ? input : evaluate(term, term->state, input);
}

static bool
codes_are_alike(void *context, uint32_t first, uint32_t last)
{
	const BucketQuestion *question = context;
	const Term *term = question->term;
	MemoryContext caller = MemoryContextSwitchTo(term->econtext->ecxt_per_tuple_memory);
	NullableDatum low = {datum_of_code(term->input, question->column, first), false};
	NullableDatum high = {datum_of_code(term->input, question->column, last), false};
	bool alike = monotone_holds(term->monotone, term->input->value, low.value, high.value);

	if (alike)
	{
		low = evaluate(term, term->monotone_state, low);
		high = evaluate(term, term->monotone_state, high);
		alike = !low.isnull && !high.isnull &&
				datumIsEqual(low.value, high.value, term->monotone_result.by_value,
							 term->monotone_result.length);
	}
	MemoryContextSwitchTo(caller);
	ResetExprContext(term->econtext);
	return alike;
}

Buckets *
term_buckets(const Term *term, Column *column, const Word *marks)
{
	if (!term->monotone)
		return NULL;

	uint32 values = Min(marks_count(marks, column->rows), column->code_count);

	return buckets_find(column, marks, codes_are_alike, &(BucketQuestion){term, column},
						values / VALUES_PER_QUESTION);
}
