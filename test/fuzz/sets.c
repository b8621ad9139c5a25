/*
 * sets.c
 *		Seeds of type bitmap, and what must hold of any set that a parser accepts.
 */
#include "fuzz.h"

#include "core/builder.h"
#include "core/cursor.h"
#include "formats/interchange.h"

/* A larger set comes only from long ranges, whose chunks are all alike. */
#define EXERCISED_SIZE_MAX 40000

/* Mostly small, since those run fastest and a mutation more often hits what matters. */
Members
seed_members(void)
{
	static const size_t sizes[] = {4, 30, 30, 300, 1100, 2000};

	return members_random(ANY_OF(sizes));
}

void
seed_sets(Input *input)
{
	Members members = seed_members();

	input->first = members_store(members);
	input->second = members_store(members_related(members));
}

/* Its runs ascend, add up to its cardinality, and make the same bytes again. */
static void
check_runs(Blob value)
{
	Set *set = open_somehow(value);
	IdRange *runs = host_alloc(sizeof(IdRange));
	size_t count = 0;
	int64_t members = 0;
	RunCursor cursor;
	Blob again;
	Fault fault;

	for (run_cursor_start(&cursor, set); run_cursor_next(&cursor, &runs[count]);)
	{
		REQUIRE(runs[count].first <= runs[count].last);
		REQUIRE(count == 0 || (Sum) runs[count - 1].last + 1 < runs[count].first);
		members += runs[count].last - runs[count].first + 1;
		count++;
		if ((count & (count - 1)) == 0)
			runs = host_realloc(runs, 2 * count * sizeof(IdRange));
	}
	REQUIRE(members == set->cardinality);
	REQUIRE(set_from_ranges(runs, count, &again, &fault) && same_bytes(again, value));
}

static void
check_lookups(Blob value)
{
	Set *set = open_somehow(value);

	if (set->cardinality == 0)
		return;

	int64_t index = (int64_t) random_below(set->cardinality);
	int64_t id = set_select(set, index);
	IdRange bounds = set_bounds(set);
	int64_t absent;

	REQUIRE(set_contains(set, id) && set_rank(set, id) == index + 1);
	REQUIRE(set_count_range(set, (IdRange){id, bounds.last}) == set->cardinality - index);
	if (set_next_absent(set, id, &absent))
		REQUIRE(!set_contains(set, absent) && set_rank(set, absent) == index + (absent - id));

	int64_t delta = (int64_t) random_below(4 * CHUNK_IDS) - 2 * CHUNK_IDS;

	if ((Sum) bounds.first + delta >= INT64_MIN && (Sum) bounds.last + delta <= INT64_MAX)
		REQUIRE(same_bytes(set_shift(open_somehow(set_shift(set, delta)), -delta), value));
}

static void
check_algebra(Blob value, Blob other)
{
	Set *a = open_somehow(value);
	Set *b = open_somehow(other);
	int64_t common = set_count_combined(BIT_AND, a, b);
	Blob either = set_combine(BIT_OR, a, b);
	Blob one = set_combine(BIT_XOR, a, b);
	Blob both = set_combine(BIT_AND, a, b);
	SetBuilder builder;

	REQUIRE(open_whole(both)->cardinality == common);
	REQUIRE(open_whole(either)->cardinality == a->cardinality + b->cardinality - common);
	REQUIRE(same_bytes(set_combine(BIT_ANDNOT, open_whole(either), open_whole(both)), one));
	REQUIRE(set_overlaps(a, b) == (common > 0));
	REQUIRE(set_contains_all(a, b) == (common == b->cardinality));
	REQUIRE((set_compare(a, b) == 0) == same_bytes(value, other));

	builder_start(&builder, BIT_XOR);
	builder_add_set(&builder, open_whole(one));
	builder_add_set(&builder, b);
	REQUIRE(same_bytes(builder_finish(&builder), value));
}

static void
check_round_trips(Blob value)
{
	const char *text = set_print(source_somehow(value));
	SetFormat format = random_below(FORMAT_EWAH32 + 1);
	Blob exported;
	Blob again;
	Fault fault;

	REQUIRE(set_accept(value.bytes, value.size, &again, &fault) && same_bytes(again, value));
	REQUIRE(!text || (set_parse(text, &again, &fault) && same_bytes(again, value)));
	if (interchange_export(format, open_somehow(value), &exported, &fault))
		REQUIRE(interchange_import(format, exported.bytes, exported.size, &again, &fault) &&
				same_bytes(again, value));
	else
		REQUIRE(fault.kind == FAULT_RANGE && format != FORMAT_ROARING64);
}

void
exercise_set(Blob value, Blob other)
{
	Fault fault;

	REQUIRE(set_validate(value.bytes, value.size, &fault));
	if (value.size + other.size > EXERCISED_SIZE_MAX)
		return;
	check_runs(value);
	check_lookups(value);
	check_algebra(value, other);
	check_round_trips(value);
}
