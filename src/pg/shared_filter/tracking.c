/*
 * tracking.c
 *		What a table's triggers say about the filters that track it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "pg/runtime/key.h"
#include "pg/runtime/memory.h"
#include "pg/shared_filter/tracking.h"

#define KNOWN_CONDITIONS 31

char *
trigger_name(const char *stem, const char *role)
{
	return psprintf("%s_%s", stem, role);
}

bool
has_trigger(Oid source, const char *stem, const char *role)
{
	return OidIsValid(get_trigger_oid(source, trigger_name(stem, role), true));
}

Oid
track_function(Oid schema)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(TRACK_FUNCTION),
						   PointerGetDatum(buildoidvector(NULL, 0)), ObjectIdGetDatum(schema));
}

Oid
tracking_key_type(const Tracking *tracking, Oid column_type)
{
	return tracking->trims_keys ? BPCHAROID : element_key_type(column_type);
}

static bool
read_condition(Node *node, void *context)
{
	Tracking *tracking = context;

	if (node && IsA(node, Var))
		tracking->column = castNode(Var, node)->varattno;
	if (node && IsA(node, Const) && castNode(Const, node)->consttype == REGCLASSOID)
		tracking->filter.relid = DatumGetObjectId(castNode(Const, node)->constvalue);
	if (node && IsA(node, FuncExpr) && castNode(FuncExpr, node)->args &&
		exprType(linitial(castNode(FuncExpr, node)->args)) == REGCLASSOID)
		tracking->notes_keys = true;
	if (node && IsA(node, RelabelType) && exprType(node) == BPCHAROID &&
		getBaseType(exprType((Node *) castNode(RelabelType, node)->arg)) == VARCHAROID)
		tracking->trims_keys = true;
	return expression_tree_walker(node, read_condition, context);
}

/* Parsing the condition would cost an INSERT of one row a tenth of its time, so it is remembered.
 */
static Tracking
parse_condition(const Trigger *trigger)
{
	static struct
	{
		char *condition;
		Tracking tracking;
	} known[KNOWN_CONDITIONS];
	Oid slot = trigger->tgoid % KNOWN_CONDITIONS;

	if (!known[slot].condition || strcmp(known[slot].condition, trigger->tgqual) != 0)
	{
		Tracking tracking = {0};

		read_condition(stringToNode(trigger->tgqual), &tracking);

		char *condition = MemoryContextStrdup(TopMemoryContext, trigger->tgqual);

		if (known[slot].condition)
			pfree(known[slot].condition);
		known[slot].condition = condition;
		known[slot].tracking = tracking;
	}
	return known[slot].tracking;
}

bool
read_tracking(const Trigger *trigger, Tracking *tracking)
{
	const char *role = strrchr(trigger->tgname, '_');

	*tracking = trigger->tgqual ? parse_condition(trigger) : (Tracking){0};
	tracking->stem = pnstrdup(trigger->tgname, role ? role - trigger->tgname : 0);
	tracking->filter.schema = get_func_namespace(trigger->tgfoid);
	tracking->is_inherited = trigger->tgisclone;
	return OidIsValid(tracking->filter.relid) &&
		   (!TRIGGER_FOR_ROW(trigger->tgtype) ||
			(tracking->column > 0 && TRIGGER_FOR_AFTER(trigger->tgtype)));
}

Tracking
tracking_of_trigger(const Trigger *trigger)
{
	Tracking tracking;

	if (!read_tracking(trigger, &tracking))
		ereport(
			ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
			errmsg("trigger \"%s\" was not created by bf_track() or cf_track()", trigger->tgname));
	return tracking;
}

bool
trigger_adds_keys(const Trigger *trigger)
{
	return TRIGGER_FOR_ROW(trigger->tgtype) &&
		   (TRIGGER_FOR_INSERT(trigger->tgtype) || TRIGGER_FOR_UPDATE(trigger->tgtype));
}

bool
trigger_is_off(const Trigger *trigger)
{
	return trigger->tgenabled == TRIGGER_DISABLED || trigger->tgenabled == TRIGGER_FIRES_ON_REPLICA;
}

/* The triggers of version 1.1, which note no keys, never fired always. */
bool
trigger_is_in_doubt(const Trigger *trigger, const Tracking *tracking)
{
	return trigger_is_off(trigger) ||
		   (tracking->notes_keys && trigger->tgenabled != TRIGGER_FIRES_ALWAYS);
}

List *
trackings_of(Relation rel, Oid schema, bool one_for_each)
{
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);
	Oid function = track_function(schema);
	List *trackings = NIL;

	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgfoid != function || (one_for_each && !(TRIGGER_FOR_ROW(trigger->tgtype) &&
															  TRIGGER_FOR_INSERT(trigger->tgtype))))
			continue;

		Tracking *tracking = palloc(sizeof(Tracking));

		*tracking = tracking_of_trigger(trigger);
		trackings = lappend(trackings, tracking);
	}
	return trackings;
}

const Tracking *
tracking_named(List *trackings, const char *stem)
{
	ListCell *cell;

	foreach (cell, trackings)
		if (strcmp(((Tracking *) lfirst(cell))->stem, stem) == 0)
			return lfirst(cell);
	return NULL;
}

List *
triggers_of(Oid source, Oid schema, Snapshot snapshot)
{
	Oid function = track_function(schema);
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	List *rows = NIL;
	ScanKeyData key;
	HeapTuple version;

	ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(source));

	SysScanDesc scan =
		systable_beginscan(catalog, TriggerRelidNameIndexId, true, snapshot, 1, &key);

	while ((version = systable_getnext(scan)))
	{
		Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(version);
		bool is_null;
		Datum condition =
			heap_getattr(version, Anum_pg_trigger_tgqual, RelationGetDescr(catalog), &is_null);
		TriggerRow row = {.trigger = {.tgfoid = form->tgfoid,
									  .tgtype = form->tgtype,
									  .tgenabled = form->tgenabled,
									  .tgisclone = OidIsValid(form->tgparentid)}};

		if (form->tgfoid != function || is_null)
			continue;
		row.trigger.tgname = pstrdup(NameStr(form->tgname));
		row.trigger.tgqual = TextDatumGetCString(condition);
		row.version = heap_copytuple(version);
		if (read_tracking(&row.trigger, &row.tracking))
			rows = lappend(rows, COPY_OF(&row));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

List *
adding_triggers_of(Oid source, Oid schema, Snapshot snapshot)
{
	List *rows = triggers_of(source, schema, snapshot);
	ListCell *cell;

	foreach (cell, rows)
		if (!trigger_adds_keys(&((TriggerRow *) lfirst(cell))->trigger))
			rows = foreach_delete_current(rows, cell);
	return rows;
}

List *
dependent_triggers(Oid catalog, Oid object, int limit)
{
	Relation depend = table_open(DependRelationId, AccessShareLock);
	List *triggers = NIL;
	ScanKeyData keys[2];
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));

	SysScanDesc scan =
		systable_beginscan(depend, DependReferenceIndexId, true, NULL, lengthof(keys), keys);

	while (list_length(triggers) < limit && (row = systable_getnext(scan)))
		if (((Form_pg_depend) GETSTRUCT(row))->classid == TriggerRelationId)
			triggers = lappend_oid(triggers, ((Form_pg_depend) GETSTRUCT(row))->objid);
	systable_endscan(scan);
	table_close(depend, AccessShareLock);
	return triggers;
}

List *
dependent_tables(Oid catalog, Oid object)
{
	List *triggers = dependent_triggers(catalog, object, INT_MAX);
	Relation rel = table_open(TriggerRelationId, AccessShareLock);
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, triggers)
	{
		HeapTuple row = get_catalog_object_by_oid(rel, Anum_pg_trigger_oid, lfirst_oid(cell));

		CHECK_FOR_INTERRUPTS();
		if (row)
			tables = lappend_oid(tables, ((Form_pg_trigger) GETSTRUCT(row))->tgrelid);
	}
	table_close(rel, AccessShareLock);
	list_sort(tables, list_oid_cmp);
	list_deduplicate_oid(tables);
	return tables;
}
