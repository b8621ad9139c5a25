/*
 * test_segment.c
 *		Building, merging and checking segments, and the map of their rows, against the model.
 */
#include "segment_model.h"

#include "index/row_reader.h"
#include "index/segment_check.h"

static uint32_t *
random_order(uint32_t count)
{
	uint32_t *order = host_alloc(count * sizeof(uint32_t));
	uint32_t reach = random_below(3) == 0 ? 1 : random_below(2) ? 3 : count;

	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t other = i - random_below(LESSER(reach, i + 1));

		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

static void
build_in_any_order(Build *build, Table table)
{
	uint32_t *order = random_order(table.count);
	RecordWriter record = {0};

	for (uint32_t i = 0; i < table.count; i++)
	{
		row_write(&table.rows[order[i]], &record);
		segment_builder_add_record(&build->builder, record_span(&record));
	}
	segment_builder_finish(&build->builder);
}

static uint32_t
row_of_tid(Table table, Tid tid)
{
	uint32_t low = 0;

	for (uint32_t high = table.count - 1; low < high;)
		if (table.rows[(low + high) / 2].tid < tid)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	CHECK(table.rows[low].tid == tid);
	return low;
}

/* Each row of the segment is one of the table's that is still in "unmet", and is taken from it. */
static void
meet_rows(Segment *segment, Table table, Word *unmet)
{
	RowReader *readers = host_alloc(MODEL_COLUMNS * sizeof(RowReader));
	Tid *tids = segment_tids(segment);
	RecordWriter actual = {0};
	RecordWriter expected = {0};

	for (ModelColumn column = 0; column < MODEL_COLUMNS; column++)
	{
		row_reader_start(&readers[column], segment_column(segment, column));
		column_check(readers[column].column);
	}
	for (uint32_t row = 0; row < segment->rows; row++)
	{
		uint32_t source = row_of_tid(table, tids[row]);

		CHECK(bit_test(unmet, source) && (row == 0 || tids[row - 1] < tids[row]));
		marks_remove(unmet, source);
		row_to_record(readers, MODEL_COLUMNS, row, tids[row], &actual);
		row_write(&table.rows[source], &expected);
		CHECK(actual.size == expected.size &&
			  memcmp(actual.bytes, expected.bytes, actual.size) == 0);
	}
	host_free(readers);
}

static void
check_build_holds(const Build *build, Table table, Word *rows)
{
	for (size_t i = 0; i < build->count; i++)
	{
		CHECK(build->segments[i].rows <= build->builder.row_limit);
		meet_rows(&build->segments[i], table, rows);
	}
	CHECK(!marks_any(rows, table.count));
}

static bool
same_stream(Stream *a, Stream *b)
{
	return a->size == b->size && memcmp(stream_bytes(a), stream_bytes(b), a->size) == 0;
}

static void
rows_come_back(void)
{
	Table table = table_random(5000);
	Build *build = build_start(SEGMENT_ROWS_MAX, SIZE_MAX);

	build_in_any_order(build, table);
	check_build_holds(build, table, marks_all(table.count));
	CHECK(build->count == 1);
	CHECK(same_stream(build->segments->stream, segment_of_table(table)->stream));
}

static void
dictionaries_ascend(void)
{
	Segment *segment = segment_of_table(table_random(1500));

	for (ModelColumn number = 0; number < MODEL_COLUMNS; number++)
	{
		Column *column = segment_column(segment, number);
		uint32_t count = column->stored.value_count;

		for (uint32_t code = 1; code < count; code++)
			CHECK(value_of_code(column, code - 1).number < value_of_code(column, code).number);
		if (!model_shapes[number].integers || count == 0)
			continue;
		CHECK(column_integer_rank(column, INT64_MIN) == 0);

		/* The first of these are read from the page, and the later ones from a loaded copy. */
		for (uint32_t i = 0; i < 10 + count / 4; i++)
		{
			uint32_t code = random_below(count);
			int64_t value;

			column_integers(column, &code, 1, &value);
			CHECK(value == column_integer(column, code));
			CHECK(column_integer_rank(column, value) == code);
			CHECK(value == INT64_MAX || column_integer_rank(column, value + 1) == code + 1);
		}
	}
}

static void
merges_keep_the_marked_rows(void)
{
	Table table = table_random(3000);
	uint32_t limit = 1 + table.count / 12 + random_below(table.count / 2 + 1);
	Build *parts = build_start(limit, SIZE_MAX);
	Build *merged = build_start(random_below(2) ? SEGMENT_ROWS_MAX : 50 + random_below(limit),
								random_below(4) ? SIZE_MAX : 100000);
	Word *kept = marks_none(table.count);

	build_in_any_order(parts, table);
	CHECK(parts->count == (table.count + limit - 1) / limit);
	check_build_holds(parts, table, marks_all(table.count));
	for (size_t i = 0; i < parts->count; i++)
	{
		Segment *part = &parts->segments[i];
		Word *live = marks_random(part->rows);
		Tid *tids = segment_tids(part);

		FOR_EACH_MARK (row, live, 0, part->rows)
			bit_set(kept, row_of_tid(table, tids[row]));
		segment_builder_add_rows(&merged->builder, part, live);
	}
	segment_builder_finish(&merged->builder);
	check_build_holds(merged, table, kept);
}

static void
discard_page(StreamWriter *writer, const uint8_t *bytes, uint32_t size)
{
	(void) writer;
	(void) bytes;
	(void) size;
}

static void
discard_segment(SegmentBuilder *builder)
{
	StreamWriter writer = {.emit = discard_page};

	segment_builder_write(builder, &writer);
}

/* The limit is the least that maintenance_work_mem can be.  An array may just have doubled. */
static void
memory_stays_near_its_limit(void)
{
	size_t limit = (size_t) 1 << 20;
	Table table = table_random(2000);
	Build *build = build_start(SEGMENT_ROWS_MAX, limit);
	RecordWriter record = {0};

	build->builder.full = discard_segment;
	MAKE_ROOM(record.bytes, record.room, limit);

	size_t before = host_memory_in_use();

	for (uint32_t i = 0; build->builder.segments_written < 2; i++)
	{
		Row row = table.rows[i % table.count];

		row.tid = i ^ 1;
		row_write(&row, &record);
		segment_builder_add_record(&build->builder, record_span(&record));
	}
	CHECK(host_memory_peak() - before > limit / 4);
	CHECK(host_memory_peak() - before < limit * 2 + record.size);
	CHECK(host_memory_in_use() == before);
}

static void
skipped_columns_leave_the_others_alone(void)
{
	Table table = table_random(500);
	Build *build = build_start(SEGMENT_ROWS_MAX, SIZE_MAX);
	ModelColumn kept = random_below(MODEL_COLUMNS);
	RowReader reader;

	build->builder.skipped = random_word() & ~(UINT32_C(1) << kept);
	build_in_any_order(build, table);
	row_reader_start(&reader, segment_column(build->segments, kept));
	for (uint32_t i = 0; i < table.count; i++)
	{
		uint32_t row = random_below(table.count);
		RowCodes codes = row_reader_read(&reader, row);
		Cell cell = table.rows[row].cells[kept];

		CHECK(codes.is_null == cell.is_null && codes.count == cell.count);
		for (uint32_t j = 0; j < cell.count; j++)
			CHECK(same_value(value_of_code(reader.column, codes.codes[j]), cell.values[j]));
	}
}

static void
build_table(void *table)
{
	segment_of_table(*(Table *) table);
}

static void
a_row_twice_is_refused(void)
{
	Table table = table_random(100);

	if (table.count == 1)
		return;
	table.rows[1 + random_below(table.count - 1)].tid = table.rows[0].tid;

	const Fault *fault = host_try(build_table, &table);

	CHECK(fault && fault->kind == FAULT_INDEX && strstr(fault->message, "twice"));
}

static void
the_map_gives_each_marked_tid(void)
{
	Table table = table_random(2500);
	Segment *segment = segment_of_table(table);
	Word *marks = marks_random(table.count);
	uint32_t rows[1 << TID_OFFSET_BITS];
	uint32_t offsets[1 << TID_OFFSET_BITS];
	uint32_t index = 0;
	TidMap map;

	tid_map_open(&map, segment);
	CHECK(segment_last_block(segment) == tid_block(table.rows[table.count - 1].tid));
	for (uint32_t row = marks_next(marks, 0, table.count); row < table.count;)
	{
		index = tid_map_find_row(&map, row, index);

		BlockRows block = tid_map_block(&map, index);
		uint32_t count = tid_map_offsets(&map, block, marks, rows, offsets);

		CHECK(count > 0);
		for (uint32_t i = 0; i < count; i++, row = marks_next(marks, row + 1, table.count))
			CHECK(rows[i] == row && tid_make(block.block, offsets[i]) == table.rows[row].tid);
		CHECK(row >= block.end);
	}
}

static void
the_map_gives_the_tids_of_listed_rows(void)
{
	Table table = table_random(2500);
	Word *marks = marks_random(table.count);
	uint32_t *rows = host_alloc(2 * sizeof(uint32_t) * table.count);
	Tid *tids = host_alloc(2 * sizeof(Tid) * table.count);
	uint32_t count = 0;
	TidMap map;

	FOR_EACH_MARK (row, marks, 0, table.count)
		for (uint64_t times = 1 + random_below(2); times > 0; times--)
			rows[count++] = row;
	tid_map_open(&map, segment_of_table(table));
	tid_map_tids(&map, rows, count, tids);
	for (uint32_t i = 0; i < count; i++)
		CHECK(tids[i] == table.rows[rows[i]].tid);
}

/* Reads in order leave a dictionary in its pages, and reads in no order bring it into memory. */
static void
a_copied_dictionary_has_the_same_values(void)
{
	Column *column;

	do
		column = segment_column(segment_of_table(table_random(4000)), STRINGS);
	while (column->values.max < 3 * STREAM_PAGE_BYTES);

	uint32_t count = column->stored.value_count;
	int64_t *numbers = host_alloc(count * sizeof(int64_t));
	uint32_t *codes = random_order(count + 1);
	Span *spans = host_alloc((count + 1) * sizeof(Span));

	for (uint32_t code = 0; code < count; code++)
		numbers[code] = value_of_code(column, code).number;
	CHECK(!column->has_bytes);
	for (uint32_t i = 0; i < 2000; i++)
	{
		uint32_t code = random_below(count);

		CHECK(value_of_code(column, code).number == numbers[code]);
	}
	CHECK(column->has_bytes);
	column_spans(column, codes, count + 1, spans);
	for (uint32_t i = 0; i <= count; i++)
		if (code_is_null(column, codes[i]))
			CHECK(spans[i].size == 0);
		else
		{
			Span value = column_bytes(column, codes[i]);

			CHECK(value_of_code(column, codes[i]).number == numbers[codes[i]]);
			CHECK(spans[i].bytes == value.bytes && spans[i].size == value.size);
		}
}

typedef struct Damage
{
	Segment *sound;
	ModelColumn column;
	uint64_t bit;
} Damage;

static void
check_damaged_column(void *argument)
{
	const Damage *damage = argument;
	uint8_t *bytes = stream_bytes(damage->sound->stream);
	Segment segment;

	bytes[damage->bit / 8] ^= 1 << damage->bit % 8;
	segment_open(&segment, strict_stream(bytes, damage->sound->stream->size), model_shapes,
				 MODEL_COLUMNS);
	column_check(segment_column(&segment, damage->column));
}

static void
check_is_found(Damage damage, uint64_t bit)
{
	damage.bit = bit;

	const Fault *fault = host_try(check_damaged_column, &damage);

	CHECK(fault && fault->kind == FAULT_INDEX && strstr(fault->hint, "REINDEX"));
}

/* Makes one of the first numbers of an array smaller, which no reader can put right. */
static void
check_loss_is_found(Damage damage, const Packed *packed, uint32_t index)
{
	uint64_t number = index < packed->count ? packed_get(packed, index) : 0;

	if (number > 0 && index < packed->first_page_groups * 64)
		check_is_found(damage, (uint64_t) packed->offset * 8 + (uint64_t) index * packed->width +
								   __builtin_ctzll(number));
}

static void
damage_is_found(void)
{
	Damage damage = {.sound = segment_of_table(table_random(2500))};

	for (damage.column = 0; damage.column < MODEL_COLUMNS; damage.column++)
	{
		Column *column = segment_column(damage.sound, damage.column);
		uint32_t codes = GREATER(column->code_count, 1);
		uint64_t postings =
			column->posting_ends.count > 0 ? packed_get(&column->posting_ends, 0) : 0;

		check_loss_is_found(damage, &column->packed_zones, 1);
		check_loss_is_found(damage, &column->counts, random_below(codes));
		check_loss_is_found(damage, &column->posting_ends, random_below(codes));
		if (column->counts.count > 0)
			check_loss_is_found(damage, &column->codes, random_below(column->rows));
		if (postings > 0)
			check_is_found(damage, (uint64_t) column->stored.postings_offset * 8 +
									   random_below(postings * 8));
	}
}

int
main(void)
{
	check_run("rows come back, in whatever order they came", rows_come_back, 16);
	check_run("dictionaries ascend", dictionaries_ascend, 16);
	check_run("merges keep the marked rows", merges_keep_the_marked_rows, 16);
	check_run("memory stays near its limit", memory_stays_near_its_limit, 4);
	check_run("skipped columns leave the others alone", skipped_columns_leave_the_others_alone, 12);
	check_run("a row twice is refused", a_row_twice_is_refused, 5);
	check_run("the map gives each marked TID", the_map_gives_each_marked_tid, 20);
	check_run("the map gives the TIDs of listed rows", the_map_gives_the_tids_of_listed_rows, 20);
	check_run("a copied dictionary is the same", a_copied_dictionary_has_the_same_values, 4);
	check_run("damage is found", damage_is_found, 12);
	return check_done();
}
