/*
 * storage_calls.h
 *		Finds calls such as pg_column_size(), which tell how the table stores a value.
 */
#ifndef BITMAP_PG_STORAGE_CALLS_H
#define BITMAP_PG_STORAGE_CALLS_H

#include "nodes/pathnodes.h"

/* Anywhere that the columns of this level of the query can reach. */
extern bool has_storage_call(PlannerInfo *root);

#endif
