/*
 * bloom_size.c
 *		How large a native Bloom filter's layers must be to keep its rate.
 *
 * The keys in a block follow Poisson's law, and crowded blocks give most of the false positives,
 * so the classic formula is too hopeful.  We sum the exact rate instead, and search for the load
 * that meets it.  That is on the safe side for a filter of few blocks, where keys vary less.
 *
 * The first layer takes most of the promised rate.  Each later one doubles the filter, and takes
 * a shrinking share of the rest, so that the sum stays below the promise for any number of them.
 */
#include <math.h>

#include "filter/bloom_format.h"

#define LOWEST_FPP 1e-12
#define HIGHEST_FPP 0.5

/* With less, a filter at 1e-9 would be over a quarter larger than the classic one. */
#define FIRST_SHARE 0.85

/*
 * A load is the mean number of keys in a block.  The highest rate needs 101, and the lowest load is
 * enough to hold one key.
 */
#define LOAD_MIN 2.0
#define LOAD_MAX 130.0

/* Loads are multiples of this, so that the last bit of exp() does not decide a filter's size. */
#define LOAD_STEP (1.0 / 256)

/* Ten standard deviations above LOAD_MAX. */
#define BLOCK_KEYS_MAX 250

static double
power(double base, uint32_t exponent)
{
	double result = 1;

	for (; exponent > 0; exponent /= 2)
	{
		if (exponent % 2)
			result *= base;
		base *= base;
	}
	return result;
}

static double
rate_at_load(double load, uint32_t lanes)
{
	double chance = exp(-load);
	double clear = 1;
	double rate = 0;

	for (int keys = 1; keys <= BLOCK_KEYS_MAX; keys++)
	{
		chance *= load / keys;
		clear *= 63.0 / 64;
		rate += chance * power(1 - clear, lanes);
	}
	return rate;
}

/* The classic filter is best with log2(1 / rate) bits a key, and so, nearly, is this one. */
static uint32_t
lanes_for_rate(double rate)
{
	double lanes = LANES_STEP * floor((LANES_STEP / 2.0 - logb(rate)) / LANES_STEP);

	return (uint32_t) fmin(fmax(lanes, LANES_STEP), LANES_MAX);
}

static double
load_for_rate(double rate)
{
	/* The search takes 20 microseconds, and a query may make a filter for each of many rows. */
	static double last_rate = -1;
	static double last_load;

	if (rate != last_rate)
	{
		uint32_t lanes = lanes_for_rate(rate);

		last_rate = rate;
		last_load = LOAD_MIN;
		for (int steps = (LOAD_MAX - LOAD_MIN) / LOAD_STEP / 2; steps > 0; steps /= 2)
			if (rate_at_load(last_load + steps * LOAD_STEP, lanes) <= rate)
				last_load += steps * LOAD_STEP;
	}
	return last_load;
}

/*
 * The number of bits that n keys set varies by chance, by about sqrt(n / lanes) keys' worth.  Five
 * times that in spare room keeps a filter from growing before its capacity.  At 1% it is 5 sqrt(n)
 * keys, which also covers a shard that gets more than its even share.
 */
static double
first_layer_blocks(double capacity, double fpp)
{
	double rate = FIRST_SHARE * fpp;
	double spare = 40 * sqrt(capacity) / lanes_for_rate(rate);

	return ceil((capacity + spare) / load_for_rate(rate));
}

bool
bloom_check_parameters(double capacity, double fpp, Fault *fault)
{
	if (!filter_check_parameters(capacity, fpp, LOWEST_FPP, HIGHEST_FPP, fault))
		return false;

	double words = first_layer_blocks(ceil(capacity), fpp) * lanes_for_rate(FIRST_SHARE * fpp);

	return filter_check_size(bloom_head_size(1) + words * sizeof(Word), capacity, fpp, fault);
}

/* Enough to double the filter, or else all that a value has room for. */
static double
growth_blocks(uint32_t layers, size_t filter_size, uint32_t lanes)
{
	double block_size = (double) (lanes * sizeof(Word));
	size_t taken = filter_size + bloom_head_size(layers + 1) - bloom_head_size(layers);

	return fmin(ceil((double) filter_size / block_size),
				floor(((double) VALUE_MAX_SIZE - (double) taken) / block_size));
}

BloomLayer
bloom_next_layer(const BloomHeader *header, size_t filter_size)
{
	bool is_first = header->layers == 0;
	double rate =
		header->fpp *
		(is_first ? FIRST_SHARE : (1 - FIRST_SHARE) * filter_growth_share(header->layers));
	BloomLayer layer = {.lanes = lanes_for_rate(rate)};
	double blocks = is_first ? first_layer_blocks((double) header->capacity, header->fpp)
							 : growth_blocks(header->layers, filter_size, layer.lanes);

	layer.blocks = (uint32_t) fmin(fmax(blocks, 1), UINT32_MAX);
	layer.ones_limit = (uint64_t) (64.0 * layer_words(&layer) * -expm1(-load_for_rate(rate) / 64));
	return layer;
}

static double
layer_load(const BloomLayer *layer)
{
	double bits = 64.0 * layer_words(layer);

	return -64 * log1p(-fmin((double) layer->ones, bits - 1) / bits);
}

double
layer_keys(const BloomLayer *layer)
{
	return layer_load(layer) * layer->blocks;
}

double
layer_fpp(const BloomLayer *layer)
{
	return rate_at_load(layer_load(layer), layer->lanes);
}
