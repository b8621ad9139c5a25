/*
 * frame.c
 *		Joins a target to libFuzzer: cuts its input into parts, seeds it and mutates it.
 *
 * No corpus is kept, because the mutator makes valid inputs as it goes.  Most formats state their
 * own size, and keep what steers a reader at their two ends, so most mutations stay there and keep
 * the length.  Every other choice that a target makes is drawn from the input's head, so an input
 * always does the same thing.
 */
#include "fuzz.h"

#include <stdio.h>
#include <string.h>
#include <stdlib.h>

#include "bits/simd.h"

/* The second part follows it, and the first takes the rest. */
typedef struct __attribute__((packed, may_alias)) Head
{
	uint8_t variant;
	uint8_t level;
	uint16_t dice;
	uint16_t second_size;
} Head;

/* A run opens with this many seeds.  After that one mutation in as many is a new seed. */
#define SEEDS 64

/* The longest header, or a few entries of a directory. */
#define END_BYTES 48

/* A few bytes can ask for 640 MiB.  This holds the widest page of a bsi, 128 slices of 8 kB. */
#define ALLOCATION_MAX ((size_t) 2 << 20)

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
extern size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
extern size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* The linker's --wrap puts the capped pair in front of the host's. */
extern void *uncapped_alloc(size_t size) __asm__("__real_host_alloc");
extern void *uncapped_realloc(void *memory, size_t size) __asm__("__real_host_realloc");
extern void *capped_alloc(size_t size) __asm__("__wrap_host_alloc");
extern void *capped_realloc(void *memory, size_t size) __asm__("__wrap_host_realloc");

static bool next_is_seed;

static size_t
within_cap(size_t size)
{
	if (size > ALLOCATION_MAX)
		fail(FAULT_LIMIT, "out of memory");
	return size;
}

void *
capped_alloc(size_t size)
{
	return uncapped_alloc(within_cap(size));
}

void *
capped_realloc(void *memory, size_t size)
{
	return uncapped_realloc(memory, within_cap(size));
}

void
broken(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
	abort();
}

bool
refused(const Fault *fault)
{
	REQUIRE(fault->kind < FAULT_DAMAGED);
	REQUIRE(fault->message[0] != '\0' && memchr(fault->message, '\0', sizeof(fault->message)));
	REQUIRE(memchr(fault->hint, '\0', sizeof(fault->hint)));
	return false;
}

bool
same_bytes(Blob a, Blob b)
{
	return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

char *
text_of(Blob value)
{
	size_t length = strnlen((const char *) value.bytes, value.size);
	char *text = memcpy(host_alloc(length + 1), value.bytes, length);

	text[length] = '\0';
	return text;
}

Blob
value_of_text(const char *text)
{
	return value_copy((const uint8_t *) text, strlen(text));
}

Source *
source_somehow(Blob value)
{
	Source *source = host_sliced_source(value.bytes, value.size);

	if (random_below(2))
		source->bytes = value.bytes;
	return source;
}

typedef struct Attempt
{
	Operation *operation;
	Source *a;
	Source *b;
} Attempt;

static void
call_operation(void *argument)
{
	const Attempt *attempt = argument;

	attempt->operation(attempt->a, attempt->b);
}

bool
attempt_each(Operation *const *operations, size_t count, const Input *input)
{
	const Blob parts[] = {input->first, input->second};
	bool any_succeeded = false;

	for (size_t i = 0; i < 2 * count; i++)
	{
		Attempt attempt = {operations[i / 2], source_somehow(parts[i % 2]),
						   source_somehow(parts[1 - i % 2])};

		any_succeeded |= !host_try(call_operation, &attempt);
		host_reset();
	}
	return any_succeeded;
}

/* Not from the host, whose own header would hide a read before the start. */
static Blob
isolate(const uint8_t *bytes, size_t size)
{
	uint8_t *memory = malloc(size + 1);

	REQUIRE(memory);
	return (Blob){memcpy(memory + 1, bytes, size), size};
}

static void
work_within_limits(void (*work)(void *), Input *input)
{
	const Fault *fault = host_try(work, input);

	if (fault && fault->kind != FAULT_LIMIT)
		broken(fault->message, __FILE__, __LINE__);
}

/* A target that refused its own seeds would be searching nothing but its error paths. */
static void
call_run(void *input)
{
	REQUIRE(fuzz_run(input) || !next_is_seed);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const Head plain = {0};
	const Head *head = (const Head *) data;

	/* libFuzzer starts from one byte, and gives up if that reaches no code. */
	if (size < sizeof(Head) || head->second_size > size - sizeof(Head))
		return LLVMFuzzerTestOneInput((const uint8_t *) &plain, sizeof(plain));

	size_t first_start = sizeof(Head) + head->second_size;
	SimdLevel level = head->level % SIMD_LEVELS;
	Input input = {head->variant % fuzz_variants, isolate(data + first_start, size - first_start),
				   isolate(data + sizeof(Head), head->second_size)};

	simd_use(simd_supported(level) ? level : simd_best());
	random_seed(head->dice);
	work_within_limits(call_run, &input);
	next_is_seed = false;
	host_reset();
	free(input.first.bytes - 1);
	free(input.second.bytes - 1);
	return 0;
}

static void
call_seed(void *input)
{
	Input made = *(Input *) input;

	fuzz_seed(&made);
	*(Input *) input = made;
}

/* Returns its size, or 0 if it did not fit. */
static size_t
write_seed(uint8_t *data, size_t room)
{
	Input input = {.variant = random_below(fuzz_variants)};

	work_within_limits(call_seed, &input);

	size_t size = sizeof(Head) + input.second.size + input.first.size;

	next_is_seed = input.first.bytes && size <= LESSER(room, UINT16_MAX);
	if (next_is_seed)
	{
		*(Head *) data = (Head){input.variant, random_word(), random_word(), input.second.size};
		if (input.second.bytes)
			memcpy(data + sizeof(Head), input.second.bytes, input.second.size);
		memcpy(data + size - input.first.size, input.first.bytes, input.first.size);
	}
	host_reset();
	return next_is_seed ? size : 0;
}

static void
mutate_in_place(uint8_t *part, size_t size)
{
	size_t length = 1 + random_below(LESSER(size, END_BYTES));
	size_t starts[] = {0, size - length, random_below(size - length + 1)};

	LLVMFuzzerMutate(part + ANY_OF(starts), length, length);
}

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	static unsigned long calls;
	size_t first_start = sizeof(Head) + (size < sizeof(Head) ? 0 : ((Head *) data)->second_size);

	random_seed(seed);
	if (calls++ < SEEDS || random_below(SEEDS) == 0 || size <= first_start)
	{
		do
			size = write_seed(data, room);
		while (size == 0);
		return size;
	}

	uint64_t way = random_below(8);

	if (way == 0)
		data[random_below(offsetof(Head, second_size))] = random_word();
	else if (way == 1 && first_start > sizeof(Head))
		mutate_in_place(data + sizeof(Head), first_start - sizeof(Head));
	else if (way <= 3)
		return first_start +
			   LLVMFuzzerMutate(data + first_start, size - first_start, room - first_start);
	else
		mutate_in_place(data + first_start, size - first_start);
	return size;
}
