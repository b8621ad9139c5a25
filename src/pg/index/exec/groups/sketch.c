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

#define COUNTERS_AT_ONCE 8

typedef uint16 Counters
	__attribute__((vector_size(COUNTERS_AT_ONCE * sizeof(uint16)), aligned(2), may_alias));

/* Most counters are 0 or 1, so a histogram has several copies, lest they wait for one another. */
#define COPIES 4

typedef uint32 Frequency[COPIES];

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

	Assert(Min(groups, most) >= COUNTERS_AT_ONCE);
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

/* Marks for codes, of the classes that the marked rows have. */
static Word *
one_code_of_each_class(TallyKey key, const Word *marks)
{
	uint32 end = key.column->code_count;
	Word *present = marked_codes(key.column, marks);

	if (!key.buckets)
		return present;

	Word *firsts = marks_none(end);

	for (uint32 code = 0; (code = marks_next(present, code, end)) < end;)
	{
		bit_set(firsts, code);
		code = key.buckets->edges[bucket_of_code(key.buckets, code) + 1];
	}
	return firsts;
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
	Batch *batch = palloc(sizeof(Batch));

	batch_start(batch, column->code_count, one_code_of_each_class(classes, marks), NULL);
	batch->limit = scope->batch_limit;

	MemoryContext caller = MemoryContextSwitchTo(scope->batch_memory);

	while (batch_next(batch))
	{
		Items items;

		items_start(&items, scope, batch->count);

		uint32 *codes = items_buffer(&items);

		batch_rows(batch, codes);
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

/* A sum that wraps round becomes all ones. */
static void
add_counters(Counters *counters, const Counters *others, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		Counters sums = counters[i] + others[i];

		counters[i] = sums | (Counters) (sums < others[i]);
	}
}

void
sketch_exchange(Sketch *sketch, Team *team)
{
	const Span *posts =
		team_exchange(team, (Span){(uint8 *) sketch->counters, sketch->size * sizeof(uint16)});

	for (int rank = 0; rank < team->size; rank++)
		if (rank != team->rank)
			add_counters((Counters *) sketch->counters, (const Counters *) posts[rank].bytes,
						 sketch->size / COUNTERS_AT_ONCE);
}

/* The least value that at most so many counters are above. */
static uint32
value_below(const Frequency *histogram, int64 counters)
{
	uint32 value = PG_UINT16_MAX;

	for (; value > 0; value--)
	{
		for (size_t copy = 0; copy < COPIES; copy++)
			counters -= histogram[value][copy];
		if (counters < 0)
			break;
	}
	return value;
}

bool
sketch_choose(Sketch *sketch, int64 wanted)
{
	Frequency *histogram = palloc0((PG_UINT16_MAX + 1) * sizeof(Frequency));

	for (uint32 i = 0; i < sketch->size; i++)
		histogram[sketch->counters[i]][i % COPIES]++;
	sketch->threshold = value_below(histogram, sketch->size / KEPT_SHARE);

	/* A counter has the rows of other groups too, perhaps as many as the threshold. */
	bool stand_out = value_below(histogram, wanted - 1) > 2 * sketch->threshold;

	pfree(histogram);
	return stand_out;
}
