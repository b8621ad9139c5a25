/*
 * recognize.c
 *		Tells the planner's helpers which of our operators a function implements.
 *
 * A function is known by the address of its code.  That holds in any schema and under any name,
 * needs no cache to invalidate, and cannot be imitated by a function written in SQL.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"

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

#define FILTER_PROBES(X)                                                                           \
	X(bf_contains_bigint, BLOOM, INTEGER)                                                          \
	X(bf_contains_text, BLOOM, TEXT)                                                               \
	X(bf_contains_uuid, BLOOM, UUID)                                                               \
	X(bf_contains_bytea, BLOOM, BYTES)                                                             \
	X(cf_contains_bigint, CUCKOO, INTEGER)                                                         \
	X(cf_contains_text, CUCKOO, TEXT)                                                              \
	X(cf_contains_uuid, CUCKOO, UUID)                                                              \
	X(cf_contains_bytea, CUCKOO, BYTES)

#define PROBE_DECLARATION(name, type, kind)                                                        \
	extern PGDLLEXPORT Datum pgbitmap_##name(PG_FUNCTION_ARGS);
#define PROBE_ROW(name, type, kind) {pgbitmap_##name, PROBED_##type, KEY_##kind},

FILTER_PROBES(PROBE_DECLARATION)

static const struct
{
	PGFunction address;
	ProbedType type;
	KeyKind kind;
} filter_probes[] = {FILTER_PROBES(PROBE_ROW)};

#define OUR_FUNCTIONS(X)                                                                           \
	X(bitmap_in, SET_INPUT)                                                                        \
	X(bitmap_unnest, UNNEST)                                                                       \
	X(bitmap_agg_int2, SET_STEP)                                                                   \
	X(bitmap_agg_int4, SET_STEP)                                                                   \
	X(bitmap_agg_int8, SET_STEP)                                                                   \
	X(bitmap_agg_final, SET_FINAL)                                                                 \
	X(bsi_agg_add, SUMS_STEP)                                                                      \
	X(bsi_count_agg_id, SUMS_STEP)                                                                 \
	X(bsi_count_agg_set, SUMS_STEP_OF_SET)                                                         \
	X(bsi_agg_final, SUMS_FINAL)

#define FUNCTION_DECLARATION(symbol, name)                                                         \
	extern PGDLLEXPORT Datum pgbitmap_##symbol(PG_FUNCTION_ARGS);
#define FUNCTION_ROW(symbol, name) {pgbitmap_##symbol, OUR_##name},

OUR_FUNCTIONS(FUNCTION_DECLARATION)

static const struct
{
	PGFunction address;
	OurFunction name;
} our_functions[] = {OUR_FUNCTIONS(FUNCTION_ROW)};

PGFunction
function_address(Oid function)
{
	FmgrInfo info;

	fmgr_info(function, &info);
	return info.fn_addr;
}

bool
may_execute(Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

Oid
find_sibling(Oid ours, const char *name, Oid argument_type)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(&argument_type, 1)),
								   ObjectIdGetDatum(get_func_namespace(ours)));

	return OidIsValid(function) && may_execute(function) ? function : InvalidOid;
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

OurFunction
identify_function(Oid function)
{
	PGFunction address = function < FirstNormalObjectId ? NULL : function_address(function);

	for (size_t i = 0; i < lengthof(our_functions); i++)
		if (our_functions[i].address == address)
			return our_functions[i].name;
	return NOT_OURS;
}

/* Only a superuser can make a function in C, so its symbol can be trusted. */
bool
is_time_bucket(Oid function)
{
	if (function < FirstNormalObjectId)
		return false;

	char *library;
	char *symbol;

	fmgr_symbol(function, &library, &symbol);
	return library && strstr(library, "timescaledb") &&
		   (strcmp(symbol, "ts_timestamp_bucket") == 0 ||
			strcmp(symbol, "ts_timestamptz_bucket") == 0);
}

Oid
called_function(Node *node, List **args)
{
	if (IsA(node, OpExpr))
	{
		set_opfuncid((OpExpr *) node);
		*args = ((OpExpr *) node)->args;
		return ((OpExpr *) node)->opfuncid;
	}
	if (!IsA(node, FuncExpr))
		return InvalidOid;
	*args = ((FuncExpr *) node)->args;
	return ((FuncExpr *) node)->funcid;
}

static Oid
binary_function(Node *node, List **args)
{
	Oid function = called_function(node, args);

	return OidIsValid(function) && list_length(*args) == 2 ? function : InvalidOid;
}

const SetOperator *
recognize_call(Node *node, List **args)
{
	return recognize_function(binary_function(node, args));
}

/* An oid becomes an integer with no function, but compares in another way. */
static bool
is_reinterpreted(const RelabelType *cast)
{
	return getBaseType(cast->resulttype) == INT4OID &&
		   getBaseType(exprType((Node *) cast->arg)) != INT4OID;
}

Node *
without_casts(Node *node)
{
	for (;;)
	{
		Oid cast = IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid : InvalidOid;

		if (IsA(node, RelabelType) && !is_reinterpreted((RelabelType *) node))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (cast == F_INT8_INT4 || cast == F_INT8_INT2)
			node = linitial(((FuncExpr *) node)->args);
		else
			return node;
	}
}

static bool
fill_probe(Probe *probe, ProbedType type, KeyKind kind, List *args, int value_argno)
{
	Var *key = (Var *) without_casts(list_nth(args, 1 - value_argno));

	*probe = (Probe){type, kind, list_nth(args, value_argno), key};
	return IsA(key, Var) && key->varattno > 0;
}

bool
recognize_probe(Node *node, Probe *probe)
{
	List *args = NIL;
	Oid function = binary_function(node, &args);

	if (function < FirstNormalObjectId)
		return false;

	const SetOperator *known = recognize_function(function);

	if (known)
		return is_membership_operator(known) &&
			   fill_probe(probe, PROBED_SET, KEY_INTEGER, args, known->set_argno);

	PGFunction address = function_address(function);

	for (size_t i = 0; i < lengthof(filter_probes); i++)
		if (filter_probes[i].address == address)
			return fill_probe(probe, filter_probes[i].type, filter_probes[i].kind, args, 0);
	return false;
}
