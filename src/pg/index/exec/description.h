/*
 * description.h
 *		What the planner tells the executor about each of the index's nodes.
 *
 * A query that the index answers has up to three of them:
 *
 *		BitmapAggregate				groups and aggregates; or BitmapPage, which sorts a page
 *		  -> BitmapRows				conditions, lookups and expressions
 *			   -> BitmapSegments	one index; for partitions, several under an Append
 *			   -> ...				an ordinary plan for each lookup
 *
 * Expressions stay where the server expects them, in target lists and custom_exprs, and these
 * structures refer to them by position.  The structures are plain data, kept in custom_private.
 */
#ifndef BITMAP_PG_DESCRIPTION_H
#define BITMAP_PG_DESCRIPTION_H

#include "nodes/pg_list.h"

#include "index/record.h"

#define SEGMENTS_NODE "BitmapSegments"
#define ROWS_NODE "BitmapRows"
#define AGGREGATE_NODE "BitmapAggregate"
#define PAGE_NODE "BitmapPage"

#define NO_COLUMN (-1)
#define NO_POSITION (-1)
#define LOOKUPS_MAX 24

typedef struct SegmentsPlan
{
	Oid index;
	int8 numbers[COLUMNS_MAX]; /* for each column of the BitmapRows above, its number here */
} SegmentsPlan;

typedef enum InputKind
{
	INPUT_COLUMN,  /* a column of the index */
	INPUT_ELEMENT, /* one element of such a column, which is unnested */
	INPUT_LOOKUP,  /* a column of a lookup's row */
	INPUT_TABLE    /* a column that only the table has */
} InputKind;

typedef struct InputPlan
{
	InputKind kind;
	int source; /* the column, or the lookup */

	/*
	 * Among the lookup's columns, or in the first child's target list.  For jsonb it is how many
	 * calls lie between the input and the index's column, or which part of a member it is.
	 */
	int position;

	/* Not 0 for a tsvector that the table has, and whose words are in the column "source". */
	int has_words;
} InputPlan;

/* Which rows a join gives.  The "row" is the indexed table's, and the "entry" the lookup's. */
typedef enum JoinOutput
{
	GIVES_PAIRS = 1,
	GIVES_MATCHED_ROWS = 2,
	GIVES_UNMATCHED_ROWS = 4,
	GIVES_MATCHED_ENTRIES = 8,
	GIVES_UNMATCHED_ENTRIES = 16
} JoinOutput;

#define GIVES_ENTRIES (GIVES_MATCHED_ENTRIES | GIVES_UNMATCHED_ENTRIES)

typedef enum StepKind
{
	STEP_CONDITION, /* one expression */
	STEP_UNNEST,    /* one expression, which is the input for an element */
	STEP_LOOKUP     /* the keys that are looked up, and then conditions for a match */
} StepKind;

typedef struct StepPlan
{
	StepKind kind;
	int first; /* its expressions in custom_exprs */
	int count;

	/* A lookup's plan is the next child.  Its target list has the keys, and then the columns. */
	int key_count;
	int gives; /* JoinOutputs */
} StepPlan;

typedef struct RowsPlan
{
	SegmentsPlan model; /* the index from which the columns take their types */
	int column_count;

	/* A child that is an ordinary scan has applied the first steps, and gives these columns. */
	int scan_steps;
	int positions[COLUMNS_MAX];
	int first_fetched; /* after the columns that are inputs */
	bool reads_table;  /* the first child's target list begins with columns that are fetched */

	int input_count;
	InputPlan *inputs; /* one for each entry of custom_scan_tlist */
	int step_count;
	StepPlan *steps;
} RowsPlan;

/* How the values of a key, or of an argument with DISTINCT or an order, are compared. */
typedef struct KeyPlan
{
	int position; /* in the child's target list */
	Oid equals;
	Oid sorts_before;
	Oid collation;
} KeyPlan;

typedef struct AggregatePlan
{
	int output;         /* its entry in custom_scan_tlist */
	int first_argument; /* among "keys" */
	int argument_count;
	int first_direct; /* the direct argument of an ordered-set aggregate, or NO_POSITION */
	int filter;       /* in the child's target list, or NO_POSITION */
	bool is_row;      /* the arguments are the fields of one row, and so may be NULL */
	bool dense_ids;   /* distinct integers lie close enough together for a set */
} AggregatePlan;

/* Above the node are a Sort, whose first key is one of the aggregates, and a Limit. */
typedef struct TopGroupsPlan
{
	int64 count; /* 0 if all groups are wanted */
	int aggregate;
	bool descending;
	double sketched_groups; /* how many there may be, if a sketch is to rule most of them out */
} TopGroupsPlan;

/* How a team divides the rows by their values; see value_share.h. */
typedef struct RangesPlan
{
	int column;            /* the child's; NO_COLUMN if the team is to claim segments */
	bool repeats_are_free; /* the work goes by the column's values, and hardly by their rows */
} RangesPlan;

typedef struct GroupingPlan
{
	int group_key_count; /* they come first in "keys" and in custom_scan_tlist */
	int key_count;
	KeyPlan *keys;
	int aggregate_count;
	AggregatePlan *aggregates;
	int set_count;
	bool *sets;         /* for each set, whether it has each key */
	bool shares_passes; /* groups are so dear to find that a FILTER gets no pass of its own */
	TopGroupsPlan top;
	RangesPlan ranges;
} GroupingPlan;

typedef struct SortKeyPlan
{
	Oid sorts_before;
	Oid collation;
	bool descending;
	bool nulls_first;
	int column; /* the child's, if the key is that column in its own order; or NO_COLUMN */
} SortKeyPlan;

typedef struct PagePlan
{
	int key_count; /* they come first in the child's target list and in custom_scan_tlist */
	SortKeyPlan *keys;
	int coded_keys; /* so many of the first are compared by their codes */
	bool with_ties;
	bool has_total;
	bool defers_checks; /* see pipeline.h */
} PagePlan;

/* The results point into the plan, and must not be changed. */
extern List *encode_segments_plan(const SegmentsPlan *plan);
extern SegmentsPlan decode_segments_plan(List *encoded);
extern List *encode_rows_plan(const RowsPlan *plan);
extern RowsPlan decode_rows_plan(List *encoded);
extern List *encode_grouping_plan(const GroupingPlan *plan);
extern GroupingPlan decode_grouping_plan(List *encoded);
extern List *encode_page_plan(const PagePlan *plan);
extern PagePlan decode_page_plan(List *encoded);

#endif
