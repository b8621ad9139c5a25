/*
 * term.h
 *		An expression, compiled so that it is worked out for a batch of items at a time.
 *
 * There are three speeds.  An expression of one input is worked out once for each code, and then
 * looked up.  Arithmetic, comparisons and CASE run as kernels over whole vectors.  Anything else
 * goes through the server's own executor for each item, so no expression is refused for its form.
 *
 * Whatever the speed, a function sees only the values that a sequential scan would show it: those
 * of items that are visible, have passed the earlier conditions, and take its arm of a CASE.
 */
#ifndef BITMAP_PG_TERM_H
#define BITMAP_PG_TERM_H

#include "pg/index/exec/arithmetic.h"
#include "pg/index/exec/keys.h"
#include "pg/index/exec/search.h"

typedef enum TermKind
{
	TERM_INPUT,
	TERM_FIXED,      /* it has no input, and so has one value in a run */
	TERM_REMEMBERED, /* its argument, once for each value of "input" */
	TERM_CALL,       /* a strict built-in function of its arguments, perhaps with a kernel */
	TERM_CASE,       /* the arguments are pairs of WHEN and THEN, and last the ELSE */
	TERM_COALESCE,
	TERM_AND,
	TERM_OR,
	TERM_NOT,
	TERM_IS_TRUE,
	TERM_IS_NULL,
	TERM_SEARCH, /* the argument is the value that is searched for */
	TERM_GENERAL /* by ExecEvalExpr(); the arguments are the inputs that it has */
} TermKind;

typedef struct Term
{
	TermKind kind;
	Node *expression;
	ValueType type;
	bool packed; /* it gives numerics in their packed form; see decimal.h */
	List *arguments;
	Needs needs;

	/* It shows no row's value to any function but the index's own comparisons. */
	bool is_blind;

	/* If not: NULL, or a blind term that is true at least where this one is. */
	struct Term *sieve;

	const Input *input;
	ExprState *state;
	FunctionCallInfo call;
	const Kernel *kernel;
	SearchSpec spec;

	/* What is kept for a run, and what for a segment, with the scope's numbers for those. */
	uint64 run_number;
	NullableDatum fixed;
	Search *search;
	uint64 segment_number;
	struct Memo *memo;
	struct Memo *memo_by_bucket;
	Word *rows_by_truth[2];
	struct Bucketing *bucketing;
} Term;

/* The vector lasts until the items end, and what it points to until the batch's memory is reset. */
extern Vector term_evaluate(Term *term, Items *items);

/* The values of terms as the fields of keys.  A column of bytes is not turned into datums. */
extern FieldValues *field_values(List *terms, Items *items);

/* For TERM_FIXED and TERM_SEARCH.  They last for the run. */
extern NullableDatum term_fixed_value(Term *term, Scope *scope);
extern Search *term_search(Term *term, Scope *scope);

/* The input that the term is and nothing more, or NULL. */
extern const Input *term_input(const Term *term);

/* The stored column if the term is one, or one of its elements; otherwise NULL. */
extern Column *term_column(const Term *term, const Scope *scope);

/*
 * Numbers the items by an input's values, from 0 to below input_class_count().  The input is not of
 * the table alone.
 */
extern const uint32 *input_classes(const Input *input, Items *items);
extern uint32 input_class_count(const Input *input, const Scope *scope);

#endif
