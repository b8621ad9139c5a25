/*
 * track_ddl.c
 *		The event triggers that follow changes to the definition of a tracked table.
 *
 * PostgreSQL gives a new partition the row triggers of its parent.  But it does not pass on a
 * statement's triggers, and fires none for the rows that an attached table brings.  Commands that
 * would leave some other gap in the filter are refused.  Triggers that a restore creates or a user
 * enables are completed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/runtime/arg.h"
#include "pg/shared_filter/event_switch.h"
#include "pg/shared_filter/gap.h"
#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/subscription.h"
#include "pg/shared_filter/track.h"
#include "pg/shared_filter/tracking.h"

/* The command has locked the relation already. */
static List *
trackings_by_oid(Oid relid, Oid schema)
{
	Relation rel = relation_open(relid, AccessShareLock);
	List *trackings = trackings_of(rel, schema, true);

	relation_close(rel, NoLock);
	return trackings;
}

static Oid
named_relation(const RangeVar *name)
{
	return RangeVarGetRelid(name, NoLock, false);
}

static void
adopt_partition(Oid relid, Oid schema, bool has_rows)
{
	List *trackings = trackings_by_oid(relid, schema);
	ListCell *cell;

	foreach (cell, trackings)
	{
		const Tracking *tracking = lfirst(cell);

		if (tracking->is_inherited)
			cover_partitions(tracking->filter, tracking->stem, relid, has_rows);
	}
}

/* DETACH CONCURRENTLY ends in a transaction of its own, which has no snapshot. */
static void
release_table(Oid relid, Oid schema)
{
	char kind = get_rel_relkind(relid);

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		return;
	PushActiveSnapshot(GetTransactionSnapshot());
	drop_idle_triggers(relid, schema);
	PopActiveSnapshot();
}

/* Raises an error if the column is tracked, or with no column, if any is. */
static void
refuse_if_tracked(Oid relid, const char *column, Oid schema, const char *action)
{
	List *trackings = trackings_by_oid(relid, schema);
	ListCell *cell;

	foreach (cell, trackings)
	{
		const Tracking *tracking = lfirst(cell);

		if (!column || tracking->column == get_attnum(relid, column))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot %s \"%s\", which shared filter \"%s\" tracks", action,
						   get_rel_name(relid), get_rel_name(tracking->filter.relid)));
	}
}

/* The parents come from the catalog, since a new table can hide the name of one. */
static void
refuse_tracked_parents(Oid child, Oid schema)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	ScanKeyData key;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(child));

	SysScanDesc scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);

	while ((row = systable_getnext(scan)))
		refuse_if_tracked(((Form_pg_inherits) GETSTRUCT(row))->inhparent, NULL, schema,
						  "inherit from");
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* Invalid if IF NOT EXISTS has skipped the command, because an older table has the name. */
static Oid
created_table(const char *name, Oid table_schema)
{
	HeapTuple row =
		SearchSysCache2(RELNAMENSP, CStringGetDatum(name), ObjectIdGetDatum(table_schema));
	Oid relid = InvalidOid;

	if (!row)
		return InvalidOid;
	if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
		relid = ((Form_pg_class) GETSTRUCT(row))->oid;
	ReleaseSysCache(row);
	return relid;
}

static void
follow_creation(const CreateStmt *statement, Oid table_schema, Oid schema)
{
	Oid relid = created_table(statement->relation->relname, table_schema);

	if (!OidIsValid(relid))
		return;
	if (statement->partbound)
		adopt_partition(relid, schema, false);
	else if (statement->inhRelations)
		refuse_tracked_parents(relid, schema);
}

/* The tables that CREATE SCHEMA lists have no event of their own. */
static void
follow_schema_creation(const CreateSchemaStmt *statement, Oid schema)
{
	const char *name =
		statement->schemaname ? statement->schemaname : get_rolespec_name(statement->authrole);
	ListCell *cell;

	foreach (cell, statement->schemaElts)
		if (IsA(lfirst(cell), CreateStmt))
			follow_creation(lfirst(cell), get_namespace_oid(name, false), schema);
}

#if PG_VERSION_NUM >= 170000
static void
refuse_new_expression(Oid top, const char *column, bool with_children, Oid schema)
{
	List *tables =
		with_children ? find_all_inheritors(top, AccessShareLock, NULL) : list_make1_oid(top);
	ListCell *cell;

	foreach (cell, tables)
		refuse_if_tracked(lfirst_oid(cell), column, schema, "recompute a column of");
}
#endif

/* A crash would empty the filter, and not the table. */
static void
refuse_unlogged_filter(Oid filter, Oid source)
{
	if (get_rel_persistence(filter) == RELPERSISTENCE_UNLOGGED &&
		get_rel_persistence(source) == RELPERSISTENCE_PERMANENT &&
		get_rel_relkind(source) == RELKIND_RELATION)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("shared filter \"%s\" cannot be unlogged while it tracks logged table \"%s\"",
				   get_rel_name(filter), get_rel_name(source)));
}

/* The table may be a filter, or be tracked. */
static void
follow_persistence(Oid relid, Oid schema)
{
	ListCell *table;
	ListCell *cell;

	foreach (table, lappend_oid(tracked_tables(relid), relid))
		foreach (cell, adding_triggers_of(lfirst_oid(table), schema, NULL))
			refuse_unlogged_filter(((TriggerRow *) lfirst(cell))->tracking.filter.relid,
								   lfirst_oid(table));
}

static void
follow_command(const RangeVar *table, const AlterTableCmd *command, Oid schema)
{
	switch (command->subtype)
	{
		case AT_AttachPartition:
			adopt_partition(named_relation(castNode(PartitionCmd, command->def)->name), schema,
							true);
			break;
		case AT_DetachPartition:
		case AT_DetachPartitionFinalize:
			release_table(named_relation(castNode(PartitionCmd, command->def)->name), schema);
			break;
		case AT_DropColumn:
			release_table(named_relation(table), schema);
			break;
		case AT_SetLogged:
		case AT_SetUnLogged:
			follow_persistence(named_relation(table), schema);
			break;
		case AT_AddInherit:
			refuse_tracked_parents(named_relation(table), schema);
			break;
#if PG_VERSION_NUM >= 170000
		case AT_SetExpression:
			refuse_new_expression(named_relation(table), command->name, table->inh, schema);
			break;
#endif
		default:
			break;
	}
}

static bool
enables_triggers(const AlterTableCmd *command)
{
	return command->subtype == AT_EnableTrig || command->subtype == AT_EnableAlwaysTrig ||
		   command->subtype == AT_EnableTrigAll || command->subtype == AT_EnableTrigUser;
}

static bool
disables_triggers(const AlterTableCmd *command)
{
	return command->subtype == AT_DisableTrig || command->subtype == AT_EnableReplicaTrig ||
		   command->subtype == AT_DisableTrigAll || command->subtype == AT_DisableTrigUser;
}

/* The event also comes when IF EXISTS has skipped the command, and with it the checks of rights. */
static void
follow_alteration(const AlterTableStmt *statement, Oid schema)
{
	bool has_enabled = false;
	bool has_disabled = false;
	ListCell *cell;

	if (statement->missing_ok && !OidIsValid(RangeVarGetRelid(statement->relation, NoLock, true)))
		return;
	foreach (cell, statement->cmds)
	{
		follow_command(statement->relation, lfirst(cell), schema);
		has_enabled |= enables_triggers(lfirst(cell));
		has_disabled |= disables_triggers(lfirst(cell));
	}
	if (has_enabled)
		resume_trackings(named_relation(statement->relation), schema);
	if (has_disabled)
		note_gaps(named_relation(statement->relation), schema);
}

/* A trigger that adds keys changes what the filter's probes say, even if it never fires. */
static void
follow_trigger_creation(const CreateTrigStmt *statement, Oid schema)
{
	Oid source = named_relation(statement->relation);
	List *rows = adding_triggers_of(source, schema, NULL);
	ListCell *cell;

	foreach (cell, rows)
	{
		const TriggerRow *row = lfirst(cell);
		Oid filter = row->tracking.filter.relid;

		if (strcmp(row->trigger.tgname, statement->trigname) == 0 &&
			pg_class_aclcheck(filter, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
			aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(filter));
	}
	complete_triggers(source, schema);
	if (statement->replace)
		note_gaps(source, schema);
}

/* The trigger's name comes after its table's.  With IF EXISTS, the table may not exist either. */
static void
follow_trigger_drop(const DropStmt *statement, Oid schema)
{
	List *table = list_delete_last(list_copy(linitial(statement->objects)));
	Oid source = RangeVarGetRelid(makeRangeVarFromNameList(table), NoLock, true);

	if (OidIsValid(source))
		note_gaps(source, schema);
}

SQL_FUNCTION(bitmap_track_ddl)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("bitmap_track_ddl() can be called only as an event trigger"));

	Node *statement = ((EventTriggerData *) fcinfo->context)->parsetree;
	Oid schema = get_func_namespace(fcinfo->flinfo->fn_oid);

	if ((IsA(statement, CreateStmt) || IsA(statement, CreateForeignTableStmt)) &&
		((CreateStmt *) statement)->inhRelations)
		follow_creation((CreateStmt *) statement,
						RangeVarGetCreationNamespace(((CreateStmt *) statement)->relation), schema);
	else if (IsA(statement, CreateSchemaStmt))
		follow_schema_creation(castNode(CreateSchemaStmt, statement), schema);
	else if (IsA(statement, AlterTableStmt))
		follow_alteration(castNode(AlterTableStmt, statement), schema);
	else if (IsA(statement, CreateTrigStmt))
		follow_trigger_creation(castNode(CreateTrigStmt, statement), schema);
	else if (IsA(statement, DropStmt) &&
			 castNode(DropStmt, statement)->removeType == OBJECT_TRIGGER)
		follow_trigger_drop(castNode(DropStmt, statement), schema);
	else if (IsA(statement, CreateSubscriptionStmt) || IsA(statement, AlterSubscriptionStmt) ||
			 IsA(statement, DropSubscriptionStmt))
		follow_subscriptions(schema);
	disable_table_events_if_unused(schema);
	PG_RETURN_VOID();
}
