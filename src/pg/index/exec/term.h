/*
 * term.h
 *		A key, an argument or a condition that depends on at most one column, and so can be worked
 *		out once for each of that column's codes.
 */
#ifndef BITMAP_PG_AGG_TERM_H
#define BITMAP_PG_AGG_TERM_H

#include "nodes/execnodes.h"

#include "index/buckets.h"
#include "pg/index/exec/monotone.h"
#include "pg/index/storage/columns.h"

typedef struct Term
{
	Node *expression;
	int column; /* or NO_COLUMN */
	bool of_elements;
	bool is_column; /* and nothing more */
	const ColumnType *input;
	ValueType result;
	Monotone *monotone;

	/* In the executor. */
	ExprContext *econtext;
	ExprState *state;
	ExprState *monotone_state;
	ValueType monotone_result;
} Term;

/* NULL if it depends on several columns, or on a whole list.  "node" is NULL in the planner. */
extern Term *term_make(Node *expression, const Columns *columns, PlanState *node);

/* The caller must know that a visible row has the code, or one of its bucket. */
extern NullableDatum term_value(const Term *term, Column *column, uint32 code);

/* The term has one value in each bucket.  NULL if it has to be worked out for each code. */
extern Buckets *term_buckets(const Term *term, Column *column, const Word *marks);

#endif
