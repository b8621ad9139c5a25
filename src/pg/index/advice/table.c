/*
 * table.c
 *		Reads a table's size, rights, indexes and policies from the catalog.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/index/advice/table.h"
#include "pg/index/plan/hypothetical.h"

#if PG_VERSION_NUM < 160000
#define INDEX_ATTR_BITMAP_HOT_BLOCKING INDEX_ATTR_BITMAP_ALL
#endif

Oid
bitmap_access_method(void)
{
	return get_index_am_oid("bitmap", false);
}

char *
qualified_name_of(Oid relation)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)),
									  get_rel_name(relation));
}

Oid
whole_table_of(Oid table)
{
	List *ancestors = get_rel_relispartition(table) ? get_partition_ancestors(table) : NIL;

	return ancestors ? llast_oid(ancestors) : table;
}

AttrNumber
same_column(Oid from, int column, Oid to)
{
	return get_attnum(to, get_attname(from, (AttrNumber) column, false));
}

List *
leaves_of_table(Oid table)
{
	List *leaves = NIL;
	ListCell *cell;

	if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE)
		return list_make1_oid(table);
	foreach (cell, find_all_inheritors(table, AccessShareLock, NULL))
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			leaves = lappend_oid(leaves, lfirst_oid(cell));
	return leaves;
}

bool
may_read_column(Oid table, AttrNumber column)
{
	return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		   pg_attribute_aclcheck(table, column, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static Bitmapset *
columns_to_offer(Relation rel)
{
	Bitmapset *columns = NULL;

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), i);

		if (can_index_column(column, bitmap_access_method()) &&
			may_read_column(RelationGetRelid(rel), column->attnum))
			columns = bms_add_member(columns, column->attnum);
	}
	return columns;
}

Bitmapset *
attribute_numbers(const Bitmapset *columns)
{
	Bitmapset *numbers = NULL;

	for (int i = -FirstLowInvalidHeapAttributeNumber; (i = bms_next_member(columns, i)) >= 0;)
		numbers = bms_add_member(numbers, i + FirstLowInvalidHeapAttributeNumber);
	return numbers;
}

static Bitmapset *
columns_of_policies(Relation rel)
{
	Bitmapset *columns = NULL;
	List *variables = NIL;
	ListCell *cell;

	foreach (cell, rel->rd_rsdesc ? rel->rd_rsdesc->policies : NIL)
	{
		const RowSecurityPolicy *policy = lfirst(cell);

		if (policy->polcmd == '*' || policy->polcmd == ACL_SELECT_CHR)
			variables = list_concat(variables, pull_vars_of_level((Node *) policy->qual, 0));
	}
	foreach (cell, variables)
		if (lfirst_node(Var, cell)->varattno > 0)
			columns = bms_add_member(columns, lfirst_node(Var, cell)->varattno);
	return columns;
}

/* False if one of the leaves is not a heap. */
static bool
measure_leaves(Table *table)
{
	double all_pages = 0;
	double visible_pages = 0;
	bool all_heaps = true;
	ListCell *cell;

	foreach (cell, leaves_of_table(table->oid))
	{
		Relation leaf = table_open(lfirst_oid(cell), NoLock);
		BlockNumber pages;
		double rows;
		double visible;

		estimate_rel_size(leaf, NULL, &pages, &rows, &visible);
		table->rows += rows;
		all_pages += pages;
		visible_pages += pages * visible;
		all_heaps &= leaf->rd_tableam == GetHeapamTableAmRoutine();
		table->index_count = Max(table->index_count, list_length(RelationGetIndexList(leaf)));
		table_close(leaf, NoLock);
	}
	table->visible_share = all_pages > 0 ? visible_pages / all_pages : 1;
	return all_heaps;
}

Table *
describe_table(Oid oid)
{
	char kind = get_rel_relkind(oid);

	if (oid < FirstNormalObjectId ||
		(kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_MATVIEW))
		return NULL;

	Relation rel = table_open(oid, AccessShareLock);
	Table *table = palloc(sizeof(Table));

	*table = (Table){oid, qualified_name_of(oid), .offered = columns_to_offer(rel)};
	table->in_policy = bms_intersect(columns_of_policies(rel), table->offered);
	table->indexed =
		attribute_numbers(RelationGetIndexAttrBitmap(rel, INDEX_ATTR_BITMAP_HOT_BLOCKING));
	table_close(rel, NoLock);
	return table->offered && measure_leaves(table) ? table : NULL;
}
