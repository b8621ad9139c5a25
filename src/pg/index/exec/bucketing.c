/*
 * bucketing.c
 *		Answers the bisection's question, whether all values between two codes are alike.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pg/index/exec/bucketing.h"
#include "pg/index/exec/monotone.h"

/* A question evaluates the parts once more, so it must spare several other evaluations. */
#define VALUES_PER_QUESTION 4

/* Each question of a bisection shares an end with an earlier one, so results are kept. */
#define KEPT_RESULTS 64
#define EVALUATIONS_PER_RESET 1024

typedef struct KeptResult
{
	uint32 successor; /* the code plus one, or 0 */
	NullableDatum result;
} KeptResult;

/* An expression of the column that the questions evaluate. */
typedef struct Sample
{
	ExprState *state;
	ValueType type;
	KeptResult kept[KEPT_RESULTS];
} Sample;

struct Bucketing
{
	List *expressions;
	int column;
	MemoryContext memory;
	bool is_examined;
	Monotone *monotone;
	int attribute; /* of the scan tuple */
	List *samples; /* for each part; then for each proviso, its two expressions */
	List *searches;
};

typedef struct Questions
{
	const Bucketing *bucketing;
	Scope *scope;
	Column *column;
	CodeSet *compared; /* for each search */
	CodeRange proven;  /* codes between which the provisos hold */
	int evaluations;
} Questions;

Bucketing *
bucketing_make(List *expressions, int column)
{
	Bucketing *bucketing = palloc(sizeof(Bucketing));

	*bucketing =
		(Bucketing){.expressions = expressions, .column = column, .memory = CurrentMemoryContext};
	return bucketing;
}

static void
add_sample(Bucketing *bucketing, const Scope *scope, Node *expression)
{
	Sample *sample = expression ? palloc(sizeof(Sample)) : NULL;

	if (sample)
	{
		sample->state = ExecInitExpr((Expr *) expression, scope->node);
		sample->type = value_type_of(exprType(expression));
		bucketing->attribute = bms_singleton_member(inputs_in(expression));
	}
	bucketing->samples = lappend(bucketing->samples, sample);
}

static void
prepare(Bucketing *bucketing, const Scope *scope)
{
	ListCell *cell;

	foreach (cell, bucketing->monotone->parts)
		add_sample(bucketing, scope, lfirst(cell));
	foreach (cell, bucketing->monotone->provisos)
	{
		add_sample(bucketing, scope, ((Proviso *) lfirst(cell))->expression);
		add_sample(bucketing, scope, ((Proviso *) lfirst(cell))->before);
	}
	foreach (cell, bucketing->monotone->comparisons)
	{
		const Comparison *comparison = lfirst(cell);
		const Const *constant = (Const *) comparison->argument;
		NullableDatum argument = {constant->constvalue, constant->constisnull};

		bucketing->searches =
			lappend(bucketing->searches, search_prepare(&scope->types, comparison->spec, argument));
	}
}

bool
bucketing_applies(Bucketing *bucketing, Scope *scope)
{
	if (bucketing->is_examined)
		return bucketing->monotone != NULL;

	MemoryContext caller = MemoryContextSwitchTo(bucketing->memory);

	bucketing->monotone = monotone_find(scope, bucketing->expressions, bucketing->column);
	if (bucketing->monotone)
		prepare(bucketing, scope);
	bucketing->is_examined = true;
	MemoryContextSwitchTo(caller);
	return bucketing->monotone != NULL;
}

static void
forget_results(Questions *questions)
{
	ListCell *cell;

	foreach (cell, questions->bucketing->samples)
		if (lfirst(cell))
			memset(((Sample *) lfirst(cell))->kept, 0, sizeof(KeptResult) * KEPT_RESULTS);
	MemoryContextReset(CurrentMemoryContext);
	questions->evaluations = 0;
}

static Datum
value_of_code(const Questions *questions, uint32 code)
{
	return datum_of_code(&questions->scope->types.types[questions->bucketing->column],
						 questions->column, code);
}

static NullableDatum
sample_code(Questions *questions, Sample *sample, uint32 code)
{
	KeptResult *kept = &sample->kept[code * 2654435761U / (UINT32_MAX / KEPT_RESULTS + 1)];
	ScanState *node = (ScanState *) questions->scope->node;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (kept->successor == code + 1)
		return kept->result;
	slot->tts_values[questions->bucketing->attribute] = value_of_code(questions, code);
	slot->tts_isnull[questions->bucketing->attribute] = false;
	kept->result.value = ExecEvalExpr(sample->state, node->ps.ps_ExprContext, &kept->result.isnull);
	kept->successor = code + 1;
	questions->evaluations++;
	return kept->result;
}

/* False if a result is NULL.  No sample gives no values. */
static bool
sample_ends(Questions *questions, int number, uint32 first, uint32 last, Datum values[2])
{
	Sample *sample = list_nth(questions->bucketing->samples, number);

	if (!sample)
		return true;

	NullableDatum low = sample_code(questions, sample, first);
	NullableDatum high = sample_code(questions, sample, last);

	values[0] = low.value;
	values[1] = high.value;
	return !low.isnull && !high.isnull;
}

/* Provisos that hold between two codes also hold between any two within them. */
static bool
provisos_hold(Questions *questions, uint32 first, uint32 last)
{
	const Monotone *monotone = questions->bucketing->monotone;
	Oid type = questions->scope->types.types[questions->bucketing->column].value.oid;
	int number = list_length(monotone->parts);
	ListCell *cell;

	if (!monotone->parts || (first >= questions->proven.first && last < questions->proven.end))
		return true;
	if (!is_ordinary_value(type, value_of_code(questions, first)) ||
		!is_ordinary_value(type, value_of_code(questions, last)))
		return false;
	foreach (cell, monotone->provisos)
	{
		Datum values[2] = {0};
		Datum before[2] = {0};

		if (!sample_ends(questions, number, first, last, values) ||
			!sample_ends(questions, number + 1, first, last, before) ||
			!proviso_holds(lfirst(cell), values, before))
			return false;
		number += 2;
	}
	questions->proven = (CodeRange){first, last + 1};
	return true;
}

static bool
searches_agree(const Questions *questions, uint32 first, uint32 last)
{
	for (int i = 0; i < list_length(questions->bucketing->searches); i++)
	{
		const CodeRange *range = code_set_reaching(questions->compared[i], first);

		if (range && range->first <= last && (range->first > first || range->end <= last))
			return false;
	}
	return true;
}

/*
 * The codes between two others may be of rows that are dead, hidden or filtered out, which must not
 * raise an error.  Where the provisos hold, every step of a part keeps order and fails only by
 * leaving its type's range.  So if it fails for neither end, it fails for no value between them.
 */
static Likeness
compare_codes(void *context, uint32_t first, uint32_t last)
{
	Questions *questions = context;
	const Bucketing *bucketing = questions->bucketing;
	MemoryContext caller =
		MemoryContextSwitchTo(questions->scope->node->ps_ExprContext->ecxt_per_tuple_memory);

	if (questions->evaluations >= EVALUATIONS_PER_RESET)
		forget_results(questions);

	bool is_safe = provisos_hold(questions, first, last);
	bool alike = is_safe && searches_agree(questions, first, last);

	for (int i = 0; alike && i < list_length(bucketing->monotone->parts); i++)
	{
		ValueType type = ((Sample *) list_nth(bucketing->samples, i))->type;
		Datum values[2] = {0};

		alike = sample_ends(questions, i, first, last, values) &&
				datumIsEqual(values[0], values[1], type.by_value, type.length);
	}
	MemoryContextSwitchTo(caller);
	return alike ? CODES_ALIKE : is_safe ? CODES_DIFFER : CODES_UNSAFE;
}

Buckets *
bucketing_find(Bucketing *bucketing, Scope *scope, const Word *marks)
{
	Column *column = scope->columns[bucketing->column];
	uint32 budget = Min(marks_count(marks, scope->rows), column->code_count) / VALUES_PER_QUESTION;
	Questions questions = {bucketing, scope, column, .evaluations = EVALUATIONS_PER_RESET};
	ScanState *node = (ScanState *) scope->node;
	ListCell *cell;

	if (budget == 0 || !bucketing_applies(bucketing, scope))
		return NULL;
	questions.compared = palloc(list_length(bucketing->searches) * sizeof(CodeSet));
	foreach (cell, bucketing->searches)
		questions.compared[foreach_current_index(cell)] = search_codes(lfirst(cell), column);
	node->ps.ps_ExprContext->ecxt_scantuple = ExecStoreAllNullTuple(node->ss_ScanTupleSlot);
	return buckets_find(column, marks, compare_codes, &questions, budget);
}
