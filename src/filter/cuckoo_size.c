/*
 * cuckoo_size.c
 *		How large a cuckoo filter's parts must be to keep its rate.
 *
 * A probe compares its fingerprint with those in two buckets, so a layer's rate is their number
 * over 2^width.  The first layer takes the shortest fingerprint that leaves a little of the
 * promised rate over, and the later ones share what is left.
 */
#include <math.h>

#include "filter/cuckoo_format.h"

#define LOWEST_FPP 1e-9
#define HIGHEST_FPP 0.03

/* 13 bits at 0.1% take 91% of the rate. */
#define FIRST_SHARE_MAX 0.92

/* Some repeated keys fit in every filter without changing its size. */
#define TALLY_ROOM_MIN 8

static double
full_layer_fpp(uint32_t width)
{
	return ldexp(2 * BUCKET_SLOTS * LOAD_PERCENT / 100.0, -(int) width);
}

static uint8_t
width_for_rate(double rate, uint8_t width)
{
	while (width < FINGERPRINT_BITS_MAX && full_layer_fpp(width) > rate)
		width++;
	return width;
}

/* Small tables jam at lower loads, and a shard may get more than its even share of the keys. */
static double
first_layer_buckets(double capacity)
{
	return ceil((capacity + 4 * sqrt(capacity)) / (BUCKET_SLOTS * LOAD_PERCENT / 100.0));
}

/*
 * A new key that is a false positive is stored as a repeat.  Over the filling of a filter, that
 * happens at half its final rate.  The tally has room for these and four standard deviations more.
 */
static double
first_tally_room(double capacity, uint32_t width)
{
	double expected = capacity * full_layer_fpp(width) / 2;

	return TALLY_ROOM_MIN + ceil((expected + 4 * sqrt(expected)) * 4 / 3);
}

bool
cuckoo_check_parameters(double capacity, double fpp, Fault *fault)
{
	if (!filter_check_parameters(capacity, fpp, LOWEST_FPP, HIGHEST_FPP, fault))
		return false;

	uint32_t width = width_for_rate(FIRST_SHARE_MAX * fpp, 1);
	double table = ceil(first_layer_buckets(ceil(capacity)) * BUCKET_SLOTS * width / 8);
	double tally = first_tally_room(ceil(capacity), width) * sizeof(TallyEntry);

	return filter_check_size(sizeof(CuckooHeader) + sizeof(CuckooLayer) + TABLE_PADDING + table +
								 tally,
							 capacity, fpp, fault);
}

uint64_t
cuckoo_size(const CuckooHeader *header)
{
	uint64_t size = cuckoo_head_size(header) + header->tally_room * sizeof(TallyEntry);

	for (uint32_t layer = 0; layer < header->layers; layer++)
	{
		Table table = cuckoo_table(header, layer);

		size += table_size(&table);
	}
	return size;
}

void
cuckoo_plan_layer(CuckooHead *head)
{
	CuckooHeader *header = &head->header;
	uint32_t layer = header->layers++;
	uint8_t width;

	if (layer == 0)
	{
		double capacity = (double) header->capacity;
		Fault fault;

		if (!cuckoo_check_parameters(capacity, header->fpp, &fault))
			host_raise(&fault);
		width = width_for_rate(FIRST_SHARE_MAX * header->fpp, 1);
		header->base_buckets = (uint32_t) first_layer_buckets(capacity);
		header->tally_room = (uint32_t) first_tally_room(capacity, width);
	}
	else
	{
		double left = header->fpp - full_layer_fpp(head->directory[0].width);

		width = width_for_rate(left * filter_growth_share(layer), head->directory[layer - 1].width);
	}
	head->directory[layer] = (CuckooLayer){.width = width};
}

/* Widens the slots or doubles the tally, whichever takes fewer bytes. */
void
cuckoo_plan_repeats(CuckooHead *head)
{
	CuckooHeader *header = &head->header;
	uint32_t wider = GREATER(2 * header->count_bits, 2);
	uint64_t slots = buckets_before(header, header->layers) * BUCKET_SLOTS;

	if (wider <= COUNT_BITS_MAX &&
		slots * (wider - header->count_bits) / 8 <= header->tally_room * sizeof(TallyEntry))
		header->count_bits = wider;
	else
		header->tally_room = GREATER(2 * header->tally_room, TALLY_ROOM_MIN);
}
