/*
 * clocks.c
 *		Asks the server's time zone library for the next change of the clocks.
 */
#include "postgres.h"

#include "pg/index/exec/clocks.h"

typedef struct ClockChange
{
	bool exists;
	pg_time_t when;
	long offset_before;
	long offset_after;
} ClockChange;

static pg_time_t
whole_seconds(TimestampTz time)
{
	return time / USECS_PER_SEC - (time % USECS_PER_SEC < 0) +
		   (pg_time_t) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
}

/* If the library cannot tell, the clocks are taken to change at once. */
static ClockChange
next_change(const pg_tz *zone, TimestampTz after)
{
	pg_time_t start = whole_seconds(after);
	ClockChange change = {.when = start};
	int is_summer;

	change.exists = pg_next_dst_boundary(&start, &change.offset_before, &is_summer, &change.when,
										 &change.offset_after, &is_summer, zone) != 0;
	return change;
}

bool
clocks_stay(const pg_tz *zone, TimestampTz first, TimestampTz last)
{
	ClockChange change = next_change(zone, first);

	return !change.exists || change.when > whole_seconds(last);
}

/* The largest change that any zone has made is of one day, when it crossed the date line. */
int64
zone_offset_bound(const pg_tz *zone, TimestampTz near)
{
	ClockChange change = next_change(zone, near);

	return (Max(labs(change.offset_before), labs(change.offset_after)) + SECS_PER_DAY + 1) *
		   USECS_PER_SEC;
}
