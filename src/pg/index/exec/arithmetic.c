/*
 * arithmetic.c
 *		The kernels, and the functions that each stands in for.
 *
 * The datum of an integer, a date or a timestamp is its value as 64 bits, whatever its width.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "pg/index/exec/arithmetic.h"
#include "pg/index/exec/decimal.h"
#include "pg/index/exec/like.h"

static inline bool
is_skipped(Operands operands, uint32 i)
{
	return operands.nulls && operands.nulls[i];
}

static bool
calculate_integers(const Kernel *kernel, Operands operands, Datum *out)
{
	return lane_kernels()->calculate(kernel->what, (const int64 *) operands.left,
									 (const int64 *) operands.right, operands.count, kernel->bits,
									 (int64 *) out);
}

static bool
compare_integers(const Kernel *kernel, Operands operands, Datum *out)
{
	lane_kernels()->compare(kernel->what, (const int64 *) operands.left,
							(const int64 *) operands.right, operands.count, (int64 *) out);
	return true;
}

static bool
widen_integers(const Kernel *kernel, Operands operands, Datum *out)
{
	memcpy(out, operands.left, operands.count * sizeof(Datum));
	return true;
}

static bool
integers_to_reals(const Kernel *kernel, Operands operands, Datum *out)
{
	for (uint32 i = 0; i < operands.count; i++)
		out[i] = Float8GetDatum((double) DatumGetInt64(operands.left[i]));
	return true;
}

static bool
integers_to_decimals(const Kernel *kernel, Operands operands, Datum *out)
{
	bool fit = true;

	for (uint32 i = 0; i < operands.count; i++)
		fit &= pack_decimal(DatumGetInt64(operands.left[i]), 0, &out[i]);
	return fit;
}

/* Gives the units of two packed numerics at the greater of their scales. */
static inline bool
align_decimals(Datum left, Datum right, int64 *a, int64 *b, int *scale)
{
	int apart = packed_scale(left) - packed_scale(right);
	int64 *coarser = apart > 0 ? b : a;

	*a = packed_units(left);
	*b = packed_units(right);
	*scale = Max(packed_scale(left), packed_scale(right));
	return packed_is_decimal(left & right) &&
		   (apart == 0 || (abs(apart) <= DECIMAL_POWER_MAX &&
						   !pg_mul_s64_overflow(*coarser, powers_of_ten[abs(apart)], coarser)));
}

static inline bool
calculate_decimal(Operation operation, Datum left, Datum right, Datum *out)
{
	int scale = packed_scale(left) + packed_scale(right);
	int64 a;
	int64 b;

	if (operation == OPERATION_MULTIPLY)
		return packed_is_decimal(left & right) && scale <= DECIMAL_SCALE_MAX &&
			   !pg_mul_s64_overflow(packed_units(left), packed_units(right), &a) &&
			   pack_decimal(a, scale, out);
	return align_decimals(left, right, &a, &b, &scale) &&
		   !(operation == OPERATION_ADD ? pg_add_s64_overflow(a, b, &a)
										: pg_sub_s64_overflow(a, b, &a)) &&
		   pack_decimal(a, scale, out);
}

static bool
calculate_decimals(const Kernel *kernel, Operands operands, Datum *out)
{
	for (uint32 i = 0; i < operands.count; i++)
		if (!calculate_decimal(kernel->what, operands.left[i], operands.right[i], &out[i]) &&
			!is_skipped(operands, i))
			return false;
	return true;
}

static bool
compare_decimals(const Kernel *kernel, Operands operands, Datum *out)
{
	for (uint32 i = 0; i < operands.count; i++)
	{
		int64 a;
		int64 b;
		int scale;

		if (!align_decimals(operands.left[i], operands.right[i], &a, &b, &scale) &&
			!is_skipped(operands, i))
			return false;
		out[i] = kernel->what >> ((a >= b) + (a > b)) & 1;
	}
	return true;
}

/* The server raises an error for an overflow, for a zero divisor, and for an underflow to zero. */
static bool
calculate_reals(const Kernel *kernel, Operands operands, Datum *out)
{
	Operation operation = kernel->what;

	for (uint32 i = 0; i < operands.count; i++)
	{
		double a = DatumGetFloat8(operands.left[i]);
		double b = DatumGetFloat8(operands.right[i]);
		double result = operation == OPERATION_ADD        ? a + b
						: operation == OPERATION_SUBTRACT ? a - b
						: operation == OPERATION_MULTIPLY ? a * b
														  : a / b;
		bool underflows = operation >= OPERATION_MULTIPLY && result == 0 && a != 0 && b != 0;

		if (unlikely(!isfinite(result) || underflows) && !is_skipped(operands, i))
			return false;
		out[i] = Float8GetDatum(result);
	}
	return true;
}

/* Months have no fixed length, and nor have days in a time zone. */
static bool
shift_times(const Kernel *kernel, Operands operands, bool has_zone, Datum *out)
{
	for (uint32 i = 0; i < operands.count; i++)
	{
		if (is_skipped(operands, i))
			continue;

		const Interval *span = DatumGetIntervalP(operands.right[i]);
		int64 sign = kernel->what == OPERATION_ADD ? 1 : -1;
		Timestamp time = DatumGetTimestamp(operands.left[i]);
		WideSum same_time = time + (WideSum) sign * span->day * USECS_PER_DAY;
		WideSum result = same_time + (WideSum) sign * span->time;

		if (span->month != 0 || (span->day != 0 && has_zone) || !IS_VALID_TIMESTAMP(time) ||
			!IS_VALID_TIMESTAMP(same_time) || !IS_VALID_TIMESTAMP(result))
			return false;
		out[i] = TimestampGetDatum((Timestamp) result);
	}
	return true;
}

static bool
shift_timestamps(const Kernel *kernel, Operands operands, Datum *out)
{
	return shift_times(kernel, operands, false, out);
}

static bool
shift_instants(const Kernel *kernel, Operands operands, Datum *out)
{
	return shift_times(kernel, operands, true, out);
}

/* clang-format off */
#define COMPARISONS(prefix, run) \
	{prefix##LT, run, OUTCOME_LESS, 0}, \
	{prefix##LE, run, OUTCOME_LESS | OUTCOME_EQUAL, 0}, \
	{prefix##EQ, run, OUTCOME_EQUAL, 0}, \
	{prefix##NE, run, OUTCOME_LESS | OUTCOME_GREATER, 0}, \
	{prefix##GE, run, OUTCOME_GREATER | OUTCOME_EQUAL, 0}, \
	{prefix##GT, run, OUTCOME_GREATER, 0}

#define OPERATIONS(prefix, run, bits) \
	{prefix##PL, run, OPERATION_ADD, bits}, \
	{prefix##MI, run, OPERATION_SUBTRACT, bits}, \
	{prefix##MUL, run, OPERATION_MULTIPLY, bits}, \
	{prefix##DIV, run, OPERATION_DIVIDE, bits}

#define INTEGERS(prefix, bits) \
	OPERATIONS(prefix, calculate_integers, bits), COMPARISONS(prefix, compare_integers)

static const Kernel kernels_by_function[] = {
	INTEGERS(F_INT2, 16), INTEGERS(F_INT4, 32), INTEGERS(F_INT8, 64),
	INTEGERS(F_INT24, 32), INTEGERS(F_INT42, 32), INTEGERS(F_INT28, 64),
	INTEGERS(F_INT82, 64), INTEGERS(F_INT48, 64), INTEGERS(F_INT84, 64),
	{F_INT2MOD, calculate_integers, OPERATION_MODULO, 16},
	{F_INT4MOD, calculate_integers, OPERATION_MODULO, 32},
	{F_INT8MOD, calculate_integers, OPERATION_MODULO, 64},
	{F_INT4_INT2, widen_integers, 0, 0},
	{F_INT8_INT2, widen_integers, 0, 0},
	{F_INT8_INT4, widen_integers, 0, 0},

	{F_NUMERIC_INT2, integers_to_decimals, 0, 0},
	{F_NUMERIC_INT4, integers_to_decimals, 0, 0},
	{F_NUMERIC_INT8, integers_to_decimals, 0, 0},
	{F_NUMERIC_ADD, calculate_decimals, OPERATION_ADD, 0},
	{F_NUMERIC_SUB, calculate_decimals, OPERATION_SUBTRACT, 0},
	{F_NUMERIC_MUL, calculate_decimals, OPERATION_MULTIPLY, 0},
	COMPARISONS(F_NUMERIC_, compare_decimals),

	{F_FLOAT8_INT2, integers_to_reals, 0, 0},
	{F_FLOAT8_INT4, integers_to_reals, 0, 0},
	{F_FLOAT8_INT8, integers_to_reals, 0, 0},
	OPERATIONS(F_FLOAT8, calculate_reals, 0),

	{F_TEXTLIKE, match_pattern, true, 0},
	{F_TEXTNLIKE, match_pattern, false, 0},

	COMPARISONS(F_DATE_, compare_integers),
	COMPARISONS(F_TIMESTAMP_, compare_integers),
	COMPARISONS(F_TIMESTAMPTZ_, compare_integers),
	{F_TIMESTAMP_PL_INTERVAL, shift_timestamps, OPERATION_ADD, 0},
	{F_TIMESTAMP_MI_INTERVAL, shift_timestamps, OPERATION_SUBTRACT, 0},
	{F_TIMESTAMPTZ_PL_INTERVAL, shift_instants, OPERATION_ADD, 0},
	{F_TIMESTAMPTZ_MI_INTERVAL, shift_instants, OPERATION_SUBTRACT, 0}};
/* clang-format on */

const Kernel *
kernel_of_function(Oid function)
{
	for (size_t i = 0; i < lengthof(kernels_by_function); i++)
		if (kernels_by_function[i].function == function)
			return &kernels_by_function[i];
	return NULL;
}
