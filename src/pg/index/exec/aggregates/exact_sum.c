/*
 * exact_sum.c
 *		Brings decimals to one scale, and falls back on the server's arithmetic.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "pg/index/exec/aggregates/exact_sum.h"
#include "pg/index/storage/value_type.h"

#define UNITS_MAX ((WideSum) 1 << 120)

static const ValueType numeric_type = {NUMERICOID, -1, false, TYPALIGN_INT};

static inline bool
is_within(WideSum units, WideSum limit)
{
	return units < limit && -limit < units;
}

static bool
rescale(WideSum *units, int places)
{
	for (; places > 0 && is_within(*units, UNITS_MAX / 10); places--)
		*units *= 10;
	return places == 0 && is_within(*units, UNITS_MAX);
}

/* The numeric becomes the sum's. */
static void
take_numeric(ExactSum *sum, Datum numeric)
{
	Datum before = sum->rest;

	sum->rest = before ? DirectFunctionCall2(numeric_add, before, numeric) : numeric;
	if (before)
	{
		pfree(DatumGetPointer(before));
		pfree(DatumGetPointer(numeric));
	}
}

void
exact_sum_add(ExactSum *sum, WideSum units, int scale)
{
	int greater = Max(sum->scale, scale);
	WideSum own = sum->units;
	WideSum other = units;

	if (rescale(&own, greater - sum->scale) && rescale(&other, greater - scale))
	{
		sum->units = own + other;
		sum->scale = greater;
	}
	else
		take_numeric(sum, numeric_of_units(units, scale));
}

void
exact_sum_add_numeric(ExactSum *sum, Datum numeric, int64 times)
{
	Datum factor = numeric_of_units(times, 0);

	take_numeric(sum, DirectFunctionCall2(numeric_mul, numeric, factor));
	pfree(DatumGetPointer(factor));
}

Span
exact_sum_save(const ExactSum *sum)
{
	Datum space;

	return sum->rest ? span_of_datum(numeric_type, sum->rest, &space) : (Span){0};
}

void
exact_sum_combine(ExactSum *sum, const ExactSum *saved, Span rest)
{
	exact_sum_add(sum, saved->units, saved->scale);
	if (saved->rest)
		take_numeric(sum, datum_of_span(numeric_type, rest));
}

Datum
exact_sum_result(const ExactSum *sum)
{
	Datum result = numeric_of_units(sum->units, sum->scale);

	return sum->rest ? DirectFunctionCall2(numeric_add, result, sum->rest) : result;
}
