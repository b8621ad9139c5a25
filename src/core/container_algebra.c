/*
 * container_algebra.c
 *		Two containers: chooses the kernel for an operation on a pair of kinds.
 *
 * A result that lies within an array is that array filtered.  Arrays and runs are merged as they
 * are while the result is sure to fit their kinds.  Everything else goes through a bitset.
 */
#include "core/container.h"

#include <string.h>

/* Setting this many bytes of lows takes longer than finding that a chunk is full. */
#define FULL_CHECK_SIZE 256

static void
apply_and(Word *words, const Container *container)
{
	uint64_t buffer[CHUNK_WORDS];

	kernels.words_apply(BIT_AND, words, words, container_words(container, buffer), CHUNK_WORDS);
}

static void
apply(BitOp op, Word *words, const Container *container)
{
	if (container->kind == CONTAINER_BITSET)
		kernels.words_apply(op, words, words, container->data, CHUNK_WORDS);
	else if (op == BIT_AND)
		apply_and(words, container);
	else if (container->kind == CONTAINER_ARRAY)
		kernels.lows_apply(op, words, container->data, container->count);
	else
		kernels.runs_apply(op, words, container->data, container->run_count);
}

void
container_apply(BitOp op, Word *words, const Container *container)
{
	/* A union of many dense sets soon fills its chunks, and need not read the rest. */
	if (op != BIT_OR || container_size(container) < FULL_CHECK_SIZE ||
		!kernels.words_are_full(words))
		apply(op, words, container);
}

/* The members of "array" that are, or are not, in a bitset or in runs. */
static uint32_t
filter_array(const Container *array, const Container *other, bool wanted, Low *out)
{
	if (other->kind == CONTAINER_BITSET)
		return kernels.lows_in_words(array->data, array->count, other->data, wanted, out);
	return kernels.lows_in_runs(array->data, array->count, other->data, other->run_count, wanted,
								out);
}

static Container
combine_as_words(BitOp op, const Container *a, const Container *b, Word *out)
{
	if (b->kind == CONTAINER_BITSET)
	{
		uint64_t count =
			kernels.words_combine(op, out, container_words(a, out), b->data, CHUNK_WORDS);

		return (Container){.kind = CONTAINER_BITSET, .data = out, .count = (uint32_t) count};
	}
	if (container_words(a, out) != out)
		memcpy(out, a->data, CHUNK_BYTES);
	apply(op, out, b);
	return container_of_words(out);
}

/* The result lies within "a".  Few members are probed sooner than a bitset's words are decoded. */
static Container
restrict_by_words(BitOp op, const Container *a, const Container *bitset, ContainerBuffer *buffer)
{
	uint16_t lows[CHUNK_WORDS + KERNEL_SLACK / sizeof(Low)];

	if (a->kind != CONTAINER_RUNS || a->count > CHUNK_WORDS)
		return combine_as_words(op, a, bitset, buffer->words);

	Container array =
		container_of_lows(lows, kernels.runs_to_lows(a->data, a->run_count, a->count, lows));

	return container_of_lows(buffer->lows,
							 filter_array(&array, bitset, op == BIT_AND, buffer->lows));
}

static uint32_t
most_runs(const Container *container)
{
	return container->kind == CONTAINER_RUNS ? container->run_count : container->count;
}

/* One operand is runs, and the other runs or an array. */
static Container
combine_as_runs(BitOp op, const Container *a, const Container *b, Run *out)
{
	Run converted[COMBINED_RUNS_MAX + KERNEL_SLACK / sizeof(Run)];
	const Container *operands[2] = {a, b};
	const Run *runs[2];
	uint32_t counts[2];

	for (int i = 0; i < 2; i++)
	{
		bool is_array = operands[i]->kind == CONTAINER_ARRAY;

		runs[i] = is_array ? converted : operands[i]->data;
		counts[i] = is_array
						? kernels.lows_to_runs(operands[i]->data, operands[i]->count, converted)
						: operands[i]->run_count;
	}
	return container_of_runs(out,
							 kernels.runs_combine(op, runs[0], counts[0], runs[1], counts[1], out));
}

/* Damaged runs may have a count and no runs. */
static bool
is_empty(const Container *container)
{
	return most_runs(container) == 0 || container->count == 0;
}

Container
container_combine(BitOp op, const Container *a, const Container *b, ContainerBuffer *buffer)
{
	Low *lows = buffer->lows;

	if (is_empty(a))
		return op_keeps_right(op) ? *b : *a;
	if (is_empty(b))
		return op_keeps_left(op) ? *a : *b;
	if (op_keeps_common(op) && (a->count == CHUNK_IDS || b->count == CHUNK_IDS))
		return (a->count == CHUNK_IDS) == (op == BIT_OR) ? *a : *b;

	if (a->kind == CONTAINER_ARRAY && b->kind == CONTAINER_ARRAY)
	{
		if (op_keeps_right(op) && a->count + b->count > ARRAY_MAX)
			return combine_as_words(op, a, b, buffer->words);
		return container_of_lows(
			lows, kernels.lows_combine(op, a->data, a->count, b->data, b->count, lows));
	}
	if (a->kind == CONTAINER_ARRAY && !op_keeps_right(op))
		return container_of_lows(lows, filter_array(a, b, op == BIT_AND, lows));
	if (b->kind == CONTAINER_ARRAY && op == BIT_AND)
		return container_of_lows(lows, filter_array(b, a, true, lows));
	if (a->kind == CONTAINER_BITSET && op == BIT_AND)
		return restrict_by_words(op, b, a, buffer);
	if (b->kind == CONTAINER_BITSET && !op_keeps_right(op))
		return restrict_by_words(op, a, b, buffer);
	if (a->kind == CONTAINER_BITSET || b->kind == CONTAINER_BITSET ||
		most_runs(a) + most_runs(b) > COMBINED_RUNS_MAX)
		return combine_as_words(op, a, b, buffer->words);
	return combine_as_runs(op, a, b, buffer->runs);
}

uint32_t
container_count_common(const Container *a, const Container *b)
{
	const Container *first = a->kind <= b->kind ? a : b;
	const Container *second = a->kind <= b->kind ? b : a;

	if (second->kind == CONTAINER_ARRAY)
		return kernels.lows_count_common(a->data, a->count, b->data, b->count);
	if (first->kind == CONTAINER_ARRAY)
		return filter_array(first, second, true, NULL);
	if (second->kind == CONTAINER_BITSET)
		return (uint32_t) kernels.words_count_common(a->data, b->data, CHUNK_WORDS);
	if (first->kind == CONTAINER_BITSET)
		return kernels.runs_count_in_words(second->data, second->run_count, first->data);
	return kernels.runs_count_common(a->data, a->run_count, b->data, b->run_count);
}
