/*
 * recognize.c
 *		Tells the planner's helpers which of our operators a function implements.
 *
 * A function is known by the address of its code.  That holds in any schema and under any name,
 * needs no cache to invalidate, and cannot be imitated by a function written in SQL.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "pg/recognize.h"

#define SET_OPERATORS(X)                                                                           \
	X(and, AND, SET, 0)                                                                            \
	X(and_array, AND, ARRAY, 0)                                                                    \
	X(and_range, AND, RANGE, 0)                                                                    \
	X(or, OR, SET, 0)                                                                              \
	X(or_array, OR, ARRAY, 0)                                                                      \
	X(or_range, OR, RANGE, 0)                                                                      \
	X(or_id, OR, ID, 0)                                                                            \
	X(andnot, ANDNOT, SET, 0)                                                                      \
	X(andnot_array, ANDNOT, ARRAY, 0)                                                              \
	X(andnot_range, ANDNOT, RANGE, 0)                                                              \
	X(andnot_id, ANDNOT, ID, 0)                                                                    \
	X(xor, XOR, SET, 0)                                                                            \
	X(xor_range, XOR, RANGE, 0)                                                                    \
	X(overlaps, OVERLAPS, SET, 0)                                                                  \
	X(overlaps_array, OVERLAPS, ARRAY, 0)                                                          \
	X(overlaps_range, OVERLAPS, RANGE, 0)                                                          \
	X(contains, CONTAINS, SET, 0)                                                                  \
	X(contains_array, CONTAINS, ARRAY, 0)                                                          \
	X(contains_int2, CONTAINS, ID, 0)                                                              \
	X(contains_int4, CONTAINS, ID, 0)                                                              \
	X(contains_int8, CONTAINS, ID, 0)                                                              \
	X(member_int2, CONTAINS, ID, 1)                                                                \
	X(member_int4, CONTAINS, ID, 1)                                                                \
	X(member_int8, CONTAINS, ID, 1)                                                                \
	X(contained, CONTAINS, SET, 1)

#define DECLARATION(name, meaning, operand, set_argno)                                             \
	extern PGDLLEXPORT Datum pgbitmap_bitmap_##name(PG_FUNCTION_ARGS);
#define TABLE_ROW(name, meaning, operand, set_argno)                                               \
	{pgbitmap_bitmap_##name, MEANS_##meaning, OPERAND_IS_##operand, set_argno},

SET_OPERATORS(DECLARATION)

static const SetOperator set_operators[] = {SET_OPERATORS(TABLE_ROW)};

PGFunction
function_address(Oid function)
{
	FmgrInfo info;

	fmgr_info(function, &info);
	return info.fn_addr;
}

const SetOperator *
recognize_function(Oid function)
{
	if (function < FirstNormalObjectId)
		return NULL;

	PGFunction address = function_address(function);

	for (size_t i = 0; i < lengthof(set_operators); i++)
		if (set_operators[i].address == address)
			return &set_operators[i];
	return NULL;
}

const SetOperator *
recognize_call(Node *node, List **args)
{
	Oid function;

	if (IsA(node, OpExpr))
	{
		set_opfuncid((OpExpr *) node);
		function = ((OpExpr *) node)->opfuncid;
		*args = ((OpExpr *) node)->args;
	}
	else if (IsA(node, FuncExpr))
	{
		function = ((FuncExpr *) node)->funcid;
		*args = ((FuncExpr *) node)->args;
	}
	else
		return NULL;
	return list_length(*args) == 2 ? recognize_function(function) : NULL;
}
