/*
 * clocks.h
 *		Says where a time zone's local time runs in step with UTC.
 */
#ifndef BITMAP_PG_CLOCKS_H
#define BITMAP_PG_CLOCKS_H

#include "pgtime.h"
#include "utils/timestamp.h"

/* Has the zone one offset from the first instant to the last? */
extern bool clocks_stay(const pg_tz *zone, TimestampTz first, TimestampTz last);

/* More microseconds than the zone's offset is, at the given instant or in the days around it. */
extern int64 zone_offset_bound(const pg_tz *zone, TimestampTz near);

#endif
