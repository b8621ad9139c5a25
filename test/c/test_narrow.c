/*
 * test_narrow.c
 *		The way from values to rows: sets of codes, and the marks that they leave, against the
 *		model.
 */
#include "segment_model.h"

#include "index/narrow.h"
#include "set_model.h"

static bool
set_has_code(CodeSet set, uint32_t code)
{
	for (size_t i = 0; i < set.count; i++)
		if (set.ranges[i].first <= code && code < set.ranges[i].end)
			return true;
	return false;
}

static CodeSet
well_formed(CodeSet set)
{
	for (size_t i = 0; i < set.count; i++)
		CHECK(set.ranges[i].first < set.ranges[i].end &&
			  (i == 0 || set.ranges[i - 1].end < set.ranges[i].first));
	return set;
}

/* Single codes or ranges; one, or several; or all but those. */
static CodeSet
code_set_random(uint32_t end)
{
	uint32_t count = random_below(2) ? 1 : random_below(8);
	bool single = random_below(2);
	CodeSet set = {0};

	for (uint32_t i = 0, first = 0; i < count; i++)
	{
		first += random_below(end / count + 1) * (random_below(4) > 0);

		uint32_t last = first + (single ? 0 : random_below(end / count + 1));

		code_set_add(&set, first, LESSER(last + 1, end));
	}
	return well_formed(random_below(4) ? set : code_set_complement(set, end));
}

static void
sets_of_codes_combine(void)
{
	uint32_t end = random_below(100);
	CodeSet a = code_set_random(100);
	CodeSet b = code_set_random(100);
	CodeSet both = well_formed(code_set_intersection(a, b));
	CodeSet rest = well_formed(code_set_complement(a, end));

	for (uint32_t code = 0; code <= 100; code++)
	{
		CHECK(set_has_code(both, code) == (set_has_code(a, code) && set_has_code(b, code)));
		CHECK(set_has_code(rest, code) == (code < end && !set_has_code(a, code)));
	}
}

/* The ranges of a set as values, so that a row is judged without its codes. */
typedef struct ValueSet
{
	bool has_null;
	size_t count;
	IdRange ranges[10];
} ValueSet;

static ValueSet
values_of_codes(Column *column, CodeSet codes)
{
	ValueSet set = {.has_null = set_has_code(codes, column->stored.value_count)};

	codes = code_set_intersection(codes, code_set_of_range(0, column->stored.value_count));
	for (; set.count < codes.count; set.count++)
		set.ranges[set.count] =
			(IdRange){value_of_code(column, codes.ranges[set.count].first).number,
					  value_of_code(column, codes.ranges[set.count].end - 1).number};
	return set;
}

static bool
cell_meets(Cell cell, const ValueSet *set)
{
	for (const Value *value = cell.values; value < cell.values + cell.count; value++)
	{
		if (value->is_null && set->has_null)
			return true;
		for (size_t i = 0; !value->is_null && i < set->count; i++)
			if (set->ranges[i].first <= value->number && value->number <= set->ranges[i].last)
				return true;
	}
	return false;
}

static void
check_narrowing(Table table, ModelColumn number, Column *column)
{
	CodeSet codes = code_set_random(column->code_count);
	ValueSet values = values_of_codes(column, codes);
	Word *marks = random_below(2) ? marks_random(table.count) : marks_all(table.count);
	Word *kept = marks_copy(marks, table.count);
	Word *others = marks_copy(marks, table.count);

	narrow_to_codes(column, codes, kept);
	narrow_from_codes(column, codes, others);
	for (uint32_t row = 0; row < marks_words(table.count) * 64; row++)
	{
		bool marked = bit_test(marks, row);
		bool meets = marked && cell_meets(table.rows[row].cells[number], &values);

		CHECK(bit_test(kept, row) == meets && bit_test(others, row) == (marked && !meets));
	}
}

static void
codes_narrow_the_marks(void)
{
	Table table = table_random(9000);
	Segment *segment = segment_of_table(table);

	for (int round = 0; round < 8; round++)
		for (ModelColumn number = 0; number < MODEL_COLUMNS; number++)
			check_narrowing(table, number, segment_column(segment, number));
}

static void
marked_codes_narrow_the_marks(void)
{
	Table table = table_random(9000);
	Segment *segment = segment_of_table(table);

	for (int round = 0; round < 8; round++)
	{
		Column *column = segment_column(segment, round % 2 ? INTEGERS : STRINGS);
		uint32_t *codes = packed_read_all(&column->codes);
		Word *members = marks_random(column->code_count);
		Word *marks = marks_random(table.count);
		Word *kept = marks_copy(marks, table.count);

		narrow_to_marked_codes(column, members, kept);
		for (uint32_t row = 0; row < marks_words(table.count) * 64; row++)
			CHECK(bit_test(kept, row) == (bit_test(marks, row) && bit_test(members, codes[row])));
	}
}

static void
lengths_narrow_the_marks(void)
{
	Table table = table_random(2500);
	Segment *segment = segment_of_table(table);

	for (ModelColumn number = INTEGER_LISTS; number <= STRING_LISTS; number++)
	{
		Column *column = segment_column(segment, number);
		Word *marks = marks_random(table.count);
		Word *null = marks_copy(marks, table.count);
		Word *not_null = marks_copy(marks, table.count);
		Word *empty = marks_copy(marks, table.count);

		narrow_to_null_lists(column, true, null);
		narrow_to_null_lists(column, false, not_null);
		narrow_to_empty_lists(column, empty);
		for (uint32_t row = 0; row < table.count; row++)
		{
			Cell cell = table.rows[row].cells[number];
			bool marked = bit_test(marks, row);

			CHECK(bit_test(null, row) == (marked && cell.is_null));
			CHECK(bit_test(not_null, row) == (marked && !cell.is_null));
			CHECK(bit_test(empty, row) == (marked && !cell.is_null && cell.count == 0));
		}
	}
}

/* Some of the column's values and their neighbours: from none to more than it has. */
static Members
members_near(Column *column)
{
	uint32_t values = column->stored.value_count;
	size_t count =
		values == 0 ? 0 : random_below(1 + (LESSER(values, 2000) * 3 >> random_below(9)));
	Members members = {host_alloc(count * sizeof(int64_t)), 0};
	Set set;

	for (size_t i = 0; i < count; i++)
		members.ids[i] = (int64_t) ((uint64_t) column_integer(column, random_below(values)) +
									random_below(3) - 1);
	set_of_value(&set, set_from_ids(members.ids, count));
	set_to_int64(&set, members.ids);
	members.count = set.cardinality;
	return members;
}

static void
members_become_codes(void)
{
	Column *column = segment_column(segment_of_table(table_random(1000)), INTEGERS);

	for (int round = 0; round < 6; round++)
	{
		Members members = round == 0 ? members_random(100) : members_near(column);
		CodeSet codes =
			well_formed(code_set_of_members(column, open_whole(members_store(members))));
		Word *found = marks_none(column->stored.value_count);

		for (size_t i = 0; i < codes.count; i++)
			for (uint32_t code = codes.ranges[i].first; code < codes.ranges[i].end; code++)
			{
				CHECK(code < column->stored.value_count);
				bit_set(found, code);
			}
		for (uint32_t code = 0; code < column->stored.value_count; code++)
			CHECK(bit_test(found, code) == members_contain(members, column_integer(column, code)));
	}
}

int
main(void)
{
	check_run("sets of codes combine", sets_of_codes_combine, 200);
	check_run("codes narrow the marks", codes_narrow_the_marks, 24);
	check_run("marked codes narrow the marks", marked_codes_narrow_the_marks, 16);
	check_run("lengths narrow the marks", lengths_narrow_the_marks, 16);
	check_run("members become codes", members_become_codes, 24);
	return check_done();
}
