/*
 * state.c
 *		Adds to accumulators, and gives the results that the server's own aggregates would.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/exec/state.h"

static const ValueType numeric_type = {NUMERICOID, -1, false, TYPALIGN_INT};

SetBuilder *
accumulator_ids(Accumulator *accumulator)
{
	if (!accumulator->ids)
		builder_start(accumulator->ids = palloc(sizeof(SetBuilder)), BIT_OR);
	return accumulator->ids;
}

BsiBuilder *
accumulator_sums(Accumulator *accumulator)
{
	if (!accumulator->sums)
		accumulator->sums = palloc0(sizeof(BsiBuilder));
	return accumulator->sums;
}

static void
replace_value(Accumulator *accumulator, ValueType type, Datum value)
{
	if (accumulator->has_value && !type.by_value)
		pfree(DatumGetPointer(accumulator->value));
	accumulator->value = value;
	accumulator->has_value = true;
}

static void
add_numeric(Accumulator *accumulator, Datum numeric)
{
	replace_value(accumulator, numeric_type,
				  accumulator->has_value
					  ? DirectFunctionCall2(numeric_add, accumulator->value, numeric)
					  : datumCopy(numeric, false, -1));
}

void
accumulate_units(Accumulator *accumulator, WideSum units, int scale, int64 count)
{
	if (count == 0)
		return;
	accumulator->count += count;
	if (accumulator->has_units && scale != accumulator->scale)
	{
		add_numeric(accumulator, numeric_of_units(units, scale));
		return;
	}
	accumulator->has_units = true;
	accumulator->scale = (int16) scale;
	accumulator->units += units;
}

void
accumulate_real(Accumulator *accumulator, double sum, int64 count)
{
	if (count == 0)
		return;
	accumulator->real = accumulator->count == 0 ? sum : float8_pl(accumulator->real, sum);
	accumulator->count += count;
}

static void
accumulate_exact(ValueType type, Accumulator *accumulator, Datum value, int64 count)
{
	Decimal decimal = {0, 0};
	Datum space;

	if (type.by_value)
		decimal.units = integer_of_value(type, value);
	else if (!decimal_of_bytes(span_of_datum(type, value, &space), &decimal))
	{
		add_numeric(accumulator,
					DirectFunctionCall2(numeric_mul, value, numeric_of_units(count, 0)));
		accumulator->count += count;
		return;
	}
	accumulate_units(accumulator, (WideSum) decimal.units * count, decimal.scale, count);
}

static void
accumulate_extreme(const Aggregate *aggregate, Accumulator *accumulator, Datum value)
{
	ValueType type = aggregate->input.type;
	Datum space;

	if (!accumulator->has_value ||
		ApplySortComparator(value, false, accumulator->value, false, aggregate->support) < 0)
		replace_value(accumulator, type, datum_of_span(type, span_of_datum(type, value, &space)));
}

/*
 * A counter's sum may pass the ends of bigint on its way, so a product that would is added apart.
 */
static void
accumulate_id_sum(BsiBuilder *sums, int64 id, int64 value, int64 count)
{
	int64 product;

	if (!pg_mul_s64_overflow(value, count, &product))
	{
		bsi_builder_add(sums, id, product);
		return;
	}
	for (; count > 0; count--)
		bsi_builder_add(sums, id, value);
}

void
accumulate_values(const Aggregate *aggregate, Accumulator *accumulator, const Datum *arguments,
				  int64 count)
{
	ValueType type = aggregate->input.type;

	switch (aggregate->kind)
	{
		case AGGREGATE_COUNT:
		case AGGREGATE_DISTINCT_VALUES:
			accumulator->count += count;
			break;
		case AGGREGATE_DISTINCT_IDS:
		case AGGREGATE_ID_SET:
			builder_add_id(accumulator_ids(accumulator), integer_of_value(type, arguments[0]));
			break;
		case AGGREGATE_EXTREME:
			accumulate_extreme(aggregate, accumulator, arguments[0]);
			break;
		case AGGREGATE_EXACT_SUM:
			accumulate_exact(type, accumulator, arguments[0], count);
			break;
		case AGGREGATE_REAL_SUM:
			accumulate_real(accumulator,
							float8_mul(type.oid == FLOAT4OID ? DatumGetFloat4(arguments[0])
															 : DatumGetFloat8(arguments[0]),
									   (double) count),
							count);
			break;
		case AGGREGATE_ID_SUMS:
			accumulate_id_sum(
				accumulator_sums(accumulator), DatumGetInt64(arguments[0]),
				list_length(aggregate->call->args) > 1 ? DatumGetInt64(arguments[1]) : 1, count);
			break;
	}
}

static ValueType
type_of_kept_value(const Aggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_EXTREME ? aggregate->input.type : numeric_type;
}

static bool
counts_distinct(const Aggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_DISTINCT_IDS ||
		   aggregate->kind == AGGREGATE_DISTINCT_VALUES;
}

/* The structure as it is, and then the bytes of whatever it points to. */
void
accumulator_save(const Aggregate *aggregate, Accumulator *accumulator, RecordWriter *out)
{
	Blob built = {(uint8 *) accumulator, 0};
	Datum space;

	if (counts_distinct(aggregate))
		return;
	record_add_bytes(out, (Span){(const uint8 *) accumulator, sizeof(Accumulator)});
	if (aggregate->kind == AGGREGATE_ID_SET && accumulator->ids)
		built = builder_result(accumulator->ids);
	else if (aggregate->kind == AGGREGATE_ID_SUMS && accumulator->sums)
		built = bsi_builder_result(accumulator->sums);
	record_add_bytes(out, accumulator->has_value ? span_of_datum(type_of_kept_value(aggregate),
																 accumulator->value, &space)
												 : (Span){built.bytes, (uint32) built.size});
}

void
accumulator_add_saved(const Aggregate *aggregate, Accumulator *accumulator, const uint8 **position,
					  const uint8 *end)
{
	Accumulator saved;
	Set set;
	Bsi bsi;

	if (counts_distinct(aggregate))
		return;
	memcpy(&saved, record_read_bytes(varint_read(position, end), position, end).bytes,
		   sizeof(saved));

	Span bytes = record_read_bytes(varint_read(position, end), position, end);

	if (aggregate->kind == AGGREGATE_ID_SET && saved.ids)
		builder_add_set(accumulator_ids(accumulator),
						set_of_value(&set, (Blob){(uint8 *) bytes.bytes, bytes.size}));
	else if (aggregate->kind == AGGREGATE_ID_SUMS && saved.sums)
		bsi_builder_add_bsi(accumulator_sums(accumulator),
							bsi_open_wide(&bsi, bytes.bytes, bytes.size));
	else if (aggregate->kind == AGGREGATE_REAL_SUM)
		accumulate_real(accumulator, saved.real, saved.count);
	else if (saved.has_units)
		accumulate_units(accumulator, saved.units, saved.scale, saved.count);
	else
		accumulator->count += saved.count;
	if (saved.has_value && aggregate->kind == AGGREGATE_EXTREME)
		accumulate_extreme(aggregate, accumulator, datum_of_span(aggregate->input.type, bytes));
	else if (saved.has_value)
		add_numeric(accumulator, datum_of_span(numeric_type, bytes));
}

static Datum
exact_result(const Aggregate *aggregate, const Accumulator *accumulator)
{
	if (aggregate->call->aggtype == INT8OID)
		return Int64GetDatum((int64) accumulator->units);

	Datum sum = numeric_of_units(accumulator->units, accumulator->scale);

	if (accumulator->has_value)
		sum = DirectFunctionCall2(numeric_add, sum, accumulator->value);
	if (!aggregate->averages)
		return sum;
	return DirectFunctionCall2(numeric_div, sum, numeric_of_units(accumulator->count, 0));
}

static Datum
real_result(const Aggregate *aggregate, const Accumulator *accumulator)
{
	/* The server's average begins at +0, and its sum at the first value. */
	if (aggregate->averages)
		return Float8GetDatum((0.0 + accumulator->real) / (double) accumulator->count);
	if (aggregate->call->aggtype == FLOAT4OID)
		return DirectFunctionCall1(dtof, Float8GetDatum(accumulator->real));
	return Float8GetDatum(accumulator->real);
}

static int64
distinct_count(Accumulator *accumulator)
{
	Set set;

	if (!accumulator->ids)
		return accumulator->count;
	return accumulator->count + set_of_value(&set, builder_finish(accumulator->ids))->cardinality;
}

NullableDatum
accumulator_result(const Aggregate *aggregate, Accumulator *accumulator)
{
	NullableDatum result = {.isnull = false};

	switch (aggregate->kind)
	{
		case AGGREGATE_COUNT:
		case AGGREGATE_DISTINCT_IDS:
		case AGGREGATE_DISTINCT_VALUES:
			result.value = Int64GetDatum(distinct_count(accumulator));
			break;
		case AGGREGATE_EXTREME:
			result = (NullableDatum){accumulator->value, !accumulator->has_value};
			break;
		case AGGREGATE_EXACT_SUM:
		case AGGREGATE_REAL_SUM:
			result.isnull = accumulator->count == 0;
			if (!result.isnull)
				result.value = aggregate->kind == AGGREGATE_EXACT_SUM
								   ? exact_result(aggregate, accumulator)
								   : real_result(aggregate, accumulator);
			break;
		case AGGREGATE_ID_SET:
			result.value = value_datum(builder_finish(accumulator_ids(accumulator)));
			break;
		case AGGREGATE_ID_SUMS:
			result.value = value_datum(
				bsi_refuse_overflow(bsi_builder_result(accumulator_sums(accumulator)), "sum"));
			break;
	}
	return result;
}
