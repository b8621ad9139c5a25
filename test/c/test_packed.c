/*
 * test_packed.c
 *		Packed arrays and their kernels at every width, and the other containers of an index,
 *		against plain arrays.
 */
#include "segment_model.h"

typedef struct Sample
{
	uint64_t *numbers;
	Packed packed;
} Sample;

static uint64_t
random_up_to(uint64_t max)
{
	return random_below(8) == 0 ? max : max == UINT64_MAX ? random_word() : random_below(max + 1);
}

static uint64_t
random_max(uint32_t width)
{
	return width == 0 ? 0
					  : UINT64_C(1) << (width - 1) | random_up_to((UINT64_C(1) << (width - 1)) - 1);
}

/* It begins anywhere on a page, and most often goes on to the next. */
static Sample
sample_random(uint32_t width)
{
	uint32_t count = 1 + random_below(4000);
	uint64_t max = random_max(width);
	Sample sample = {.numbers = host_alloc(count * sizeof(uint64_t))};
	MemoryStream memory;
	PackedWriter writer;

	memory_stream_start(&memory);
	stream_write(&memory.writer, NULL, STREAM_PAGE_BYTES - random_below(1 + width * 300) % 8000);
	packed_start(&writer, &memory.writer, max);
	for (uint32_t i = 0; i < count; i++)
		packed_add(&writer, sample.numbers[i] = random_up_to(max));

	StoredPacked stored = packed_finish(&writer);

	stream_finish(&memory.writer);
	packed_open(&sample.packed, strict_stream(memory.bytes, memory.stream.size), stored);
	CHECK(sample.packed.width == width && sample.packed.count == count);
	return sample;
}

static uint32_t *
room_for(uint32_t count)
{
	return host_alloc((count + PACK_SLACK) * sizeof(uint32_t));
}

static void
numbers_come_back(void)
{
	for (uint32_t width = 0; width <= 64; width++)
	{
		Sample sample = sample_random(width);

		for (uint32_t i = 0; i < sample.packed.count; i++)
			CHECK(packed_get(&sample.packed, i) == sample.numbers[i]);
	}
}

static void
stretches_come_back(void)
{
	for (uint32_t width = 0; width <= PACK_WIDTH_MAX; width++)
	{
		Sample sample = sample_random(width);
		uint32_t first = random_below(sample.packed.count) & ~63U;
		uint32_t count = 1 + random_below(sample.packed.count - first);
		uint32_t *all = packed_read_all(&sample.packed);
		uint32_t *part = room_for(count);

		packed_read(&sample.packed, first, count, part);
		for (uint32_t i = 0; i < sample.packed.count; i++)
			CHECK(all[i] == sample.numbers[i]);
		for (uint32_t i = 0; i < count; i++)
			CHECK(part[i] == sample.numbers[first + i]);
	}
}

static void
marked_numbers_come_back(void)
{
	for (uint32_t width = 0; width <= PACK_WIDTH_MAX; width++)
	{
		Sample sample = sample_random(width);
		uint32_t end = sample.packed.count;
		uint32_t first = random_below(end) / 4 & ~63U;
		Word *marks = marks_random(end);
		uint32_t *places = room_for(end);
		uint32_t count = 0;

		for (uint32_t i = first; i < end; i++)
			if (bit_test(marks, i))
				places[count++] = i;

		uint32_t *marked = room_for(count);
		uint32_t *gathered = host_alloc(count * sizeof(uint32_t));

		CHECK(packed_read_marked(&sample.packed, first, end, marks, marked) == count);
		packed_gather(&sample.packed, places, count, gathered);
		for (uint32_t i = 0; i < count; i++)
			CHECK(marked[i] == sample.numbers[places[i]] && gathered[i] == marked[i]);
	}
}

static void
kernels_keep_the_right_marks(void)
{
	for (uint32_t width = 1; width <= PACK_WIDTH_MAX; width++)
	{
		Sample sample = sample_random(width);
		uint32_t count = sample.packed.count;
		uint64_t one = sample.numbers[random_below(count)];
		uint64_t other = random_below(4) == 0 ? one : random_up_to(sample.packed.max);
		uint32_t first = random_below(8) == 0 ? 0 : LESSER(one, other);
		uint32_t last = GREATER(one, other);
		bool has_set = width <= PACK_SET_WIDTH_MAX;
		uint64_t set = random_word();
		Word *marks = marks_random(count);
		Word *in_range = marks_copy(marks, count);
		Word *in_set = marks_copy(marks, count);
		Word *in_members = marks_copy(marks, count);
		Word *members = marks_none(sample.packed.max + 1);

		for (uint32_t i = 0; i < count; i += 1 + random_below(3))
			bit_set(members, sample.numbers[i]);

		for (uint32_t group = 0; group < marks_words(count);)
		{
			PackedGroups groups = packed_groups(&sample.packed, group, marks_words(count));

			pack_kernels()->keep_range(groups, first, last, in_range + group);
			if (has_set)
				pack_kernels()->keep_set(groups, set, in_set + group);
			pack_kernels()->keep_members(groups, members, in_members + group);
			group += groups.count;
		}
		for (uint32_t i = 0; i < marks_words(count) * 64; i++)
		{
			bool marked = bit_test(marks, i);
			uint64_t number = marked ? sample.numbers[i] : 0;

			CHECK(bit_test(in_range, i) == (marked && first <= number && number <= last));
			CHECK(!has_set || bit_test(in_set, i) == (marked && bit_test(&set, number)));
			CHECK(bit_test(in_members, i) == (marked && bit_test(members, number)));
		}
	}
}

/* This is what lets a code be used as a subscript. */
static void
junk_stays_within_the_maximum(void)
{
	uint64_t junk[2 * STREAM_PAGE_BYTES / sizeof(uint64_t)];
	uint32_t count = 1000;
	uint32_t *marked = room_for(count);
	uint32_t *gathered = room_for(count);
	uint32_t *places = room_for(count);

	for (size_t i = 0; i < sizeof(junk) / sizeof(junk[0]); i++)
		junk[i] = random_word();
	for (uint32_t i = 0; i < count; i++)
		places[i] = i;
	for (uint32_t width = 0; width <= PACK_WIDTH_MAX; width++)
	{
		StoredPacked stored = {random_below(STREAM_PAGE_BYTES), count, random_max(width)};
		Packed packed;

		packed_open(&packed, strict_stream((const uint8_t *) junk, sizeof(junk)), stored);
		packed_read_marked(&packed, 0, count, marks_all(count), marked);
		packed_gather(&packed, places, count, gathered);

		uint32_t *all = packed_read_all(&packed);

		for (uint32_t i = 0; i < count; i++)
			CHECK(all[i] <= stored.max && marked[i] == all[i] && gathered[i] == all[i] &&
				  packed_get(&packed, i) == all[i]);
	}
}

static void
numbers_widen_as_they_grow(void)
{
	uint64_t expected[1300];
	Numbers numbers = {0};

	for (uint32_t i = 0; i < 1300; i++)
		numbers_add(&numbers, expected[i] = random_max(random_below(1 + i / 20)));
	for (uint32_t i = 0; i < 1300; i++)
		CHECK(numbers_get(&numbers, i) == expected[i]);
	numbers_free(&numbers);
	CHECK(host_memory_in_use() == 0);
}

/* Strings of every small size, most of them the same but for one byte or their length. */
static void
strings_are_numbered_as_they_come(void)
{
	Interner interner = {0};
	Span seen[600];
	uint32_t count = 0;

	for (size_t i = 0; i < sizeof(seen) / sizeof(seen[0]); i++)
	{
		uint32_t size = random_below(20);
		uint8_t *bytes = alloc_zeroed(size);
		uint32_t number = 0;

		if (size > 0)
			bytes[random_below(size)] = random_below(3);
		while (number < count &&
			   (seen[number].size != size || memcmp(seen[number].bytes, bytes, size) != 0))
			number++;
		if (number == count)
			seen[count++] = (Span){bytes, size};
		CHECK(intern(&interner, (Span){bytes, size}) == number && interner.count == count);

		Span kept = interned(&interner, number);

		CHECK(kept.size == size && memcmp(kept.bytes, bytes, size) == 0);
	}
}

static void
varints_come_back(void)
{
	for (uint32_t width = 0; width <= 64; width++)
	{
		uint64_t number = random_max(width);
		uint8_t bytes[VARINT_MAX_BYTES];
		const uint8_t *end = varint_write(bytes, number);
		const uint8_t *at = bytes;

		CHECK(end == bytes + varint_size(number));
		CHECK(varint_read(&at, end) == number && at == end);
		CHECK(zigzag(unzigzag(number)) == number);
	}
}

int
main(void)
{
	check_run("numbers of every width come back", numbers_come_back, 3);
	check_run("stretches come back", stretches_come_back, 6);
	check_run("marked numbers come back", marked_numbers_come_back, 12);
	check_run("kernels keep the right marks", kernels_keep_the_right_marks, 20);
	check_run("junk stays within the maximum", junk_stays_within_the_maximum, 4);
	check_run("numbers widen as they grow", numbers_widen_as_they_grow, 5);
	check_run("strings are numbered as they come", strings_are_numbered_as_they_come, 5);
	check_run("varints come back", varints_come_back, 10);
	return check_done();
}
