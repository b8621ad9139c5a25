/*
 * track.c
 *		Creating and dropping the triggers that keep a shared filter current with a column.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/track.h"
#include "pg/shared_filter/tracking.h"

/* Leaves room in a name for a number and a role. */
#define STEM_BYTES (NAMEDATALEN - 16)

/* The lock that CREATE TRIGGER takes, which keeps writers out. */
#define SOURCE_LOCK ShareRowExclusiveLock

static const char *const row_roles[] = {"insert", "update", "delete"};
static const char *const statement_roles[] = {"begin", "end"};

static void
create_trigger(const Tracking *tracking, Oid source, const char *role, const char *events,
			   const char *row_condition)
{
	char *filter = quote_literal_cstr(qualified_relation_name(tracking->filter.relid));

	run_statement(psprintf(
		"CREATE TRIGGER %s %s ON %s FOR EACH %s "
		"WHEN (%s%s%s::pg_catalog.regclass IS NOT NULL) EXECUTE FUNCTION %s()",
		quote_identifier(trigger_name(tracking->stem, role)), events,
		qualified_relation_name(source), row_condition ? "ROW" : "STATEMENT",
		row_condition ? row_condition : "", row_condition ? " AND " : "", filter,
		quote_qualified_identifier(get_namespace_name(tracking->filter.schema), TRACK_FUNCTION)));
}

/* A change is one of the bytes, whatever the type's equality or its collation would say. */
static void
create_row_triggers(const Tracking *tracking, Oid source, const char *column_name)
{
	const char *column = quote_identifier(column_name);

	create_trigger(tracking, source, "insert", "AFTER INSERT",
				   psprintf("NEW.%s IS NOT NULL", column));
	create_trigger(
		tracking, source, "update", "AFTER UPDATE",
		psprintf("pg_catalog.record_image_ne(ROW(OLD.%s), ROW(NEW.%s))", column, column));
	if (tracking->filter.kind->remove)
		create_trigger(tracking, source, "delete", "AFTER DELETE",
					   psprintf("OLD.%s IS NOT NULL", column));
}

static void
create_statement_triggers(const Tracking *tracking, Oid source)
{
	bool removes = has_trigger(source, tracking->stem, "delete");

	if (has_trigger(source, tracking->stem, "begin"))
		return;
	create_trigger(tracking, source, "begin",
				   removes ? "BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE"
						   : "BEFORE INSERT OR UPDATE",
				   NULL);
	create_trigger(
		tracking, source, "end",
		removes ? "AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE" : "AFTER INSERT OR UPDATE", NULL);
}

static void
refuse_source(Relation source, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot track \"%s\": %s", RelationGetRelationName(source), reason));
}

/* Refuses a table whose rows could change without firing its triggers. */
static void
require_ordinary_table(Relation source)
{
	char kind = source->rd_rel->relkind;

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		refuse_source(source, "it is not an ordinary or a partitioned table");
	if (kind == RELKIND_RELATION && find_inheritance_children(RelationGetRelid(source), NoLock))
		refuse_source(source, "other tables inherit from it");
	CheckTableNotInUse(source, "track");
}

void
cover_partitions(SharedTarget filter, const char *stem, Oid top, bool fill)
{
	List *tables = find_all_inheritors(top, SOURCE_LOCK, NULL);
	ListCell *cell;

	foreach (cell, tables)
	{
		Relation source = table_open(lfirst_oid(cell), NoLock);
		const Tracking *tracking = tracking_named(trackings_of(source, filter.schema, true), stem);

		require_ordinary_table(source);
		if (!tracking)
			refuse_source(source, "it lacks the triggers of its parent");
		if (fill && source->rd_rel->relkind == RELKIND_RELATION)
			tracking_pass_rows(tracking, source, NULL);
		table_close(source, NoLock);
		create_statement_triggers(tracking, lfirst_oid(cell));
	}
}

void
drop_idle_triggers(Oid top, Oid schema)
{
	List *tables = find_all_inheritors(top, AccessShareLock, NULL);
	ListCell *table;
	ListCell *cell;

	foreach (table, tables)
	{
		Relation source = table_open(lfirst_oid(table), NoLock);
		List *all = trackings_of(source, schema, false);
		List *active = trackings_of(source, schema, true);

		table_close(source, NoLock);
		foreach (cell, all)
		{
			const char *stem = ((Tracking *) lfirst(cell))->stem;

			for (size_t i = 0; i < lengthof(statement_roles) && !tracking_named(active, stem); i++)
			{
				char *name = trigger_name(stem, statement_roles[i]);
				ObjectAddress trigger = {.classId = TriggerRelationId,
										 .objectId =
											 get_trigger_oid(lfirst_oid(table), name, true)};

				if (OidIsValid(trigger.objectId))
					performDeletion(&trigger, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
				CommandCounterIncrement();
			}
		}
	}
}

/* The right is checked first, so that nobody can lock a table that is none of their business. */
static Relation
open_source(Oid relid, LOCKMODE lock)
{
	if (pg_class_aclcheck(relid, GetUserId(), ACL_TRIGGER) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(relid));
	return table_open(relid, lock);
}

static AttrNumber
column_number(Relation source, const char *column)
{
	AttrNumber number = get_attnum(RelationGetRelid(source), column);

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", column,
					   RelationGetRelationName(source)));
	return number;
}

static const Tracking *
find_tracking(Relation source, SharedTarget filter, AttrNumber column)
{
	List *trackings = trackings_of(source, filter.schema, true);
	ListCell *cell;

	foreach (cell, trackings)
	{
		const Tracking *tracking = lfirst(cell);

		if (tracking->filter.relid == filter.relid && tracking->column == column)
			return tracking;
	}
	return NULL;
}

/* Refuses a column of which the filter would not get every value. */
static void
require_trackable(Relation source, AttrNumber column, Oid filter)
{
	Oid relid = RelationGetRelid(source);
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(source), column - 1);
	char persistence = get_rel_persistence(filter);

	require_ordinary_table(source);
	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck(relid, column, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(source));
	if (check_enable_rls(relid, InvalidOid, false) == RLS_ENABLED)
		refuse_source(source, "row-level security hides rows from this user");
	if (relid == filter)
		refuse_source(source, "it is the filter itself");
	if (persistence != RELPERSISTENCE_PERMANENT && persistence != source->rd_rel->relpersistence)
		refuse_source(source, "the filter is temporary or unlogged, and the table is not");
	if (attribute->attgenerated && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED)
		refuse_source(source, "the column is virtual");
	if (!is_key_type(attribute->atttypid))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" has type %s, which cannot be a key",
					   NameStr(attribute->attname), format_type_be(attribute->atttypid)),
				errhint("Keys are integers, text, uuid or bytea. Track a generated column of one "
						"of those."));
	check_key_collation(attribute->attcollation);
}

static bool
stem_is_taken(List *tables, const char *stem)
{
	ListCell *cell;

	foreach (cell, tables)
	{
		for (size_t i = 0; i < lengthof(row_roles); i++)
			if (has_trigger(lfirst_oid(cell), stem, row_roles[i]))
				return true;
		for (size_t i = 0; i < lengthof(statement_roles); i++)
			if (has_trigger(lfirst_oid(cell), stem, statement_roles[i]))
				return true;
	}
	return false;
}

static char *
choose_stem(Oid filter, Oid source, const char *column)
{
	List *tables = find_all_inheritors(source, SOURCE_LOCK, NULL);
	char *names = psprintf("%s_%s", get_rel_name(filter), column);
	char *stem = names;

	names[pg_mbcliplen(names, (int) strlen(names), STEM_BYTES)] = '\0';
	for (int number = 1; stem_is_taken(tables, stem); number++)
		stem = psprintf("%s%d", names, number);
	return stem;
}

void
track_column(SharedTarget filter, Oid source, const char *column)
{
	shared_table_check(filter, ACCESS_WRITE);

	Relation rel = open_source(source, SOURCE_LOCK);
	Tracking tracking = {.filter = filter, .column = column_number(rel, column)};

	require_trackable(rel, tracking.column, filter.relid);
	if (find_tracking(rel, filter, tracking.column))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("shared filter \"%s\" already tracks column \"%s\" of \"%s\"",
					   get_rel_name(filter.relid), column, RelationGetRelationName(rel)));
	table_close(rel, NoLock);
	tracking.stem = choose_stem(filter.relid, source, column);
	create_row_triggers(&tracking, source, column);
	cover_partitions(filter, tracking.stem, source, true);
}

void
untrack_column(SharedTarget filter, Oid source, const char *column)
{
	shared_table_check(filter, ACCESS_READ);

	Relation rel = open_source(source, SOURCE_LOCK);
	const Tracking *tracking = find_tracking(rel, filter, column_number(rel, column));

	if (!tracking)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("shared filter \"%s\" does not track column \"%s\" of \"%s\"",
					   get_rel_name(filter.relid), column, RelationGetRelationName(rel)));
	table_close(rel, NoLock);
	for (size_t i = 0; i < lengthof(row_roles) - !filter.kind->remove; i++)
		run_statement(psprintf("DROP TRIGGER %s ON %s",
							   quote_identifier(trigger_name(tracking->stem, row_roles[i])),
							   qualified_relation_name(source)));
	drop_idle_triggers(source, filter.schema);
}
