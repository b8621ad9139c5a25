/*
 * steps.h
 *		Writes the statements that give a table its index, without blocking its writers.
 */
#ifndef BITMAP_PG_STEPS_H
#define BITMAP_PG_STEPS_H

#include "pg/index/advice/table.h"

/* A row of the advice. */
typedef struct Step
{
	Oid relation;    /* or InvalidOid */
	char *statement; /* or NULL */
	int queries;     /* negative for none */
	List *notes;
} Step;

extern Step *make_step(Oid relation, char *statement, char *note);

/*
 * "needs" has a set of columns for each query that is to be served, and "columns" has them all.
 * "summary" is one of the steps that are returned, and gets the table's own CREATE INDEX, unless
 * the indexes that it has will do.
 */
extern List *steps_to_index(const Table *table, const Bitmapset *columns, List *needs,
							Step *summary);

#endif
