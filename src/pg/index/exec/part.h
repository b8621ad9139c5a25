/*
 * part.h
 *		What a BitmapAggregate node does with one table or partition, in terms of its own columns.
 */
#ifndef BITMAP_PG_AGG_PART_H
#define BITMAP_PG_AGG_PART_H

#include "pg/index/exec/condition.h"
#include "pg/index/exec/shape.h"

/* In a plan, a part is a list of these lists of expressions. */
typedef enum PartItem
{
	PART_CONDITIONS,
	PART_UNNESTED, /* an element of the column that is unnested, if there is one */
	PART_ELEMENT_CONDITIONS,
	PART_KEYS,
	PART_ARGUMENTS, /* a list for each aggregate */
	PART_FILTERS    /* a list for each aggregate, which is empty or has one */
} PartItem;

#define AGGREGATE_ARGUMENTS_MAX 2

typedef struct PartAggregate
{
	int argument_count;
	Term *arguments[AGGREGATE_ARGUMENTS_MAX];
	List *filter;     /* of conditions */
	int filter_owner; /* the first aggregate with the same filter */
} PartAggregate;

typedef struct Part
{
	const Columns *columns;
	uint32 used_columns;
	List *conditions;
	int blind_conditions; /* how many at the start may be applied to rows that are not visible */
	int unnested;         /* or NO_COLUMN */
	List *element_conditions; /* of terms */
	Term **keys;
	PartAggregate *aggregates;
} Part;

/*
 * NULL if the index cannot answer it, and then "refused" says which kind of expression and which
 * one of them.  "node" is NULL in the planner.
 */
typedef struct PartRefusal
{
	PartItem item;
	int position;
} PartRefusal;

extern Part *part_make(List *items, const Columns *columns, PlanState *node, PartRefusal *refused);

#endif
