/*
 * catalog.c
 *		Knows the server's aggregates by their OIDs, and this extension's by their code.
 *
 * What a user's aggregate declares about itself is not enough.  One may name the same sort operator
 * as max(), and still do anything with the values.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/aggregates/catalog.h"

typedef struct Builtin
{
	Oid function;
	int variant;
	const AggregateKind *kind;
} Builtin;

/* clang-format off */
#define SUMS(type, kind) {F_SUM_##type, 0, &(kind)}, {F_AVG_##type, AVERAGES, &(kind)}

#define SPREADS(type, kind) \
	{F_VAR_POP_##type, 0, &(kind)}, \
	{F_VAR_SAMP_##type, OF_SAMPLE, &(kind)}, \
	{F_VARIANCE_##type, OF_SAMPLE, &(kind)}, \
	{F_STDDEV_POP_##type, TAKES_ROOT, &(kind)}, \
	{F_STDDEV_SAMP_##type, TAKES_ROOT | OF_SAMPLE, &(kind)}, \
	{F_STDDEV_##type, TAKES_ROOT | OF_SAMPLE, &(kind)}

static const Builtin builtins[] = {
	{F_COUNT_, 0, &count_aggregate}, {F_COUNT_ANY, 0, &count_aggregate},
	SUMS(INT2, small_sum_aggregate), SUMS(INT4, small_sum_aggregate),
	SUMS(INT8, integer_sum_aggregate), SUMS(NUMERIC, numeric_sum_aggregate),
	SUMS(FLOAT4, real_sum_aggregate), SUMS(FLOAT8, real_sum_aggregate),
	SUMS(INTERVAL, interval_sum_aggregate),
	SPREADS(INT2, exact_spread_aggregate), SPREADS(INT4, exact_spread_aggregate),
	SPREADS(INT8, exact_spread_aggregate), SPREADS(NUMERIC, exact_spread_aggregate),
	SPREADS(FLOAT4, real_spread_aggregate), SPREADS(FLOAT8, real_spread_aggregate),
	{F_PERCENTILE_DISC_FLOAT8_ANYELEMENT, 0, &percentile_aggregate},
	{F_PERCENTILE_DISC__FLOAT8_ANYELEMENT, OF_SEVERAL, &percentile_aggregate},
	{F_PERCENTILE_CONT_FLOAT8_FLOAT8, INTERPOLATES, &percentile_aggregate},
	{F_PERCENTILE_CONT_FLOAT8_INTERVAL, INTERPOLATES, &percentile_aggregate},
	{F_PERCENTILE_CONT__FLOAT8_FLOAT8, INTERPOLATES | OF_SEVERAL, &percentile_aggregate},
	{F_PERCENTILE_CONT__FLOAT8_INTERVAL, INTERPOLATES | OF_SEVERAL, &percentile_aggregate},
	{F_MODE, 0, &mode_aggregate}};
/* clang-format on */

static HeapTuple
find_aggregate(Oid function)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", function);
	return tuple;
}

Oid
aggregate_sort_operator(Oid function)
{
	HeapTuple tuple = find_aggregate(function);
	Oid sort_operator = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop;

	ReleaseSysCache(tuple);
	return sort_operator;
}

static void
recognize_ours(Oid function, Aggregate *aggregate)
{
	HeapTuple tuple = find_aggregate(function);
	bool has_start = !heap_attisnull(tuple, Anum_pg_aggregate_agginitval, NULL);
	OurFunction step = identify_function(((Form_pg_aggregate) GETSTRUCT(tuple))->aggtransfn);
	OurFunction final = identify_function(((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn);

	ReleaseSysCache(tuple);
	if (has_start)
		return;
	if (step == OUR_SET_STEP && final == OUR_SET_FINAL)
		aggregate->kind = &id_set_aggregate;
	if ((step == OUR_SUMS_STEP || step == OUR_SUMS_STEP_OF_SET) && final == OUR_SUMS_FINAL)
		aggregate->kind = &id_sums_aggregate;
	aggregate->variant = step == OUR_SUMS_STEP_OF_SET ? OF_MEMBERS : 0;
}

static void
recognize_function_of(const Aggref *call, Aggregate *aggregate)
{
	if (call->aggfnoid >= FirstGenbkiObjectId)
	{
		recognize_ours(call->aggfnoid, aggregate);
		return;
	}
	for (size_t i = 0; i < lengthof(builtins); i++)
		if (builtins[i].function == call->aggfnoid)
		{
			aggregate->kind = builtins[i].kind;
			aggregate->variant = builtins[i].variant;
			return;
		}
	if (OidIsValid(aggregate_sort_operator(call->aggfnoid)))
		aggregate->kind = &extreme_aggregate;
}

bool
aggregate_recognize(Node *expression, bool dense_ids, Aggregate *aggregate)
{
	ValueType result = value_type_of(exprType(expression));
	Aggref *call = (Aggref *) expression;

	*aggregate = (Aggregate){.input = result, .result = result};
	if (!IsA(expression, Aggref))
	{
		aggregate->kind = &any_value_aggregate;
		return result.length != -2;
	}
	aggregate->call = call;
	recognize_function_of(call, aggregate);
	if (dense_ids)
	{
		aggregate->kind = &id_set_aggregate;
		aggregate->variant = COUNTS_IDS;
	}
	if (call->args)
		aggregate->input = value_type_of(
			getBaseType(exprType((Node *) linitial_node(TargetEntry, call->args)->expr)));

	/* An order means something to a sum of floats, and its expressions can raise errors. */
	return aggregate->kind && (!call->aggorder || aggregate->kind->of_sorted) &&
		   aggregate->input.length != -2 &&
		   !(call->aggdistinct && aggregate->kind == &id_sums_aggregate);
}

bool
aggregate_takes_distinct_values(const Aggregate *aggregate)
{
	return aggregate->kind->of_sorted ||
		   (aggregate->call && aggregate->call->aggdistinct && !aggregate->kind->ignores_repeats);
}
