/*
 * any_set.c
 *		Turns "key <@ ANY (sets)" into a test against the union of the sets.
 *
 * A catalog of version 1.0 has no function for that union, and the test is then left as it is.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/exec/any_set.h"

SQL_FUNCTION(bitmap_of_any)
{
	ArrayIterator sets = array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	SetBuilder builder;
	Datum set;
	bool is_null;

	builder_start(&builder, BIT_OR);
	while (array_iterate(sets, &set, &is_null))
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_null)
			builder_add_datum(&builder, set);
	}
	return value_datum(builder_finish(&builder));
}

Node *
against_one_set(Node *test)
{
	ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) test;

	if (!IsA(test, ScalarArrayOpExpr) || !any->useOr)
		return test;
	set_sa_opfuncid(any);

	const SetOperator *known = recognize_function(any->opfuncid);

	if (!known || !is_membership_operator(known) || known->set_argno != 1)
		return test;

	Oid key_type;
	Oid set_type;

	op_input_types(any->opno, &key_type, &set_type);

	Oid unite = find_sibling(any->opfuncid, "bitmap_of_any", get_array_type(set_type));

	if (!OidIsValid(unite) || function_address(unite) != pgbitmap_bitmap_of_any)
		return test;

	FuncExpr *set = makeFuncExpr(unite, set_type, list_make1(lsecond(any->args)), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);

	return (Node *) makeFuncExpr(any->opfuncid, BOOLOID, list_make2(linitial(any->args), set),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}
