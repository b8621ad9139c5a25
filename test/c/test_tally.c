/*
 * test_tally.c
 *		The way from rows to values: batches, buckets and tallies, against the model.
 */
#include "segment_model.h"

#include <stdlib.h>

#include "core/sort.h"
#include "index/code_gatherer.h"
#include "index/tally.h"
#include "set_model.h"

#define KEYS_MAX 3

/* A row's values; in the column that is unnested, one of its elements. */
typedef struct Item
{
	Value values[MODEL_COLUMNS];
} Item;

typedef struct Selection
{
	Segment *segment;
	Word *marks;
	Column *unnest;
	ModelColumn readable[3];
	uint32_t readable_count;
	Item *items;
	size_t count;
} Selection;

static Selection
selection_random(Table table, Segment *segment, bool unnests)
{
	ModelColumn lists = random_below(2) ? INTEGER_LISTS : STRING_LISTS;
	Selection chosen = {.segment = segment,
						.marks = marks_random(table.count),
						.unnest = unnests ? segment_column(segment, lists) : NULL,
						.readable = {INTEGERS, STRINGS, lists},
						.readable_count = 2 + unnests};
	size_t room = 0;

	MAKE_ROOM(chosen.items, room, 1);
	FOR_EACH_MARK (row, chosen.marks, 0, table.count)
	{
		const Cell *cells = table.rows[row].cells;

		for (uint32_t i = 0; i < (unnests ? cells[lists].count : 1); i++)
		{
			Item item = {{cells[INTEGERS].values[0], cells[STRINGS].values[0]}};

			if (unnests)
				item.values[lists] = cells[lists].values[i];
			MAKE_ROOM(chosen.items, room, chosen.count + 1);
			chosen.items[chosen.count++] = item;
		}
	}
	return chosen;
}

static void
check_batches(Selection chosen)
{
	uint32_t *codes = host_alloc(BATCH_ROOM * sizeof(uint32_t));
	Batch *batch = host_alloc(sizeof(Batch));
	size_t done = 0;

	for (batch_start(batch, chosen.segment->rows, chosen.marks, chosen.unnest); batch_next(batch);
		 done += batch->count)
	{
		CHECK(batch->count <= BATCH_ITEMS && done + batch->count <= chosen.count);
		for (uint32_t c = 0; c < chosen.readable_count; c++)
		{
			Column *column = segment_column(chosen.segment, chosen.readable[c]);
			uint32_t least;
			uint32_t greatest;

			batch_code_bounds(batch, column, &least, &greatest);
			batch_codes(batch, column, codes);
			for (uint32_t i = 0; i < batch->count; i++)
				CHECK(least <= codes[i] && codes[i] <= greatest &&
					  same_value(value_of_code(column, codes[i]),
								 chosen.items[done + i].values[chosen.readable[c]]));
		}
	}
	CHECK(done == chosen.count);
}

static void
batches_give_every_item_in_order(void)
{
	Table table = table_random(7000);
	Segment *segment = segment_of_table(table);

	for (int round = 0; round < 4; round++)
		check_batches(selection_random(table, segment, round % 2));
}

static void
marked_codes_are_found(void)
{
	Table table = table_random(7000);
	Segment *segment = segment_of_table(table);

	for (int round = 0; round < 8; round++)
	{
		Column *column = segment_column(segment, round % 2 ? INTEGERS : STRINGS);
		uint32_t *codes = packed_read_all(&column->codes);
		Word *marks = marks_random(table.count);
		Word *expected = marks_none(column->code_count);
		uint32_t low = UINT32_MAX;
		uint32_t high = 0;
		uint32_t least;
		uint32_t greatest;

		FOR_EACH_MARK (row, marks, 0, table.count)
		{
			bit_set(expected, codes[row]);
			if (code_is_null(column, codes[row]))
				continue;
			low = LESSER(low, codes[row]);
			high = GREATER(high, codes[row]);
		}
		CHECK(memcmp(marked_codes(column, marks), expected, marks_bytes(column->code_count)) == 0);
		CHECK(marked_code_bounds(column, marks, &least, &greatest) == (low <= high));
		CHECK(low > high || (least == low && greatest == high));
	}
}

/* Returns how many values it has added to "ids". */
static size_t
gather_marked(CodeGatherer *gatherer, Table table, Column *column, int64_t *ids)
{
	Word *marks = marks_random(table.count);
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t codes[BATCH_ROOM];
	size_t count = 0;

	FOR_EACH_MARK (row, marks, 0, table.count)
		if (!table.rows[row].cells[INTEGERS].values->is_null)
			ids[count++] = table.rows[row].cells[INTEGERS].values->number;
	for (batch_start(batch, table.count, marks, NULL); batch_next(batch);)
	{
		batch_codes(batch, column, codes);
		gatherer_add(gatherer, column, codes, batch->count);
	}
	return count;
}

static void
gathered_sets_have_the_marked_values(void)
{
	const size_t rounds = 4;
	const uint32_t rows_max = 5000;
	CodeGatherer gatherer = {0};
	int64_t *ids = host_alloc(rounds * (rows_max + 1) * sizeof(int64_t));
	size_t count = 0;

	for (size_t round = 0; round < rounds; round++)
	{
		Table table = table_random(rows_max);
		Column *column = segment_column(segment_of_table(table), INTEGERS);

		if (!gatherer_serves(column))
			continue;
		if (!gatherer_covers(&gatherer, column))
		{
			CHECK(value_holds(gatherer_take(&gatherer),
							  (Members){ids, sort_distinct_ids(ids, count)}));
			gatherer_fit(&gatherer, column);
			count = 0;
		}
		count += gather_marked(&gatherer, table, column, ids + count);
	}
	CHECK(value_holds(gatherer_take(&gatherer), (Members){ids, sort_distinct_ids(ids, count)}));
}

/* Rounds values down to a multiple of a power of two, as date_trunc does to days. */
typedef struct Rounding
{
	Column *column;
	int bits;
	uint32_t least; /* of the codes that it may be asked about */
	uint32_t greatest;
	uint32_t calls;
	const Word *present; /* if it is set, no other code may be asked about */
} Rounding;

static Value
rounded(Value value, int bits)
{
	return (Value){value.is_null, value.number >> bits};
}

static Likeness
round_alike(void *context, uint32_t first, uint32_t last)
{
	Rounding *rounding = context;

	CHECK(rounding->least <= first && first < last && last <= rounding->greatest);
	CHECK(!rounding->present ||
		  (bit_test(rounding->present, first) && bit_test(rounding->present, last)));
	rounding->calls++;
	return same_value(rounded(value_of_code(rounding->column, first), rounding->bits),
					  rounded(value_of_code(rounding->column, last), rounding->bits))
			   ? CODES_ALIKE
		   : rounding->present ? CODES_UNSAFE
							   : CODES_DIFFER;
}

static Rounding
rounding_random(Column *column, const Word *marks)
{
	Rounding rounding = {.column = column, .bits = (int) random_below(random_below(2) ? 12 : 64)};

	marked_code_bounds(column, marks, &rounding.least, &rounding.greatest);
	rounding.present = random_below(3) == 0 ? marked_codes(column, marks) : NULL;
	return rounding;
}

static void
buckets_hold_values_that_are_alike(void)
{
	Table table = table_random(7000);
	Column *column = segment_column(segment_of_table(table), INTEGERS);
	uint32_t *codes = packed_read_all(&column->codes);

	for (int round = 0; round < 4; round++)
	{
		Word *marks = marks_random(table.count);
		Rounding rounding = rounding_random(column, marks);
		Buckets *buckets = buckets_find(column, marks, round_alike, &rounding, UINT32_MAX);
		uint32_t calls = rounding.calls;

		CHECK(buckets && calls <= 2 * buckets->count * (column->codes.width + 1));
		FOR_EACH_MARK (row, marks, 0, table.count)
		{
			uint32_t bucket = bucket_of_code(buckets, codes[row]);
			Value standing = value_of_code(column, code_of_bucket(buckets, bucket));

			CHECK(bucket < buckets->count);
			CHECK(same_value(rounded(standing, rounding.bits),
							 rounded(table.rows[row].cells[INTEGERS].values[0], rounding.bits)));
		}
		CHECK(buckets_find(column, marks, round_alike, &rounding, calls));
		CHECK(calls == 0 || !buckets_find(column, marks, round_alike, &rounding, calls - 1));
	}
}

typedef struct Group
{
	Value keys[KEYS_MAX];
	uint64_t count;
} Group;

typedef struct Groups
{
	Group *items;
	size_t count;
	size_t room;
} Groups;

typedef struct Query
{
	uint32_t key_count;
	TallyKey keys[KEYS_MAX];
	ModelColumn columns[KEYS_MAX];
	int bits[KEYS_MAX];
} Query;

static Query
query_random(const Selection *chosen)
{
	Query query = {.key_count = random_below(2) ? 1 : random_below(KEYS_MAX + 1)};

	for (uint32_t i = 0; i < query.key_count; i++)
	{
		query.columns[i] = chosen->readable[random_below(chosen->readable_count)];

		Column *column = segment_column(chosen->segment, query.columns[i]);

		query.keys[i].column = column;
		if (column->stored.multiple || random_below(3) > 0)
			continue;

		Rounding rounding = rounding_random(column, chosen->marks);

		query.bits[i] = rounding.bits;
		query.keys[i].buckets =
			buckets_find(column, chosen->marks, round_alike, &rounding, UINT32_MAX);
	}
	while (tally_slot_count(query.keys, query.key_count) > TALLY_SLOTS_MAX)
		query.key_count--;
	return query;
}

static Group *
add_group(Groups *groups, uint64_t count)
{
	MAKE_ROOM(groups->items, groups->room, groups->count + 1);
	groups->items[groups->count] = (Group){.count = count};
	return &groups->items[groups->count++];
}

/* A group for each item. */
static Groups
groups_of_model(const Query *query, const Selection *chosen)
{
	Groups groups = {0};

	for (const Item *item = chosen->items; item < chosen->items + chosen->count; item++)
	{
		Group *group = add_group(&groups, 1);

		for (uint32_t i = 0; i < query->key_count; i++)
			group->keys[i] = rounded(item->values[query->columns[i]], query->bits[i]);
	}
	return groups;
}

static Groups
groups_of_tally(const Query *query, const Selection *chosen)
{
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t *counts = host_alloc(BATCH_ITEMS * sizeof(uint32_t));
	uint32_t *codes[KEYS_MAX];
	Groups groups = {0};

	for (int i = 0; i < KEYS_MAX; i++)
		codes[i] = host_alloc(BATCH_ITEMS * sizeof(uint32_t));
	batch_start(batch, chosen->segment->rows, chosen->marks, chosen->unnest);
	if (random_below(2))
		batch->list = list_few_rows(chosen->marks, batch->rows, batch->marked);

	Tally tally = tally_count(query->keys, query->key_count, batch);

	for (uint32_t count; (count = tally_next(&tally, BATCH_ITEMS, codes, counts)) > 0;)
		for (uint32_t slot = 0; slot < count; slot++)
		{
			Group *group = add_group(&groups, counts[slot]);

			for (uint32_t i = 0; i < query->key_count; i++)
				group->keys[i] =
					rounded(value_of_code(query->keys[i].column, codes[i][slot]), query->bits[i]);
		}
	return groups;
}

static int
compare_keys(const void *a, const void *b)
{
	for (int i = 0; i < KEYS_MAX; i++)
	{
		Value left = ((const Group *) a)->keys[i];
		Value right = ((const Group *) b)->keys[i];

		if (left.is_null != right.is_null)
			return left.is_null - right.is_null;
		if (left.number != right.number)
			return left.number < right.number ? -1 : 1;
	}
	return 0;
}

static Groups
merged(Groups parts)
{
	Groups groups = {.items = parts.items};

	if (parts.count > 0)
		qsort(parts.items, parts.count, sizeof(Group), compare_keys);
	for (size_t i = 0; i < parts.count; i++)
		if (groups.count > 0 && compare_keys(&groups.items[groups.count - 1], &parts.items[i]) == 0)
			groups.items[groups.count - 1].count += parts.items[i].count;
		else
			groups.items[groups.count++] = parts.items[i];
	return groups;
}

static void
tallies_agree(void)
{
	Table table = table_random(5000);
	Segment *segment = segment_of_table(table);

	for (int round = 0; round < 8; round++)
	{
		Selection chosen = selection_random(table, segment, random_below(3) == 0);
		Query query = query_random(&chosen);
		Groups actual = merged(groups_of_tally(&query, &chosen));
		Groups expected = merged(groups_of_model(&query, &chosen));

		CHECK(actual.count == expected.count);
		for (size_t i = 0; i < actual.count; i++)
			CHECK(compare_keys(&actual.items[i], &expected.items[i]) == 0 &&
				  actual.items[i].count == expected.items[i].count);
	}
}

int
main(void)
{
	check_run("batches give every item in order", batches_give_every_item_in_order, 12);
	check_run("marked codes are found", marked_codes_are_found, 12);
	check_run("gathered sets have the marked values", gathered_sets_have_the_marked_values, 20);
	check_run("buckets hold values that are alike", buckets_hold_values_that_are_alike, 12);
	check_run("tallies agree", tallies_agree, 24);
	return check_done();
}
