/*
 * fuzz_stored_segment.c
 *		Every way to read an index's segment, or a record of its log, given bytes that may be
 *		damaged.
 *
 * fuzz_stored_set.c says what is allowed.
 */
#include "fuzz.h"

#include "index/code_gatherer.h"
#include "index/derived_column.h"
#include "index/key_ranges.h"
#include "index/narrow.h"
#include "index/segment_check.h"
#include "index/tally.h"
#include "segment_model.h"

enum
{
	SMALL_SEGMENT, /* mostly headers, so that most mutations meet one */
	LARGE_SEGMENT,
	RECORD
};

const unsigned fuzz_variants = RECORD + 1;

void
fuzz_seed(Input *input)
{
	Table table = table_random(input->variant == LARGE_SEGMENT ? 2 * ZONE_ROWS : 20);
	RecordWriter record = {0};

	if (input->variant == RECORD)
	{
		row_write(table.rows, &record);
		input->first = (Blob){record.bytes, record.size};
		return;
	}

	Stream *stream = segment_of_table(table)->stream;

	input->first = (Blob){stream_bytes(stream), stream->size};
}

/* A few bytes can claim millions of equal elements. */
static Column *
opened(Segment *segment, ModelColumn number)
{
	Column *column = segment_column(segment, number);

	if (column->codes.count > VISITED_MAX || column->code_count > VISITED_MAX)
		fail(FAULT_LIMIT, "too many codes to visit");
	return column;
}

static Column *
any_plain(Segment *segment)
{
	return opened(segment, random_below(2) ? INTEGERS : STRINGS);
}

static Column *
any_multiple(Segment *segment)
{
	return opened(segment, random_below(2) ? INTEGER_LISTS : STRING_LISTS);
}

static void
narrow(Segment *segment, Word *marks)
{
	for (ModelColumn number = 0; number < MODEL_COLUMNS; number++)
	{
		Column *column = opened(segment, number);
		uint32_t first = random_below(column->code_count + 1);
		CodeSet codes = code_set_of_range(first, LESSER(first + 1, column->code_count));

		if (random_below(2))
			code_set_add(&codes, first + 2, random_below(column->code_count + 1));
		narrow_to_codes(column, codes, marks_copy(marks, segment->rows));
		narrow_from_codes(column, codes, marks_copy(marks, segment->rows));
	}

	Column *plain = any_plain(segment);

	narrow_to_marked_codes(plain, marks_random(GREATER(plain->code_count, 1)),
						   marks_copy(marks, segment->rows));
	narrow_to_empty_lists(any_multiple(segment), marks_copy(marks, segment->rows));
	narrow_to_null_lists(any_multiple(segment), random_below(2), marks);
}

static void
find_members(Segment *segment, Word *marks)
{
	Column *column = opened(segment, random_below(2) ? INTEGERS : INTEGER_LISTS);
	Set *members = open_whole(members_store(members_random(20)));

	narrow_to_codes(column, code_set_of_members(column, members), marks);
}

static void
list_tids(Segment *segment, Word *marks)
{
	uint32_t rows[1 << TID_OFFSET_BITS];
	uint32_t offsets[1 << TID_OFFSET_BITS];
	Tid tids[1 << TID_OFFSET_BITS];
	uint32_t index = 0;
	TidMap map;

	tid_map_open(&map, segment);
	for (uint32_t row = 0; (row = marks_next(marks, row, segment->rows)) < segment->rows;)
	{
		index = tid_map_find_row(&map, row, index);

		BlockRows block = tid_map_block(&map, index);

		tid_map_tids(&map, rows, tid_map_offsets(&map, block, marks, rows, offsets), tids);
		row = GREATER(block.end, row + 1);
	}
}

/* Enough reads in no order make it copy the dictionary. */
static void
read_strings(Segment *segment, Word *marks)
{
	Column *column = opened(segment, STRINGS);

	(void) marks;
	for (int i = 0; i < 200 && column->stored.value_count > 0; i++)
	{
		Span value = column_bytes(column, random_below(column->stored.value_count));

		host_free(memcpy(host_alloc(value.size + 1), value.bytes, value.size));
	}
}

static Likeness
alike_by_fours(void *context, uint32_t first, uint32_t last)
{
	(void) context;
	return first / 4 == last / 4 ? CODES_ALIKE : first % 2 ? CODES_UNSAFE : CODES_DIFFER;
}

static void
count_groups(Segment *segment, Word *marks)
{
	Column *unnest = random_below(2) ? any_multiple(segment) : NULL;
	TallyKey keys[] = {{unnest ? unnest : any_plain(segment), NULL}, {any_plain(segment), NULL}};
	uint32_t key_count = 1 + random_below(2);
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t first[BATCH_ITEMS];
	uint32_t second[BATCH_ITEMS];
	uint32_t *codes[] = {first, second};
	uint32_t counts[BATCH_ITEMS];

	if (random_below(2))
		keys[1].buckets = buckets_find(keys[1].column, marks, alike_by_fours, NULL, 1000);
	if (tally_slot_count(keys, key_count) > VISITED_MAX)
		fail(FAULT_LIMIT, "too many slots to visit");
	batch_start(batch, segment->rows, marks, unnest);

	Tally tally = tally_count(keys, key_count, batch);

	for (uint32_t count; (count = tally_next(&tally, BATCH_ITEMS, codes, counts)) > 0;)
		for (uint32_t key = 0; key < key_count; key++)
			for (uint32_t i = 0; i < count; i++)
				REQUIRE(codes[key][i] <= keys[key].column->codes.max);
	marked_codes(any_plain(segment), marks);
}

static void
gather(Segment *segment, Word *marks)
{
	Column *column = opened(segment, INTEGERS);
	CodeGatherer gatherer = {0};
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t codes[BATCH_ROOM];

	if (!gatherer_serves(column))
		return;
	gatherer_fit(&gatherer, column);
	for (batch_start(batch, segment->rows, marks, NULL); batch_next(batch);)
	{
		batch_codes(batch, column, codes);
		gatherer_add(&gatherer, column, codes, batch->count);
	}
	gatherer_take(&gatherer);
}

static void
add_coded_row(void *coded, uint32_t row, RowCodes codes)
{
	for (uint32_t i = 0; i < codes.count; i++)
		coded_rows_add(coded, row, codes.codes[i]);
}

static void
read_derived(Column *column, const Word *marks)
{
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t codes[BATCH_ROOM];

	batch_start(batch, column->rows, marks, column->stored.multiple ? column : NULL);
	while (batch_next(batch))
	{
		batch_codes(batch, column, codes);
		for (uint32_t i = 0; i < batch->count; i++)
			REQUIRE(codes[i] < column->code_count);
	}
}

/* The lists of strings stand for the keys of documents. */
static void
read_documents(Segment *segment, Word *marks)
{
	Column *keys = opened(segment, STRING_LISTS);
	uint8_t byte = (uint8_t) random_below(256);
	CodeRange range = codes_with_prefix(keys, (Span){&byte, random_below(2)});
	CodedRows coded = {0};

	narrow_to_range(keys, range, marks_copy(marks, segment->rows));
	if (postings_derive_faster(keys, range, segment->rows))
		read_derived(derive_from_postings(keys, range), marks);
	each_row_with_keys(keys, marks, range, codes_of_key(keys, (Span){&byte, 1}), add_coded_row,
					   &coded);
	read_derived(derive_multiple_column(segment->rows, keys->code_count, &coded), marks);
}

static void
verify(Segment *segment, Word *marks)
{
	(void) marks;
	for (ModelColumn number = 0; number < MODEL_COLUMNS; number++)
		column_check(opened(segment, number));
}

static void
merge(Segment *segment, Word *marks)
{
	Build *build = build_start(SEGMENT_ROWS_MAX, SIZE_MAX);

	for (ModelColumn number = 0; number < MODEL_COLUMNS; number++)
		opened(segment, number);
	segment_builder_add_rows(&build->builder, segment, marks);
	segment_builder_finish(&build->builder);
}

typedef struct Reading
{
	Blob bytes;
	void (*operation)(Segment *segment, Word *marks);
} Reading;

static void
read_segment(void *argument)
{
	const Reading *reading = argument;
	Segment segment;

	segment_open(&segment, strict_stream(reading->bytes.bytes, reading->bytes.size), model_shapes,
				 MODEL_COLUMNS);
	if (segment.rows > VISITED_MAX)
		fail(FAULT_LIMIT, "too many rows to visit");
	reading->operation(&segment,
					   random_below(2) ? marks_all(segment.rows) : marks_random(segment.rows));
}

static void
read_record(void *argument)
{
	const Reading *reading = argument;
	Build *build = build_start(SEGMENT_ROWS_MAX, SIZE_MAX);

	segment_builder_add_record(&build->builder, (Span){reading->bytes.bytes, reading->bytes.size});
	segment_builder_finish(&build->builder);
}

static bool
succeeds(void (*work)(void *), Reading reading)
{
	const Fault *fault = host_try(work, &reading);

	REQUIRE(!fault || fault->kind == FAULT_INDEX || fault->kind == FAULT_LIMIT);
	host_reset();
	return !fault;
}

bool
fuzz_run(const Input *input)
{
	static void (*const operations[])(Segment *, Word *) = {narrow,         find_members, list_tids,
															read_strings,   count_groups, gather,
															read_documents, verify,       merge};
	bool any_succeeded = false;

	if (input->variant == RECORD)
		return succeeds(read_record, (Reading){input->first, NULL});
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		any_succeeded |= succeeds(read_segment, (Reading){input->first, operations[i]});
	return any_succeeded;
}
