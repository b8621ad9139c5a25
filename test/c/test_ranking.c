/*
 * test_ranking.c
 *		Selecting rows by rank, in both directions and with NULL at both ends, against the model.
 */
#include "segment_model.h"

#include "index/narrow.h"
#include "index/ranking.h"

static bool
comes_before(Ranking ranking, Value a, Value b)
{
	if (a.is_null || b.is_null)
		return a.is_null != b.is_null && a.is_null == ranking.nulls_first;
	return ranking.descending ? a.number > b.number : a.number < b.number;
}

static void
check_nth_row(Table table, ModelColumn number, Ranking ranking, const Word *marks, uint32_t n)
{
	uint32_t code = nth_code(ranking, marks, n);
	Value nth = value_of_code(ranking.column, code);
	Word *narrowed = marks_copy(marks, table.count);
	uint32_t before = 0;
	uint32_t ties = 0;

	narrow_to_codes(ranking.column, codes_before_rank(ranking, rank_of_code(ranking, code)),
					narrowed);
	FOR_EACH_MARK (row, marks, 0, table.count)
	{
		Value value = table.rows[row].cells[number].values[0];

		CHECK(bit_test(narrowed, row) == comes_before(ranking, value, nth));
		before += comes_before(ranking, value, nth);
		ties += same_value(value, nth);
	}
	CHECK(before < n && n <= before + ties);
}

static void
the_nth_row_is_found(void)
{
	Table table = table_random(9000);
	Segment *segment = segment_of_table(table);

	for (int turn = 0; turn < 16; turn++)
	{
		ModelColumn number = turn & 1 ? INTEGERS : STRINGS;
		Ranking ranking = {segment_column(segment, number), (turn & 2) != 0, (turn & 4) != 0};
		Word *marks = marks_random(table.count);
		uint32_t count = marks_count(marks, table.count);

		if (count > 0)
			check_nth_row(table, number, ranking, marks,
						  1 + random_below(turn & 8 ? count : LESSER(count, 20)));
	}
}

int
main(void)
{
	check_run("the nth row is found", the_nth_row_is_found, 20);
	return check_done();
}
