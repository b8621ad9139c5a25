/*
 * generic.h
 *		Every kernel, compiled once for each level on top of that level's primitives.
 *
 * The including file defines the following, and then fills the table with KERNEL_TABLE.
 *
 *	KERNEL, INLINE				the attributes of the level's functions
 *	Vector						a GCC vector of words
 *	vector_count(v)				the ones in each word
 *	Block, BLOCK_LOWS			a GCC vector of that many lows; with one, the code is scalar
 *	LANES						the block 0, 1, 2...
 *	block_load(lows, n)			the first of n >= 0 lows, padded with UINT16_MAX
 *	block_min, block_max		lane by lane
 *	block_equal, block_at_most	lane by lane, as a mask with a bit for each
 *	block_lookup(a, index)		a[index] in each lane
 *	block_lookup2(a, b, index)	the same in "a" followed by "b"
 *	block_compress(a, mask)		the lanes in the mask, moved to the front
 *
 * A level that has a better decode_word() or block_add_if_below(), or has decode_bytes(), says so
 * with a HAVE_ macro.  One that compares more lows at once than it can shuffle defines PAIRED_LOWS
 * and match_pairs(a, b): a mask of which of that many lows in "a" are among as many in "b".
 */
#include <string.h>

#include "bits/kernels.h"

typedef Vector StoredVector __attribute__((aligned(1), may_alias));

/* Calls an inline routine so that it is compiled once for each operation. */
#define WITH_CONSTANT_OP(routine, op, ...)                                                         \
	((op) == BIT_AND   ? routine(BIT_AND, __VA_ARGS__)                                             \
	 : (op) == BIT_OR  ? routine(BIT_OR, __VA_ARGS__)                                              \
	 : (op) == BIT_XOR ? routine(BIT_XOR, __VA_ARGS__)                                             \
					   : routine(BIT_ANDNOT, __VA_ARGS__))

#include "bits/generic_blocks.h"
#include "bits/generic_words.h"
#include "bits/generic_lows.h"
#include "bits/generic_runs.h"

#define KERNEL_TABLE                                                                               \
	{                                                                                              \
		.words_count = words_count, .words_count_common = words_count_common,                      \
		.words_combine = words_combine, .words_apply = words_apply,                                \
		.words_are_full = words_are_full, .words_count_runs = words_count_runs,                    \
		.words_to_lows = words_to_lows, .words_to_runs = words_to_runs,                            \
		.lows_combine = lows_combine, .lows_count_common = lows_count_common,                      \
		.lows_in_words = lows_in_words, .lows_in_runs = lows_in_runs,                              \
		.lows_count_runs = lows_count_runs, .lows_to_runs = lows_to_runs,                          \
		.lows_to_int32 = lows_to_int32, .lows_to_int64 = lows_to_int64, .lows_apply = lows_apply,  \
		.runs_apply = runs_apply, .runs_count = runs_count,                                        \
		.runs_count_common = runs_count_common, .runs_count_in_words = runs_count_in_words,        \
		.runs_to_lows = runs_to_lows, .runs_combine = runs_combine,                                \
	}
