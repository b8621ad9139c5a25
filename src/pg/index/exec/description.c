/*
 * description.c
 *		Keeps plain structures in a plan, as constants that the server can copy and send.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"

#include "pg/index/exec/description.h"

static Const *
encode(const void *data, size_t size)
{
	bytea *bytes = palloc(VARHDRSZ + size);

	SET_VARSIZE(bytes, VARHDRSZ + size);
	if (size > 0)
		memcpy(VARDATA(bytes), data, size);
	return makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(bytes), false, false);
}

/* It is aligned for an int, which is enough for every array here. */
static void *
decode(List *encoded, int position)
{
	return VARDATA(DatumGetPointer(list_nth_node(Const, encoded, position)->constvalue));
}

List *
encode_segments_plan(const SegmentsPlan *plan)
{
	return list_make1(encode(plan, sizeof(*plan)));
}

SegmentsPlan
decode_segments_plan(List *encoded)
{
	return *(SegmentsPlan *) decode(encoded, 0);
}

List *
encode_rows_plan(const RowsPlan *plan)
{
	return list_make3(encode(plan, sizeof(*plan)),
					  encode(plan->inputs, plan->input_count * sizeof(InputPlan)),
					  encode(plan->steps, plan->step_count * sizeof(StepPlan)));
}

RowsPlan
decode_rows_plan(List *encoded)
{
	RowsPlan plan;

	memcpy(&plan, decode(encoded, 0), sizeof(plan));
	plan.inputs = decode(encoded, 1);
	plan.steps = decode(encoded, 2);
	return plan;
}

List *
encode_grouping_plan(const GroupingPlan *plan)
{
	return list_make4(encode(plan, sizeof(*plan)),
					  encode(plan->keys, plan->key_count * sizeof(KeyPlan)),
					  encode(plan->aggregates, plan->aggregate_count * sizeof(AggregatePlan)),
					  encode(plan->sets, sizeof(bool) * plan->set_count * plan->group_key_count));
}

GroupingPlan
decode_grouping_plan(List *encoded)
{
	GroupingPlan plan;

	memcpy(&plan, decode(encoded, 0), sizeof(plan));
	plan.keys = decode(encoded, 1);
	plan.aggregates = decode(encoded, 2);
	plan.sets = decode(encoded, 3);
	return plan;
}

List *
encode_page_plan(const PagePlan *plan)
{
	return list_make2(encode(plan, sizeof(*plan)),
					  encode(plan->keys, plan->key_count * sizeof(SortKeyPlan)));
}

PagePlan
decode_page_plan(List *encoded)
{
	PagePlan plan;

	memcpy(&plan, decode(encoded, 0), sizeof(plan));
	plan.keys = decode(encoded, 1);
	return plan;
}
