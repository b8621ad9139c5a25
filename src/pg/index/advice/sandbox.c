/*
 * sandbox.c
 *		Keeps the parser and the planner from running users' code.
 *
 * Both of them do run some: a literal of a domain is checked, an immutable function of constants is
 * folded, a stable one is called for an estimate, and so is an operator on a column's common
 * values.  A text from pg_stat_statements may be anybody's, and would run with the rights of
 * whoever asks for advice.  So two hooks refuse such calls.  The common ones never get that far,
 * because they are taken out of the query before it is planned.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_language.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "pg/index/advice/sandbox.h"

static bool in_sandbox;

static needs_fmgr_hook_type next_needs_call_hook;
static fmgr_hook_type next_call_hook;
static object_access_hook_type next_access_hook;

static Oid
language_of(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	Oid language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;

	ReleaseSysCache(tuple);
	return language;
}

/* Only a superuser can have made any other function. */
static bool
is_users_code(Oid function)
{
	return function >= FirstNormalObjectId && language_of(function) != ClanguageId &&
		   language_of(function) != INTERNALlanguageId;
}

/* The stable functions that run queries, such as table_to_xml(), are not parallel safe. */
static bool
is_forbidden(Oid function)
{
	char volatility = func_volatile(function);

	return is_users_code(function) || volatility == PROVOLATILE_VOLATILE ||
		   (volatility == PROVOLATILE_STABLE && func_parallel(function) != PROPARALLEL_SAFE);
}

static void
refuse_call(Oid function)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("planning it would call function %s", format_procedure(function)));
}

/*
 * A function that needs the hook is not inlined, and the relation cache would keep an index's
 * expressions that way, where no later query matches them.  So a SQL function that is not volatile
 * is exempt.  Should an estimate call one, it cannot write, and check_access() sees what it calls.
 */
static bool
needs_call_hook(Oid function)
{
	if (in_sandbox && is_users_code(function) &&
		(language_of(function) != SQLlanguageId || func_volatile(function) == PROVOLATILE_VOLATILE))
		return true;
	return next_needs_call_hook && next_needs_call_hook(function);
}

static void
check_call(FmgrHookEventType event, FmgrInfo *function, Datum *state)
{
	if (in_sandbox && event == FHET_START && is_users_code(function->fn_oid))
		refuse_call(function->fn_oid);
	if (next_call_hook)
		next_call_hook(event, function, state);
}

/* Unlike check_call(), this sees built-in functions too, but only those in expressions. */
static void
check_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (in_sandbox && access == OAT_FUNCTION_EXECUTE && is_forbidden(object))
		refuse_call(object);
	if (next_access_hook)
		next_access_hook(access, catalog, object, column, argument);
}

/*
 * An estimate calls an operator's function directly, and neither hook sees that if it is built in.
 * Anyone can make an operator of pg_terminate_backend().  The query need not name it: it can be the
 * negator of one in an index's predicate.  So it is the catalog that is searched.
 */
void
refuse_unguarded_operators(void)
{
	Relation catalog = table_open(OperatorRelationId, AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, Anum_pg_operator_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstNormalObjectId));

	SysScanDesc scan = systable_beginscan(catalog, OperatorOidIndexId, true, NULL, 1, &key);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Form_pg_operator entry = (Form_pg_operator) GETSTRUCT(tuple);

		if (entry->oprresult == BOOLOID && !superuser_arg(entry->oprowner) &&
			!is_users_code(entry->oprcode) && is_forbidden(entry->oprcode))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("planning it could call function %s through operator %s",
						   format_procedure(entry->oprcode), format_operator(entry->oid)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* On first use, so that a connection which asks for no advice does not pay for them. */
static void
install_hooks(void)
{
	static bool installed;

	if (installed)
		return;
	installed = true;
	next_needs_call_hook = needs_fmgr_hook;
	needs_fmgr_hook = needs_call_hook;
	next_call_hook = fmgr_hook;
	fmgr_hook = check_call;
	next_access_hook = object_access_hook;
	object_access_hook = check_access;
}

static bool
is_fault_of_text(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category != ERRCODE_OPERATOR_INTERVENTION && category != ERRCODE_TRANSACTION_ROLLBACK &&
		   category != ERRCODE_INSUFFICIENT_RESOURCES;
}

ErrorData *
run_in_sandbox(void (*action)(void *), void *context)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	install_hooks();
	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		/* A calling function's callback would take an error's position for one in its own text. */
		error_context_stack = NULL;
		in_sandbox = true;
		action(context);
		in_sandbox = false;
	}
	PG_CATCH();
	{
		in_sandbox = false;
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	if (error && !is_fault_of_text(error))
		ReThrowError(error);
	return error;
}

/* A setting that a policy reads is seldom set in the session that asks for advice. */
static bool
must_be_hidden(Oid function, void *context)
{
	return is_forbidden(function) || function == F_CURRENT_SETTING_TEXT ||
		   function == F_CURRENT_SETTING_TEXT_BOOL;
}

static bool
depends_on_rows(Node *node, void *context)
{
	return node && (IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
					IsA(node, WindowFunc) || IsA(node, SubLink) ||
					expression_tree_walker(node, depends_on_rows, context));
}

/* The planner never evaluates a call that is volatile, or that returns a set or a record. */
static Node *
hide_calls(Node *node, void *context)
{
	if (!node)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, hide_calls, context, 0);
	if (!check_functions_in_node(node, must_be_hidden, NULL) || depends_on_rows(node, NULL) ||
		contain_volatile_functions(node) || expression_returns_set(node) ||
		exprType(node) == RECORDOID)
		return expression_tree_mutator(node, hide_calls, context);

	/* All have one number, so that expressions which were equal stay so, as GROUP BY needs. */
	Param *value = makeNode(Param);

	value->paramkind = PARAM_EXTERN;
	value->paramtype = exprType(node);
	value->paramtypmod = exprTypmod(node);
	value->paramcollid = exprCollation(node);
	value->location = -1;
	return (Node *) value;
}

Query *
hide_forbidden_calls(Query *query)
{
	return (Query *) hide_calls((Node *) query, NULL);
}
