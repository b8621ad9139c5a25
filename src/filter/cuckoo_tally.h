/*
 * cuckoo_tally.h
 *		The copies of keys that a cuckoo filter's slots have no room to count.
 *
 * This is a hash table with linear probing, stored in the filter.  Each entry belongs to an
 * occupied slot, so a probe of the filter never needs it.
 */
#ifndef BITMAP_FILTER_CUCKOO_TALLY_H
#define BITMAP_FILTER_CUCKOO_TALLY_H

#include "filter/cuckoo_table.h"

typedef struct __attribute__((packed, may_alias)) TallyEntry
{
	uint64_t fingerprint;
	uint32_t bucket; /* the lower of the two, numbered through all layers */
	uint32_t copies; /* 0 in a vacant entry */
} TallyEntry;

typedef struct Tally
{
	TallyEntry *entries;
	uint32_t room;
} Tally;

/* The entry with this bucket and fingerprint, or else the vacant one where it would go. */
extern TallyEntry *tally_find(Tally tally, uint32_t bucket, uint64_t fingerprint);

extern void tally_delete(Tally tally, TallyEntry *entry);

#endif
