/*
 * measure.c
 *		Chooses a measure for an aggregate of a column, and reads its results.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/exec/measure.h"

/* Reading a whole dictionary pays if at least one row is wanted for every so many values. */
#define VALUES_PER_ROW_MAX 8

/* No sum of a segment's values below this overflows, so none needs checking. */
#define HARMLESS_REAL 1e150

static bool
load_integers(Column *column, Measure *measure)
{
	int64 *integers = host_alloc(((size_t) column->code_count + 1) * sizeof(int64));

	for (uint32 code = 0; code < column->stored.value_count; code++)
		column_integers(column, &code, 1, &integers[code]);
	integers[column->stored.value_count] = 0;
	measure->integers = integers;
	return true;
}

static bool
load_decimals(Column *column, Measure *measure, int *scale)
{
	int64 *units = host_alloc(((size_t) column->code_count + 1) * sizeof(int64));

	for (uint32 code = 0; code < column->stored.value_count; code++)
	{
		Decimal decimal;

		CHECK_FOR_INTERRUPTS();
		if (!decimal_of_bytes(column_bytes(column, code), &decimal) ||
			(code > 0 && decimal.scale != *scale))
			return false;
		units[code] = decimal.units;
		*scale = decimal.scale;
	}
	units[column->stored.value_count] = 0;
	measure->integers = units;
	return true;
}

static bool
load_reals(const ColumnType *type, Column *column, Measure *measure)
{
	double *reals = host_alloc(((size_t) column->code_count + 1) * sizeof(double));

	for (uint32 code = 0; code < column->stored.value_count; code++)
	{
		CHECK_FOR_INTERRUPTS();
		reals[code] = number_of_datum(type->value.oid, datum_of_code(type, column, code));
		if (!(fabs(reals[code]) < HARMLESS_REAL))
			return false;
	}
	reals[column->stored.value_count] = -0.0;
	measure->reals = reals;
	return true;
}

static bool
choose_extreme(const Ordering *wanted, const ColumnType *type, Measure *measure)
{
	int strategy = get_op_opfamily_strategy(wanted->sort_operator, type->family);

	measure->kind = strategy == BTLessStrategyNumber ? MEASURE_LEAST : MEASURE_GREATEST;
	return (strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber) &&
		   wanted->collation == type->collation;
}

bool
measure_choose(const Aggregate *aggregate, const Term *argument, Segment *segment, uint32 rows,
			   Measure *measure, int *scale)
{
	if (!argument->is_column)
		return false;

	Column *column = segment_column(segment, argument->column);
	bool worth_loading = column->code_count / VALUES_PER_ROW_MAX <= rows;
	bool same_type = argument->input->value.oid == aggregate->input.type.oid;

	*measure = (Measure){.kind = MEASURE_COUNT, .column = column};
	*scale = 0;
	switch (aggregate->kind)
	{
		case AGGREGATE_COUNT:
			return true;
		case AGGREGATE_EXTREME:
			return choose_extreme(&aggregate->input, argument->input, measure);
		case AGGREGATE_EXACT_SUM:
			measure->kind =
				column->stored.form == DICTIONARY_RANGE ? MEASURE_CODE_SUM : MEASURE_INTEGER_SUM;
			if (!same_type || measure->kind == MEASURE_CODE_SUM)
				return same_type;
			return worth_loading &&
				   (argument->input->integers ? load_integers(column, measure)
											  : load_decimals(column, measure, scale));
		case AGGREGATE_REAL_SUM:
			measure->kind = MEASURE_REAL_SUM;
			return same_type && worth_loading && load_reals(argument->input, column, measure);
		default:
			return false;
	}
}

void
measure_accumulate(const Aggregate *aggregate, const Term *argument, const Measure *measure,
				   int scale, uint32 slot, int64 count, Accumulator *accumulator)
{
	Datum extreme;

	count -= measure->nulls ? measure->nulls[slot] : 0;
	if (count == 0)
		return;
	switch (measure->kind)
	{
		case MEASURE_COUNT:
			accumulator->count += count;
			break;
		case MEASURE_CODE_SUM:
			accumulate_units(accumulator,
							 (WideSum) measure->column->stored.base * count +
								 measure->code_sums[slot],
							 0, count);
			break;
		case MEASURE_INTEGER_SUM:
			accumulate_units(accumulator, measure->integer_sums[slot], scale, count);
			break;
		case MEASURE_REAL_SUM:
			accumulate_real(accumulator, measure->real_sums[slot], count);
			break;
		case MEASURE_LEAST:
		case MEASURE_GREATEST:
			extreme = datum_of_code(argument->input, measure->column, measure->extremes[slot]);
			accumulate_values(aggregate, accumulator, &extreme, count);
			if (!argument->input->value.by_value)
				pfree(DatumGetPointer(extreme));
			break;
	}
}
