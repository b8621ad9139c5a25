/*
 * container_algebra.c
 *		Two containers: chooses the kernel for an operation on a pair of kinds.
 *
 * A result that lies within an array is that array filtered.  Arrays and runs are merged as they
 * are while the result is sure to fit their kinds.  Everything else goes through a bitset.
 */
#include "core/container.h"

#include <string.h>

/*
 * The members of "array" that are, or are not, in the other.  With no "out", it only counts them.
 */
static inline uint32_t
filter_array(const Container *array, const Container *other, bool wanted, Low *out)
{
	const Low *lows = array->data;

	HOST_ASSERT(array->kind == CONTAINER_ARRAY && (out || wanted));
	switch (other->kind)
	{
		case CONTAINER_ARRAY:
			if (!out)
				return kernels.lows_count_common(lows, array->count, other->data, other->count);
			return kernels.lows_combine(wanted ? BIT_AND : BIT_ANDNOT, lows, array->count,
										other->data, other->count, out);
		case CONTAINER_BITSET:
			return kernels.lows_in_words(lows, array->count, other->data, wanted, out);
		case CONTAINER_RUNS:
			return kernels.lows_in_runs(lows, array->count, other->data, other->run_count, wanted,
										out);
	}
	__builtin_unreachable();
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
	container_apply(op, out, b);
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

/* A bitset is never worth turning into runs, and so counts as having too many. */
static inline uint32_t
most_runs(const Container *container)
{
	switch (container->kind)
	{
		case CONTAINER_ARRAY:
			return container->count;
		case CONTAINER_BITSET:
			return CHUNK_IDS;
		case CONTAINER_RUNS:
			return container->run_count;
	}
	__builtin_unreachable();
}

/* One operand is runs, and the other runs or an array. */
static Container
combine_as_runs(BitOp op, const Container *a, const Container *b, Run *out)
{
	Run converted[COMBINED_RUNS_MAX + KERNEL_SLACK / sizeof(Run)];
	const Container *operands[2] = {a, b};
	const Run *runs[2];
	uint32_t counts[2];

	HOST_ASSERT(a->kind == CONTAINER_RUNS || b->kind == CONTAINER_RUNS);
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

	HOST_ASSERT(a->data != buffer && b->data != buffer);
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
	if (most_runs(a) + most_runs(b) > COMBINED_RUNS_MAX)
		return combine_as_words(op, a, b, buffer->words);
	return combine_as_runs(op, a, b, buffer->runs);
}

static inline uint32_t
count_in_bitset(const Container *container, const Container *bitset)
{
	switch (container->kind)
	{
		case CONTAINER_ARRAY:
			return filter_array(container, bitset, true, NULL);
		case CONTAINER_BITSET:
			return (uint32_t) kernels.words_count_common(container->data, bitset->data,
														 CHUNK_WORDS);
		case CONTAINER_RUNS:
			return kernels.runs_count_in_words(container->data, container->run_count, bitset->data);
	}
	__builtin_unreachable();
}

static inline uint32_t
count_in_runs(const Container *container, const Container *runs)
{
	switch (container->kind)
	{
		case CONTAINER_ARRAY:
			return filter_array(container, runs, true, NULL);
		case CONTAINER_BITSET:
			return count_in_bitset(runs, container);
		case CONTAINER_RUNS:
			return kernels.runs_count_common(container->data, container->run_count, runs->data,
											 runs->run_count);
	}
	__builtin_unreachable();
}

uint32_t
container_count_common(const Container *a, const Container *b)
{
	switch (a->kind)
	{
		case CONTAINER_ARRAY:
			return filter_array(a, b, true, NULL);
		case CONTAINER_BITSET:
			return count_in_bitset(b, a);
		case CONTAINER_RUNS:
			return count_in_runs(b, a);
	}
	__builtin_unreachable();
}
