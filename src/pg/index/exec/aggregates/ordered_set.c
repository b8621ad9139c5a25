/*
 * ordered_set.c
 *		percentile_disc, percentile_cont and mode, from a group's distinct values in order.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "pg/index/exec/aggregates/aggregate.h"

/* A row, counted from 1, whose value is wanted. */
typedef struct Wanted
{
	int64 row;
	Datum *value;
} Wanted;

typedef struct Fractions
{
	ArrayType *array; /* NULL for a single one */
	int count;
	Datum *values;
	bool *nulls;
} Fractions;

static void
check_fraction(double fraction)
{
	if (fraction < 0 || fraction > 1 || isnan(fraction))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("percentile value %g is not between 0 and 1", fraction));
}

static Fractions
read_fractions(const Aggregate *aggregate, Datum argument)
{
	Fractions fractions = {NULL, 1, palloc(sizeof(Datum)), palloc0(sizeof(bool))};

	fractions.values[0] = argument;
	if (aggregate->variant & OF_SEVERAL)
		deconstruct_array(fractions.array = DatumGetArrayTypeP(argument), FLOAT8OID, sizeof(float8),
						  FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &fractions.values, &fractions.nulls,
						  &fractions.count);
	for (int i = 0; i < fractions.count; i++)
		if (!fractions.nulls[i])
			check_fraction(DatumGetFloat8(fractions.values[i]));
	return fractions;
}

static int
compare_wanted(const void *a, const void *b)
{
	int64 left = ((const Wanted *) a)->row;
	int64 right = ((const Wanted *) b)->row;

	return (left > right) - (left < right);
}

static void
fetch_rows(const Aggregate *aggregate, SortedValues *values, Wanted *wanted, int count)
{
	int64 passed = 0;
	Datum value = 0;

	qsort(wanted, count, sizeof(Wanted), compare_wanted);
	for (int i = 0; i < count; i++)
	{
		for (int64 rows; passed < wanted[i].row; passed += rows)
			if (!values->next(values, &value, &rows))
				elog(ERROR, "missing row in percentile");
		*wanted[i].value = datumCopy(value, aggregate->input.by_value, aggregate->input.length);
	}
}

static Datum
interpolate(const Aggregate *aggregate, Datum low, Datum high, double share)
{
	if (aggregate->input.oid == FLOAT8OID)
		return Float8GetDatum(DatumGetFloat8(low) +
							  share * (DatumGetFloat8(high) - DatumGetFloat8(low)));
	return DirectFunctionCall2(interval_pl,
							   DirectFunctionCall2(interval_mul,
												   DirectFunctionCall2(interval_mi, high, low),
												   Float8GetDatum(share)),
							   low);
}

static NullableDatum
percentiles_of_sorted(Aggregate *aggregate, SortedValues *values)
{
	NullableDatum argument = term_fixed_value(aggregate->direct, aggregate->scope);
	bool interpolates = aggregate->variant & INTERPOLATES;

	/* The server checks a single fraction even if there are no rows, and several only if any. */
	if (argument.isnull || (values->rows == 0 && (aggregate->variant & OF_SEVERAL)))
		return (NullableDatum){0, true};

	Fractions fractions = read_fractions(aggregate, argument.value);
	Wanted *wanted = palloc(sizeof(Wanted) * 2 * fractions.count);
	Datum *lows = palloc0(sizeof(Datum) * fractions.count);
	Datum *highs = palloc0(sizeof(Datum) * fractions.count);
	double *shares = palloc0(sizeof(double) * fractions.count);
	int count = 0;

	if (values->rows == 0)
		return (NullableDatum){0, true};
	for (int i = 0; i < fractions.count; i++)
	{
		if (fractions.nulls[i])
			continue;

		double place = DatumGetFloat8(fractions.values[i]) * (double) (values->rows - interpolates);

		shares[i] = interpolates ? place - floor(place) : 0;
		wanted[count++] = (Wanted){
			interpolates ? 1 + (int64) floor(place) : Max(1, (int64) ceil(place)), &lows[i]};
		if (shares[i] > 0)
			wanted[count++] = (Wanted){1 + (int64) ceil(place), &highs[i]};
	}
	fetch_rows(aggregate, values, wanted, count);
	for (int i = 0; i < fractions.count; i++)
		if (shares[i] > 0)
			lows[i] = interpolate(aggregate, lows[i], highs[i], shares[i]);
	if (!fractions.array)
		return (NullableDatum){lows[0], false};

	ValueType element = value_type_of(get_element_type(aggregate->result.oid));

	return (NullableDatum){PointerGetDatum(construct_md_array(
							   lows, fractions.nulls, ARR_NDIM(fractions.array),
							   ARR_DIMS(fractions.array), ARR_LBOUND(fractions.array), element.oid,
							   element.length, element.by_value, element.align)),
						   false};
}

/* Values that are equal may come apart, if they are spelled in several ways.  The first wins ties.
 */
static NullableDatum
mode_of_sorted(Aggregate *aggregate, SortedValues *values)
{
	KeptValue best = {0};
	KeptValue run = {0};
	int64 best_rows = 0;
	int64 run_rows = 0;
	Datum value;

	for (int64 rows; values->rows > 0 && values->next(values, &value, &rows);)
	{
		if (!run.is_set ||
			ApplySortComparator(value, false, run.value, false, aggregate->order) != 0)
		{
			keep_value(&run, aggregate->input, (NullableDatum){value, false});
			run_rows = 0;
		}
		run_rows += rows;
		if (run_rows > best_rows)
		{
			keep_value(&best, aggregate->input, (NullableDatum){run.value, false});
			best_rows = run_rows;
		}
	}
	return (NullableDatum){best.value, !best.is_set};
}

/* A group with no values never came to of_sorted(). */
static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	const KeptValue *kept = state;

	if (!kept->is_set)
		return aggregate->kind->of_sorted(aggregate, &(SortedValues){0});
	return (NullableDatum){kept->value, kept->is_null};
}

const AggregateKind percentile_aggregate = {.state_size = sizeof(KeptValue),
											.save = save_kept_value,
											.combine = combine_first_value,
											.finish = finish,
											.of_sorted = percentiles_of_sorted};

const AggregateKind mode_aggregate = {.state_size = sizeof(KeptValue),
									  .save = save_kept_value,
									  .combine = combine_first_value,
									  .finish = finish,
									  .of_sorted = mode_of_sorted};
