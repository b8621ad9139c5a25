/*
 * test_set_damage.c
 *		Sets that are cut short or damaged, text that is garbled, and memory that runs out.
 *
 * Damage may give an error or a wrong answer.  The sanitizers judge whether it stayed in bounds,
 * and an alarm whether it ended.
 */
#include <string.h>
#include <unistd.h>

#include "core/builder.h"
#include "core/writer.h"
#include "set_model.h"

/* A round takes milliseconds, even emulated. */
#define ROUND_SECONDS_MAX 60

#define OPERATIONS 11

typedef struct Trial
{
	Blob value;
	Blob other;
	Members members;
	int operation;
	bool sliced;
} Trial;

static void
look_up(Set *set, Members members)
{
	int64_t ids[] = {members_probe(members), INT64_MAX};
	int64_t out[2];

	set_contains(set, ids[0]);
	set_count_range(set, (IdRange){members_probe(members), members_probe(members)});
	set_filter_ids(set, ids, 2, true, out);
	set_next_absent(set, ids[0], out);
	if (set->cardinality == 0)
		return;
	set_select(set, (int64_t) random_below(set->cardinality));
	set_key_bounds(set);
	set_bounds(set);
}

static void
build(BitOp op, Set *set, Set *other)
{
	SetBuilder builder;

	builder_start(&builder, op);
	for (int i = 0; i < 5; i++)
		builder_add_set(&builder, random_below(2) ? set : other);
	builder_finish(&builder);
}

static void
walk(Set *set)
{
	int64_t *ids = host_alloc(CHUNK_IDS * sizeof(int64_t));
	SetCursor cursor;
	RunCursor runs;
	IdRange run;

	for (cursor_start(&cursor, set); !cursor_done(&cursor);)
		cursor_take_ids(&cursor, ids, CHUNK_IDS);
	run_cursor_start(&runs, set);
	while (run_cursor_next(&runs, &run))
		;
}

static void
operate(void *argument)
{
	const Trial *trial = argument;
	Set *set = trial->sliced ? open_sliced(trial->value) : open_whole(trial->value);
	Set *other = open_somehow(trial->other);
	BitOp op = members_ops[random_below(4)];
	int64_t id = members_probe(trial->members) / 2;

	switch (trial->operation)
	{
		case 0:
			look_up(set, trial->members);
			break;
		case 1:
			look_up(open_whole(set_combine(op, set, other)), trial->members);
			break;
		case 2:
			walk(open_whole(set_combine(op, other, set)));
			break;
		case 3:
			set_count_combined(op, set, other);
			set_overlaps(other, set);
			set_contains_all(other, set);
			break;
		case 4:
			set_combine_range(op, set, (IdRange){id, id + (int64_t) random_below(1000000)});
			break;
		case 5:
			set_shift(set, (int64_t) random_below(200000) - 100000);
			break;
		case 6:
			set_hash(set, 0);
			set_equal(set, other);
			set_compare(other, set);
			break;
		case 7:
			build(BIT_OR, set, other);
			break;
		case 8:
			build(BIT_XOR, set, other);
			break;
		case 9:
			set_print(host_sliced_source(trial->value.bytes, trial->value.size));
			break;
		default:
			walk(set);
	}
}

/* Mostly in the header and the directory, which steer the readers. */
static Blob
damaged(Blob sound)
{
	Blob value = value_copy(sound.bytes, sound.size);
	Set *set = open_whole(sound);
	size_t directory = value.size - GREATER(set->blocks_end, 1);

	for (uint64_t count = 1 + random_below(3); count > 0; count--)
	{
		size_t places[] = {random_below(LESSER(value.size, sizeof(SetHeader))),
						   value.size - 1 - random_below(directory + 1),
						   value.size - 1 - random_below(directory + 1), random_below(value.size),
						   random_below(value.size)};
		size_t at = places[random_below(5)];
		size_t length = 1 + random_below(LESSER(value.size - at, 300));
		uint64_t way = random_below(8);

		if (way < 5)
			value.bytes[at] ^= 1 << random_below(8);
		else if (way == 5)
			memset(value.bytes + at, random_below(2) ? 0 : 0xFF, length);
		else if (way == 6)
			memmove(value.bytes + at, value.bytes + random_below(at + 1), length);
		else
			while (length-- > 0)
				value.bytes[at++] = random_word();
	}
	return value;
}

static void
damage_stays_in_bounds(void)
{
	Trial trial = {.members = members_random(4000)};
	Blob sound = members_store(trial.members);
	Blob related = members_store(members_related(trial.members));

	alarm(ROUND_SECONDS_MAX);
	for (int i = 0; i < 4 * OPERATIONS; i++)
	{
		trial.value = damaged(sound);
		trial.other = random_below(4) ? related : damaged(sound);
		trial.operation = i % OPERATIONS;
		trial.sliced = random_below(2);

		const Fault *fault = host_try(operate, &trial);

		CHECK(!fault || fault->kind == FAULT_DAMAGED || fault->kind == FAULT_RANGE);
	}
	alarm(0);
}

static void
what_is_accepted_is_sound(void)
{
	Members members = members_random(2000);
	Blob sound = members_store(members);
	Blob accepted;
	Fault fault;

	CHECK(set_accept(sound.bytes, sound.size, &accepted, &fault) && value_holds(accepted, members));
	for (int i = 0; i < 20; i++)
	{
		Blob value = damaged(sound);
		SetCursor cursor;

		if (!set_accept(value.bytes, value.size, &accepted, &fault))
		{
			CHECK(fault.kind == FAULT_BYTES);
			continue;
		}

		Set *set = open_whole(value);
		Members found = {host_alloc(set->cardinality * sizeof(int64_t)), 0};

		for (cursor_start(&cursor, set); !cursor_done(&cursor);)
			found.count += cursor_take_ids(&cursor, found.ids + found.count, CHUNK_IDS);
		CHECK(value_holds(accepted, found));
		CHECK(set_equal(set, open_whole(accepted)));
		CHECK(set_hash(set, 1) == set_hash(open_whole(accepted), 1));
	}
}

static void
prefixes_are_refused(void)
{
	Blob value = members_store(members_random(900));
	Fault fault;

	for (size_t size = 0; size <= value.size + 1; size++)
	{
		uint8_t *bytes = memset(host_alloc(size), 0, size);

		memcpy(bytes, value.bytes, LESSER(size, value.size));
		CHECK(set_validate(bytes, size, &fault) == (size == value.size));
		CHECK(size == value.size || fault.kind == FAULT_BYTES);
		host_free(bytes);
	}
}

static void
garbled_text_is_judged(void)
{
	static const char *const parts[] = {"{",
										"}",
										",",
										",",
										"..",
										"1",
										"23",
										"-",
										" ",
										"\"",
										"\\",
										"[",
										":",
										"]=",
										"NULL",
										".",
										"9223372036854775807",
										"-9223372036854775808"};
	char text[300] = "{";
	char *end = text + random_below(2);
	Blob value;
	Fault fault;

	for (uint64_t count = random_below(8); count > 0; count--)
		end = stpcpy(end, parts[random_below(sizeof(parts) / sizeof(parts[0]))]);
	end = stpcpy(end, random_below(2) ? "}" : "");
	if (set_parse(memcpy(host_alloc(end - text + 1), text, end - text + 1), &value, &fault))
		CHECK(set_validate(value.bytes, value.size, &fault));
	else
		CHECK(fault.kind != FAULT_DAMAGED && fault.message[0] != '\0');
}

static void
failed_allocations_are_errors(void)
{
	Trial trial = {.members = members_random(4000)};

	trial.value = members_store(trial.members);
	trial.other = members_store(members_related(trial.members));
	for (trial.operation = 0; trial.operation < OPERATIONS; trial.operation++)
	{
		trial.sliced = random_below(2);
		for (long after = 0;; after += 1 + after / 2)
		{
			host_fail_allocation_after(after);

			const Fault *fault = host_try(operate, &trial);

			if (!fault || fault->kind == FAULT_RANGE)
				break;
			CHECK(fault->kind == FAULT_LIMIT);
		}
	}
	host_fail_allocation_after(-1);
	CHECK(value_holds(trial.value, trial.members));
}

int
main(void)
{
	check_run("every proper prefix is refused", prefixes_are_refused, 30);
	check_run("what is accepted is sound", what_is_accepted_is_sound, 40);
	check_run("garbled text is accepted or refused", garbled_text_is_judged, 5000);
	check_run("failed allocations are errors", failed_allocations_are_errors, 8);
	check_run("damage stays in bounds", damage_stays_in_bounds, 60);
	return check_done();
}
