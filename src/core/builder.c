/*
 * builder.c
 *		Gathers ids and whole sets, in any order, into their union or their xor.
 *
 * What has been added is held in three places:
 *
 * - Single ids wait in a buffer, and are sorted into a set when it is full.
 *	 Small sets are taken apart to wait there too, or as ranges in a second buffer.
 * - Sets are stacked as layers, each less than half the size of the one below.  A layer that
 *	 breaks that rule is merged down, so a member takes part in a logarithmic number of merges.
 * - Once the members are dense enough for it, they move to a plain bit array over their range.
 *	 From then on an id in that range costs one bit operation, with no sort and no merge.
 *
 * Memory follows the result and not the input: at most three times the largest set on the way,
 * plus 16 MB.  That allows a bit array twice the size of the set, or else a buffer and the space
 * to sort it, each the size of the set.
 */
#include "core/builder.h"

#include "core/bit_array.h"
#include "core/cursor.h"

/* Sizes more than double downwards, from 2 bytes to under 2^30, and two more may be on the way. */
#define LAYERS_MAX 32

/* Measuring costs as much as a merge, so this many bytes of new layers must come in between. */
#define MEASURING_INTERVAL (VALUE_MAX_SIZE / 16)

/* The buffer holds at least enough ids to be worth a merge. */
#define BUFFER_IDS_MIN 2048

/* At its largest, the buffer and the space to sort it take 4 of the 16 MB allowed above. */
#define BUFFER_IDS_MAX ((size_t) 256 * 1024)

/* A set of no more bytes than this and more ids than a list holds is mostly runs. */
#define FEW_RUNS_SIZE (LIST_MAX * sizeof(Low))

/* This many ranges are sorted within the L1 cache, and take no more memory than the fewest ids. */
#define BUFFER_RANGES (BUFFER_IDS_MIN / 2)

/* The bit array may take the other 12 MB. */
#define BIT_ARRAY_ALLOWANCE ((size_t) 12 << 20)

/* Clearing and reading this many bytes of a bit array costs as much as sorting a byte of a set. */
#define BIT_ARRAY_BYTES_PER_INPUT_BYTE 32

void
builder_start(SetBuilder *builder, BitOp op)
{
	HOST_ASSERT(op == BIT_OR || op == BIT_XOR);
	*builder = (SetBuilder){.op = op, .keys = {KEY_END, -KEY_END}};
}

size_t
builder_dense_size(const SetBuilder *builder)
{
	return builder->bit_array ? bit_array_size(builder->bit_array) : 0;
}

static void
merge_top_layers(SetBuilder *builder)
{
	Blob *below = &builder->layers[builder->layer_count - 2];
	Set a;
	Set b;
	Blob merged = set_combine(builder->op, set_of_value(&a, below[0]), set_of_value(&b, below[1]));

	value_free(below[0]);
	value_free(below[1]);
	below[0] = merged;
	builder->layer_count--;
	builder->largest_size = GREATER(builder->largest_size, merged.size);
}

static void
stack_layer(SetBuilder *builder, Blob layer)
{
	if (!builder->layers)
		builder->layers = host_alloc(LAYERS_MAX * sizeof(Blob));
	HOST_ASSERT(builder->layer_count < LAYERS_MAX);
	builder->layers[builder->layer_count++] = layer;
}

static Blob
finish_bit_array(SetBuilder *builder)
{
	Blob layer = bit_array_finish(builder->bit_array);

	builder->bit_array = NULL;
	builder->credit = 0;
	return layer;
}

/*
 * Left to the merges, a result past the limit could go unnoticed until the builder held three times
 * that.  The parts may overlap, so their sizes say only when it is time to measure the result.
 * If that fits, merging them makes room again.
 */
static void
refuse_if_too_large(SetBuilder *builder)
{
	size_t held = builder_dense_size(builder);
	Fault fault;

	for (int i = 0; i < builder->layer_count; i++)
		held += builder->layers[i].size;
	if (held <= VALUE_MAX_SIZE)
		return;
	builder->unmeasured = 0;
	if (builder->bit_array)
		stack_layer(builder, finish_bit_array(builder));
	if (!value_check_size(set_measure_combined(builder->op, builder->layers, builder->layer_count),
						  &fault))
		host_raise(&fault);
	while (builder->layer_count > 1)
		merge_top_layers(builder);
}

static void
push_layer(SetBuilder *builder, Blob layer)
{
	stack_layer(builder, layer);
	builder->unmeasured += layer.size;
	if (builder->unmeasured >= MEASURING_INTERVAL)
		refuse_if_too_large(builder);
	while (builder->layer_count > 1 && builder->layers[builder->layer_count - 2].size <=
										   2 * builder->layers[builder->layer_count - 1].size)
		merge_top_layers(builder);
}

/* Stretches the bit array over all the keys seen, and moves the layers into it. */
static void
widen_bit_array(SetBuilder *builder)
{
	if (!builder->bit_array)
		builder->bit_array = bit_array_create(builder->op);
	bit_array_widen(builder->bit_array, builder->keys);
	builder->credit = 0;
	while (builder->layer_count > 0)
	{
		Blob layer = builder->layers[--builder->layer_count];
		Set set;

		bit_array_apply_set(builder->bit_array, set_of_value(&set, layer));
		value_free(layer);
	}
}

/* Takes note of a set that is about to be added, and returns the range of its keys. */
static IdRange
note_set(SetBuilder *builder, Set *set)
{
	IdRange keys = set_key_bounds(set);

	if (keys.first > keys.last)
		fail_damaged("its blocks do not ascend");
	builder->keys.first = LESSER(builder->keys.first, keys.first);
	builder->keys.last = GREATER(builder->keys.last, keys.last);
	builder->credit += set->size;
	builder->unseen += set->size;
	builder->largest_size = GREATER(builder->largest_size, set->size);
	return keys;
}

/* Applies the set if the bit array covers it, or can be widened in reasonable time and memory. */
static bool
bit_array_takes(SetBuilder *builder, Set *set)
{
	IdRange keys = note_set(builder, set);

	if (!builder->bit_array || !bit_array_covers(builder->bit_array, keys))
	{
		uint64_t chunks = builder->keys.last - builder->keys.first + 1;
		size_t worthwhile =
			LESSER(builder->credit, builder->largest_size) * BIT_ARRAY_BYTES_PER_INPUT_BYTE;
		size_t affordable = 2 * builder->largest_size + BIT_ARRAY_ALLOWANCE;

		/* The first set may be the only one. */
		if ((!builder->bit_array && builder->layer_count == 0) ||
			chunks > LESSER(worthwhile, affordable) / CHUNK_BYTES || chunks > BIT_ARRAY_CHUNKS_MAX)
			return false;
		widen_bit_array(builder);
	}
	bit_array_apply_set(builder->bit_array, set);
	return true;
}

static void
add_sorted(SetBuilder *builder, Blob sorted)
{
	Set set;

	if (bit_array_takes(builder, set_of_value(&set, sorted)))
		value_free(sorted);
	else
		push_layer(builder, sorted);
}

/* Frees the buffer, before any merge needs the memory.  False if the bit array took every id. */
static bool
drain_buffer(SetBuilder *builder, Blob *sorted)
{
	size_t count = builder->id_count;

	if (builder->bit_array)
		count = bit_array_add_ids(builder->bit_array, builder->ids, count);
	if (count > 0)
		*sorted = set_from_ids(builder->ids, count);
	if (builder->ids)
		host_free(builder->ids);
	builder->ids = NULL;
	builder->id_count = builder->id_room = 0;
	return count > 0;
}

/* A buffer in proportion to the layers keeps the merging linear, and repeats cannot inflate it. */
static size_t
buffer_limit(const SetBuilder *builder)
{
	if (builder->layer_count == 0)
		return BUFFER_IDS_MIN;

	Set bottom;
	size_t by_count = 4 * set_of_value(&bottom, builder->layers[0])->cardinality;

	return GREATER(LESSER(GREATER(by_count, BUFFER_IDS_MIN), BUFFER_IDS_MAX),
				   bottom.size / sizeof(int64_t));
}

void
builder_make_room(SetBuilder *builder)
{
	size_t room = builder->id_room;
	Blob sorted;

	HOST_ASSERT(builder->op == BIT_OR);
	if (room < buffer_limit(builder))
		room = GREATER(2 * room, 16);
	else if (drain_buffer(builder, &sorted))
		add_sorted(builder, sorted);
	room = LESSER(room, buffer_limit(builder));
	builder->ids = builder->ids ? host_realloc(builder->ids, room * sizeof(int64_t))
								: host_alloc(room * sizeof(int64_t));
	builder->id_room = room;
}

static void
add_members(SetBuilder *builder, Set *set)
{
	int64_t ids[LIST_MAX];

	set_to_int64(set, ids);
	for (int64_t i = 0; i < set->cardinality; i++)
		builder_add_id(builder, ids[i]);
}

static void
drain_ranges(SetBuilder *builder)
{
	Blob sorted;
	Fault fault;

	if (builder->range_count == 0)
		return;
	if (!set_from_ranges(builder->ranges, builder->range_count, &sorted, &fault))
		host_raise(&fault);
	host_free(builder->ranges);
	builder->range_count = 0;
	add_sorted(builder, sorted);
}

static void
add_runs(SetBuilder *builder, Set *set)
{
	RunCursor cursor;
	IdRange run;

	for (run_cursor_start(&cursor, set); run_cursor_next(&cursor, &run);)
	{
		size_t count = builder->range_count++;

		if (count == 0)
			builder->ranges = host_alloc(sizeof(IdRange));
		else if ((count & (count - 1)) == 0)
			builder->ranges = host_realloc(builder->ranges, 2 * count * sizeof(IdRange));
		builder->ranges[count] = run;
		if (builder->range_count == BUFFER_RANGES)
			drain_ranges(builder);
	}
}

/* False if the set has to become a layer. */
static bool
absorb(SetBuilder *builder, Set *set)
{
	/* A window reads the result after each set, which would only have to be put together again. */
	bool may_wait = builder->op == BIT_OR && !builder->was_read;

	if (set->block_count == 0)
		return true;
	builder->was_read = false;
	if (!may_wait || (set->cardinality > LIST_MAX && set->size > FEW_RUNS_SIZE) ||
		(builder->bit_array && bit_array_covers(builder->bit_array, set_key_bounds(set))))
		return bit_array_takes(builder, set);
	if (set->cardinality <= LIST_MAX)
		add_members(builder, set);
	else
		add_runs(builder, set);
	return true;
}

void
builder_add_set(SetBuilder *builder, Set *set)
{
	const uint8_t *bytes = set_load(set);

	if (!absorb(builder, set))
		push_layer(builder, value_copy(bytes, set->size));
}

void
builder_take_set(SetBuilder *builder, Blob value)
{
	Set set;

	if (absorb(builder, set_of_value(&set, value)))
		value_free(value);
	else
		push_layer(builder, value);
}

static void
drain_buffers(SetBuilder *builder)
{
	Blob sorted;
	Set set;

	drain_ranges(builder);
	if (drain_buffer(builder, &sorted))
	{
		note_set(builder, set_of_value(&set, sorted));
		push_layer(builder, sorted);
	}
}

bool
builder_prepare_snapshot(SetBuilder *builder)
{
	drain_buffers(builder);

	/* A bit array is read whole for each snapshot, which the input in between must be worth. */
	if (!builder->bit_array || builder->layer_count > 0 ||
		bit_array_size(builder->bit_array) > builder->unseen * BIT_ARRAY_BYTES_PER_INPUT_BYTE)
		return false;
	builder->unseen = 0;
	bit_array_settle(builder->bit_array);
	return true;
}

Blob
builder_snapshot(const SetBuilder *builder)
{
	return bit_array_snapshot(builder->bit_array);
}

Blob
builder_result(SetBuilder *builder)
{
	drain_buffers(builder);

	/* Earlier input cannot pay for a bit array that the next result would finish at once. */
	builder->credit = 0;
	if (builder->bit_array)
		push_layer(builder, finish_bit_array(builder));
	if (builder->layer_count == 0)
		push_layer(builder, set_empty());
	while (builder->layer_count > 1)
		merge_top_layers(builder);
	builder->was_read = true;
	return builder->layers[0];
}

Blob
builder_finish(SetBuilder *builder)
{
	Blob result = builder_result(builder);

	host_free(builder->layers);
	builder_start(builder, builder->op);
	return result;
}
