/*
 * shape.c
 *		Recognizes the aggregates that an index can compute.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/shape.h"
#include "pg/index/storage/columns.h"

extern PGDLLEXPORT Datum pgbitmap_bitmap_agg_int2(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bitmap_agg_int4(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bitmap_agg_int8(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bitmap_agg_final(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bsi_agg_add(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bsi_count_agg_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bsi_count_agg_set(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum pgbitmap_bsi_agg_final(PG_FUNCTION_ARGS);

/* B-tree classes have a function to say this, but it is wrong for char(n), and was for interval. */
static Ordering
ordering_of(Node *expression, Oid sort_operator, Oid collation)
{
	Ordering ordering = {value_type_of(exprType(expression)), sort_operator, collation, false};
	Oid type;
	Oid other;

	if (!OidIsValid(sort_operator))
		return ordering;
	op_input_types(sort_operator, &type, &other);
	ordering.by_bytes =
		sort_operator < FirstNormalObjectId &&
		(type_is_integer(type) || type == UUIDOID || type == ANYENUMOID || type == BYTEAOID ||
		 (type == TEXTOID && OidIsValid(collation) && get_collation_isdeterministic(collation)));
	return ordering;
}

static bool
recognize_builtin(Oid function, Aggregate *aggregate)
{
	switch (function)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
			aggregate->kind = AGGREGATE_COUNT;
			return true;
		case F_AVG_INT2:
		case F_AVG_INT4:
		case F_AVG_INT8:
		case F_AVG_NUMERIC:
			aggregate->averages = true;
			/* FALLTHROUGH */
		case F_SUM_INT2:
		case F_SUM_INT4:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
			aggregate->kind = AGGREGATE_EXACT_SUM;
			return true;
		case F_AVG_FLOAT4:
		case F_AVG_FLOAT8:
			aggregate->averages = true;
			/* FALLTHROUGH */
		case F_SUM_FLOAT4:
		case F_SUM_FLOAT8:
			aggregate->kind = AGGREGATE_REAL_SUM;
			return true;
		default:
			return false;
	}
}

static bool
recognize_ours(const FormData_pg_aggregate *form, bool has_start, Aggregate *aggregate)
{
	if (has_start || form->aggfinalfn < FirstNormalObjectId)
		return false;

	PGFunction step = function_address(form->aggtransfn);
	PGFunction final = function_address(form->aggfinalfn);

	aggregate->of_members = step == pgbitmap_bsi_count_agg_set;
	if (final == pgbitmap_bitmap_agg_final)
	{
		aggregate->kind = AGGREGATE_ID_SET;
		return step == pgbitmap_bitmap_agg_int2 || step == pgbitmap_bitmap_agg_int4 ||
			   step == pgbitmap_bitmap_agg_int8;
	}
	aggregate->kind = AGGREGATE_ID_SUMS;
	return final == pgbitmap_bsi_agg_final &&
		   (step == pgbitmap_bsi_agg_add || step == pgbitmap_bsi_count_agg_id ||
			aggregate->of_members);
}

static bool
recognize_from_catalog(Oid function, Aggregate *aggregate, Oid *sort_operator)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", function);

	Form_pg_aggregate form = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool has_start = !heap_attisnull(tuple, Anum_pg_aggregate_agginitval, NULL);

	*sort_operator = form->aggsortop;
	aggregate->kind = AGGREGATE_EXTREME;

	bool known = OidIsValid(form->aggsortop) ? function < FirstNormalObjectId || !has_start
											 : recognize_ours(form, has_start, aggregate);

	ReleaseSysCache(tuple);
	return known;
}

bool
aggregate_recognize(Aggref *call, Aggregate *aggregate)
{
	Oid sort_operator = InvalidOid;

	*aggregate = (Aggregate){.call = call};
	if (call->aggorder || call->aggkind != AGGKIND_NORMAL ||
		!(recognize_builtin(call->aggfnoid, aggregate) ||
		  recognize_from_catalog(call->aggfnoid, aggregate, &sort_operator)))
		return false;
	if (!call->args)
		return true;

	Node *argument = (Node *) linitial_node(TargetEntry, call->args)->expr;

	if (call->aggdistinct && aggregate->kind == AGGREGATE_COUNT)
	{
		sort_operator = linitial_node(SortGroupClause, call->aggdistinct)->sortop;
		aggregate->kind = type_is_integer(getBaseType(exprType(argument)))
							  ? AGGREGATE_DISTINCT_IDS
							  : AGGREGATE_DISTINCT_VALUES;
		if (!OidIsValid(sort_operator))
			return false;
	}
	else if (call->aggdistinct && aggregate->kind != AGGREGATE_EXTREME &&
			 aggregate->kind != AGGREGATE_ID_SET)
		return false;
	aggregate->input = ordering_of(argument, sort_operator, exprCollation(argument));
	aggregate->input.type.oid = getBaseType(aggregate->input.type.oid);
	return aggregate->kind == AGGREGATE_COUNT || aggregate->input.type.length != -2;
}

Shape *
shape_make(List *outputs, List *sort_operators, List *sets)
{
	Shape *shape = palloc(sizeof(Shape));
	ListCell *cell;

	*shape = (Shape){.outputs = outputs, .key_count = list_length(sort_operators), .sets = sets};
	shape->keys = palloc(shape->key_count * sizeof(Ordering));
	shape->aggregates = palloc(list_length(outputs) * sizeof(Aggregate));
	foreach (cell, outputs)
	{
		Node *output = (Node *) lfirst_node(TargetEntry, cell)->expr;
		int position = foreach_current_index(cell);

		if (position < shape->key_count)
			shape->keys[position] =
				ordering_of(output, list_nth_oid(sort_operators, position), exprCollation(output));
		else if (IsA(output, Aggref) &&
				 !aggregate_recognize((Aggref *) output,
									  &shape->aggregates[shape->aggregate_count++]))
			elog(ERROR, "aggregate %u has changed since it was planned",
				 ((Aggref *) output)->aggfnoid);
	}
	return shape;
}

bool
shape_is_told_by_bytes(const Shape *shape)
{
	for (int i = 0; i < shape->key_count; i++)
		if (!shape->keys[i].by_bytes)
			return false;
	for (int i = 0; i < shape->aggregate_count; i++)
		if (shape->aggregates[i].kind == AGGREGATE_DISTINCT_VALUES &&
			!shape->aggregates[i].input.by_bytes)
			return false;
	return true;
}
