/*
 * spread.c
 *		variance and stddev of integers and numerics, to the server's last digit.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "index/record.h"
#include "pg/index/exec/aggregates/aggregate.h"
#include "pg/index/exec/aggregates/exact_sum.h"

/* The square of so many units, times a weight, fits 128 bits. */
#define SQUARED_UNITS_MAX (INT64CONST(1) << 44)

typedef struct ExactSpread
{
	ExactSum sum;
	ExactSum squares;
	int64 count;
} ExactSpread;

static void
add_numeric(ExactSpread *state, Datum numeric, uint32 times)
{
	Datum square = DirectFunctionCall2(numeric_mul, numeric, numeric);

	exact_sum_add_numeric(&state->sum, numeric, times);
	exact_sum_add_numeric(&state->squares, square, times);
	pfree(DatumGetPointer(square));
}

static inline void
add_decimal(ExactSpread *state, int64 units, int scale, uint32 times)
{
	if (likely(units < SQUARED_UNITS_MAX && units > -SQUARED_UNITS_MAX &&
			   2 * scale <= DECIMAL_SCALE_MAX))
	{
		exact_sum_add(&state->sum, (WideSum) units * times, scale);
		exact_sum_add(&state->squares, (WideSum) units * units * times, 2 * scale);
		return;
	}

	Datum numeric = numeric_of_units(units, scale);

	add_numeric(state, numeric, times);
	pfree(DatumGetPointer(numeric));
}

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	ExactSpread *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
	{
		ExactSpread *state = &states[group_of_item(targets, i)];
		Datum value = arguments->values[i];
		uint32 times = weight_of_item(targets, i);

		if (vector_is_null(*arguments, i))
			continue;
		if (aggregate->input.by_value)
			add_decimal(state, DatumGetInt64(value), 0, times);
		else if (packed_is_decimal(value))
			add_decimal(state, packed_units(value), packed_scale(value), times);
		else
			add_numeric(state, value, times);
		state->count += times;
	}
}

static Span
saved_rest(const ExactSum *sum)
{
	return sum->rest ? exact_sum_save(sum) : (Span){(const uint8 *) "", 0};
}

static Span
save(const Aggregate *aggregate, void *state)
{
	const ExactSpread *spread = state;
	RecordWriter both = {0};

	if (!spread->sum.rest && !spread->squares.rest)
		return (Span){0};
	record_add_bytes(&both, saved_rest(&spread->sum));
	record_add_bytes(&both, saved_rest(&spread->squares));
	return record_span(&both);
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	ExactSpread *spread = state;
	const ExactSpread *other = saved;
	Span rests[2] = {0};

	for (int i = 0; i < 2 && extra.size > 0; i++)
		rests[i] = key_read_bytes(&extra.bytes);
	exact_sum_combine(&spread->sum, &other->sum, rests[0]);
	exact_sum_combine(&spread->squares, &other->squares, rests[1]);
	spread->count += other->count;
}

static Datum
rounded(Datum numeric, int scale)
{
	return DirectFunctionCall2(numeric_round, numeric, Int32GetDatum(scale));
}

/*
 * The server's root has the variance's scale, but sqrt() may choose a greater one.  Rounding twice
 * gives the same if the first keeps enough digits: the root of a number with n digits in all is
 * either a tie, or further from one than the 2n'th digit.
 */
static Datum
root_of(Datum variance)
{
	int scale = DatumGetInt32(DirectFunctionCall1(numeric_scale, variance));
	int digits = (int) strlen(DatumGetCString(DirectFunctionCall1(numeric_out, variance)));
	Datum longer = rounded(variance, Min(scale + digits + 4, NUMERIC_MAX_DISPLAY_SCALE));

	return rounded(DirectFunctionCall1(numeric_sqrt, longer), scale);
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	const ExactSpread *spread = state;
	int64 degrees = spread->count - ((aggregate->variant & OF_SAMPLE) != 0);

	if (degrees <= 0)
		return (NullableDatum){0, true};

	Datum sum = exact_sum_result(&spread->sum);
	Datum zero = numeric_of_units(0, 0);

	/* Infinity less infinity is NaN, which is the server's result for either. */
	Datum numerator =
		DirectFunctionCall2(numeric_sub,
							DirectFunctionCall2(numeric_mul, numeric_of_units(spread->count, 0),
												exact_sum_result(&spread->squares)),
							DirectFunctionCall2(numeric_mul, sum, sum));

	if (numeric_is_nan(DatumGetNumeric(numerator)))
		return (NullableDatum){numerator, false};
	if (DatumGetBool(DirectFunctionCall2(numeric_le, numerator, zero)))
		return (NullableDatum){zero, false};

	Datum variance = DirectFunctionCall2(numeric_div, numerator,
										 numeric_of_units((WideSum) spread->count * degrees, 0));

	return (NullableDatum){aggregate->variant & TAKES_ROOT ? root_of(variance) : variance, false};
}

const AggregateKind exact_spread_aggregate = {.state_size = sizeof(ExactSpread),
											  .takes_packed = true,
											  .cost = 8,
											  .add = add,
											  .save = save,
											  .combine = combine,
											  .finish = finish};
