/*
 * sketch.c
 *		Hashes each value of a key once in a segment, and combines the hashes row by row.
 */
#include "postgres.h"

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "index/tally.h"
#include "pg/index/exec/condition.h"
#include "pg/index/exec/groups/sketch.h"

#define COUNTERS_MAX (1 << 22)
#define COUNTERS_PER_GROUP 2

/* At most one counter in so many is above the threshold, so that the groups fit in memory. */
#define KEPT_SHARE 128

typedef struct KeyHashes
{
	int number;
	TallyKey classes;
	uint32 *hashes; /* by class */
} KeyHashes;

typedef struct Reading
{
	Sketch *sketch;
	KeyHashes *keys;
	Word *marks;
} Reading;

Sketch *
sketch_make(Pass *pass, const KeyLayout *layout, double groups)
{
	Sketch *sketch = palloc(sizeof(Sketch));
	size_t most = Min(get_hash_memory_limit() / 2 / sizeof(uint16), COUNTERS_MAX);

	*sketch = (Sketch){.pass = pass, .layout = layout, .batch = key_batch_make()};
	sketch->size = pg_prevpower2_32((uint32) Min(2 * COUNTERS_PER_GROUP * groups, most));
	sketch->counters = host_alloc(sketch->size * sizeof(uint16));
	return sketch;
}

void
sketch_clear(void *context)
{
	Sketch *sketch = context;

	memset(sketch->counters, 0, sketch->size * sizeof(uint16));
}

static inline uint32
class_of_code(TallyKey key, uint32 code)
{
	return key.buckets ? bucket_of_code(key.buckets, code) : code;
}

/* Evaluates the key only for values that the marked rows have, in the dictionary's order. */
static KeyHashes
hash_key(const Sketch *sketch, int key, const Word *marks)
{
	Scope *scope = &sketch->pass->pipeline->scope;
	List *term = list_make1(list_nth(sketch->pass->keys, key));
	int number = only_column(((Term *) linitial(term))->needs);
	Column *column = scope->columns[number];
	TallyKey classes = {column, bucketing_find(sketch->pass->by_keys[number], scope, marks)};
	uint32 *hashes = host_alloc(class_count(classes) * sizeof(uint32));
	Word *present = marked_codes(column, marks);
	MemoryContext caller = MemoryContextSwitchTo(scope->batch_memory);
	uint32 end = column->code_count;

	for (uint32 code = marks_next(present, 0, end); code < end;)
	{
		Items items;

		CHECK_FOR_INTERRUPTS();
		items_start(&items, scope, 0);

		uint32 *codes = items_buffer(&items);

		while (code < end && items.count < scope->batch_limit)
		{
			codes[items.count++] = code;
			code = classes.buckets ? classes.buckets->edges[class_of_code(classes, code) + 1]
								   : code + 1;
			code = marks_next(present, Min(code, end), end);
		}
		items_set_axis(&items, number, codes);
		keys_encode(&(KeyLayout){1, &sketch->layout->fields[key]}, field_values(term, &items),
					items.count, sketch->batch);
		for (uint32 i = 0; i < items.count; i++)
			hashes[class_of_code(classes, codes[i])] = sketch->batch->keys[i].hash;
		items_end(&items);
		MemoryContextReset(scope->batch_memory);
	}
	MemoryContextSwitchTo(caller);
	return (KeyHashes){number, classes, hashes};
}

static const uint32 *
counters_of(const Reading *reading, Items *items)
{
	uint32 *restrict places = memset(items_buffer(items), 0, items->count * sizeof(uint32));
	uint32 mask = reading->sketch->size - 1;

	for (int key = 0; key < reading->sketch->layout->count; key++)
	{
		KeyHashes own = reading->keys[key];
		const uint32 *codes = items_axis(items, own.number);

		for (uint32 i = 0; i < items->count; i++)
			places[i] =
				(places[i] * 0x9E3779B1U + own.hashes[class_of_code(own.classes, codes[i])]) & mask;
	}
	return places;
}

static void
count_items(void *context, Items *items)
{
	uint16 *counters = ((Reading *) context)->sketch->counters;
	const uint32 *places = counters_of(context, items);

	for (uint32 i = 0; i < items->count; i++)
		counters[places[i]] += counters[places[i]] < PG_UINT16_MAX;
}

static void
drop_items(void *context, Items *items)
{
	const Reading *reading = context;
	const uint16 *counters = reading->sketch->counters;
	const uint32 *places = counters_of(reading, items);
	const uint32 *rows = items_axis(items, AXIS_OF_ROWS);
	uint32 threshold = reading->sketch->threshold;

	for (uint32 i = 0; i < items->count; i++)
		reading->marks[rows[i] / 64] ^= (uint64) (counters[places[i]] <= threshold) << rows[i] % 64;
}

static void
read_segment(Sketch *sketch, Word *marks, ItemsVisitor *visit)
{
	Reading reading = {sketch, palloc(sketch->layout->count * sizeof(KeyHashes)), marks};

	for (int key = 0; key < sketch->layout->count; key++)
		reading.keys[key] = hash_key(sketch, key, marks);
	each_batch(&sketch->pass->pipeline->scope, marks, NO_COLUMN, visit, &reading);
}

void
sketch_count(void *sketch, Word *marks)
{
	read_segment(sketch, marks, count_items);
}

void
sketch_narrow(Sketch *sketch, Word *marks)
{
	read_segment(sketch, marks, drop_items);
}

void
sketch_exchange(Sketch *sketch, Team *team)
{
	uint16 *restrict counters = sketch->counters;
	uint32 size = sketch->size;
	const Span *posts = team_exchange(team, (Span){(uint8 *) counters, size * sizeof(uint16)});

	for (int rank = 0; rank < team->size; rank++)
	{
		const uint16 *restrict others = (const uint16 *) posts[rank].bytes;

		for (uint32 i = 0; i < size && rank != team->rank; i++)
			counters[i] = Min(counters[i] + others[i], PG_UINT16_MAX);
	}
}

/* The least value that at most so many counters are above. */
static uint32
value_below(const uint32 *histogram, int64 counters)
{
	uint32 value = PG_UINT16_MAX;

	while (value > 0 && (counters -= histogram[value]) >= 0)
		value--;
	return value;
}

bool
sketch_choose(Sketch *sketch, int64 wanted)
{
	uint32 *histogram = palloc0((PG_UINT16_MAX + 1) * sizeof(uint32));

	for (uint32 i = 0; i < sketch->size; i++)
		histogram[sketch->counters[i]]++;
	sketch->threshold = value_below(histogram, sketch->size / KEPT_SHARE);

	/* A counter has the rows of other groups too, perhaps as many as the threshold. */
	bool stand_out = value_below(histogram, wanted - 1) > 2 * sketch->threshold;

	pfree(histogram);
	return stand_out;
}
