/*
 * condition.h
 *		Applies conditions to a segment's rows, by clearing the marks of those that fail.
 */
#ifndef BITMAP_PG_CONDITION_H
#define BITMAP_PG_CONDITION_H

#include "pg/index/exec/term.h"

/* A condition that is not a term. */
typedef struct RowTest
{
	Vector (*run)(void *context, Items *items);
	void *context;
	Needs needs;
	bool is_blind; /* it may be run on codes that no marked row has */
	bool is_quick; /* it takes about as long as looking its result up */
} RowTest;

/* Keeps the rows that meet all the conditions, which see rows in the order of the list. */
extern void conditions_narrow(Scope *scope, List *conditions, Word *marks);

extern void test_narrow(Scope *scope, RowTest test, Word *marks);

/* The one column that is needed, or NO_COLUMN. */
extern int only_column(Needs needs);

#endif
