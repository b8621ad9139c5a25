/*
 * values.h
 *		Gives likely values to those parameters whose value decides the plan.
 */
#ifndef BITMAP_PG_VALUES_H
#define BITMAP_PG_VALUES_H

#include "nodes/parsenodes.h"

/* Returns a copy, which is good for estimates only. */
extern Query *with_likely_values(Query *query);

#endif
