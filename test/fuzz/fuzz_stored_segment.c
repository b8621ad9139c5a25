/*
 * fuzz_stored_segment.c
 *		Every way to read an index's segment, or a record of its log, given bytes that may be
 *		damaged.
 *
 * fuzz_stored_set.c says what is allowed.
 */
#include "fuzz.h"

#include "index/code_gatherer.h"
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
	uint32_t index = 0;
	TidMap map;

	tid_map_open(&map, segment);
	for (uint32_t row = 0; (row = marks_next(marks, row, segment->rows)) < segment->rows;)
	{
		index = tid_map_find_row(&map, row, index);

		BlockRows block = tid_map_block(&map, index);

		tid_map_offsets(&map, block, marks, rows, offsets);
		row = GREATER(block.end, row + 1);
	}
}

static bool
alike_by_fours(void *context, uint32_t first, uint32_t last)
{
	(void) context;
	return first / 4 == last / 4;
}

static void
count_groups(Segment *segment, Word *marks)
{
	Column *unnest = random_below(2) ? any_multiple(segment) : NULL;
	TallyKey keys[] = {{unnest ? unnest : any_plain(segment), NULL}, {any_plain(segment), NULL}};
	Measure measure = {.kind = random_below(2) ? MEASURE_LEAST : MEASURE_CODE_SUM,
					   .column = any_plain(segment)};
	Tally *tally = host_alloc(sizeof(Tally));
	uint32_t codes[COUNT_OF(keys)];

	if (random_below(2))
		keys[1].buckets = buckets_find(keys[1].column, marks, alike_by_fours, NULL, 1000);
	*tally = (Tally){.keys = keys,
					 .key_count = 1 + random_below(2),
					 .measures = &measure,
					 .measure_count = random_below(2)};
	tally_start(tally, segment->rows, marks, unnest);
	while (!tally_is_full(tally) && tally_next(tally))
		;
	tally_settle(tally);
	for (uint32_t slot = 0; slot < tally->slot_count; slot++)
		if (tally->counts[slot] > 0)
		{
			tally_slot_codes(tally, slot, codes);
			for (uint32_t i = 0; i < tally->key_count; i++)
				REQUIRE(codes[i] <= keys[i].column->codes.max);
		}
	marked_codes(any_plain(segment), marks);
}

static void
gather(Segment *segment, Word *marks)
{
	CodeGatherer gatherer = {.column = opened(segment, INTEGERS)};
	Batch *batch = host_alloc(sizeof(Batch));

	if (!gatherer_serves(gatherer.column))
		return;
	for (batch_start(batch, segment->rows, marks, NULL); batch_next(batch);)
		gatherer_add(&gatherer, batch);
	gatherer_take(&gatherer);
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
	static void (*const operations[])(Segment *, Word *) = {
		narrow, find_members, list_tids, count_groups, gather, verify, merge};
	bool any_succeeded = false;

	if (input->variant == RECORD)
		return succeeds(read_record, (Reading){input->first, NULL});
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		any_succeeded |= succeeds(read_segment, (Reading){input->first, operations[i]});
	return any_succeeded;
}
