/*
 * kernels.h
 *		The inner loops over words, sorted lows and runs, at the level that simd_use() chose.
 *
 * Call them as kernels.words_count(words, n).  None checks for cancellation, so callers cut long
 * inputs up.  Inputs may lie at any address and are never read past their end.  Lows and runs that
 * are out of order give a meaningless result within the stated bounds.  An output of lows or runs
 * needs KERNEL_SLACK bytes of room past the most that it can hold, and overlaps no input.
 */
#ifndef BITMAP_BITS_KERNELS_H
#define BITMAP_BITS_KERNELS_H

#include "bits/words.h"

/* A kernel stores up to 64 lows before it knows how many of them count. */
#define KERNEL_SLACK 128

/* As many runs as take the room of a bitset, which is the faster way to combine more. */
#define COMBINED_RUNS_MAX (CHUNK_BYTES / sizeof(Run))

typedef struct Kernels
{
	/* Over "n" words.  "out" may be either operand; words_combine counts the bits of the result. */
	uint64_t (*words_count)(const Word *words, size_t n);
	uint64_t (*words_count_common)(const Word *a, const Word *b, size_t n);
	uint64_t (*words_combine)(BitOp op, Word *out, const Word *a, const Word *b, size_t n);
	void (*words_apply)(BitOp op, Word *out, const Word *a, const Word *b, size_t n);

	/* Of a whole chunk.  It gives up soon after the first zero. */
	bool (*words_are_full)(const Word *words);

	/* The runs of ones; once there are "enough", any number that is not below that. */
	uint64_t (*words_count_runs)(const Word *words, size_t n, uint64_t enough);

	/* The positions of the ones in n <= CHUNK_WORDS words, up to "limit"; returns how many. */
	uint32_t (*words_to_lows)(const Word *words, uint32_t n, uint32_t limit, Low *out);

	/* Likewise for the runs of ones in a whole chunk. */
	uint32_t (*words_to_runs)(const Word *words, uint32_t limit, Run *out);

	/* Gives at most na lows, or na + nb if "op" keeps what only "b" has. */
	uint32_t (*lows_combine)(BitOp op, const Low *a, uint32_t na, const Low *b, uint32_t nb,
							 Low *out);
	uint32_t (*lows_count_common)(const Low *a, uint32_t na, const Low *b, uint32_t nb);

	/* The lows that are, or are not, in a chunk's words or in runs.  With no "out", only counts. */
	uint32_t (*lows_in_words)(const Low *lows, uint32_t n, const Word *words, bool wanted,
							  Low *out);
	uint32_t (*lows_in_runs)(const Low *lows, uint32_t n, const Run *runs, uint32_t run_count,
							 bool wanted, Low *out);

	uint32_t (*lows_count_runs)(const Low *lows, uint32_t n, uint32_t enough);
	uint32_t (*lows_to_runs)(const Low *lows, uint32_t n, Run *out);

	/* Exactly "n" values, each "base" plus a low. */
	void (*lows_to_int32)(const Low *lows, uint32_t n, int32_t base, int32_t *out);
	void (*lows_to_int64)(const Low *lows, uint32_t n, int64_t base, int64_t *out);

	/* words = words op operand, in a chunk; "op" is not BIT_AND. */
	void (*lows_apply)(BitOp op, Word *words, const Low *lows, uint32_t n);
	void (*runs_apply)(BitOp op, Word *words, const Run *runs, uint32_t n);

	/* Members, at most CHUNK_IDS. */
	uint32_t (*runs_count)(const Run *runs, uint32_t n);
	uint32_t (*runs_count_common)(const Run *a, uint32_t na, const Run *b, uint32_t nb);
	uint32_t (*runs_count_in_words)(const Run *runs, uint32_t n, const Word *words);

	/* The members, up to "limit"; returns how many. */
	uint32_t (*runs_to_lows)(const Run *runs, uint32_t n, uint32_t limit, Low *out);

	/*
	 * Neither side is empty, and na + nb <= COMBINED_RUNS_MAX.  Gives at most na + nb runs, but
	 * needs room for twice that.
	 */
	uint32_t (*runs_combine)(BitOp op, const Run *a, uint32_t na, const Run *b, uint32_t nb,
							 Run *out);
} Kernels;

/* A copy of the level's table, so that a call costs one load. */
extern __attribute__((visibility("hidden"))) Kernels kernels;

/* For simd_use(). */
extern void kernels_load_portable(void);
extern void kernels_load_neon(void);
extern void kernels_load_avx2(void);
extern void kernels_load_avx512(void);

/* How many of "n" ascending lows, "stride" lows apart, are below "bound".  It does not branch. */
ALWAYS_INLINE uint32_t
lows_below(const Low *lows, uint32_t n, size_t stride, uint32_t bound)
{
	size_t start = 0;

	if (n == 0)
		return 0;
	for (; n > 1; n -= n / 2)
		start += -(size_t) (lows[(start + n / 2 - 1) * stride] < bound) & (n / 2);
	return (uint32_t) start + (lows[start * stride] < bound);
}

/* Each step of a search waits for the one before, so the last five are one wide comparison. */
ALWAYS_INLINE bool
lows_contain(const Low *lows, uint32_t n, uint16_t low)
{
	typedef uint16_t Eight __attribute__((vector_size(16), aligned(1), may_alias));
	typedef uint64_t Halves __attribute__((vector_size(16)));
	const size_t compared = 32;
	size_t start = 0;

	/* The last element needs no search: it is the only candidate if all the rest are below. */
	if (n < compared)
		return n > 0 && lows[lows_below(lows, n - 1, 1, low)] == low;

	/* By quarters, whose three loads overlap, and whose number of steps is easier to predict. */
	for (size_t left = n; left > compared; left -= left / 4 * 3)
	{
		const Low *from = lows + start;
		size_t quarter = left / 4;

		start += quarter *
				 ((from[quarter] <= low) + (from[2 * quarter] <= low) + (from[3 * quarter] <= low));
	}

	const Eight *near = (const Eight *) (lows + LESSER(start, n - compared));
	Halves found =
		(Halves) ((near[0] == low) | (near[1] == low) | (near[2] == low) | (near[3] == low));

	return (found[0] | found[1]) != 0;
}

/* How many runs end below "bound". */
ALWAYS_INLINE uint32_t
runs_below(const Run *runs, uint32_t n, uint32_t bound)
{
	return lows_below((const Low *) runs + 1, n, 2, bound);
}

#endif
