/*
 * code_gatherer.h
 *		Gathers the distinct integers of a run of batches as a set, at one bit operation each.
 *
 * It serves a column whose dictionary is a range, so that a code is a place in a bitset.  A run may
 * go on through the columns of later segments.
 */
#ifndef BITMAP_INDEX_CODE_GATHERER_H
#define BITMAP_INDEX_CODE_GATHERER_H

#include "core/set.h"
#include "index/segment.h"

/* Start one as all zeros. */
typedef struct CodeGatherer
{
	Word *words;
	int64_t first_key;
	uint32_t chunks;
	uint64_t items; /* since the last set was taken */
} CodeGatherer;

static inline bool
gatherer_serves(const Column *column)
{
	return column->stored.form == DICTIONARY_RANGE;
}

/* Taking a set passes over the whole range.  Were there enough items to pay for that? */
static inline bool
gatherer_has_paid(const CodeGatherer *gatherer)
{
	return gatherer->items >= (uint64_t) gatherer->chunks * CHUNK_IDS / 256;
}

extern bool gatherer_covers(const CodeGatherer *gatherer, const Column *column);

/* Makes an empty gatherer cover the column's range. */
extern void gatherer_fit(CodeGatherer *gatherer, const Column *column);

/* It must cover the column.  NULL is left out. */
extern void gatherer_add(CodeGatherer *gatherer, const Column *column, const uint32_t *codes,
						 uint32_t count);

/* The values so far.  It leaves the gatherer empty. */
extern Blob gatherer_take(CodeGatherer *gatherer);

#endif
