/*
 * track.c
 *		Creating and dropping the triggers that keep a shared filter current with a column.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "pg/runtime/arg.h"
#include "pg/runtime/key.h"
#include "pg/shared_filter/event_switch.h"
#include "pg/shared_filter/fill.h"
#include "pg/shared_filter/gap.h"
#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/track.h"

/* Leaves room in a name for a number and a role. */
#define STEM_BYTES (NAMEDATALEN - 16)

/* The lock that CREATE TRIGGER takes, which keeps writers out. */
#define SOURCE_LOCK ShareRowExclusiveLock

static const char *const row_roles[] = {"insert", "update", "delete"};
static const char *const statement_roles[] = {"begin", "end"};

static char *
filter_constant(const Tracking *tracking)
{
	return psprintf("%s::pg_catalog.regclass",
					quote_literal_cstr(qualified_relation_name(tracking->filter.relid)));
}

static char *
extension_function(const Tracking *tracking, const char *name)
{
	return quote_qualified_identifier(get_namespace_name(tracking->filter.schema), name);
}

static char *
condition_naming_filter(const Tracking *tracking)
{
	return psprintf("%s IS NOT NULL", filter_constant(tracking));
}

/* What follows "OLD." or "NEW." in a condition. */
static const char *
column_expression(const Tracking *tracking, Oid source)
{
	const char *name = quote_identifier(get_attname(source, tracking->column, false));

	return tracking->trims_keys ? psprintf("%s::pg_catalog.bpchar", name) : name;
}

/* The cast makes the match exact, so that no other function of that name can be chosen. */
static char *
condition_noting_key(const Tracking *tracking, const char *column, Oid column_type)
{
	Oid type = element_key_type(column_type);

	if (!has_setup_trigger())
		return condition_naming_filter(tracking);
	if (type == INT2OID || type == INT4OID)
		type = INT8OID;
	if (type == BPCHAROID || type == NAMEOID)
		type = TEXTOID;
	return psprintf("%s(%s, NEW.%s::%s)", extension_function(tracking, NOTE_FUNCTION),
					filter_constant(tracking), column, format_type_be_qualified(type));
}

static void
create_trigger(const Tracking *tracking, Oid source, const char *name, const char *events,
			   const char *level, const char *condition, bool replace)
{
	run_statement(
		psprintf("CREATE %sTRIGGER %s %s ON %s FOR EACH %s WHEN (%s) EXECUTE FUNCTION %s()",
				 replace ? "OR REPLACE " : "", quote_identifier(name), events,
				 qualified_relation_name(source), level, condition,
				 extension_function(tracking, TRACK_FUNCTION)));
}

/* An UPDATE changes a key if it changes the bytes, whatever the type's "=" would say. */
static void
create_adding_trigger(const Tracking *tracking, Oid source, const char *name, bool for_insert,
					  bool replace)
{
	const char *column = column_expression(tracking, source);
	char *has_new_key =
		for_insert
			? psprintf("NEW.%s IS NOT NULL", column)
			: psprintf("pg_catalog.record_image_ne(ROW(OLD.%s), ROW(NEW.%s))", column, column);
	char *note = condition_noting_key(tracking, column, get_atttype(source, tracking->column));

	create_trigger(tracking, source, name, for_insert ? "AFTER INSERT" : "AFTER UPDATE", "ROW",
				   psprintf("%s AND %s", has_new_key, note), replace);
}

static void
create_row_triggers(const Tracking *tracking, Oid source)
{
	create_adding_trigger(tracking, source, trigger_name(tracking->stem, "insert"), true, false);
	create_adding_trigger(tracking, source, trigger_name(tracking->stem, "update"), false, false);
	if (tracking->filter.kind->remove)
		create_trigger(tracking, source, trigger_name(tracking->stem, "delete"), "AFTER DELETE",
					   "ROW",
					   psprintf("OLD.%s IS NOT NULL AND %s", column_expression(tracking, source),
								condition_naming_filter(tracking)),
					   false);
}

static void
create_statement_triggers(const Tracking *tracking, Oid source)
{
	const char *events = has_trigger(source, tracking->stem, "delete")
							 ? "INSERT OR UPDATE OR DELETE OR TRUNCATE"
							 : "INSERT OR UPDATE";
	char *condition = condition_naming_filter(tracking);

	if (has_trigger(source, tracking->stem, "begin"))
		return;
	create_trigger(tracking, source, trigger_name(tracking->stem, "begin"),
				   psprintf("BEFORE %s", events), "STATEMENT", condition, false);
	create_trigger(tracking, source, trigger_name(tracking->stem, "end"),
				   psprintf("AFTER %s", events), "STATEMENT", condition, false);
}

/* ALTER TABLE would take the table's ownership, which tracking does not. */
static void
set_firing(Oid source, const char *name, char when)
{
	Relation rel = table_open(source, SOURCE_LOCK);

#if PG_VERSION_NUM >= 160000
	EnableDisableTrigger(rel, name, InvalidOid, when, false, true, SOURCE_LOCK);
#else
	EnableDisableTrigger(rel, name, when, false, SOURCE_LOCK);
#endif
	table_close(rel, NoLock);
	CommandCounterIncrement();
}

bool
complete_triggers(Oid source, Oid schema)
{
	Relation rel = relation_open(source, AccessShareLock);
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);
	Oid function = track_function(schema);
	bool is_tracked = false;

	relation_close(rel, NoLock);
	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];
		Tracking tracking;

		if (trigger->tgfoid != function || !read_tracking(trigger, &tracking))
			continue;
		is_tracked = true;
		enable_table_events();

		/* Other processes must read the filter's sources again. */
		if (get_rel_relkind(tracking.filter.relid) == RELKIND_RELATION)
			CacheInvalidateRelcacheByRelid(tracking.filter.relid);
		if (trigger_is_off(trigger))
			continue;

		/* The new trigger's own event brings us here again, to make it fire always. */
		if (trigger_adds_keys(trigger) && !tracking.notes_keys && !tracking.is_inherited &&
			has_setup_trigger() && is_key_type(get_atttype(source, tracking.column)))
			create_adding_trigger(&tracking, source, trigger->tgname,
								  TRIGGER_FOR_INSERT(trigger->tgtype), true);
		else if (trigger->tgenabled != TRIGGER_FIRES_ALWAYS)
			set_firing(source, trigger->tgname, TRIGGER_FIRES_ALWAYS);
	}
	return is_tracked;
}

/* Whether a trigger in a list of TriggerRow is in doubt, of those that belong to one tracking. */
static bool
is_interrupted(List *rows, const Tracking *tracking)
{
	ListCell *cell;

	foreach (cell, rows)
	{
		const TriggerRow *row = lfirst(cell);

		if (is_same_tracking(&row->tracking, tracking) &&
			trigger_is_in_doubt(&row->trigger, &row->tracking))
			return true;
	}
	return false;
}

/* A filter without its parameters is about to be restored, along with these keys. */
static void
add_missed_rows(Oid source, Oid schema, Snapshot before)
{
	List *old_rows = adding_triggers_of(source, schema, before);
	List *rows = adding_triggers_of(source, schema, NULL);
	Relation rel = table_open(source, NoLock);
	ListCell *cell;

	foreach (cell, rows)
	{
		const TriggerRow *row = lfirst(cell);

		if (TRIGGER_FOR_INSERT(row->trigger.tgtype) && is_interrupted(old_rows, &row->tracking) &&
			!is_interrupted(rows, &row->tracking) &&
			shared_table_has_parameters(row->tracking.filter))
			tracking_pass_rows(&row->tracking, rel, NULL, NULL);
	}
	table_close(rel, NoLock);
}

void
resume_trackings(Oid top, Oid schema)
{
	CommandId command = GetActiveSnapshot()->curcid;
	ListCell *cell;

	if (!complete_triggers(top, schema))
		return;

	List *tables = find_all_inheritors(top, SOURCE_LOCK, NULL);

	/* This sees the triggers as the command found them, once it had its locks. */
	Snapshot before = RegisterSnapshot(GetLatestSnapshot());

	before->curcid = command;
	foreach (cell, tables)
	{
		complete_triggers(lfirst_oid(cell), schema);
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			add_missed_rows(lfirst_oid(cell), schema, before);
	}
	UnregisterSnapshot(before);
}

void
suspend_trackings(SharedTarget filter)
{
	ListCell *table;
	ListCell *cell;

	foreach (table, tracked_tables(filter.relid))
		foreach (cell, adding_triggers_of(lfirst_oid(table), filter.schema, NULL))
		{
			const TriggerRow *row = lfirst(cell);

			if (row->tracking.filter.relid == filter.relid &&
				TRIGGER_FOR_INSERT(row->trigger.tgtype))
				set_firing(lfirst_oid(table), row->trigger.tgname, TRIGGER_DISABLED);
		}
}

/*
 * For the update from 1.1, whose triggers missed the rows that were written as a replica or while
 * they were disabled.  The script has locked the tables.
 */
SQL_FUNCTION(bitmap_track_missed_rows)
{
	Oid schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	List *filters = NIL;
	ListCell *table;
	ListCell *cell;

	foreach (table, dependent_tables(ProcedureRelationId, track_function(schema)))
		foreach (cell, adding_triggers_of(lfirst_oid(table), schema, NULL))
			filters = list_append_unique_oid(filters,
											 ((TriggerRow *) lfirst(cell))->tracking.filter.relid);
	foreach (cell, filters)
	{
		SharedTarget filter = {.relid = lfirst_oid(cell), .schema = schema};

		/* The probes of the other filters fail, or are true. */
		if (get_rel_persistence(filter.relid) != RELPERSISTENCE_TEMP && is_shared_table(filter) &&
			shared_table_has_parameters(filter) && !OidIsValid(sources_of(filter)->subscription))
			add_missing_keys(filter);
	}
	PG_RETURN_VOID();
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
			tracking_pass_rows(tracking, source, NULL, NULL);
		table_close(source, NoLock);
		create_statement_triggers(tracking, lfirst_oid(cell));
		complete_triggers(lfirst_oid(cell), filter.schema);
	}
	note_gaps(top, filter.schema);
}

/* Whether this is a statement's trigger, and "rows" has no row trigger of its tracking. */
static bool
is_idle(const TriggerRow *statement, List *rows)
{
	ListCell *cell;

	foreach (cell, rows)
	{
		const TriggerRow *row = lfirst(cell);

		if (TRIGGER_FOR_ROW(row->trigger.tgtype) &&
			strcmp(row->tracking.stem, statement->tracking.stem) == 0)
			return false;
	}
	return true;
}

void
drop_idle_triggers(Oid top, Oid schema)
{
	ListCell *table;
	ListCell *cell;

	foreach (table, find_all_inheritors(top, AccessShareLock, NULL))
	{
		List *rows = triggers_of(lfirst_oid(table), schema, NULL);

		foreach (cell, rows)
		{
			const TriggerRow *row = lfirst(cell);
			ObjectAddress trigger = {.classId = TriggerRelationId,
									 .objectId = ((Form_pg_trigger) GETSTRUCT(row->version))->oid};

			if (is_idle(row, rows))
				performDeletion(&trigger, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
		}
		CommandCounterIncrement();
	}
}

/* The right is checked first, so that a user without it cannot lock the table. */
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

/*
 * What the table has of a tracking, whole or not, as a list of TriggerRow: its row triggers, and
 * any statement triggers of the filter that have lost theirs.
 */
static List *
find_tracking(Oid source, SharedTarget filter, AttrNumber column)
{
	List *rows = triggers_of(source, filter.schema, NULL);
	List *found = NIL;
	ListCell *cell;

	foreach (cell, rows)
	{
		TriggerRow *row = lfirst(cell);

		if (row->tracking.filter.relid == filter.relid &&
			(row->tracking.column == column || is_idle(row, rows)))
			found = lappend(found, row);
	}
	return found;
}

static void
require_not_tracked(Oid source, SharedTarget filter, AttrNumber number, const char *column)
{
	List *rows = find_tracking(source, filter, number);
	int adding = 0;
	ListCell *cell;

	foreach (cell, rows)
		adding += trigger_adds_keys(&((TriggerRow *) lfirst(cell))->trigger);
	if (rows)
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("shared filter \"%s\" already tracks column \"%s\" of \"%s\"",
				   get_rel_name(filter.relid), column, get_rel_name(source)),
			adding < ADDING_TRIGGERS
				? errhint(
					  "Some of its triggers are missing. Untrack the column, and track it again.")
				: 0);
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
	if (!keys_are_equal_as_bytes(attribute->atttypid, attribute->attcollation))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot track column \"%s\": its equal values can have different bytes",
					   NameStr(attribute->attname)),
				errhint("Track a generated text column with one spelling of each value, such as "
						"lower(), and probe with that spelling."));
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
	require_not_tracked(source, filter, tracking.column, column);
	require_not_subscribed(filter);
	table_close(rel, NoLock);

	Oid type = get_atttype(source, tracking.column);

	tracking.trims_keys = compared_key_type(type) != element_key_type(type);
	tracking.stem = choose_stem(filter.relid, source, column);
	create_row_triggers(&tracking, source);
	cover_partitions(filter, tracking.stem, source, true);
}

void
untrack_column(SharedTarget filter, Oid source, const char *column)
{
	shared_table_check(filter, ACCESS_READ);

	Relation rel = open_source(source, SOURCE_LOCK);
	List *rows = find_tracking(source, filter, column_number(rel, column));
	ListCell *cell;

	if (!rows)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("shared filter \"%s\" does not track column \"%s\" of \"%s\"",
					   get_rel_name(filter.relid), column, RelationGetRelationName(rel)));
	table_close(rel, NoLock);
	foreach (cell, rows)
	{
		const TriggerRow *row = lfirst(cell);

		if (row->tracking.is_inherited)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot untrack \"%s\", which is tracked as a partition",
						   get_rel_name(source)),
					errhint("Untrack the partitioned table, or detach the partition."));
		run_statement(psprintf("DROP TRIGGER %s ON %s", quote_identifier(row->trigger.tgname),
							   qualified_relation_name(source)));
	}
	drop_idle_triggers(source, filter.schema);
	disable_table_events_if_unused(filter.schema);
}
