/*
 * cost.h
 *		What reading an index, looking up its joins and making tuples cost.
 */
#ifndef BITMAP_PG_COST_H
#define BITMAP_PG_COST_H

#include "nodes/extensible.h"

#include "pg/index/plan/match.h"

/* What a BitmapRows node reads, added up over its leaves. */
typedef struct Reading
{
	double segments;   /* that have any of the rows: the executor may prune the other leaves */
	double table_rows; /* in those */
	double rows;       /* that meet the table's own conditions */
	double items;      /* that come out */
	Cost cost;         /* for the items, without tuples */
	Cost checks;       /* the part of it for visibility, and for conditions that are not searches */
	Cost filling;      /* the part for the lookups' own rows */
} Reading;

typedef struct RowsPath
{
	CustomPath custom;
	Match *match;
	Reading reading;
	bool suits_workers; /* its own expressions are parallel safe, whatever is above and below it */
} RowsPath;

/* Each sets the path's rows and costs, or adds to those. */
extern void cost_segments(Path *path, const Match *match, LeafIndex *index,
						  const SegmentsPlan *plan, Reading *reading);
extern void cost_ordinary_scan(const Path *path, Reading *reading);

/* "quick_lookups" says of each lookup whether it comes from an index too. */
extern void cost_rows(CustomPath *path, const Match *match, List *quick_lookups, Reading *reading);
extern void cost_tuples(Path *path, const Match *match, const Reading *reading);

extern const ColumnCensus *census_of_column(const Match *match, int column);

/* How many classes an expression's inputs have together in one segment, with buckets if it has any.
 */
extern double classes_of(const Match *match, List *expressions, const Reading *reading);

/* How many of so many classes come up, each segment counting apart. */
extern double classes_met(double classes, double items, double segments);

extern Cost cost_of_condition(const Match *match, Node *condition, double rows,
							  const Reading *reading);

/* Of the index's pages that hold an input's values for so many items. */
extern Cost cost_of_pages(const Match *match, const Input *input, double items,
						  const Reading *reading);

/* Of working out an expression, in the executor's terms, for so many items. */
extern Cost cost_of_term(const Match *match, Node *expression, double items,
						 const Reading *reading);

#endif
