/*
 * hypothetical.c
 *		Describes an index from its table's definition and statistics.
 */
#include "postgres.h"

#include <math.h>

#include "access/amapi.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "pg/index/plan/hypothetical.h"

#define USUAL_COLUMN_BYTES 3.0

bool
can_index_column(Form_pg_attribute column, Oid access_method)
{
	ColumnType type;

#if PG_VERSION_NUM >= 180000
	if (column->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
		return false;
#endif
	if (column->attisdropped)
		return false;

	Oid class = GetDefaultOpClass(column->atttypid, access_method);

	return OidIsValid(class) && column_type_of(column->atttypid, get_opclass_input_type(class),
											   column->attcollation, &type);
}

static void
add_column(IndexOptInfo *info, Form_pg_attribute column)
{
	Oid class = GetDefaultOpClass(column->atttypid, info->relam);
	Var *variable = makeVar((int) info->rel->relid, column->attnum, column->atttypid,
							column->atttypmod, column->attcollation, 0);
	int i = list_length(info->indextlist);

	info->indexkeys[i] = column->attnum;
	info->indexcollations[i] = column->attcollation;
	info->opfamily[i] = get_opclass_family(class);
	info->opcintype[i] = get_opclass_input_type(class);
	info->indextlist = lappend(
		info->indextlist, makeTargetEntry((Expr *) variable, (AttrNumber) (i + 1), NULL, false));
}

IndexOptInfo *
make_hypothetical_index(RelOptInfo *rel, Relation table, List *columns, Oid access_method)
{
	const IndexAmRoutine *am = GetIndexAmRoutineByAmId(access_method, false);
	IndexOptInfo *info = makeNode(IndexOptInfo);
	int count = list_length(columns);
	ListCell *cell;

	info->hypothetical = true;
	info->rel = rel;
	info->relam = access_method;
	info->tuples = rel->tuples;
	info->pages = (BlockNumber) ceil(rel->tuples * count * USUAL_COLUMN_BYTES / BLCKSZ) + 1;
	info->tree_height = -1;
	info->ncolumns = info->nkeycolumns = count;
	info->indexkeys = palloc(count * sizeof(int));
	info->indexcollations = palloc(count * sizeof(Oid));
	info->opfamily = palloc(count * sizeof(Oid));
	info->opcintype = palloc(count * sizeof(Oid));
	info->canreturn = palloc0(count * sizeof(bool));
	foreach (cell, columns)
		add_column(info, TupleDescAttr(RelationGetDescr(table), lfirst_int(cell) - 1));
	info->amoptionalkey = am->amoptionalkey;
	info->amsearcharray = am->amsearcharray;
	info->amsearchnulls = am->amsearchnulls;
	info->amhasgetbitmap = true;
	info->amcostestimate = am->amcostestimate;
	return info;
}

bool
columns_of_hypothetical(Columns *columns, const IndexOptInfo *info)
{
	ListCell *cell;

	columns->count = 0;
	foreach (cell, info->indextlist)
		if (!columns_add(columns, exprType((Node *) lfirst_node(TargetEntry, cell)->expr),
						 info->opcintype[columns->count], info->indexcollations[columns->count]))
			return false;
	return true;
}

/* A list is taken to have as many distinct elements as there are distinct lists. */
static ColumnCensus
estimate_column(PlannerInfo *root, Var *column, const ColumnType *type, double segment_rows)
{
	double width = get_attavgwidth(planner_rt_fetch(column->varno, root)->relid, column->varattno);
	VariableStatData statistics;
	bool is_default;

	examine_variable(root, (Node *) column, 0, &statistics);

	double values = get_variable_numdistinct(&statistics, &is_default);
	double elements = type->kind == COLUMN_PLAIN ? 1 : fmax(width / USUAL_ELEMENT_BYTES, 1);

	ReleaseVariableStats(statistics);
	return (ColumnCensus){.codes = fmax(fmin(values, segment_rows), 1),
						  .bytes = type->integers ? 0 : width / elements,
						  .elements = elements,
						  .has_postings = type->kind != COLUMN_PLAIN,
						  .least = 1,
						  .greatest = (int64) values};
}

const Census *
census_of_hypothetical(PlannerInfo *root, const IndexOptInfo *info, const Columns *columns)
{
	Census *census = palloc0(sizeof(Census));

	census->rows = info->tuples;
	census->segments = fmax(ceil(info->tuples / USUAL_SEGMENT_ROWS), 1);
	for (int i = 0; i < columns->count; i++)
		census->columns[i] =
			estimate_column(root, (Var *) list_nth_node(TargetEntry, info->indextlist, i)->expr,
							&columns->types[i], census->rows / census->segments);
	return census;
}
