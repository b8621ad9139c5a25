/*
 * fixed_arg.h
 *		Gives a final function that has seen no rows the value of a constant argument of its
 *		aggregate.
 */
#ifndef BITMAP_PG_FIXED_ARG_H
#define BITMAP_PG_FIXED_ARG_H

#include "fmgr.h"

/*
 * False unless the argument, counted from 0, is of that type, does not depend on the row and is not
 * NULL.  Also false in a window function, and where the rows were aggregated on another server.
 */
extern bool fixed_aggregate_arg(FunctionCallInfo fcinfo, int argno, Oid type, Datum *value);

#endif
