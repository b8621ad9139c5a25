/*
 * filter.h
 *		The bodies that the functions of bloom and cuckoo share.
 */
#ifndef BITMAP_PG_FILTER_H
#define BITMAP_PG_FILTER_H

#include "pg/key.h"

typedef bool FilterProbe(Source *filter, Key key);
typedef void FilterPrefetch(Source *filter, Key key);

/* A smaller filter stays in the L2 cache. */
#define LOOK_AHEAD_MIN_SIZE ((size_t) 1 << 20)

/* filter_ahead.c.  For a filter in memory, and a key that is passed by reference. */
extern void filter_look_ahead(Source *filter, Datum datum, KeyKind kind, FilterPrefetch *prefetch);

/* Returns the first argument as it came, also if it is NULL. */
static inline Datum
first_argument(FunctionCallInfo fcinfo)
{
	fcinfo->isnull = PG_ARGISNULL(0);
	return PG_GETARG_DATUM(0);
}

/* (filter, key), strict. */
ALWAYS_INLINE Datum
filter_contains(FunctionCallInfo fcinfo, KeyKind kind, FilterProbe *probe, FilterPrefetch *prefetch)
{
	Source space;
	Source *filter = arg_source(fcinfo, 0, &space);

	if (kind != KEY_INTEGER && filter->bytes && filter->size >= LOOK_AHEAD_MIN_SIZE)
		filter_look_ahead(filter, PG_GETARG_DATUM(1), kind, prefetch);
	PG_RETURN_BOOL(probe(filter, key_of_datum(PG_GETARG_DATUM(1), kind)));
}

/*
 * (filter, key), not strict.  If "probe" is given and answers "needless", the filter is returned as
 * it came, so that an UPDATE neither reads nor writes a large one.
 */
extern Datum filter_edit_key(FunctionCallInfo fcinfo, KeyKind kind, FilterEdit *edit,
							 FilterProbe *probe, bool needless);

/* (filter, array), not strict. */
extern Datum filter_edit_array(FunctionCallInfo fcinfo, FilterEdit *edit);

extern Datum filter_info_row(FunctionCallInfo fcinfo, FilterInfo (*describe)(Source *filter));

/* A filter argument in memory of its own, which may be changed. */
extern Blob filter_copy(Datum datum);

#endif
