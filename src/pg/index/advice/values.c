/*
 * values.c
 *		Puts constants back where a plan for unknown values would mislead.
 *
 * The planner takes an unknown value for an average one.  But a workload spends its time on the
 * common values, which have many more rows: the large tenant, the popular tag or word.  And the
 * index is far faster for a key of jsonb or a unit of time that it knows when it plans, as it did
 * for the query that was normalized.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/index/advice/table.h"
#include "pg/index/advice/values.h"

/* NULL unless the caller could see them in pg_stats.  It follows a column through subqueries. */
static HeapTuple
statistics_of(const Query *query, Node *expression)
{
	const Var *column = (Var *) strip_implicit_coercions(expression);

	if (!IsA(column, Var) || column->varlevelsup > 0 || column->varattno <= 0)
		return NULL;

	const RangeTblEntry *entry = rt_fetch(column->varno, query->rtable);

	check_stack_depth();
	if (entry->rtekind == RTE_SUBQUERY)
		return statistics_of(
			entry->subquery,
			(Node *) get_tle_by_resno(entry->subquery->targetList, column->varattno)->expr);
	if (entry->rtekind != RTE_RELATION || !may_read_column(entry->relid, column->varattno) ||
		check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
		return NULL;
	return SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(entry->relid),
						   Int16GetDatum(column->varattno),
						   BoolGetDatum(entry->relkind == RELKIND_PARTITIONED_TABLE));
}

/* Replaces the parameters in the cells by the column's most common values, one each. */
static void
fill_in_common_values(const Query *query, Node *column, ListCell *cells, int count)
{
	HeapTuple statistics = statistics_of(query, column);
	AttStatsSlot slot;

	if (!statistics)
		return;
	get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid, ATTSTATSSLOT_VALUES);
	for (int i = 0; i < Min(count, slot.nvalues); i++)
	{
		Node *parameter = strip_implicit_coercions(lfirst(&cells[i]));
		Oid type = exprType(lfirst(&cells[i]));
		int16 length;
		bool by_value;

		if (!IsA(parameter, Param) || !IsBinaryCoercible(slot.valuetype, type))
			continue;
		get_typlenbyval(type, &length, &by_value);
		lfirst(&cells[i]) = makeConst(type, -1, exprCollation(lfirst(&cells[i])), length,
									  datumCopy(slot.values[i], by_value, length), false, by_value);
	}
	free_attstatsslot(&slot);
	ReleaseSysCache(statistics);
}

/* For "column = $1" and "column IN ($1, $2)". */
static void
fill_in_equality(const Query *query, Oid operator_oid, List *sides)
{
	if (list_length(sides) != 2 || get_oprrest(operator_oid) != F_EQSEL)
		return;

	List *elements =
		IsA(lsecond(sides), ArrayExpr) ? ((ArrayExpr *) lsecond(sides))->elements : NIL;

	if (elements)
		fill_in_common_values(query, linitial(sides), list_head(elements), list_length(elements));
	else
		fill_in_common_values(query, linitial(sides), list_second_cell(sides), 1);
}

static bool
has_parameter(Node *node, void *context)
{
	return node && (IsA(node, Param) || expression_tree_walker(node, has_parameter, context));
}

static Node *
query_for_lexeme(const char *lexeme)
{
	StringInfo text = makeStringInfo();

	appendStringInfoChar(text, '\'');
	for (const char *next = lexeme; *next; next++)
	{
		if (*next == '\'' || *next == '\\')
			appendStringInfoChar(text, '\\');
		appendStringInfoChar(text, *next);
	}
	appendStringInfoChar(text, '\'');
	return (Node *) makeConst(TSQUERYOID, -1, InvalidOid, -1,
							  DirectFunctionCall1(tsqueryin, CStringGetDatum(text->data)), false,
							  false);
}

/* For "column @@ to_tsquery($1)" and its like. */
static void
fill_in_common_word(const Query *query, List *sides)
{
	bool is_unknown = has_parameter(lsecond(sides), NULL) && !contain_var_clause(lsecond(sides));
	HeapTuple statistics = is_unknown ? statistics_of(query, linitial(sides)) : NULL;
	AttStatsSlot slot;
	int best = 0;

	if (!statistics)
		return;
	get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCELEM, InvalidOid,
					 ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
	for (int i = 1; i < slot.nvalues; i++)
		if (slot.numbers[i] > slot.numbers[best])
			best = i;
	if (slot.nvalues > 0 && slot.valuetype == TEXTOID)
		lsecond(sides) = query_for_lexeme(TextDatumGetCString(slot.values[best]));
	free_attstatsslot(&slot);
	ReleaseSysCache(statistics);
}

static bool
takes_key_or_unit(Oid function)
{
	return function == F_JSONB_OBJECT_FIELD || function == F_JSONB_OBJECT_FIELD_TEXT ||
		   function == F_DATE_TRUNC_TEXT_TIMESTAMP || function == F_DATE_TRUNC_TEXT_TIMESTAMPTZ ||
		   function == F_EXTRACT_TEXT_TIMESTAMP || function == F_EXTRACT_TEXT_TIMESTAMPTZ;
}

/* Any value will do, and this one is a key as well as a unit. */
static void
fill_in_key_or_unit(List *arguments)
{
	ListCell *cell;

	foreach (cell, arguments)
		if (IsA(lfirst(cell), Param) && exprType(lfirst(cell)) == TEXTOID)
			lfirst(cell) = makeConst(TEXTOID, -1, exprCollation(lfirst(cell)), -1,
									 CStringGetTextDatum("day"), false, false);
}

/* The mutator copies each node, so the copy's arguments can be changed in place. */
static Node *
fill_in(Node *node, void *query)
{
	List *arguments = NIL;

	if (!node)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, fill_in, node, 0);
	node = expression_tree_mutator(node, fill_in, query);

	Oid function = called_function(node, &arguments);

	if (takes_key_or_unit(function))
		fill_in_key_or_unit(arguments);
	else if (function == F_TS_MATCH_VQ)
		fill_in_common_word(query, arguments);
	else if (IsA(node, OpExpr))
		fill_in_equality(query, ((OpExpr *) node)->opno, ((OpExpr *) node)->args);
	else if (IsA(node, ScalarArrayOpExpr))
		fill_in_equality(query, ((ScalarArrayOpExpr *) node)->opno,
						 ((ScalarArrayOpExpr *) node)->args);
	return node;
}

Query *
with_likely_values(Query *query)
{
	return (Query *) fill_in((Node *) query, query);
}
