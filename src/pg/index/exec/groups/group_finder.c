/*
 * group_finder.c
 *		Numbers the combinations of classes, and remembers the group of each.
 */
#include "postgres.h"

#include "index/lanes.h"
#include "index/tally.h"
#include "pg/index/exec/groups/group_finder.h"

/* An array of slots takes at most 4 MB, and clearing it must not cost more than the items do. */
#define ARRAY_SLOTS_MAX (1 << 20)
#define SLOTS_PER_ITEM 16

#define CACHE_BITS 15

/* A cache is given up if it has mostly missed, once it could have been filled twice. */
#define CACHE_TRIAL (2 << CACHE_BITS)

#define UNKNOWN_GROUP PG_UINT32_MAX
#define PENDING_GROUP (UNKNOWN_GROUP - 1)
#define NO_GROUP_BIT (UINT32_C(1) << 31)

typedef struct Digit
{
	const Input *input;
	TallyKey column; /* with no column, for a lookup's */
	uint32 radix;
} Digit;

void
group_finder_start(GroupFinder *finder, Scope *scope, Buckets *const *buckets, uint64 items)
{
	double combinations = 1;

	finder->digits = palloc(bms_num_members(finder->inputs) * sizeof(Digit));
	finder->buckets = buckets;
	finder->digit_count = 0;
	finder->slot_count = 0;
	finder->groups = NULL;
	finder->tags = NULL;
	finder->lookups = finder->misses = 0;
	finder->generation = finder->table->generation - 1;
	for (int i = -1; (i = bms_next_member(finder->inputs, i)) >= 0;)
	{
		Digit digit = {.input = &scope->inputs[i]};

		if (digit.input->plan.kind != INPUT_LOOKUP && (digit.input->needs & NEEDS_ROWS))
			return;
		if (digit.input->plan.kind != INPUT_LOOKUP)
			digit.column = (TallyKey){scope->columns[digit.input->plan.source],
									  buckets[digit.input->plan.source]};
		digit.radix =
			digit.column.column ? class_count(digit.column) : input_class_count(digit.input, scope);
		combinations *= digit.radix;
		finder->digits[finder->digit_count++] = digit;
	}
	if (combinations <= Min(ARRAY_SLOTS_MAX, items * SLOTS_PER_ITEM + 1))
		finder->slot_count = (uint32) combinations;
	else if (combinations < (double) PG_INT64_MAX && items > CACHE_TRIAL / 8)
	{
		finder->slot_count = 1 << CACHE_BITS;
		finder->tags = palloc(finder->slot_count * sizeof(uint64));
	}
	finder->groups = host_alloc(finder->slot_count * sizeof(uint32));
}

void
group_finder_encode(GroupFinder *finder, Items *items)
{
	MemoryContext caller = MemoryContextSwitchTo(items->scope->batch_memory);
	Items keyed;

	items_pick(&keyed, items, NULL, items->count);
	keyed.buckets = finder->buckets;
	keys_encode(finder->table->layout, field_values(finder->keys, &keyed), items->count,
				finder->batch);
	items_end(&keyed);
	MemoryContextSwitchTo(caller);
}

static void
hash_keys(GroupFinder *finder, Items *items, uint32 *groups)
{
	group_finder_encode(finder, items);
	group_table_find(finder->table, finder->batch->keys, items->count, groups);
}

/* Returns the groups of the picked items, in their order. */
static const uint32 *
hash_picked_keys(GroupFinder *finder, Items *items, const uint32 *picks, uint32 count)
{
	uint32 *groups = items_buffer(items);
	Items picked;

	items_pick(&picked, items, count == items->count ? NULL : picks, count);
	hash_keys(finder, &picked, groups);
	items_end(&picked);
	return groups;
}

static const uint32 *
classes_of_digit(const Digit *digit, Items *items)
{
	const uint32 *classes = input_classes(digit->input, items);

	if (!digit->column.buckets)
		return classes;

	uint32 *buckets = items_buffer(items);

	buckets_of_codes(digit->column.buckets, classes, items->count, buckets);
	return buckets;
}

static bool
has_one_class(const Digit *digit, const Items *items, uint32 *class)
{
	*class = 0;
	return digit->radix == 1 || (digit->column.column && items->batch &&
								 batch_has_one_class(items->batch, digit->column, class));
}

/* An item's slot is "*common" plus its number in the result, which is NULL if they are all 0. */
static const uint32 *
find_slots(const GroupFinder *finder, Items *items, uint32 *common)
{
	const uint32 *slots = NULL;
	uint32 *combined = items_buffer(items);
	uint32 radix = 1;

	*common = 0;
	for (const Digit *digit = finder->digits; digit < finder->digits + finder->digit_count; digit++)
	{
		uint32 class;

		*common *= digit->radix;
		radix *= digit->radix;
		if (has_one_class(digit, items, &class))
		{
			*common += class;
			continue;
		}

		const uint32 *classes = classes_of_digit(digit, items);

		if (slots)
			lane_kernels()->append_digit(slots, radix, classes, items->count, combined);
		slots = slots ? combined : classes;
		radix = 1;
	}
	if (!slots || radix == 1)
		return slots;

	/* This multiplies them by the radix of the last keys, which did not vary. */
	lane_kernels()->append_digit(slots, radix - 1, slots, items->count, combined);
	return combined;
}

/* Returns whether all the slots had a group. */
static bool
read_slots(const uint32 *restrict known, const uint32 *restrict slots, size_t count,
		   uint32 *restrict groups)
{
	uint32 all = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		all |= groups[i] = known[slots[i]];
	return (all & NO_GROUP_BIT) == 0;
}

static void
find_in_array(GroupFinder *finder, Items *items, Targets *targets)
{
	static const uint32 first = 0;
	uint32 common;
	const uint32 *slots = find_slots(finder, items, &common);
	uint32 *known = finder->groups + common;

	if (!slots)
	{
		if (*known == UNKNOWN_GROUP)
			*known = *hash_picked_keys(finder, items, &first, 1);
		targets->group = *known;
		return;
	}

	uint32 *groups = items_buffer(items);

	targets->groups = groups;
	if (read_slots(known, slots, items->count, groups))
		return;

	uint32 *picks = items_buffer(items);
	uint32 count = 0;

	for (uint32 i = 0; i < items->count; i++)
	{
		bool is_new = known[slots[i]] == UNKNOWN_GROUP;

		picks[count] = i;
		count += is_new;
		known[slots[i]] -= is_new * (UNKNOWN_GROUP - PENDING_GROUP);
	}

	const uint32 *found = hash_picked_keys(finder, items, picks, count);

	for (uint32 i = 0; i < count; i++)
		known[slots[picks[i]]] = found[i];
	read_slots(known, slots, items->count, groups);
}

static inline uint32
slot_of_tag(uint64 tag)
{
	return (uint32) (tag * UINT64_C(0x9E3779B97F4A7C15) >> (64 - CACHE_BITS));
}

static const uint32 *
find_in_cache(GroupFinder *finder, Items *items)
{
	uint64 *tags = memset(items_buffer(items), 0, items->count * sizeof(uint64));
	uint32 *groups = items_buffer(items);
	uint32 *picks = items_buffer(items);
	uint32 count = 0;

	for (const Digit *digit = finder->digits; digit < finder->digits + finder->digit_count; digit++)
	{
		const uint32 *classes = classes_of_digit(digit, items);

		for (uint32 i = 0; i < items->count; i++)
			tags[i] = tags[i] * digit->radix + classes[i];
	}
	for (uint32 i = 0; i < items->count; i++)
	{
		groups[i] = finder->groups[slot_of_tag(tags[i])];
		picks[count] = i;
		count += finder->tags[slot_of_tag(tags[i])] != tags[i];
	}

	const uint32 *found = count > 0 ? hash_picked_keys(finder, items, picks, count) : NULL;

	for (uint32 i = 0; i < count; i++)
	{
		uint64 tag = tags[picks[i]];

		finder->tags[slot_of_tag(tag)] = tag;
		groups[picks[i]] = finder->groups[slot_of_tag(tag)] = found[i];
	}
	finder->lookups += items->count;
	finder->misses += count;
	if (finder->lookups > CACHE_TRIAL && finder->misses > finder->lookups / 4 * 3)
		finder->slot_count = 0;
	return groups;
}

Targets
group_finder_find(GroupFinder *finder, Items *items)
{
	Targets targets = {.count = items->count, .weights = items->weights};

	if (finder->generation != finder->table->generation)
	{
		if (finder->tags)
			memset(finder->tags, 0xFF, finder->slot_count * sizeof(uint64));
		if (finder->slot_count > 0)
			memset(finder->groups, 0xFF, finder->slot_count * sizeof(uint32));
		finder->generation = finder->table->generation;
	}
	if (finder->slot_count == 0)
	{
		uint32 *groups = items_buffer(items);

		hash_keys(finder, items, groups);
		targets.groups = groups;
	}
	else if (finder->tags)
		targets.groups = find_in_cache(finder, items);
	else
		find_in_array(finder, items, &targets);
	return targets;
}
