/*
 * code_gatherer.h
 *		Gathers the distinct integers of a run of batches as a set, at one bit operation each.
 *
 * It serves a column whose dictionary is a range, so that a code is a place in a bitset.
 */
#ifndef BITMAP_INDEX_CODE_GATHERER_H
#define BITMAP_INDEX_CODE_GATHERER_H

#include "core/set.h"
#include "index/segment.h"

/* Start one as all zeros, with the column. */
typedef struct CodeGatherer
{
	Column *column;
	Word *words;    /* of whole chunks */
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
	return gatherer->items >= gatherer->column->code_count / 256;
}

extern void gatherer_add(CodeGatherer *gatherer, const uint32_t *codes, uint32_t count);

/* The values so far, without NULL.  It leaves the gatherer empty. */
extern Blob gatherer_take(CodeGatherer *gatherer);

#endif
