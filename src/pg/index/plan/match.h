/*
 * match.h
 *		Matches an aggregating query with the indexes of its table, partition by partition.
 */
#ifndef BITMAP_PG_AGG_MATCH_H
#define BITMAP_PG_AGG_MATCH_H

#include "nodes/pathnodes.h"

#include "pg/index/exec/part.h"

/* The query, in terms of the table that it names. */
typedef struct Request
{
	PlannerInfo *root;
	RelOptInfo *table;
	Shape *shape;

	/* An unnest() in FROM: its relation, its call, and the conditions on its output. */
	RelOptInfo *elements;
	FuncExpr *unnest;
	List *element_conditions;

	List *gates; /* conditions on no column, which a join has kept for itself */

	/* Why the last match failed: a sentence, and the expression for its %s if it has one. */
	const char *refusal;
	Node *refused;
} Request;

typedef struct Match
{
	RelOptInfo *rel;
	IndexOptInfo *index; /* or NULL, and then: */
	Path *child;
	List *sources;    /* the expression of each column */
	List *conditions; /* the RestrictInfos, in the order of the part's */
	List *items;      /* see PartItem */
	Part *part;
} Match;

extern bool is_unnest(Node *node);

/* The expressions of RestrictInfos, those on no column too. */
extern List *clauses_of(List *conditions);

/* Both return NULL, and say why in the request.  "rel" is the table, or one of its partitions. */
extern Match *match_index(Request *request, RelOptInfo *rel, IndexOptInfo *index);
extern Match *match_scan(Request *request, RelOptInfo *rel);

#endif
