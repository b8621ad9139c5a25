/*
 * bitmap_count.c
 *		Counts the result of an operator without building it.
 *
 * The planner turns cardinality(a & b) into bitmap_count(a, b, '&'), and likewise for the other
 * operators, with the same rules for NULL.  Index expressions and partition keys go through the
 * same rewrite, so they still match the queries that use them.
 *
 * "&" is strict, which lets the planner turn an outer join into an inner one.  So it becomes the
 * strict bitmap_count(a, b), unless the catalog is of version 1.0 and has none.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/runtime/set_arg.h"

/* A range of this many ids takes 256 MiB.  A wider one may be refused, as the operator would. */
#define COUNTED_RANGE_MAX (UINT64CONST(1) << 40)

static BitOp
operation_argument(FunctionCallInfo fcinfo)
{
	if (PG_NARGS() == 2)
		return BIT_AND;
	switch (PG_ARGISNULL(2) ? 0 : PG_GETARG_CHAR(2))
	{
		case MEANS_AND:
			return BIT_AND;
		case MEANS_OR:
			return BIT_OR;
		case MEANS_XOR:
			return BIT_XOR;
		case MEANS_ANDNOT:
			return BIT_ANDNOT;
		default:
			fail(FAULT_PARAMETER, "the operation must be one of &, |, # and -");
	}
}

static int64
count_with_range(BitOp op, Set *set, IdRange range)
{
	uint64 span = (uint64) range.last - (uint64) range.first;
	int64 common = set_count_range(set, range);
	int64 count =
		(op_keeps_left(op) ? set->cardinality - common : 0) + (op_keeps_common(op) ? common : 0);
	Set built;

	if (!op_keeps_right(op) || range.first > range.last)
		return count;
	if (span < COUNTED_RANGE_MAX)
		return count + (int64) span + 1 - common;
	return set_of_value(&built, set_combine_range(op, set, range))->cardinality;
}

static inline Datum
count(FunctionCallInfo fcinfo, OperandType operand)
{
	BitOp op = operation_argument(fcinfo);
	Set left;
	Set right;

	if (PG_ARGISNULL(0) ? op != BIT_OR || PG_ARGISNULL(1) : op == BIT_AND && PG_ARGISNULL(1))
		PG_RETURN_NULL();
	if (PG_ARGISNULL(0))
		set_of_value(&left, set_empty());
	else
		arg_set(fcinfo, 0, &left);
	if (PG_ARGISNULL(1))
		PG_RETURN_INT64(left.cardinality);

	switch (operand)
	{
		case OPERAND_IS_ID:
			PG_RETURN_INT64(
				count_with_range(op, &left, (IdRange){PG_GETARG_INT64(1), PG_GETARG_INT64(1)}));
		case OPERAND_IS_RANGE:
			PG_RETURN_INT64(count_with_range(op, &left, datum_id_range(PG_GETARG_DATUM(1))));
		case OPERAND_IS_ARRAY:
			PG_RETURN_INT64(set_count_combined(op, &left, arg_array_set(fcinfo, 1, &right)));
		default:
			PG_RETURN_INT64(set_count_combined(op, &left, arg_set(fcinfo, 1, &right)));
	}
}

#define COUNTING_FUNCTION(name, operand)                                                           \
	SQL_FUNCTION(name)                                                                             \
	{                                                                                              \
		return count(fcinfo, operand);                                                             \
	}

COUNTING_FUNCTION(bitmap_count_set, OPERAND_IS_SET)
COUNTING_FUNCTION(bitmap_count_array, OPERAND_IS_ARRAY)
COUNTING_FUNCTION(bitmap_count_range, OPERAND_IS_RANGE)
COUNTING_FUNCTION(bitmap_count_id, OPERAND_IS_ID)

/* Finds our bitmap_count() in the schema of cardinality(), or returns InvalidOid. */
static Oid
counting_function(Oid cardinality, Oid bitmap_type, OperandType operand, int argument_count)
{
	const struct
	{
		Oid type;
		PGFunction address;
	} variants[] = {[OPERAND_IS_SET] = {bitmap_type, pgbitmap_bitmap_count_set},
					[OPERAND_IS_ARRAY] = {ANYARRAYOID, pgbitmap_bitmap_count_array},
					[OPERAND_IS_RANGE] = {ANYRANGEOID, pgbitmap_bitmap_count_range},
					[OPERAND_IS_ID] = {INT8OID, pgbitmap_bitmap_count_id}};
	Oid types[] = {bitmap_type, variants[operand].type, CHAROID};
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("bitmap_count"),
						PointerGetDatum(buildoidvector(types, argument_count)),
						ObjectIdGetDatum(get_func_namespace(cardinality)));

	if (OidIsValid(function) && function_address(function) == variants[operand].address)
		return function;
	return InvalidOid;
}

/*
 * Under GROUP BY ROLLUP (a & b) the total row has NULL for "a & b", but not for "a" or "b".  The
 * grouping expressions may not be simplified yet, so they are compared by type alone, which also
 * gives one verdict for the whole query.
 */
static bool
groups_by_type(const Query *query, Oid type)
{
	ListCell *cell;

	foreach (cell, query->groupClause)
		if (getBaseType(exprType(get_sortgroupclause_expr(lfirst(cell), query->targetList))) ==
			type)
			return true;
	return false;
}

static Expr *
rewrite_cardinality(const PlannerInfo *root, const FuncExpr *call)
{
	Node *set = linitial(call->args);
	List *args;
	const SetOperator *known = recognize_call(set, &args);

	if (!known || known->meaning == MEANS_CONTAINS || known->meaning == MEANS_OVERLAPS)
		return NULL;
	if (contain_volatile_functions(set) ||
		(root && root->parse && groups_by_type(root->parse, exprType(set))))
		return NULL;

	Oid strict = known->meaning == MEANS_AND
					 ? counting_function(call->funcid, exprType(set), known->operand, 2)
					 : InvalidOid;
	Oid function = OidIsValid(strict)
					   ? strict
					   : counting_function(call->funcid, exprType(set), known->operand, 3);
	Oid operator_function =
		IsA(set, OpExpr) ? ((OpExpr *) set)->opfuncid : ((FuncExpr *) set)->funcid;

	/* As when the server inlines a function, privileges must not be gained or lost by it. */
	if (!OidIsValid(function) || !may_execute(function) || !may_execute(call->funcid) ||
		!may_execute(operator_function))
		return NULL;

	args = list_copy(args);
	if (!OidIsValid(strict))
		args = lappend(args, makeConst(CHAROID, -1, InvalidOid, 1,
									   CharGetDatum((char) known->meaning), false, true));
	return (Expr *) makeFuncExpr(function, INT8OID, args, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

SQL_FUNCTION(bitmap_cardinality_support)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(rewrite_cardinality(request->root, request->fcall));
}
