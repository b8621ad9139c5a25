/*
 * toast_places.c
 *		Remembers, in each process, where the chunks of TOAST values were last found.
 *
 * A value is written in one go, so nearly every chunk follows the one before, four to a page.  Only
 * a chunk that breaks this pattern gets an entry.  Each value also gets one entry called its
 * landmark, from which the places of its other chunks are estimated.  All of these are only
 * guesses: toast_fetch.c checks each chunk that it finds.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "common/hashfn.h"

#include "pg/runtime/toast_places.h"

/* 128 kB, for a few thousand values.  Only the part that is used takes memory. */
#define PLACES 8192

/* Stands for the sequence number in the slot of a value's landmark. */
#define LANDMARK (-1)

typedef struct Place
{
	Chunk chunk;
	ItemPointerData place;
} Place;

static Place places[PLACES];

/* Value ids are handed out in order, so values that were written together are neighbours. */
static inline Place *
slot_of(Oid value, int32 sequence)
{
	return &places[(value + murmurhash32(sequence)) % PLACES];
}

void
remember_place(Chunk chunk, ItemPointerData place)
{
	*slot_of(chunk.value, chunk.sequence) = (Place){chunk, place};

	/* The first page may begin with the ends of other values, which would spoil the count. */
	if (chunk.sequence >= EXTERN_TUPLES_PER_PAGE)
		*slot_of(chunk.value, LANDMARK) = (Place){chunk, place};
}

bool
recall_place(Chunk chunk, ItemPointer place)
{
	const Place *known = slot_of(chunk.value, chunk.sequence);

	if (known->chunk.value != chunk.value || known->chunk.sequence != chunk.sequence)
		return false;
	*place = known->place;
	return true;
}

bool
estimate_place(Chunk chunk, ItemPointer place)
{
	const Place *landmark = slot_of(chunk.value, LANDMARK);

	if (landmark->chunk.value != chunk.value)
		return false;

	uint64 position =
		(uint64) ItemPointerGetBlockNumber(&landmark->place) * EXTERN_TUPLES_PER_PAGE +
		(ItemPointerGetOffsetNumber(&landmark->place) - FirstOffsetNumber) +
		(chunk.sequence - landmark->chunk.sequence);

	ItemPointerSet(place, (BlockNumber) (position / EXTERN_TUPLES_PER_PAGE),
				   FirstOffsetNumber + position % EXTERN_TUPLES_PER_PAGE);
	return true;
}
