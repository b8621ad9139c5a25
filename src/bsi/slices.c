/*
 * slices.c
 *		One page of values while it is worked on: turning numbers into slices and back, and adding.
 *
 * Memory and time follow the number of entries and their width, so a bsi of a few entries takes
 * two words for each slice.
 */
#include "bsi/slices.h"

#include <string.h>

void
slices_start(Slices *slices, int64_t cardinality)
{
	/* bits_extract() may write one word more. */
	slices->stride = words_for(LESSER(cardinality, CHUNK_IDS)) + 1;
	slices->room = 8;
	slices->words = host_alloc(sizeof(Word) * slices->stride * slices->room);
	slices_clear(slices);
}

void
slices_clear(Slices *slices)
{
	slices->width = 0;
	memset(slices->words, 0, slices->stride * sizeof(Word));
}

void
slices_free(Slices *slices)
{
	host_free(slices->words);
}

void
slices_widen(Slices *slices, int width)
{
	size_t size = slices->stride * sizeof(Word);

	if (width >= slices->room)
	{
		if (width > SUM_WIDTH_MAX)
			fail(FAULT_RANGE, "a sum is out of range for type bigint");
		slices->room = GREATER(width + 1, LESSER(2 * slices->room, SUM_WIDTH_MAX + 1));
		slices->words = host_realloc(slices->words, slices->room * size);
	}
	for (; slices->width < width; slices->width++)
	{
		uint64_t *sign = slices_bit(slices, slices->width);

		memcpy(sign + slices->stride, sign, size);
	}
}

void
slices_load(Slices *slices, const BsiPage *page)
{
	uint64_t buffer[CHUNK_WORDS];

	slices_clear(slices);
	slices_widen(slices, page->width);
	for (int bit = 0; bit < page->slice_count; bit++)
		memcpy(slices_bit(slices, bit), page_slice(page, bit, buffer),
			   words_for(page->count) * sizeof(Word));
}

/* Bit j of byte i becomes bit i of byte j, by swapping ever larger squares across the diagonal. */
static inline uint64_t
transpose_bytes(uint64_t square)
{
	uint64_t swap = (square ^ square >> 7) & 0x00AA00AA00AA00AA;

	square ^= swap ^ swap << 7;
	swap = (square ^ square >> 14) & 0x0000CCCC0000CCCC;
	square ^= swap ^ swap << 14;
	swap = (square ^ square >> 28) & 0x00000000F0F0F0F0;
	return square ^ swap ^ swap << 28;
}

void
slices_put(Slices *slices, uint32_t at, const Sum values[VALUE_GROUP])
{
	Sum magnitudes = 0;

	for (int i = 0; i < VALUE_GROUP; i++)
		magnitudes |= values[i] ^ values[i] >> SUM_WIDTH_MAX;
	while (magnitudes >> slices->width != 0)
		slices_widen(slices, slices->width + 1);

	int width = slices->width;
	size_t stride = slices->stride * sizeof(Word);
	uint8_t *out = (uint8_t *) slices->words + at / 8;

	for (int first = 0; first <= width; first += 8)
	{
		uint64_t square = 0;

		for (int i = 0; i < VALUE_GROUP; i++)
			square |= (uint64_t) ((const uint8_t *) &values[i])[first / 8] << 8 * i;
		square = transpose_bytes(square);
		for (int bit = first; bit <= LESSER(first + 7, width); bit++, square >>= 8)
			out[bit * stride] = (uint8_t) square;
	}
}

void
slices_get(const Slices *slices, uint32_t at, int64_t values[VALUE_GROUP])
{
	int width = LESSER(slices->width, BSI_WIDTH_MAX);
	size_t stride = slices->stride * sizeof(Word);
	const uint8_t *in = (const uint8_t *) slices->words + at / 8;
	uint64_t bits[VALUE_GROUP] = {0};

	for (int first = 0; first <= width; first += 8)
	{
		uint64_t square = 0;

		for (int bit = LESSER(first + 7, width); bit >= first; bit--)
			square = square << 8 | in[bit * stride];
		square = transpose_bytes(square);
		for (int i = 0; i < VALUE_GROUP; i++, square >>= 8)
			bits[i] |= (square & 0xFF) << first;
	}
	for (int i = 0; i < VALUE_GROUP; i++)
		values[i] = (int64_t) (bits[i] << (63 - width)) >> (63 - width);
}

void
slices_add(Slices *sum, const Slices *addend, uint32_t count)
{
	uint32_t n = words_for(count);
	uint64_t carry[CHUNK_WORDS];
	uint64_t both[CHUNK_WORDS];

	slices_widen(sum, GREATER(sum->width, addend->width) + 1);
	memset(carry, 0, n * sizeof(Word));
	for (int bit = 0; bit <= sum->width; bit++)
	{
		uint64_t *a = slices_bit(sum, bit);
		const uint64_t *b = slices_bit(addend, bit);

		/* Two half adders.  The second carries where there was a carry and the sum is 0. */
		kernels.words_apply(BIT_AND, both, a, b, n);
		kernels.words_apply(BIT_XOR, a, a, b, n);
		kernels.words_apply(BIT_XOR, a, a, carry, n);
		kernels.words_apply(BIT_ANDNOT, carry, carry, a, n);
		kernels.words_apply(BIT_OR, carry, carry, both, n);
	}
}
