/*
 * steps.c
 *		Compares the index that a table needs with those that it has.
 *
 * A partitioned table cannot be indexed CONCURRENTLY.  But its partitions can, and CREATE INDEX on
 * the table then only attaches their indexes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "catalog/pg_collation.h"
#include "commands/defrem.h"
#include "commands/tablespace.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "index/record.h"
#include "pg/index/advice/steps.h"

/* A valid bitmap index on all of a table's rows, or one that is to be. */
typedef struct Definition
{
	Oid index;
	bool is_attached;   /* to the index of a partitioned table */
	Bitmapset *columns; /* that it has as a new index would: by their own collation and class */
	List *keys;         /* as SQL */
	char *options;      /* WITH and TABLESPACE */
} Definition;

Step *
make_step(Oid relation, char *statement, char *note)
{
	Step *step = palloc(sizeof(Step));

	*step = (Step){relation, statement, -1, note ? list_make1(note) : NIL};
	return step;
}

static void
add_key(Definition *definition, char *key)
{
	definition->keys = list_append_unique(definition->keys, makeString(key));
}

static void
read_key(Definition *definition, Relation table, Relation index, int number)
{
	AttrNumber column = index->rd_index->indkey.values[number];
	Form_pg_attribute attribute = column > 0 ? TupleDescAttr(table->rd_att, column - 1) : NULL;
	Oid collation = index->rd_indcollation[number];
	char *key = TextDatumGetCString(
		DirectFunctionCall3(pg_get_indexdef_ext, ObjectIdGetDatum(definition->index),
							Int32GetDatum(number + 1), BoolGetDatum(false)));

	if (OidIsValid(collation) &&
		collation != (attribute ? attribute->attcollation : DEFAULT_COLLATION_OID))
		key = psprintf("%s COLLATE %s", key, generate_collation_name(collation));
	else if (attribute && get_index_column_opclass(definition->index, number + 1) ==
							  GetDefaultOpClass(attribute->atttypid, index->rd_rel->relam))
		definition->columns = bms_add_member(definition->columns, column);
	add_key(definition, key);
}

static char *
options_of(Relation index)
{
	Oid tablespace = index->rd_rel->reltablespace;
	StringInfo sql = makeStringInfo();
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(RelationGetRelid(index)));
	bool is_null;
	Datum options = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &is_null);
	List *settings = is_null ? NIL : untransformRelOptions(options);
	ListCell *cell;

	ReleaseSysCache(tuple);
	foreach (cell, settings)
		appendStringInfo(sql, "%s%s = %s%s", cell == list_head(settings) ? " WITH (" : ", ",
						 lfirst_node(DefElem, cell)->defname,
						 quote_literal_cstr(defGetString(lfirst(cell))),
						 lnext(settings, cell) ? "" : ")");
	if (OidIsValid(tablespace))
		appendStringInfo(sql, " TABLESPACE %s", quote_identifier(get_tablespace_name(tablespace)));
	return sql->data;
}

static List *
definitions_of(Oid oid)
{
	Relation table = table_open(oid, AccessShareLock);
	List *definitions = NIL;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index->rd_rel->relam == bitmap_access_method() && index->rd_index->indisvalid &&
			heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		{
			Definition *definition = palloc(sizeof(Definition));

			*definition = (Definition){lfirst_oid(cell), index->rd_rel->relispartition,
									   .options = options_of(index)};
			for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
				read_key(definition, table, index, i);
			definitions = lappend(definitions, definition);
		}
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return definitions;
}

/* The one that has the most of the columns, or NULL. */
static const Definition *
closest_to(List *definitions, const Bitmapset *columns)
{
	const Definition *closest = NULL;
	int most = 0;
	ListCell *cell;

	foreach (cell, definitions)
	{
		int shared =
			bms_num_members(bms_intersect(((Definition *) lfirst(cell))->columns, columns));

		if (!closest || shared > most)
		{
			closest = lfirst(cell);
			most = shared;
		}
	}
	return closest;
}

static bool
serve_all(List *definitions, List *needs)
{
	ListCell *cell;

	foreach (cell, needs)
		if (!definitions ||
			!bms_is_subset(lfirst(cell), closest_to(definitions, lfirst(cell))->columns))
			return false;
	return true;
}

/* It keeps all of the old index, which may serve queries that the adviser was not shown. */
static Definition
define_index(const Table *table, const Bitmapset *columns, const Definition *old)
{
	Definition definition = {.keys = old ? list_copy(old->keys) : NIL,
							 .options = old ? old->options : ""};

	for (int i = -1; (i = bms_next_member(columns, i)) >= 0;)
		add_key(&definition,
				(char *) quote_identifier(get_attname(table->oid, (AttrNumber) i, false)));
	return definition;
}

static bool
is_partitioned(Oid table)
{
	return get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE;
}

/* Without a name, the server chooses one. */
static char *
create_index(Oid table, const char *name, const Definition *definition)
{
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	appendStringInfo(sql, "CREATE INDEX %s", is_partitioned(table) ? "" : "CONCURRENTLY ");
	if (name)
		appendStringInfo(sql, "%s ", quote_identifier(name));
	appendStringInfo(sql, "ON %s USING bitmap (", qualified_name_of(table));
	foreach (cell, definition->keys)
		appendStringInfo(sql, "%s%s", strVal(lfirst(cell)),
						 lnext(definition->keys, cell) ? ", " : "");
	appendStringInfo(sql, ")%s", definition->options);
	return sql->data;
}

/* So that steps which were interrupted go on where they stopped. */
static bool
has_index_to_attach(Oid partition, const Definition *wanted)
{
	ListCell *cell;

	foreach (cell, definitions_of(partition))
		if (!((Definition *) lfirst(cell))->is_attached &&
			equal(((Definition *) lfirst(cell))->keys, wanted->keys))
			return true;
	return false;
}

static List *
steps_for_partitions(const Table *table, const Definition *wanted)
{
	List *steps = NIL;
	ListCell *cell;

	foreach (cell, is_partitioned(table->oid) ? leaves_of_table(table->oid) : NIL)
		if (!has_index_to_attach(lfirst_oid(cell), wanted))
			steps = lappend(steps, make_step(lfirst_oid(cell),
											 create_index(lfirst_oid(cell), NULL, wanted),
											 psprintf("A part of the index on %s.", table->name)));
	return steps;
}

static List *
steps_to_replace(const Table *table, Oid old, const char *new_name)
{
	bool has_parts = is_partitioned(table->oid);
	char *drop =
		psprintf("DROP INDEX %s%s", has_parts ? "" : "CONCURRENTLY ", qualified_name_of(old));
	char *rename =
		psprintf("ALTER INDEX %s RENAME TO %s",
				 quote_qualified_identifier(get_namespace_name(get_rel_namespace(old)), new_name),
				 quote_identifier(get_rel_name(old)));

	return list_make2(make_step(table->oid, drop,
								psprintf("The new index has all of its columns.%s",
										 has_parts ? " This locks the table for a moment." : "")),
					  make_step(table->oid, rename, NULL));
}

List *
steps_to_index(const Table *table, const Bitmapset *columns, List *needs, Step *summary)
{
	List *existing = definitions_of(table->oid);
	const Definition *old = closest_to(existing, columns);

	if (serve_all(existing, needs))
	{
		summary->notes = lcons("The table has the index that they need.", summary->notes);
		return list_make1(summary);
	}

	Definition wanted = define_index(table, columns, old);

	if (list_length(wanted.keys) > COLUMNS_MAX)
	{
		summary->notes =
			lappend(summary->notes, psprintf("Index %s stays, as one index cannot hold both.",
											 qualified_name_of(old->index)));
		old = NULL;
		wanted = define_index(table, columns, NULL);
	}

	const char *name = old ? ChooseRelationName(get_rel_name(old->index), NULL, "new",
												get_rel_namespace(old->index), false)
						   : NULL;
	List *steps = lappend(steps_for_partitions(table, &wanted), summary);

	summary->statement = create_index(table->oid, name, &wanted);
	return old ? list_concat(steps, steps_to_replace(table, old->index, name)) : steps;
}
