/*
 * eight_lanes.h
 *		The block primitives that AVX2 and NEON share.  See generic.h.
 *
 * Both can shuffle the bytes of 128 bits, and neither can compress them.  The including file
 * defines Block; bytes_lookup(), which gives 0 for an index with its top bit set; and load_short(),
 * which reads fewer than eight lows and leaves anything in the other lanes.
 */

#define BLOCK_LOWS 8
#define LANES ((Block){0, 1, 2, 3, 4, 5, 6, 7})

typedef uint64_t Halves __attribute__((vector_size(16)));

/* For each mask, the bytes of its lanes. */
static Block compressions[1 << BLOCK_LOWS];

/* Lane i is bytes 2i and 2i + 1. */
#define BYTES_OF_LANE(lane) ((lane) *0x0202 + 0x0100)

static void
fill_compressions(void)
{
	for (int mask = 0; mask < 1 << BLOCK_LOWS; mask++)
		for (int rest = mask, n = 0; rest != 0; rest &= rest - 1)
			compressions[mask][n++] = (uint16_t) BYTES_OF_LANE(__builtin_ctz(rest));
}

INLINE Block
block_compress(Block a, uint32_t mask)
{
	return bytes_lookup(a, compressions[mask]);
}

INLINE Block
block_lookup(Block a, Block index)
{
	return bytes_lookup(a, BYTES_OF_LANE(index));
}

INLINE Block
block_lookup2(Block a, Block b, Block index)
{
	Block bytes = BYTES_OF_LANE(index % BLOCK_LOWS);
	Block in_b = (Block) (index >= BLOCK_LOWS);

	return bytes_lookup(a, bytes | in_b) | bytes_lookup(b, bytes | ~in_b);
}

INLINE Block
block_load(const Low *lows, uint32_t n)
{
	if (LIKELY(n >= BLOCK_LOWS))
		return (Block) (Halves){*(const Stored64 *) lows, *(const Stored64 *) (lows + 4)};
	return load_short(lows, n) | (Block) (LANES >= (uint16_t) n);
}

#define HAVE_DECODE_WORD

/* Finding four bits one by one takes half the time of looking up the eight bytes. */
#define SPARSE_WORD_BITS 4

INLINE uint32_t
decode_word(uint64_t word, uint32_t base, Low *out)
{
	uint32_t count = (uint32_t) __builtin_popcountll(word);

	if (count <= SPARSE_WORD_BITS)
	{
#pragma GCC unroll 4
		for (int i = 0; i < SPARSE_WORD_BITS; i++, word &= word - 1)
			out[i] = (uint16_t) (base + __builtin_ctzll(word | UINT64_C(1) << 63));
		return count;
	}

	Block lows = LANES + (uint16_t) base;

#pragma GCC unroll 8
	for (int i = 0; i < 8; i++, word >>= 8, lows += BLOCK_LOWS)
	{
		Block chosen = block_compress(lows, word & 0xff);

		__builtin_memcpy(out, &chosen, sizeof(chosen));
		out += __builtin_popcount(word & 0xff);
	}
	return count;
}
