/*
 * set_model.c
 *		The naive model of a set, and random sets of every shape that the format has.
 *
 * Counts are drawn at the format's thresholds and positions at the ends of chunks and of bigint,
 * since that is where faults live.
 */
#include "set_model.h"

#include <string.h>

#include "core/cursor.h"

#define LAST_KEY (INT64_MAX >> CHUNK_BITS)
#define FIRST_KEY (INT64_MIN >> CHUNK_BITS)
#define ONE_OF(choices) ((choices)[random_below(sizeof(choices) / sizeof((choices)[0]))])

const BitOp members_ops[4] = {BIT_AND, BIT_OR, BIT_XOR, BIT_ANDNOT};

static Members
members_with_room(size_t room)
{
	return (Members){host_alloc(room * sizeof(int64_t)), 0};
}

/* "count" runs, one in each equal part of the chunk; some touch the part's ends. */
static void
add_runs(Members *members, int64_t key, uint32_t count, uint32_t longest)
{
	for (uint64_t i = 0; i < count; i++)
	{
		uint32_t start = i * CHUNK_IDS / count;
		uint32_t room = (i + 1) * CHUNK_IDS / count - start;
		uint32_t length = 1 + random_below(LESSER(longest, room));
		uint32_t places[] = {0, room - length, random_below(room - length + 1)};

		start += ONE_OF(places);
		while (length-- > 0)
			members->ids[members->count++] = key_first_id(key) + start++;
	}
}

static void
add_dense_chunk(Members *members, int64_t key)
{
	static const uint32_t counts[] = {LIST_MAX, LIST_MAX + 1, ARRAY_MAX, ARRAY_MAX + 1, 9000};

	switch (random_below(6))
	{
		case 0:
			for (uint32_t low = 0, hole = random_below(2 * CHUNK_IDS); low < CHUNK_IDS; low++)
				if (low != hole)
					members->ids[members->count++] = key_first_id(key) + low;
			break;
		case 1:
			add_runs(members, key, RUNS_MAX - 2 + random_below(100), 5);
			break;
		case 2:
			add_runs(members, key, 1 + random_below(20), 500);
			break;
		default:
			add_runs(members, key, ONE_OF(counts), 1);
	}
}

static Members
members_from(int64_t key, size_t size, int widest_gap_bits)
{
	Members members = members_with_room(size + CHUNK_IDS);

	while (members.count < size && key <= LAST_KEY)
	{
		uint64_t shape = random_below(size > 1000 ? 5 : 3);
		int gap_bits = (int) random_below(widest_gap_bits + 1);

		for (uint64_t chunks = 1 + random_below(shape < 3 && random_below(2) ? 400 : 3);
			 chunks > 0 && members.count < size && key <= LAST_KEY; chunks--)
		{
			if (shape == 0)
				add_runs(&members, key, 1 + random_below(2), 1);
			else if (shape == 1)
				add_runs(&members, key, 1 + random_below(LIST_CHUNK_MAX + 1), 1);
			else if (shape == 2)
				add_runs(&members, key, LIST_CHUNK_MAX + random_below(4), 1 + random_below(2) * 5);
			else
				add_dense_chunk(&members, key);

			int64_t next = key + 1 + (int64_t) random_below(UINT64_C(1) << gap_bits);

			key = key < LAST_KEY ? LESSER(next, LAST_KEY) : next;
		}
	}
	return members;
}

Members
members_random(size_t size)
{
	static const int64_t keys[] = {0, 0, -2, -300, 65534, FIRST_KEY, LAST_KEY - 2, LAST_KEY - 300};
	static const int gap_bits[] = {0, 0, 1, 3, 12, 28, 47};
	size_t sizes[] = {random_below(3), random_below(LIST_MAX + 20), random_below(size), size, size};

	return members_from(ONE_OF(keys), ONE_OF(sizes), ONE_OF(gap_bits));
}

int64_t
members_probe(Members members)
{
	uint64_t id = members.count > 0 ? members.ids[random_below(members.count)] : 0;
	uint64_t probes[] = {id,          id,           id + 1,         id - 1,
						 id | 0xFFFF, id & ~0xFFFF, id + CHUNK_IDS, id - CHUNK_IDS,
						 INT64_MAX,   INT64_MIN,    random_word(),  id ^ UINT64_C(1) << 32};

	return (int64_t) ONE_OF(probes);
}

Members
members_related(Members members)
{
	int64_t id = members_probe(members);
	Members part = members_with_room(members.count);
	uint64_t one_in = 2 + random_below(300);

	switch (random_below(8))
	{
		case 0:
			return members;
		case 1:
			return members_combine(BIT_XOR, members, (Members){&id, 1});
		case 2:
			return (Members){members.ids, members_below(members, id)};
		case 3:
			return members_random(members.count + 1);
		case 4:
		case 5:
			return members_from(id_key(members.count > 0 ? members.ids[0] : 0),
								random_below(members.count + 10), (int) random_below(2));
		default:
			for (size_t i = 0; i < members.count; i++)
				if (random_below(one_in) == 0)
					part.ids[part.count++] = members.ids[i];
			return random_below(2) ? part : members_combine(BIT_ANDNOT, members, part);
	}
}

Members
members_of_range(IdRange range)
{
	Members members = members_with_room(range.last - range.first + 1);

	for (int64_t i = 0; i <= range.last - range.first; i++)
		members.ids[members.count++] = range.first + i;
	return members;
}

Members
members_combine(BitOp op, Members a, Members b)
{
	Members result = members_with_room(a.count + b.count);

	for (size_t i = 0, j = 0; i < a.count || j < b.count;)
	{
		bool in_a = i < a.count && (j == b.count || a.ids[i] <= b.ids[j]);
		bool in_b = j < b.count && (i == a.count || b.ids[j] <= a.ids[i]);

		if (op == BIT_AND ? in_a && in_b : op == BIT_XOR ? in_a != in_b : op == BIT_OR || !in_b)
			result.ids[result.count++] = in_a ? a.ids[i] : b.ids[j];
		i += in_a;
		j += in_b;
	}
	return result;
}

size_t
members_below(Members members, int64_t id)
{
	size_t low = 0;

	for (size_t high = members.count; low < high;)
	{
		size_t middle = (low + high) / 2;

		if (members.ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
members_contain(Members members, int64_t id)
{
	size_t at = members_below(members, id);

	return at < members.count && members.ids[at] == id;
}

Members
members_copy(Members members)
{
	size_t size = members.count * sizeof(int64_t);

	return (Members){memcpy(host_alloc(size), members.ids, size), members.count};
}

void
members_shuffle(Members members)
{
	for (size_t i = members.count; i > 1; i--)
	{
		size_t j = random_below(i);
		int64_t id = members.ids[j];

		members.ids[j] = members.ids[i - 1];
		members.ids[i - 1] = id;
	}
}

Blob
members_store(Members members)
{
	Members copy = members_copy(members);
	Blob value = set_from_ids(copy.ids, copy.count);

	host_free(copy.ids);
	return value;
}

Set *
open_whole(Blob value)
{
	uint8_t *bytes = (uint8_t *) host_alloc(value.size + 1) + 1;

	memcpy(bytes, value.bytes, value.size);
	return set_of_value(host_alloc(sizeof(Set)), (Blob){bytes, value.size});
}

Set *
open_sliced(Blob value)
{
	Set *set = host_alloc(sizeof(Set));

	set_open(set, host_sliced_source(value.bytes, value.size));
	return set;
}

Set *
open_somehow(Blob value)
{
	return random_below(2) ? open_whole(value) : open_sliced(value);
}

bool
value_holds(Blob value, Members members)
{
	Blob usual = members_store(members);
	Members found = members_with_room(members.count);
	SetCursor cursor;
	Fault fault;
	Set set;

	if (!set_validate(value.bytes, value.size, &fault) ||
		set_of_value(&set, value)->cardinality != (int64_t) members.count)
		return false;
	for (cursor_start(&cursor, &set); !cursor_done(&cursor);)
		found.count += cursor_take_ids(&cursor, found.ids + found.count, CHUNK_IDS);

	bool holds = memcmp(found.ids, members.ids, members.count * sizeof(int64_t)) == 0 &&
				 value.size == usual.size && memcmp(value.bytes, usual.bytes, usual.size) == 0;

	host_free(found.ids);
	value_free(usual);
	return holds;
}
