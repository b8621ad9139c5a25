/*
 * items.c
 *		Reads the axes of items, and lends them buffers.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/index/exec/items.h"

#define CACHE_LINE 64

typedef struct ItemBuffer
{
	struct ItemBuffer *next;
	char room[CACHE_LINE + BATCH_ROOM * sizeof(uint64)];
} ItemBuffer;

void
items_start(Items *items, Scope *scope, uint32 count)
{
	Assert(count <= BATCH_ITEMS);
	memset(items, 0, offsetof(Items, axes));
	items->scope = scope;
	items->count = count;
	items->buffers = NULL;
}

void
items_of_batch(Items *items, Scope *scope, const Batch *batch)
{
	items_start(items, scope, batch->count);
	items->batch = batch;
}

const uint32 *
items_picked(Items *items, const uint32 *numbers)
{
	if (!items->picks)
		return numbers;

	uint32 *restrict out = items_buffer(items);
	const uint32 *picks = items->picks;

	for (size_t i = 0, count = items->count; i < count; i++)
		out[i] = numbers[picks[i]];
	return out;
}

void
items_pick(Items *items, Items *parent, const uint32 *picks, uint32 count)
{
	items_start(items, parent->scope, count);
	items->batch = parent->batch;
	items->buckets = parent->buckets;
	items->parent = parent;
	items->picks = picks;
	if (parent->weights)
		items->weights = items_picked(items, parent->weights);
}

void
items_pick_true(Items *items, Items *parent, Vector truths)
{
	uint32 *picks = items_buffer(parent);
	uint32 count = 0;

	for (uint32 i = 0; i < parent->count; i++)
	{
		picks[count] = i;
		count += vector_is_true(truths, i);
	}
	items_pick(items, parent, count == parent->count ? NULL : picks, count);
}

void
items_end(Items *items)
{
	while (items->buffers)
	{
		ItemBuffer *buffer = items->buffers;

		items->buffers = buffer->next;
		buffer->next = items->scope->free_buffers;
		items->scope->free_buffers = buffer;
	}
}

void *
items_buffer(Items *items)
{
	Scope *scope = items->scope;
	ItemBuffer *buffer = scope->free_buffers;

	if (buffer)
		scope->free_buffers = buffer->next;
	else
		buffer = MemoryContextAlloc(scope->run_memory, sizeof(ItemBuffer));
	buffer->next = items->buffers;
	items->buffers = buffer;
	return (void *) TYPEALIGN(CACHE_LINE, buffer->room);
}

static bool
axis_is_known(const Items *items, int axis)
{
	for (; items; items = items->parent)
		if (items->known_axes >> axis & 1)
			return true;
	return false;
}

static const uint32 *
read_axis(Items *items, int axis)
{
	bool is_lookup = axis >= COLUMNS_MAX && axis != AXIS_OF_ROWS;

	/* A lookup's keys are evaluated only for the items that ask for its entries. */
	if (items->parent && (!is_lookup || !items->picks || axis_is_known(items->parent, axis)))
		return items_picked(items, items_axis(items->parent, axis));

	uint32 *numbers = items_buffer(items);

	if (is_lookup)
	{
		LookupAccess *access = items->scope->lookups[axis - COLUMNS_MAX];

		access->find_entries(access, items, numbers);
	}
	else if (axis == AXIS_OF_ROWS)
		batch_rows(items->batch, numbers);
	else
		batch_codes(items->batch, items->scope->columns[axis], numbers);
	return numbers;
}

const uint32 *
items_axis(Items *items, int axis)
{
	if ((items->known_axes >> axis & 1) == 0)
		items_set_axis(items, axis, read_axis(items, axis));
	return items->axes[axis];
}

void
each_batch(Scope *scope, const Word *marks, int unnest, ItemsVisitor *visit, void *context)
{
	Batch *batch = palloc(sizeof(Batch));

	batch_start(batch, scope->rows, marks, unnest == NO_COLUMN ? NULL : scope->columns[unnest]);
	batch->limit = scope->batch_limit;
	while (batch_next(batch))
	{
		Items items;

		items_of_batch(&items, scope, batch);
		visit(context, &items);
		items_end(&items);
		MemoryContextReset(scope->batch_memory);
	}
	pfree(batch);
}
