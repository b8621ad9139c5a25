/*
 * words.h
 *		The units that bits are handled in, and the operations that combine them.
 */
#ifndef BITMAP_BITS_WORDS_H
#define BITMAP_BITS_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Stored values are read in place at any address, so these types promise no alignment. */
typedef uint16_t Stored16 __attribute__((aligned(1), may_alias));
typedef uint32_t Stored32 __attribute__((aligned(1), may_alias));
typedef uint64_t Stored64 __attribute__((aligned(1), may_alias));

/* 64 bits of a bitset; bit 0 is the least significant. */
typedef Stored64 Word;

/* A chunk is the 65,536 ids that agree in all but their low 16 bits; a Low is those bits. */
typedef Stored16 Low;

#define CHUNK_BITS 16
#define CHUNK_IDS (1 << CHUNK_BITS)
#define CHUNK_WORDS (CHUNK_IDS / 64)
#define CHUNK_BYTES (CHUNK_IDS / 8)

/* Both ends are included, so that no run, however damaged, reaches outside its chunk. */
typedef struct __attribute__((packed, may_alias)) Run
{
	uint16_t first;
	uint16_t last;
} Run;

typedef enum BitOp
{
	BIT_AND,
	BIT_OR,
	BIT_XOR,
	BIT_ANDNOT
} BitOp;

/* Serves for integers and for GCC vectors alike. */
#define BIT_APPLY(op, a, b)                                                                        \
	((op) == BIT_AND   ? (a) & (b)                                                                 \
	 : (op) == BIT_OR  ? (a) | (b)                                                                 \
	 : (op) == BIT_XOR ? (a) ^ (b)                                                                 \
					   : (a) & ~(b))

/* Does the result hold what only the left operand, only the right one, or both have? */
static inline bool
op_keeps_left(BitOp op)
{
	return op != BIT_AND;
}

static inline bool
op_keeps_right(BitOp op)
{
	return op == BIT_OR || op == BIT_XOR;
}

static inline bool
op_keeps_common(BitOp op)
{
	return op == BIT_AND || op == BIT_OR;
}

static inline bool
bit_test(const Word *words, uint64_t position)
{
	return (words[position / 64] >> (position % 64)) & 1;
}

static inline void
bit_set(Word *words, uint64_t position)
{
	words[position / 64] |= UINT64_C(1) << (position % 64);
}

#endif
