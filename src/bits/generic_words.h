/*
 * generic_words.h
 *		The kernels over words, written once for every level.  See generic.h.
 */

#define VECTOR_WORDS (sizeof(Vector) / sizeof(Word))

/* A loop that may give up early looks eight times in a chunk, since each look sums a vector. */
#define GIVE_UP_STRIDE 128

INLINE Vector
vector_at(const Word *words)
{
	return *(const StoredVector *) words;
}

INLINE uint64_t
vector_sum(Vector lanes)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < VECTOR_WORDS; i++)
		sum += lanes[i];
	return sum;
}

INLINE uint64_t
combine_words(BitOp op, bool storing, bool counting, Word *out, const Word *a, const Word *b,
			  size_t n)
{
	Vector counts = {0};
	size_t i = 0;

#pragma GCC unroll 4
	for (; i < n - n % VECTOR_WORDS; i += VECTOR_WORDS)
	{
		Vector result = BIT_APPLY(op, vector_at(a + i), vector_at(b + i));

		if (storing)
			*(StoredVector *) (out + i) = result;
		if (counting)
			counts += vector_count(result);
	}

	uint64_t count = vector_sum(counts);

	for (; i < n; i++)
	{
		uint64_t result = BIT_APPLY(op, a[i], b[i]);

		if (storing)
			out[i] = result;
		if (counting)
			count += __builtin_popcountll(result);
	}
	return count;
}

KERNEL uint64_t
words_count(const Word *words, size_t n)
{
	return combine_words(BIT_AND, false, true, NULL, words, words, n);
}

KERNEL uint64_t
words_count_common(const Word *a, const Word *b, size_t n)
{
	return combine_words(BIT_AND, false, true, NULL, a, b, n);
}

KERNEL uint64_t
words_combine(BitOp op, Word *out, const Word *a, const Word *b, size_t n)
{
	return WITH_CONSTANT_OP(combine_words, op, true, true, out, a, b, n);
}

KERNEL void
words_apply(BitOp op, Word *out, const Word *a, const Word *b, size_t n)
{
	(void) WITH_CONSTANT_OP(combine_words, op, true, false, out, a, b, n);
}

KERNEL bool
words_are_full(const Word *words)
{
	for (size_t i = 0; i < CHUNK_WORDS; i += GIVE_UP_STRIDE)
	{
		Vector all = vector_at(words + i);

		if (words[i] != UINT64_MAX)
			return false;
#pragma GCC unroll 8
		for (size_t j = VECTOR_WORDS; j < GIVE_UP_STRIDE; j += VECTOR_WORDS)
			all &= vector_at(words + i + j);
		if (vector_sum(vector_count(~all)) != 0)
			return false;
	}
	return true;
}

/* Each bit's predecessor, for words and for vectors. */
#define PREDECESSORS(word, previous) ((word) << 1 | (previous) >> 63)

KERNEL uint64_t
words_count_runs(const Word *words, size_t n, uint64_t enough)
{
	if (n == 0)
		return 0;

	uint64_t count = __builtin_popcountll(words[0] & ~(words[0] << 1));
	size_t i = 1;

	while (i + VECTOR_WORDS <= n && count < enough)
	{
		size_t stop = LESSER(n, i + GIVE_UP_STRIDE);
		Vector counts = {0};

		for (; i + VECTOR_WORDS <= stop; i += VECTOR_WORDS)
		{
			Vector bits = vector_at(words + i);

			counts += vector_count(bits & ~PREDECESSORS(bits, vector_at(words + i - 1)));
		}
		count += vector_sum(counts);
	}
	for (; i < n && count < enough; i++)
		count += __builtin_popcountll(words[i] & ~PREDECESSORS(words[i], words[i - 1]));
	return count;
}

#ifndef HAVE_DECODE_WORD
/* Stores up to 64 lows.  Four at a time, because the end of the loop is hard to predict. */
INLINE uint32_t
decode_word(uint64_t word, uint32_t base, Low *out)
{
	uint32_t count = 0;

	do
	{
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
		{
			out[count] = (uint16_t) (base + __builtin_ctzll(word | UINT64_C(1) << 63));
			count += word != 0;
			word &= word - 1;
		}
	} while (word != 0);
	return count;
}
#endif

/* The ones of a word, or its bits that differ from their predecessors. */
INLINE uint64_t
marked_bits(bool edges, const Word *words, uint32_t i)
{
	return edges ? words[i] ^ PREDECESSORS(words[i], i > 0 ? words[i - 1] : 0) : words[i];
}

#ifdef HAVE_DECODE_BYTES
/* With up to this many bits to a word, most bytes have none. */
#define SPARSE_WORD_BITS 4

/* Packs the bytes that have any of those bits, so that each step decodes eight or more. */
INLINE uint32_t
decode_sparse_words(bool edges, const Word *words, uint32_t n, uint32_t limit, Low *out)
{
	uint8_t bytes[CHUNK_BYTES + sizeof(Vector)];
	uint16_t numbers[CHUNK_BYTES + sizeof(Vector)];
	Vector previous = {0};
	uint32_t used = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i += VECTOR_WORDS)
	{
		Vector bits = vector_at(words + i);
		Vector before = (Vector) block_lookup2((Block) previous, (Block) bits,
											   LANES + (BLOCK_LOWS - sizeof(Word) / sizeof(Low)));

		used += gather_bytes(edges ? bits ^ PREDECESSORS(bits, before) : bits,
							 (uint16_t) (i * sizeof(Word)), bytes + used, numbers + used);
		previous = bits;
	}
	memset(bytes + used, 0, sizeof(Word));
	for (uint32_t i = 0; i < used && count < limit; i += sizeof(Word))
		count += decode_bytes(*(const Word *) (bytes + i), numbers + i, out + count);
	return LESSER(count, limit);
}
#endif

/*
 * The positions of those bits.  With fewer of them than words, a third of the words or more have
 * none.  A first pass then lists the others, since a branch to skip them would be mispredicted.
 */
INLINE uint32_t
decode_words(bool edges, const Word *words, uint32_t n, uint32_t limit, Low *out)
{
	uint32_t count = 0;

#ifdef HAVE_DECODE_BYTES
	if (limit <= SPARSE_WORD_BITS * n && n % VECTOR_WORDS == 0)
		return decode_sparse_words(edges, words, n, limit, out);
#endif
	if (limit >= n)
	{
		for (uint32_t i = 0; i < n && count < limit; i++)
			count += decode_word(marked_bits(edges, words, i), i * 64, out + count);
		return LESSER(count, limit);
	}

	uint16_t places[CHUNK_WORDS];
	uint32_t used = 0;

#pragma GCC unroll 8
	for (uint32_t i = 0; i < n; i++)
	{
		places[used] = (uint16_t) i;
		used += marked_bits(edges, words, i) != 0;
	}
	for (uint32_t i = 0; i < used && count < limit; i++)
		count += decode_word(marked_bits(edges, words, places[i]), places[i] * 64, out + count);
	return LESSER(count, limit);
}

KERNEL uint32_t
words_to_lows(const Word *words, uint32_t n, uint32_t limit, Low *out)
{
	return decode_words(false, words, n, limit, out);
}

KERNEL uint32_t
words_to_runs(const Word *words, uint32_t limit, Run *out)
{
	Low *edges = (Low *) out;
	uint32_t count = decode_words(true, words, CHUNK_WORDS, 2 * limit, edges);

	/* Every other edge is one past a run; a run that ends the chunk has none, and 0 wraps round. */
	edges[count] = 0;
	count = (count + 1) / 2;
	for (uint32_t i = 0; i < 2 * count; i += BLOCK_LOWS)
		*(StoredBlock *) (edges + i) -= (LANES + (uint16_t) i) & 1;
	return count;
}
