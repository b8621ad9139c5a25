/*
 * code_set.c
 *		Making and combining sets of codes.
 */
#include "index/code_set.h"

#include <stdlib.h>

#include "core/cursor.h"

void
code_set_add(CodeSet *set, uint32_t first, uint32_t end)
{
	if (first >= end)
		return;
	if (set->count > 0 && first <= set->ranges[set->count - 1].end)
	{
		CodeRange *last = &set->ranges[set->count - 1];

		last->end = GREATER(last->end, end);
		return;
	}
	MAKE_ROOM(set->ranges, set->room, set->count + 1);
	set->ranges[set->count++] = (CodeRange){first, end};
}

CodeSet
code_set_of_range(uint32_t first, uint32_t end)
{
	CodeSet set = {0};

	code_set_add(&set, first, end);
	return set;
}

void
code_ranges_add(CodeRanges *ranges, CodeRange range)
{
	if (range.first >= range.end)
		return;
	MAKE_ROOM(ranges->items, ranges->room, ranges->count + 1);
	ranges->items[ranges->count++] = range;
}

static int
compare_ranges(const void *a, const void *b)
{
	/* An array may have a hundred million elements. */
	host_check_cancel();
	return (int) ((const CodeRange *) a)->first - (int) ((const CodeRange *) b)->first;
}

CodeSet
code_set_of_ranges(CodeRange *ranges, size_t count)
{
	CodeSet set = {0};

	if (count > 1)
		qsort(ranges, count, sizeof(CodeRange), compare_ranges);
	for (size_t i = 0; i < count; i++)
		code_set_add(&set, ranges[i].first, ranges[i].end);
	return set;
}

CodeSet
code_set_complement(CodeSet set, uint32_t end)
{
	CodeSet rest = {0};
	uint32_t first = 0;

	for (size_t i = 0; i < set.count; i++)
	{
		code_set_add(&rest, first, LESSER(set.ranges[i].first, end));
		first = set.ranges[i].end;
	}
	code_set_add(&rest, first, end);
	return rest;
}

CodeSet
code_set_intersection(CodeSet a, CodeSet b)
{
	CodeSet both = {0};

	for (size_t i = 0, j = 0; i < a.count && j < b.count;)
	{
		CodeRange left = a.ranges[i];
		CodeRange right = b.ranges[j];

		code_set_add(&both, GREATER(left.first, right.first), LESSER(left.end, right.end));
		i += left.end <= right.end;
		j += right.end <= left.end;
	}
	return both;
}

/* Asks the set about each value, which is the cheaper way round when the set is the larger. */
static CodeSet
probe_each_value(Column *column, Set *members)
{
	CodeSet set = {0};

	for (uint32_t code = 0; code < column->stored.value_count; code++)
	{
		int64_t value;

		if (code % ZONE_ROWS == 0)
			host_check_cancel();
		column_integers(column, &code, 1, &value);
		if (set_contains(members, value))
			code_set_add(&set, code, code + 1);
	}
	return set;
}

CodeSet
code_set_of_members(Column *column, Set *members)
{
	uint32_t count = column->stored.value_count;
	CodeSet set = {0};

	if (count == 0)
		return set;

	IdRange values = {column_integer(column, 0), column_integer(column, count - 1)};
	uint32_t search_steps = column->stored.form == DICTIONARY_RANGE ? 1 : 32;
	RunCursor cursor;
	Set within;

	if (values.first > values.last || set_count_range(members, values) > count / search_steps)
		return probe_each_value(column, members);
	run_cursor_start(&cursor, set_of_value(&within, set_combine_range(BIT_AND, members, values)));
	for (IdRange run; run_cursor_next(&cursor, &run);)
		code_set_add(&set, column_integer_rank(column, run.first),
					 run.last == values.last ? count : column_integer_rank(column, run.last + 1));
	return set;
}
