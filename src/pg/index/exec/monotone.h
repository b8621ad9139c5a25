/*
 * monotone.h
 *		Finds the part of an expression that sorts its column into buckets, as date_trunc does.
 */
#ifndef BITMAP_PG_AGG_MONOTONE_H
#define BITMAP_PG_AGG_MONOTONE_H

#include "nodes/primnodes.h"
#include "pgtime.h"

#include "pg/index/storage/value_type.h"

/*
 * Built-in functions of the column that never go up and then down.  The whole expression has one
 * result wherever they do.
 */
typedef struct Monotone
{
	Expr *expression;
	bool is_local; /* it works on the local time, which does go back */
	pg_tz *zone;   /* NULL for the session's */

	/* For the planner: about how wide a bucket is, in seconds or in the column's units. */
	double width;
	double most_buckets;
} Monotone;

/* NULL if the expression has no such part. */
extern Monotone *monotone_find(Node *expression);

/* Is it monotone from one value of the column to a greater one, and free of errors between them? */
extern bool monotone_holds(const Monotone *monotone, ValueType type, Datum first, Datum last);

/* A number or a time as a double, in the units of "width"; NaN for another type. */
extern double number_of_datum(Oid type, Datum value);

#endif
