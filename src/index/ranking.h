/*
 * ranking.h
 *		A plain column's codes in the order of a sort key, which may descend and have NULL first.
 */
#ifndef BITMAP_INDEX_RANKING_H
#define BITMAP_INDEX_RANKING_H

#include "index/code_set.h"

typedef struct Ranking
{
	Column *column;
	bool descending;
	bool nulls_first;
} Ranking;

/* Values have the ranks from 1 on.  NULL has 0, or the one after them. */
static inline uint32_t
rank_count(Ranking ranking)
{
	return ranking.column->stored.value_count + 2;
}

static inline uint32_t
rank_of_code(Ranking ranking, uint32_t code)
{
	uint32_t values = ranking.column->stored.value_count;

	if (code == values)
		return ranking.nulls_first ? 0 : values + 1;
	return ranking.descending ? values - code : code + 1;
}

static inline uint32_t
code_of_rank(Ranking ranking, uint32_t rank)
{
	uint32_t values = ranking.column->stored.value_count;

	if (rank == 0 || rank > values)
		return values;
	return ranking.descending ? values - rank : rank - 1;
}

extern CodeSet codes_before_rank(Ranking ranking, uint32_t rank);

/* The code of the nth marked row in this order, counted from 1.  There are at least n. */
extern uint32_t nth_code(Ranking ranking, const Word *marks, uint32_t n);

#endif
