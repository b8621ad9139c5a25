/*
 * membership.c
 *		Finds the tests "key <@ set" that can lead to a table's rows.
 *
 * "key <@ ANY (sets)" counts as one, of the sets' union, unless the catalog is of version 1.0 and
 * has no function for that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/plan/membership.h"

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

bool
is_fixed_for_scan(PlannerInfo *root, const RelOptInfo *rel, Node *expression)
{
	return !bms_is_member((int) rel->relid, pull_varnos(root, expression)) &&
		   !contain_volatile_functions(expression);
}

bool
match_membership(PlannerInfo *root, const RelOptInfo *rel, Node *test, Membership *match)
{
	List *args;
	Node *call = against_one_set(test);
	const SetOperator *known = recognize_call(call, &args);

	if (!known || !is_membership_operator(known))
		return false;

	Node *set = list_nth(args, known->set_argno);

	*match =
		(Membership){test, call, call == test ? set : lsecond(((ScalarArrayOpExpr *) test)->args),
					 without_casts(list_nth(args, 1 - known->set_argno)), set};
	return bms_is_member((int) rel->relid, pull_varnos(root, match->key)) &&
		   is_fixed_for_scan(root, rel, match->set);
}

List *
find_memberships(PlannerInfo *root, const RelOptInfo *rel, Node *condition)
{
	List *found = NIL;
	Membership match;
	ListCell *cell;

	if (match_membership(root, rel, condition, &match))
		return list_make1(memcpy(palloc(sizeof(match)), &match, sizeof(match)));
	if (is_andclause(condition) || is_orclause(condition))
		foreach (cell, ((BoolExpr *) condition)->args)
			found = list_concat(found, find_memberships(root, rel, lfirst(cell)));
	return found;
}
