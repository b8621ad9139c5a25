/*
 * lasting.h
 *		Keeps a stored value readable while a cursor pauses between rows.
 */
#ifndef BITMAP_PG_LASTING_H
#define BITMAP_PG_LASTING_H

#include "nodes/execnodes.h"

#include "pg/runtime/arg.h"

/*
 * Makes a datum's source good for as long as the query runs, and returns it.  "query" may be NULL.
 */
extern Source *make_lasting(Source *source, Datum datum, const EState *query);

static inline Source *
lasting_source(Datum datum, const EState *query)
{
	return make_lasting(datum_source(datum), datum, query);
}

/* The same for an argument of a set-returning function. */
static inline Source *
arg_lasting_source(FunctionCallInfo fcinfo, int argno)
{
	const ReturnSetInfo *result = castNode(ReturnSetInfo, fcinfo->resultinfo);

	return lasting_source(PG_GETARG_DATUM(argno), result->econtext->ecxt_estate);
}

#endif
