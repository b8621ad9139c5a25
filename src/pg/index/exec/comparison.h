/*
 * comparison.h
 *		Recognizes the conditions that a column's dictionary answers by a search.
 */
#ifndef BITMAP_PG_COMPARISON_H
#define BITMAP_PG_COMPARISON_H

#include "pg/index/exec/scope.h"
#include "pg/index/exec/search.h"

typedef struct Comparison
{
	SearchSpec spec;
	Node *argument; /* it has no input */
	bool negated;
} Comparison;

extern bool recognize_comparison(const Scope *scope, Node *expression, Comparison *comparison);

/* The same for a search that may only give candidates: of words, or by a jsonpath. */
extern bool recognize_candidates(const Scope *scope, Node *expression, Comparison *comparison);

/* Is it a tree of AND, OR and NOT whose leaves are such comparisons, or have no input? */
extern bool is_all_searches(const Scope *scope, Node *condition);

#endif
