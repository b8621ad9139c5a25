/*
 * condition.h
 *		A WHERE or FILTER condition as a tree over searches and terms.
 */
#ifndef BITMAP_PG_AGG_CONDITION_H
#define BITMAP_PG_AGG_CONDITION_H

#include "pg/index/exec/search.h"
#include "pg/index/exec/term.h"

typedef enum ConditionKind
{
	CONDITION_AND,
	CONDITION_OR,
	CONDITION_NOT,
	CONDITION_IS_TRUE,
	CONDITION_SEARCH,
	CONDITION_TERM
} ConditionKind;

typedef struct Condition
{
	ConditionKind kind;
	List *children;
	Term *term; /* for a search, the value that it looks for */
	SearchSpec spec;
	const Columns *columns;

	/* It runs a user's expression on the column's values, and so must see only visible rows. */
	bool sees_values;

	/* The search as it was prepared, in a memory context that clears this when it goes. */
	Search *search;
	MemoryContextCallback forget;
} Condition;

/* condition.c.  NULL if the index cannot answer it.  "node" is NULL in the planner. */
extern Condition *condition_make(Node *expression, const Columns *columns, PlanState *node);

/*
 * filter.c.  Keeps the rows that meet all the conditions from "first" to "end", which see rows
 * in the order of the list.  Searches are prepared once for as long as "memory" lasts.
 */
extern void conditions_narrow(List *conditions, int first, int end, Segment *segment, Word *marks,
							  MemoryContext memory);

#endif
