/*
 * marks.h
 *		Plain bitsets with a bit for each row of a segment.  Bits past the last row are zero.
 */
#ifndef BITMAP_INDEX_MARKS_H
#define BITMAP_INDEX_MARKS_H

#include "bits/kernels.h"
#include "index/stream.h"

static inline uint32_t
marks_words(uint32_t rows)
{
	return (rows + 63) / 64;
}

static inline uint32_t
marks_bytes(uint32_t rows)
{
	return marks_words(rows) * sizeof(Word);
}

static inline void
marks_clear(Word *marks, uint32_t rows)
{
	memset(marks, 0, marks_bytes(rows));
}

static inline Word *
marks_none(uint32_t rows)
{
	return alloc_zeroed(marks_bytes(rows));
}

static inline Word *
marks_all(uint32_t rows)
{
	Word *marks = memset(host_alloc(marks_bytes(rows)), 0xFF, marks_bytes(rows));

	if (rows % 64 > 0)
		marks[rows / 64] = (UINT64_C(1) << rows % 64) - 1;
	return marks;
}

static inline Word *
marks_copy(const Word *marks, uint32_t rows)
{
	return memcpy(host_alloc(marks_bytes(rows)), marks, marks_bytes(rows));
}

static inline uint32_t
marks_count(const Word *marks, uint32_t rows)
{
	return (uint32_t) kernels.words_count(marks, marks_words(rows));
}

static inline uint32_t
marks_count_range(const Word *marks, uint32_t first, uint32_t end)
{
	uint32_t count = 0;

	for (; first < end; first = (first | 63) + 1)
		count +=
			__builtin_popcountll(marks[first / 64] >> first % 64 << (64 - LESSER(end - first, 64)));
	return count;
}

/* marks = marks op other. */
static inline void
marks_apply(BitOp op, Word *marks, const Word *other, uint32_t rows)
{
	kernels.words_apply(op, marks, marks, other, marks_words(rows));
}

static inline void
marks_remove(Word *marks, uint32_t row)
{
	marks[row / 64] &= ~(UINT64_C(1) << row % 64);
}

static inline void
marks_add_range(Word *marks, uint32_t first, uint32_t end)
{
	for (; first < end; first = (first | 63) + 1)
		marks[first / 64] |= UINT64_MAX >> (64 - LESSER(end - first, 64)) << first % 64;
}

/* The first marked row from "row" on, or "end" if there is none before that. */
static inline uint32_t
marks_next(const Word *marks, uint32_t row, uint32_t end)
{
	for (; row < end; row = (row | 63) + 1)
	{
		uint64_t rest = marks[row / 64] >> row % 64;

		if (rest != 0)
			return LESSER(row + __builtin_ctzll(rest), end);
	}
	return end;
}

/* The same for the first row that is not marked. */
static inline uint32_t
marks_next_gap(const Word *marks, uint32_t row, uint32_t end)
{
	for (; row < end; row = (row | 63) + 1)
	{
		uint64_t rest = ~marks[row / 64] >> row % 64;

		if (rest != 0)
			return LESSER(row + __builtin_ctzll(rest), end);
	}
	return end;
}

static inline bool
marks_any(const Word *marks, uint32_t rows)
{
	return marks_next(marks, 0, rows) < rows;
}

#define FOR_EACH_MARK(row, marks, first, end)                                                      \
	for (uint32_t row = marks_next(marks, first, end); (row) < (end);                              \
		 (row) = marks_next(marks, (row) + 1, end))

#endif
