/*
 * test_set.c
 *		What can be asked of sets and made from them, whole and in slices, against the model.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/cursor.h"
#include "set_model.h"

/* Enough for several bitsets, or for several pages of the directory. */
#define SIZE 12000

static void
lookups_agree(void)
{
	Members members = members_random(SIZE);
	Blob value = members_store(members);
	Set *set = open_somehow(value);

	CHECK(value_holds(value, members));
	CHECK(value.size <= members.count * 8 * 101 / 100 + 16);
	for (int i = 0; i < 100; i++)
	{
		IdRange range = {members_probe(members), members_probe(members)};
		int64_t rank =
			(int64_t) members_below(members, range.last) + members_contain(members, range.last);

		CHECK(set_contains(set, range.first) == members_contain(members, range.first));
		CHECK(set_rank(set, range.last) == rank);
		CHECK(set_count_range(set, range) ==
			  GREATER(rank - (int64_t) members_below(members, range.first), 0));
		CHECK(rank == 0 || set_select(set, rank - 1) == members.ids[rank - 1]);
	}
	if (members.count == 0)
		return;

	IdRange bounds = set_bounds(set);
	IdRange keys = set_key_bounds(set);

	CHECK(bounds.first == members.ids[0] && bounds.last == members.ids[members.count - 1]);
	CHECK(keys.first == id_key(bounds.first) && keys.last == id_key(bounds.last));
	CHECK(memcmp(set_load(set), value.bytes, value.size) == 0);
}

static void
set_opens_within_a_value(void)
{
	Members members = members_random(SIZE);
	Blob value = members_store(members);
	size_t start = random_below(100);
	Blob outer = value_alloc(start + value.size + random_below(2));
	Source whole = source_of_value(outer);
	Source *source = random_below(2) ? &whole : host_sliced_source(outer.bytes, outer.size);
	Set set;

	memcpy(outer.bytes + start, value.bytes, value.size);
	set_open_within(&set, source, start, value.size);
	for (int i = 0; i < 40; i++)
	{
		int64_t id = members_probe(members);

		/* A host may fetch all of a source at any time. */
		if (i == 20)
			source_load(source);
		CHECK(set_contains(&set, id) == members_contain(members, id));
	}
	CHECK(value_holds(set_shift(&set, 0), members));
}

static void
filtering_agrees(void)
{
	Members members = members_random(SIZE);
	Members asked = members_related(members);
	Set *set = open_somehow(members_store(members));

	asked.count = LESSER(asked.count, 1000);
	for (int wanted = 0; wanted < 2; wanted++)
	{
		Members expected = members_combine(wanted ? BIT_AND : BIT_ANDNOT, asked, members);
		int64_t *out = members_copy(asked).ids;

		CHECK(set_filter_ids(set, asked.ids, asked.count, wanted, out) == expected.count);
		CHECK(memcmp(out, expected.ids, expected.count * sizeof(int64_t)) == 0);
	}
}

static void
next_absent_agrees(void)
{
	Members members = members_random(SIZE);
	int64_t top = random_below(2) ? INT64_MAX : members_probe(members) | (INT64_C(1) << 20);
	IdRange run = {top - (int64_t) random_below(random_below(4) ? 100 : 140000), top};

	members = members_combine(BIT_OR, members, members_of_range(run));

	Set *set = open_somehow(members_store(members));

	for (int i = 0; i < 10; i++)
	{
		int64_t start = members_probe(members);
		__int128 expected = start;
		int64_t absent = 0;

		for (size_t at = members_below(members, start);
			 at < members.count && members.ids[at] == expected; at++)
			expected++;
		CHECK(set_next_absent(set, start, &absent) == (expected <= INT64_MAX));
		CHECK(expected > INT64_MAX || absent == expected);
	}
}

static int
members_order(Members a, Members b)
{
	for (size_t i = 0; i < a.count && i < b.count; i++)
		if (a.ids[i] != b.ids[i])
			return a.ids[i] < b.ids[i] ? -1 : 1;
	return (a.count > b.count) - (a.count < b.count);
}

static void
pair_agrees(Members a, Members b)
{
	Blob x = members_store(a);
	Blob y = members_store(b);
	size_t common = members_combine(BIT_AND, a, b).count;
	int order = members_order(a, b);

	FOR_EACH_OP(op)
	{
		Members expected = members_combine(*op, a, b);

		CHECK(value_holds(set_combine(*op, open_somehow(x), open_somehow(y)), expected));
		CHECK(set_count_combined(*op, open_somehow(x), open_somehow(y)) ==
			  (int64_t) expected.count);
	}
	CHECK(set_overlaps(open_somehow(x), open_somehow(y)) == (common > 0));
	CHECK(set_contains_all(open_somehow(x), open_somehow(y)) == (common == b.count));
	CHECK(set_equal(open_somehow(x), open_somehow(y)) == (order == 0));
	CHECK(set_compare(open_somehow(x), open_somehow(y)) == order);
	CHECK((set_hash(open_somehow(x), 0) == set_hash(open_somehow(y), 0)) == (order == 0));
}

static void
algebra_agrees(void)
{
	Members a = members_random(SIZE);
	Members b = members_related(a);

	if (random_below(2))
		pair_agrees(a, b);
	else
		pair_agrees(b, a);
}

static uint64_t
mix(uint64_t z)
{
	z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
	return z ^ (z >> 31);
}

/* Indexes and partitions rest on the hash, so it is worked out here from the ids alone. */
static void
hash_follows_its_definition(void)
{
	Members members = members_random(4000);
	uint64_t seed = random_word();
	uint64_t hash = mix(seed + UINT64_C(0x9E3779B97F4A7C15));

	for (size_t at = 0; at < members.count;)
	{
		int64_t key = id_key(members.ids[at]);
		uint64_t edges[CHUNK_WORDS + 1] = {0};
		uint64_t sum = 0;

		for (; at < members.count && id_key(members.ids[at]) == key; at++)
			for (uint32_t low = (uint16_t) members.ids[at], bit = low; bit < low + 2; bit++)
				edges[bit / 64] ^= UINT64_C(1) << (bit % 64);
		for (uint32_t i = 0; i < CHUNK_WORDS; i++)
			sum += edges[i] ? mix(edges[i] ^ mix(i + 1)) : 0;
		hash = mix(mix(hash ^ (uint64_t) key) + sum);
	}
	CHECK(set_hash(open_somehow(members_store(members)), seed) == hash);
}

static IdRange
short_range_near(Members members, uint64_t longest)
{
	int64_t first = members_probe(members);
	int64_t length = (int64_t) random_below(longest);

	return first > INT64_MAX - length ? (IdRange){INT64_MAX - length, INT64_MAX}
									  : (IdRange){first, first + length};
}

static void
range_operations_agree(void)
{
	Members members = members_random(SIZE);
	Blob value = members_store(members);
	IdRange narrow = short_range_near(members, random_below(8) ? 100 : 140000);
	IdRange wide = {members_probe(members), members_probe(members)};
	Members inside = {members_copy(members).ids, 0};

	for (size_t i = 0; i < members.count; i++)
		if (wide.first <= members.ids[i] && members.ids[i] <= wide.last)
			inside.ids[inside.count++] = members.ids[i];
	FOR_EACH_OP(op)
	{
		CHECK(value_holds(set_combine_range(*op, open_somehow(value), narrow),
						  members_combine(*op, members, members_of_range(narrow))));
		if (!op_keeps_right(*op) || wide.first > wide.last)
			CHECK(value_holds(set_combine_range(*op, open_somehow(value), wide),
							  members_combine(*op, members, inside)));
	}
}

/* The members as ranges that touch, overlap and repeat, in any order. */
static IdRange *
ranges_of(Members members, size_t *count)
{
	IdRange *ranges = host_alloc(members.count * sizeof(IdRange));
	size_t longest = 1 + random_below(2000);

	*count = 0;
	for (size_t first = 0, last; first < members.count;
		 first += 1 + (random_below(2) ? last - first : random_below(last - first + 1)))
	{
		size_t place = random_below(*count + 1);

		for (last = first; last + 1 < LESSER(members.count, first + longest) &&
						   members.ids[last] + 1 == members.ids[last + 1];)
			last++;
		ranges[(*count)++] = ranges[place];
		ranges[place] = (IdRange){members.ids[first], members.ids[last]};
	}
	return ranges;
}

static void
ranges_and_text_agree(void)
{
	Members members = members_random(4000);
	size_t count;
	IdRange *ranges = ranges_of(members, &count);
	char *text = host_alloc(48 * count + 3);
	char *end = text;
	Blob value;
	Fault fault;

	CHECK(set_from_ranges(ranges, count, &value, &fault) && value_holds(value, members));
	*end++ = '{';
	for (size_t i = 0; i < count; i++)
	{
		const char *padding = random_below(10) ? "" : random_below(2) ? " " : "\"";

		end += sprintf(end, "%s%s%" PRId64, i > 0 ? "," : "", padding, ranges[i].first);
		if (ranges[i].first < ranges[i].last || random_below(10) == 0)
			end += sprintf(end, "..%" PRId64, ranges[i].last);
		end = stpcpy(end, padding);
	}
	memcpy(end, "}", sizeof("}"));
	CHECK(set_parse(text, &value, &fault) && value_holds(value, members));
}

static void
printing_agrees(void)
{
	Members members = members_random(SIZE);
	Blob value = members_store(members);
	char *expected = host_alloc(21 * members.count + 3);
	char *end = stpcpy(expected, "{");
	size_t items = 0;

	for (size_t first = 0, last = 0; first < members.count; first++)
	{
		for (last = GREATER(last, first);
			 last + 1 < members.count && members.ids[last] + 1 == members.ids[last + 1];)
			last++;
		end += sprintf(end, "%s%" PRId64, items++ > 0 ? "," : "", members.ids[first]);
		if (last - first >= 9)
			end += sprintf(end, "..%" PRId64, members.ids[first = last]);
	}
	memcpy(end, "}", sizeof("}"));

	const char *text = set_print(host_sliced_source(value.bytes, value.size));

	CHECK(items > TEXT_ITEMS_MAX ? !text : text && strcmp(text, expected) == 0);
}

static void
huge_ranges_are_refused_at_once(void)
{
	IdRange range = {INT64_MIN >> random_below(20), INT64_MAX >> random_below(20)};
	Blob value;
	Fault fault;

	CHECK(!set_from_ranges(&range, 1, &value, &fault) && fault.kind == FAULT_LIMIT);
	CHECK(host_memory_peak() < 100000);
}

typedef struct Shift
{
	Set *set;
	int64_t delta;
	Blob result;
} Shift;

static void
run_shift(void *argument)
{
	Shift *shift = argument;

	shift->result = set_shift(shift->set, shift->delta);
}

static void
shifting_agrees(void)
{
	Members members = members_random(SIZE);
	Shift shift = {open_somehow(members_store(members)), (int64_t) random_word(), {0}};
	bool overflows = false;

	shift.delta >>= random_below(2) ? random_below(64) : 46;
	if (random_below(3) == 0)
		shift.delta &= random_below(2) ? -64 : -(int64_t) CHUNK_IDS;
	for (size_t i = 0; i < members.count; i++)
		overflows |= __builtin_add_overflow(members.ids[i], shift.delta, &members.ids[i]);

	const Fault *fault = host_try(run_shift, &shift);

	CHECK(overflows ? fault && fault->kind == FAULT_RANGE
					: !fault && value_holds(shift.result, members));
}

static void
small_questions_read_little(void)
{
	/* 1,000 arrays of 1 kB, in eight pages. */
	Members members = {host_alloc(512000 * sizeof(int64_t)), 512000};

	for (size_t i = 0; i < members.count; i++)
		members.ids[i] = (int64_t) (i * 128);

	Blob value = members_store(members);

	for (int question = 0; question < 90; question++)
	{
		int64_t index = (int64_t) random_below(members.count);
		int64_t id = members.ids[index];
		Members one = {&id, 1};
		Set *small = open_whole(members_store(one));
		Set *set = open_sliced(value);
		int64_t absent;

		CHECK(set->cardinality == 512000 && host_bytes_read(set->source) <= 64);
		switch (question % 9)
		{
			case 0:
				CHECK(set_contains(set, id));
				break;
			case 1:
				CHECK(set_rank(set, id) == index + 1);
				break;
			case 2:
				CHECK(set_select(set, index) == id);
				break;
			case 3:
				CHECK(set_bounds(set).last == members.ids[members.count - 1]);
				break;
			case 4:
				CHECK(set_next_absent(set, id, &absent) && absent == id + 1);
				break;
			case 5:
				CHECK(value_holds(set_combine(BIT_AND, set, small), one));
				break;
			case 6:
				CHECK(set_combine(BIT_ANDNOT, small, set).size == EMPTY_SET_SIZE);
				break;
			case 7:
				CHECK(set_overlaps(small, set) && set_contains_all(set, small));
				break;
			default:
				CHECK(value_holds(set_combine_range(BIT_AND, set, (IdRange){id, id + 9}), one));
		}
		CHECK(host_bytes_read(set->source) < 20000);
	}
}

int
main(void)
{
	check_run("lookups agree with the model", lookups_agree, 100);
	check_run("a set opens within another value", set_opens_within_a_value, 30);
	check_run("filtering ids", filtering_agrees, 50);
	check_run("the next absent id", next_absent_agrees, 40);
	check_run("algebra, counts and order", algebra_agrees, 120);
	check_run("the hash follows its definition", hash_follows_its_definition, 30);
	check_run("operations with a range", range_operations_agree, 40);
	check_run("sets from ranges and from text", ranges_and_text_agree, 40);
	check_run("printing", printing_agrees, 30);
	check_run("huge ranges are refused at once", huge_ranges_are_refused_at_once, 20);
	check_run("shifting", shifting_agrees, 100);
	check_run("small questions read little", small_questions_read_little, 1);
	return check_done();
}
