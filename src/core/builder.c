/*
 * builder.c
 *		Gathers ids and whole sets, in any order, into their union or their xor.
 *
 * What has been added is held in three places:
 *
 * - Single ids wait in a buffer, and are sorted into a set when it is full.
 * - Sets are stacked as layers, each less than half the size of the one below.  A layer that
 *	 breaks that rule is merged down, so a member takes part in a logarithmic number of merges.
 * - Once the members are dense enough for it, they move to a window: a plain bit array over their
 *	 range.  From then on an id in that range costs one bit operation, with no sort and no merge.
 *
 * Memory follows the result and not the input: at most three times the largest set on the way,
 * plus 16 MB.  That allows a window of twice the set, or a buffer and a sort of once the set each.
 */
#include "core/builder.h"

#include <string.h>

#include "core/writer.h"

/* Sizes more than double downwards, from 2 bytes to under 2^30, and one more is being added. */
#define LAYERS_MAX 32

/* Fewer ids are not worth a merge.  The most, with their sort, take 4 of the 16 MB. */
#define BUFFER_IDS_MIN 2048
#define BUFFER_IDS_MAX ((size_t) 256 * 1024)

/* The other 12 MB. */
#define WINDOW_ALLOWANCE ((size_t) 12 << 20)

/* Clearing and reading this many bytes of a window takes as long as sorting one byte of a set. */
#define WINDOW_BYTES_PER_INPUT_BYTE 32

/* Covers the latency of memory at a few cycles for each id. */
#define PREFETCH_DISTANCE 32

void
builder_start(SetBuilder *builder, BitOp op)
{
	*builder = (SetBuilder){.op = op, .first_key = KEY_END, .last_key = -KEY_END};
}

static void
merge_top_layers(SetBuilder *builder)
{
	Value *below = &builder->layers[builder->layer_count - 2];
	Set a;
	Set b;
	Value merged = set_combine(builder->op, set_of_value(&a, below[0]), set_of_value(&b, below[1]));

	value_free(below[0]);
	value_free(below[1]);
	below[0] = merged;
	builder->layer_count--;
	builder->largest_size = GREATER(builder->largest_size, merged.size);
}

static void
push_layer(SetBuilder *builder, Value layer)
{
	if (!builder->layers)
		builder->layers = host_alloc(LAYERS_MAX * sizeof(Value));
	builder->layers[builder->layer_count++] = layer;
	while (builder->layer_count > 1 && builder->layers[builder->layer_count - 2].size <=
										   2 * builder->layers[builder->layer_count - 1].size)
		merge_top_layers(builder);
}

/* Applies the ids that lie in the window, moves the others to the front, and counts those. */
ALWAYS_INLINE size_t
apply_ids(const Window *window, BitOp op, int64_t *ids, size_t count)
{
	uint64_t *words = window->words;
	uint64_t base = key_first_id(window->first_key);
	uint64_t bits = window->chunks * CHUNK_IDS;
	size_t outside = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t bit = (uint64_t) ids[i] - base;
		uint64_t ahead = (uint64_t) ids[LESSER(i + PREFETCH_DISTANCE, count - 1)] - base;

		__builtin_prefetch(&words[LESSER(ahead, bits) / 64], 1);
		if (LIKELY(bit < bits))
			words[bit / 64] = BIT_APPLY(op, words[bit / 64], UINT64_C(1) << (bit % 64));
		else
			ids[outside++] = ids[i];
	}
	return outside;
}

/* The set lies within the window, unless it is damaged. */
static void
apply_set(SetBuilder *builder, Set *set)
{
	const Window *window = &builder->window;
	SetCursor cursor;

	for (cursor_start(&cursor, set); !cursor_done(&cursor);
		 cursor_enter_block(&cursor, cursor.index + 1))
	{
		uint64_t chunk = (uint64_t) cursor.key - (uint64_t) window->first_key;

		if (cursor_in_list(&cursor) && builder->op == BIT_OR)
			apply_ids(window, BIT_OR, cursor.list, cursor.block.count);
		else if (cursor_in_list(&cursor))
			apply_ids(window, BIT_XOR, cursor.list, cursor.block.count);
		else if (chunk < window->chunks)
		{
			Container container = cursor_container(&cursor);

			container_apply(builder->op, window->words + chunk * CHUNK_WORDS, &container);
		}
	}
}

/* Stretches the window over all the keys seen, and moves the layers into it. */
static void
widen_window(SetBuilder *builder, uint64_t chunks)
{
	Window old = builder->window;
	uint64_t *words = old.words ? host_realloc(old.words, chunks * CHUNK_BYTES)
								: host_alloc(chunks * CHUNK_BYTES);
	uint64_t moved_by = old.words ? old.first_key - builder->first_key : 0;

	builder->window = (Window){words, builder->first_key, chunks};
	builder->credit = 0;
	for (uint64_t chunk = chunks; chunk-- > 0;)
	{
		uint64_t *to = words + chunk * CHUNK_WORDS;

		host_check_cancel();
		if (chunk - moved_by >= old.chunks)
			memset(to, 0, CHUNK_BYTES);
		else if (moved_by > 0)
			memcpy(to, to - moved_by * CHUNK_WORDS, CHUNK_BYTES);
	}
	while (builder->layer_count > 0)
	{
		Value layer = builder->layers[--builder->layer_count];
		Set set;

		apply_set(builder, set_of_value(&set, layer));
		value_free(layer);
	}
}

/* Does the window cover the set, after widening it if that pays in time and fits in memory? */
static bool
window_takes(SetBuilder *builder, Set *set)
{
	IdRange keys = set_key_bounds(set);
	const Window *window = &builder->window;

	builder->credit += set->size;
	builder->largest_size = GREATER(builder->largest_size, set->size);
	if (window->words && keys.first >= window->first_key &&
		keys.last < window->first_key + (int64_t) window->chunks)
		return true;
	builder->first_key = LESSER(builder->first_key, LESSER(keys.first, keys.last));
	builder->last_key = GREATER(builder->last_key, GREATER(keys.first, keys.last));

	uint64_t chunks = builder->last_key - builder->first_key + 1;
	size_t worthwhile =
		LESSER(builder->credit, builder->largest_size) * WINDOW_BYTES_PER_INPUT_BYTE;
	size_t affordable = 2 * builder->largest_size + WINDOW_ALLOWANCE;

	/* The first set may be the only one. */
	if ((!window->words && builder->layer_count == 0) ||
		chunks > LESSER(worthwhile, affordable) / CHUNK_BYTES)
		return false;
	widen_window(builder, chunks);
	return true;
}

static void
close_window(SetBuilder *builder)
{
	Window window = builder->window;
	SetWriter writer;

	writer_start(&writer, window.chunks * CHUNK_BYTES + directory_size(window.chunks));
	for (uint64_t chunk = 0; chunk < window.chunks; chunk++)
	{
		Container container = container_of_words(window.words + chunk * CHUNK_WORDS);

		host_check_cancel();
		writer_add_container(&writer, window.first_key + (int64_t) chunk, &container);
	}

	Value layer = writer_finish(&writer);

	host_free(window.words);
	builder->window = (Window){0};
	builder->credit = 0;
	push_layer(builder, layer);
}

/* Frees the buffer, before any merge needs the memory.  False if the window took every id. */
static bool
drain_buffer(SetBuilder *builder, Value *sorted)
{
	size_t count = builder->id_count;

	if (builder->window.words)
	{
		count = 0;
		for (size_t done = 0; done < builder->id_count; done += CHUNK_IDS)
		{
			int64_t *batch = builder->ids + done;
			size_t outside = apply_ids(&builder->window, BIT_OR, batch,
									   LESSER(builder->id_count - done, CHUNK_IDS));

			memmove(builder->ids + count, batch, outside * sizeof(int64_t));
			count += outside;
			host_check_cancel();
		}
	}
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
	Value sorted;
	Set set;

	if (room < buffer_limit(builder))
		room = GREATER(2 * room, 16);
	else if (drain_buffer(builder, &sorted))
	{
		if (window_takes(builder, set_of_value(&set, sorted)))
		{
			apply_set(builder, &set);
			value_free(sorted);
		}
		else
			push_layer(builder, sorted);
	}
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

void
builder_add_set(SetBuilder *builder, Set *set)
{
	const uint8_t *bytes = set_load(set);

	if (set->block_count == 0)
		return;
	if (builder->op == BIT_OR && set->cardinality <= LIST_MAX)
		add_members(builder, set);
	else if (window_takes(builder, set))
		apply_set(builder, set);
	else
		push_layer(builder, value_copy(bytes, set->size));
}

Value
builder_result(SetBuilder *builder)
{
	Value sorted;
	Set set;

	if (drain_buffer(builder, &sorted))
	{
		IdRange keys = set_key_bounds(set_of_value(&set, sorted));

		builder->first_key = LESSER(builder->first_key, keys.first);
		builder->last_key = GREATER(builder->last_key, keys.last);
		push_layer(builder, sorted);
	}
	if (builder->window.words)
		close_window(builder);
	if (builder->layer_count == 0)
		push_layer(builder, set_empty());
	while (builder->layer_count > 1)
		merge_top_layers(builder);
	return builder->layers[0];
}

Value
builder_finish(SetBuilder *builder)
{
	Value result = builder_result(builder);

	host_free(builder->layers);
	builder_start(builder, builder->op);
	return result;
}
