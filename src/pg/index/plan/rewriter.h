/*
 * rewriter.h
 *		Rewrites a query's expressions in terms of a match's inputs, and adds the inputs it needs.
 */
#ifndef BITMAP_PG_REWRITER_H
#define BITMAP_PG_REWRITER_H

#include "pg/index/plan/match.h"

typedef struct Rewriter
{
	Match *match;
	Refusal *refusal;
	bool takes_paths; /* a path into jsonb is a column of its own */
	bool is_crowded;  /* there were too many columns */
	bool failed;
	List *input_plans;
	List *lookups;       /* their MatchedSteps */
	const Route *unnest; /* the step of an unnest() in FROM */
	Node *element;       /* the input for the elements that the node unnests */
} Rewriter;

/* Notes the reason, and returns an expression to go on with. */
extern Node *give_up(Rewriter *rewriter, const char *reason, void *node);

/* Of the column that has the node's value, whatever outer joins lie between; or NO_POSITION. */
extern int position_of(const PlannerInfo *root, Node *node, List *columns);

/* The input for the elements that the call gives, which the plan knows as "expression". */
extern Node *use_elements(Rewriter *rewriter, FuncExpr *call, Node *expression);

extern Node *rewrite_whole(Rewriter *rewriter, void *expression);
extern void rewrite_outputs(Rewriter *rewriter);

#endif
