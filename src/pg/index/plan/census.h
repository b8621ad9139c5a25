/*
 * census.h
 *		What an index knows exactly of its own columns, which the table's statistics only estimate.
 */
#ifndef BITMAP_PG_CENSUS_H
#define BITMAP_PG_CENSUS_H

#include "nodes/pathnodes.h"

#include "pg/index/storage/columns.h"

typedef struct ColumnCensus
{
	double codes;    /* in a segment, on average over the rows */
	double bytes;    /* of a value */
	double elements; /* of a row */
	bool has_postings;
	int64 least; /* of integers; above "greatest" if there are none */
	int64 greatest;
} ColumnCensus;

typedef struct Census
{
	double rows; /* in segments */
	double segments;
	double pending_rows;
	ColumnCensus columns[COLUMNS_MAX];
} Census;

/* The columns' figures are kept until the index has grown or shrunk by a good share. */
extern const Census *census_of_index(Oid index);

#endif
