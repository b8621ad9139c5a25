/*
 * test_lanes.c
 *		The loops over a batch, against arithmetic in 128 bits.
 */
#include "check.h"

#include <string.h>

#include "index/lanes.h"

/* Enough for two vectors of bytes, and a rest. */
#define COUNT_MAX 150

/* Of up to so many bits with the sign, and often at the end of that range or beside zero. */
static int64_t
integer_random(int bits)
{
	int64_t greatest = (int64_t) ((UINT64_C(1) << (bits - 1)) - 1);
	int64_t ends[] = {greatest, -greatest - 1, -1, 0, 1};

	return random_below(4) == 0 ? ends[random_below(sizeof(ends) / sizeof(ends[0]))]
								: (int64_t) random_word() >> (64 - bits);
}

static int64_t *
integers_random(uint32_t count, int bits)
{
	int64_t *values = host_alloc(count * sizeof(int64_t));

	for (uint32_t i = 0; i < count; i++)
		values[i] = integer_random(bits);
	return values;
}

static bool
calculate_one(Operation operation, WideSum a, WideSum b, int bits, int64_t *out)
{
	WideSum end = (WideSum) 1 << (bits - 1);

	if (operation >= OPERATION_DIVIDE && (b == 0 || (a == INT64_MIN && b == -1)))
		return false;

	WideSum result = operation == OPERATION_ADD        ? a + b
					 : operation == OPERATION_SUBTRACT ? a - b
					 : operation == OPERATION_MULTIPLY ? a * b
					 : operation == OPERATION_DIVIDE   ? a / b
													   : a % b;

	*out = (int64_t) result;
	return -end <= result && result < end;
}

/* At most one pair may fail, so that no other hides a lane that misses it. */
static void
calculations_are_exact_or_refused(void)
{
	Operation operation = random_below(OPERATION_MODULO + 1);
	int bits = (int[]){16, 32, 56, 64}[random_below(4)];
	int operand_bits = random_below(2) ? bits : 1 + (int) random_below(bits);
	uint32_t count = random_below(COUNT_MAX);
	uint32_t risky = random_below(2 * count + 1);
	int64_t *a = integers_random(count, operand_bits);
	int64_t *b = integers_random(count, operand_bits);
	int64_t *out = random_below(2) ? a : integers_random(count, 64);
	int64_t expected[COUNT_MAX];
	bool fits = true;

	for (uint32_t i = 0; i < count; i++)
	{
		if (calculate_one(operation, a[i], b[i], bits, &expected[i]))
			continue;
		if (i >= risky && fits)
			fits = false;
		else
			calculate_one(operation, a[i] = 0, b[i] = -1, bits, &expected[i]);
	}
	CHECK(lane_kernels()->calculate(operation, a, b, count, bits, out) == fits);
	CHECK(!fits || memcmp(out, expected, count * sizeof(int64_t)) == 0);
}

static void
integers_are_compared_and_summed(void)
{
	uint32_t count = random_below(COUNT_MAX);
	int outcomes = (int) random_below(8);
	int64_t *a = integers_random(count, 64);
	int64_t *b = integers_random(count, 64);
	int64_t *out = integers_random(count, 64);
	WideSum sum = 0;

	lane_kernels()->compare(outcomes, a, b, count, out);
	for (uint32_t i = 0; i < count; i++)
	{
		int outcome = a[i] < b[i] ? OUTCOME_LESS : a[i] > b[i] ? OUTCOME_GREATER : OUTCOME_EQUAL;

		CHECK(out[i] == ((outcomes & outcome) != 0));
		sum += a[i];
	}
	CHECK(lane_kernels()->sum(a, count) == sum);
}

static void
codes_are_combined_and_found(void)
{
	uint32_t count = random_below(COUNT_MAX);
	uint32_t radix = UINT32_MAX >> random_below(32);
	uint32_t wanted = random_below(radix);
	int64_t base = integer_random(64) / 2;
	uint32_t *codes = host_alloc(count * sizeof(uint32_t));
	uint32_t *slots = host_alloc(count * sizeof(uint32_t));
	int64_t *values = integers_random(count, 64);
	bool *found = host_alloc(count);
	uint32_t high[COUNT_MAX];
	uint32_t least = UINT32_MAX;
	uint32_t greatest = 0;
	uint32_t bounds[2];
	bool any = false;

	for (uint32_t i = 0; i < count; i++)
	{
		codes[i] = random_below(radix);
		slots[i] = high[i] = random_below(UINT32_MAX / radix);
		least = LESSER(least, codes[i]);
		greatest = GREATER(greatest, codes[i]);
		any |= codes[i] == wanted;
	}
	lane_kernels()->append_digit(slots, radix, codes, count, slots);
	lane_kernels()->add_base(codes, base, count, values);
	lane_kernels()->bounds(codes, count, &bounds[0], &bounds[1]);
	CHECK(bounds[0] == least && bounds[1] == greatest);
	CHECK(lane_kernels()->find_code(codes, wanted, count, found) == any);
	for (uint32_t i = 0; i < count; i++)
		CHECK(slots[i] / radix == high[i] && slots[i] % radix == codes[i] &&
			  values[i] == base + codes[i] && found[i] == (codes[i] == wanted));
}

int
main(void)
{
	check_run("calculations are exact or refused", calculations_are_exact_or_refused, 4000);
	check_run("integers are compared and summed", integers_are_compared_and_summed, 300);
	check_run("codes are combined and found", codes_are_combined_and_found, 300);
	return check_done();
}
