/*
 * cuckoo_tally.c
 *		The hash table of a cuckoo filter's repeated keys.
 */
#include "filter/cuckoo_tally.h"

#include "core/fault.h"

static uint32_t
home_of(Tally tally, uint32_t bucket, uint64_t fingerprint)
{
	return place_among(mix_bits(fingerprint ^ (uint64_t) bucket << 32) >> 32, tally.room);
}

static uint32_t
next_position(Tally tally, uint32_t position)
{
	return position + 1 == tally.room ? 0 : position + 1;
}

TallyEntry *
tally_find(Tally tally, uint32_t bucket, uint64_t fingerprint)
{
	uint32_t position = home_of(tally, bucket, fingerprint);

	for (uint32_t tried = 0; tried < tally.room; tried++)
	{
		TallyEntry *entry = &tally.entries[position];

		if (entry->copies == 0 || (entry->bucket == bucket && entry->fingerprint == fingerprint))
			return entry;
		position = next_position(tally, position);
	}
	fail_damaged("its tally is overfull");
}

static uint32_t
distance(Tally tally, uint32_t from, uint32_t to)
{
	return to - from + (to < from ? tally.room : 0);
}

/* Later entries that had to pass this one move back, so that no search stops short of them. */
void
tally_delete(Tally tally, TallyEntry *entry)
{
	uint32_t hole = (uint32_t) (entry - tally.entries);
	uint32_t position = next_position(tally, hole);

	for (uint32_t tried = 1; tried < tally.room && tally.entries[position].copies > 0; tried++)
	{
		TallyEntry later = tally.entries[position];
		uint32_t home = home_of(tally, later.bucket, later.fingerprint);

		if (distance(tally, home, position) >= distance(tally, hole, position))
		{
			tally.entries[hole] = later;
			hole = position;
		}
		position = next_position(tally, position);
	}
	tally.entries[hole] = (TallyEntry){0};
}
