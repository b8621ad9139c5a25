/*
 * monotone.h
 *		Finds the parts of expressions that sort a column into buckets, as date_trunc does.
 *
 * If expressions use a column only through such parts, they have one result for all the values of a
 * bucket, and only the buckets' edges need finding.  That matters for timestamps and other columns
 * whose values hardly repeat.
 *
 * A part is a chain of built-in functions, each of which keeps the order of its input or turns it
 * round.  If the part has the same result at two values, it then has that result between them too,
 * and raises no error there.  Some functions keep the order only in some ranges; for those the part
 * has a "proviso", which is checked at the same two values.
 */
#ifndef BITMAP_PG_MONOTONE_H
#define BITMAP_PG_MONOTONE_H

#include "pgtime.h"

#include "pg/index/exec/comparison.h"

typedef enum ProvisoKind
{
	PROVISO_SAME_SIGN,
	PROVISO_FEW_DIGITS, /* (|value| + offset) * factor is below a limit */
	PROVISO_CLOCKS_STAY,
	PROVISO_SAME_SHIFT /* "expression" less "before" is the same at both values */
} ProvisoKind;

typedef struct Proviso
{
	ProvisoKind kind;
	Node *expression;
	Node *before;
	pg_tz *zone; /* NULL for the session's */
	double offset;
	double factor;
} Proviso;

typedef struct Monotone
{
	List *parts;
	List *provisos;
	List *comparisons; /* of the column with constants, which also make edges */

	/* For the planner: about how wide a bucket is, in seconds or in the column's units. */
	double width;
	double most_buckets;
} Monotone;

/*
 * NULL if the expressions use the column in any other way.  Each must be one that is evaluated for
 * every row that is bucketed.
 */
extern Monotone *monotone_find(const Scope *scope, List *expressions, int column);

/* Is it a value at which the column's parts may be evaluated? */
extern bool is_ordinary_value(Oid type, Datum value);

/* Takes the values of "expression", and of "before" if it has one, at two ordinary values. */
extern bool proviso_holds(const Proviso *proviso, const Datum values[2], const Datum before[2]);

/* A number or a time as a double, in the units of "width"; NaN for another type. */
extern double number_of_datum(Oid type, Datum value);

#endif
