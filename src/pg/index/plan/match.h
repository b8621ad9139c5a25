/*
 * match.h
 *		Matches a route, and what is wanted at its end, with the columns of one index.
 *
 * The result has expressions as the executor will see them, with a Var for each input.  So the
 * planner asks the executor's own code whether they compile, and which of them are searches.
 */
#ifndef BITMAP_PG_MATCH_H
#define BITMAP_PG_MATCH_H

#include "pg/index/exec/scope.h"
#include "pg/index/plan/leaves.h"
#include "pg/index/plan/route.h"

/* What a BitmapRows node is to give. */
typedef struct Request
{
	PlannerInfo *root;
	const Route *route;
	List *outputs;

	/* For BitmapAggregate, which takes any term, and not only what can be put in a tuple. */
	bool for_aggregate;
	Bitmapset *counted;  /* outputs that are columns, which may be read from the table */
	Bitmapset *unnested; /* outputs that are an unnest() for one aggregate alone */

	List *fetched; /* for BitmapPage: columns that it reads from the table by itself */
} Request;

typedef struct MatchedStep
{
	StepPlan plan;
	List *expressions;
	Selectivity selectivity; /* of one of the table's own conditions */
	const Route *route;      /* of a join, or of a condition that follows it */
	List *entries;           /* a lookup's keys, and then its columns */
} MatchedStep;

typedef struct Match
{
	Request request;
	LeafIndex *model;
	RowsPlan plan; /* but for its steps */
	Scope scope;
	List *inputs; /* their expressions in the query */
	List *steps;
	List *outputs;
	List *table_columns;          /* the inputs that are read from the table */
	ColumnCensus *field_censuses; /* filled in by census_of_field() */
	List *implied;                /* conditions that the model's predicate makes needless */
} Match;

/* NULL if the index does not have all that is needed. */
extern Match *match_request(const Request *request, LeafIndex *model, Refusal *refusal);

/* An expression of the query that has only the match's inputs, in the executor's terms; and back.
 */
extern Node *in_terms_of_inputs(Match *match, Node *expression);
extern List *in_terms_of_query(const Match *match, List *expressions);

/* The order in which the server's own nodes test conditions, be they RestrictInfos or not. */
extern List *in_order_of_execution(PlannerInfo *root, List *conditions);

#endif
