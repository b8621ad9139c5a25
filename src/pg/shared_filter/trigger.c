/*
 * trigger.c
 *		The trigger function that passes a table's changes to the filters that track it.
 *
 * The keys come from row triggers, since only those fire for every way in which a row can arrive.
 * But writing a new version of a shard for each row would make a bulk load very slow.  So the
 * triggers before and after a statement mark it as open, and meanwhile its keys are held here.
 * With no statement open, a key is written at once.
 *
 * A statement within another one can delete a row whose own trigger has yet to fire.  Removals are
 * therefore held until the outermost statement ends, so that none comes before its addition.  Where
 * an outer statement may have fired no trigger of ours, they are held until the commit.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "replication/worker_internal.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/batch.h"
#include "pg/shared_filter/fill.h"
#include "pg/shared_filter/pending.h"
#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/trigger.h"

/* The most keys to hold whatever the memory, well within what a batch can have. */
#define HELD_KEYS_MAX (1 << (BATCH_POSITION_BITS - 2))

/* A held key, and its place in the sort and that sort's scratch space. */
#define HELD_KEY_BYTES (sizeof(SharedKey) + 2 * sizeof(int64))

/* What a row's trigger works out once for each statement. */
typedef struct TrackedColumn
{
	SharedTarget filter;
	AttrNumber column;
	Oid key_type;
	bool is_copied; /* a restore or a subscription brings the keys in the filter's own rows */
	bool removes;
	bool notes_keys;
	List *ancestors;           /* of a partition */
	bool has_untracked_parent; /* at any height; unset for INSERT */
} TrackedColumn;

typedef struct OpenStatement
{
	Oid source;
	SubTransactionId owner;

	/* Of a TRUNCATE: a tracking, and the keys that it will lose. */
	SharedTarget filter;
	AttrNumber column;
	BufFile *removals;
} OpenStatement;

/* The additions or the removals that one subtransaction has for one filter. */
typedef struct HeldKeys
{
	SharedTarget filter;
	bool removes;
	SubTransactionId owner;
	SharedKey *keys;
	size_t count;
	size_t room;

	/* Of late removals: where they came from. */
	Oid source;
	Oid trigger;
} HeldKeys;

/* These are in TopTransactionContext. */
static List *open_statements;
static List *open_truncations;
static List *held_keys;
static List *late_removals; /* of HeldKeys, oldest first */

/* A held removal may have overtaken its addition. */
static bool has_nested_removal;

static size_t
held_keys_limit(void)
{
	return Min(maintenance_work_mem * (size_t) 1024 / HELD_KEY_BYTES, HELD_KEYS_MAX);
}

static void
forget_keys(HeldKeys *held)
{
	pfree(held->keys);
	pfree(held);
}

static bool
holds_removals_for(List *list, Oid filter)
{
	ListCell *cell;

	foreach (cell, list)
		if (((HeldKeys *) lfirst(cell))->removes &&
			((HeldKeys *) lfirst(cell))->filter.relid == filter)
			return true;
	return false;
}

bool
has_unwritten_removals(Oid filter)
{
	ListCell *cell;

	foreach (cell, tracked_tables(filter))
		if (AfterTriggerPendingOnRel(lfirst_oid(cell)))
			return true;
	return open_truncations || holds_removals_for(held_keys, filter) ||
		   holds_removals_for(late_removals, filter);
}

static void
write_batch(const HeldKeys *held)
{
	SharedTable table;

	shared_table_open(&table, held->filter, ACCESS_WRITE_GRANTED);
	shared_change(&table, &(KeyBatch){.keys = held->keys,
									  .count = held->count,
									  .removes = held->removes,
									  .were_added = true});
	shared_table_close(&table);
}

/* Once a tracking has ended, its filter may have been dropped or filled afresh. */
static bool
is_still_tracked(const HeldKeys *late)
{
	Relation source = try_relation_open(late->source, AccessShareLock);
	bool is_found = false;

	if (!source)
		return false;
	for (int i = 0; source->trigdesc && i < source->trigdesc->numtriggers; i++)
		is_found |= source->trigdesc->triggers[i].tgoid == late->trigger;
	relation_close(source, NoLock);
	return is_found;
}

static void
write_late_removals(void)
{
	ListCell *cell;

	foreach (cell, late_removals)
	{
		PushActiveSnapshot(GetTransactionSnapshot());
		if (is_still_tracked(lfirst(cell)))
			write_batch(lfirst(cell));
		PopActiveSnapshot();
	}
}

static void
end_transaction(XactEvent event, void *unused)
{
	bool will_commit = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;

	if (will_commit && (held_keys || open_truncations))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("keys of a tracked table have not reached their shared filter"),
				errhint("Enable the table's trigger whose name ends in \"_end\"."));
	if (will_commit)
		write_late_removals();
	open_statements = NIL;
	open_truncations = NIL;
	held_keys = NIL;
	late_removals = NIL;
	has_nested_removal = false;
	pending_end_transaction();
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *unused)
{
	ListCell *cell;

	if (event != SUBXACT_EVENT_COMMIT_SUB && event != SUBXACT_EVENT_ABORT_SUB)
		return;
	foreach (cell, open_statements)
		if (((OpenStatement *) lfirst(cell))->owner == own)
			open_statements = foreach_delete_current(open_statements, cell);
	foreach (cell, open_truncations)
		if (((OpenStatement *) lfirst(cell))->owner == own)
			open_truncations = foreach_delete_current(open_truncations, cell);
	while (event == SUBXACT_EVENT_ABORT_SUB && late_removals &&
		   ((HeldKeys *) llast(late_removals))->owner >= own)
	{
		forget_keys(llast(late_removals));
		late_removals = list_delete_last(late_removals);
	}
	foreach (cell, held_keys)
	{
		HeldKeys *held = lfirst(cell);

		if (held->owner == own && event == SUBXACT_EVENT_COMMIT_SUB)
			held->owner = parent;
		else if (held->owner == own)
		{
			held_keys = foreach_delete_current(held_keys, cell);
			forget_keys(held);
		}
	}
	pending_end_subtransaction(own,
							   event == SUBXACT_EVENT_ABORT_SUB && !open_statements && !held_keys);
}

/* Each callback has its own flag, since registering the second can fail for lack of memory. */
static void
register_callbacks(void)
{
	static bool has_first;
	static bool has_second;

	if (!has_first)
		RegisterXactCallback(end_transaction, NULL);
	has_first = true;
	if (!has_second)
		RegisterSubXactCallback(end_subtransaction, NULL);
	has_second = true;
}

/* An outer subtransaction's keys stay held: if written here, a rollback would lose them. */
static void
write_held_keys(bool removes)
{
	ListCell *cell;

	foreach (cell, held_keys)
	{
		HeldKeys *held = lfirst(cell);

		if (held->removes != removes || held->owner != GetCurrentSubTransactionId())
			continue;
		write_batch(held);
		held_keys = foreach_delete_current(held_keys, cell);
		forget_keys(held);
	}
}

static void
write_keys(bool with_removals)
{
	write_held_keys(false);
	if (with_removals)
		write_held_keys(true);
	if (!held_keys)
		has_nested_removal = false;
	if (!held_keys && !open_statements)
		pending_keys_written();
}

/* The current subtransaction's entry that is like "wanted".  Its entries end the list. */
static HeldKeys *
find_or_add_entry(List **list, HeldKeys wanted)
{
	wanted.owner = GetCurrentSubTransactionId();
	for (int i = list_length(*list) - 1; i >= 0; i--)
	{
		HeldKeys *held = list_nth(*list, i);

		if (held->owner != wanted.owner)
			break;
		if (held->filter.relid == wanted.filter.relid && held->removes == wanted.removes &&
			held->trigger == wanted.trigger)
			return held;
	}

	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	HeldKeys *held = palloc(sizeof(HeldKeys));

	*held = wanted;
	held->room = 1;
	held->keys = palloc(sizeof(SharedKey));
	*list = lappend(*list, held);
	MemoryContextSwitchTo(caller);
	return held;
}

/* Returns how many keys the entry has now. */
static size_t
hold_key(List **list, HeldKeys entry, const TrackedColumn *tracked, TupleTableSlot *row)
{
	bool is_null;
	Datum value = slot_getattr(row, tracked->column, &is_null);

	if (is_null)
		return 0;

	SharedKey key = shared_key(key_of_element(value, tracked->key_type));
	HeldKeys *held = find_or_add_entry(list, entry);

	if (held->count == held->room)
	{
		held->keys = repalloc_huge(held->keys, 2 * held->room * sizeof(SharedKey));
		held->room *= 2;
	}
	held->keys[held->count++] = key;
	return held->count;
}

static void
hold_within_memory(const TrackedColumn *tracked, TupleTableSlot *row, bool removes)
{
	size_t count = hold_key(&held_keys, (HeldKeys){.filter = tracked->filter, .removes = removes},
							tracked, row);

	if (count >= held_keys_limit())
		write_keys(!has_nested_removal);
}

static bool
is_being_truncated(const TrackedColumn *tracked, Oid source)
{
	ListCell *cell;

	foreach (cell, open_truncations)
	{
		const OpenStatement *truncation = lfirst(cell);

		if (truncation->source == source && truncation->filter.relid == tracked->filter.relid &&
			truncation->column == tracked->column)
			return true;
	}
	return false;
}

/* Only a row that this transaction wrote can have an addition that is still to come. */
static void
hold_removal(const TrackedColumn *tracked, const TriggerData *event)
{
	Oid source = RelationGetRelid(event->tg_relation);
	bool is_own_row =
		TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetRawXmin(event->tg_trigtuple->t_data));

	if (is_being_truncated(tracked, source))
		return;
	if (is_own_row &&
		(tracked->has_untracked_parent || DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 1))
	{
		HeldKeys late = {.filter = tracked->filter,
						 .removes = true,
						 .source = source,
						 .trigger = event->tg_trigger->tgoid};

		hold_key(&late_removals, late, tracked, event->tg_trigslot);
		return;
	}
	has_nested_removal |= is_own_row && list_length(open_statements) > 1;
	hold_within_memory(tracked, event->tg_trigslot, true);
}

/*
 * A parallel pg_restore can create a parent's row triggers before it loads a partition, whose keys
 * are in the dumped filter already.  It creates the partition's own triggers only after the load.
 */
static bool
is_being_restored(Relation source, const Tracking *tracking)
{
	return tracking->is_inherited && !check_function_bodies &&
		   !has_trigger(RelationGetRelid(source), tracking->stem, "begin");
}

/* Whether this process applies a subscription that has the filter as well as the table. */
static bool
is_being_replicated(SharedTarget filter)
{
	return MySubscription && MySubscription->oid == sources_of(filter)->subscription;
}

/*
 * A key may be removed only if it was added, which is in doubt while a trigger is off or missing. A
 * filter that a subscription writes is left to the publisher.
 */
static bool
may_remove_keys(const TriggerData *event, const Tracking *tracking)
{
	const TriggerDesc *all = event->tg_relation->trigdesc;
	int working = 0;
	bool was_filled = false; /* a partition gets its statement triggers along with its fill */

	for (int i = 0; all && i < all->numtriggers; i++)
	{
		const Trigger *trigger = &all->triggers[i];

		if (trigger->tgfoid != event->tg_trigger->tgfoid)
			continue;

		Tracking other = tracking_of_trigger(trigger);

		was_filled |=
			!TRIGGER_FOR_ROW(trigger->tgtype) && other.filter.relid == tracking->filter.relid;
		working += trigger_adds_keys(trigger) && !trigger_is_in_doubt(trigger, &other) &&
				   is_same_tracking(&other, tracking);
	}
	return was_filled && working >= ADDING_TRIGGERS &&
		   !OidIsValid(sources_of(tracking->filter)->subscription);
}

/* The rights are checked here, since the statement that writes the keys may be another user's. */
static const TrackedColumn *
tracked_column(FunctionCallInfo fcinfo, const TriggerData *event)
{
	if (!fcinfo->flinfo->fn_extra)
	{
		Tracking tracking = tracking_of_trigger(event->tg_trigger);
		TupleDesc row = RelationGetDescr(event->tg_relation);
		TrackedColumn *tracked = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(*tracked));

		*tracked =
			(TrackedColumn){.filter = tracking.filter,
							.column = tracking.column,
							.notes_keys = tracking.notes_keys,
							.key_type = tracking_key_type(
								&tracking, TupleDescAttr(row, tracking.column - 1)->atttypid),
							.is_copied = is_being_restored(event->tg_relation, &tracking) ||
										 is_being_replicated(tracking.filter)};
		if (!tracked->is_copied)
		{
			tracked->filter.kind = shared_table_check(tracking.filter, ACCESS_WRITE);
			tracked->removes = !TRIGGER_FIRED_BY_INSERT(event->tg_event) &&
							   tracked->filter.kind->remove && may_remove_keys(event, &tracking);
			if (!TRIGGER_FIRED_BY_DELETE(event->tg_event))
				require_not_subscribed(tracking.filter);
		}
		if (event->tg_relation->rd_rel->relispartition)
		{
			MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

			tracked->ancestors = get_partition_ancestors(RelationGetRelid(event->tg_relation));
			MemoryContextSwitchTo(caller);
		}
		if (tracked->ancestors && !TRIGGER_FIRED_BY_INSERT(event->tg_event))
			tracked->has_untracked_parent =
				!has_trigger(llast_oid(tracked->ancestors), tracking.stem, "begin");
		fcinfo->flinfo->fn_extra = tracked;
	}
	return fcinfo->flinfo->fn_extra;
}

/* Whether the end of an open statement will write the table's keys. */
static bool
has_open_statement(const TrackedColumn *tracked, Oid source)
{
	ListCell *cell;

	foreach (cell, open_statements)
	{
		Oid target = ((OpenStatement *) lfirst(cell))->source;

		if (target == source || list_member_oid(tracked->ancestors, target))
			return true;
	}
	return false;
}

static void
track_row(const TrackedColumn *tracked, const TriggerData *event)
{
	if (tracked->is_copied)
		return;
	if (!TRIGGER_FIRED_BY_DELETE(event->tg_event))
	{
		TupleTableSlot *row =
			TRIGGER_FIRED_BY_INSERT(event->tg_event) ? event->tg_trigslot : event->tg_newslot;

		hold_within_memory(tracked, row, false);
		if (tracked->notes_keys && !slot_attisnull(row, tracked->column))
			pending_trigger_fired();
	}
	if (tracked->removes)
		hold_removal(tracked, event);
	if (!has_open_statement(tracked, RelationGetRelid(event->tg_relation)))
		write_keys(!open_statements);
}

static void
note_as_open(List **list, OpenStatement statement)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	OpenStatement *note = palloc(sizeof(OpenStatement));

	*note = statement;
	note->owner = GetCurrentSubTransactionId();
	*list = lappend(*list, note);
	MemoryContextSwitchTo(caller);
}

/*
 * Returns zeros if no such statement is open.  That happens in the actions of foreign keys, for
 * which PostgreSQL can fire the AFTER STATEMENT trigger more often than the BEFORE one.
 */
static OpenStatement
note_as_ended(List **list, Oid source)
{
	for (int i = list_length(*list) - 1; i >= 0; i--)
	{
		OpenStatement statement = *(OpenStatement *) list_nth(*list, i);

		if (statement.source == source && statement.owner == GetCurrentSubTransactionId())
		{
			pfree(list_nth(*list, i));
			*list = list_delete_nth_cell(*list, i);
			return statement;
		}
	}
	return (OpenStatement){0};
}

/*
 * Other tables may feed the same filter, so TRUNCATE removes its keys one by one.  Later BEFORE
 * triggers still see the rows, so the keys are saved in a file until the end.  If such a trigger
 * deletes a row, hold_removal() skips it, so that its key is not removed twice.
 */
static void
begin_truncation(const TriggerData *event)
{
	Relation source = event->tg_relation;
	Tracking own = tracking_of_trigger(event->tg_trigger);
	const Tracking *rows = tracking_named(trackings_of(source, own.filter.schema, true), own.stem);

	/* A partitioned table has no rows, and the trigger of each partition fires too. */
	if (!rows || source->rd_rel->relkind != RELKIND_RELATION || !may_remove_keys(event, rows) ||
		!shared_table_check(rows->filter, ACCESS_WRITE)->remove)
		return;

	MemoryContext caller = MemoryContextSwitchTo(CurTransactionContext);
	BufFile *removals = BufFileCreateTemp(false);

	MemoryContextSwitchTo(caller);
	tracking_pass_rows(rows, source, NULL, removals);
	note_as_open(&open_truncations, (OpenStatement){.source = RelationGetRelid(source),
													.filter = rows->filter,
													.column = rows->column,
													.removals = removals});
}

static void
end_truncation(Oid source)
{
	OpenStatement truncation = note_as_ended(&open_truncations, source);

	if (!truncation.removals)
		return;
	tracking_remove_keys(truncation.filter, truncation.removals);
	BufFileClose(truncation.removals);
}

SQL_FUNCTION(bitmap_track)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("%s() can be called only as a trigger", TRACK_FUNCTION));

	const TriggerData *event = (TriggerData *) fcinfo->context;
	Oid source = RelationGetRelid(event->tg_relation);

	register_callbacks();
	if (TRIGGER_FIRED_FOR_ROW(event->tg_event))
		track_row(tracked_column(fcinfo, event), event);
	else if (TRIGGER_FIRED_BY_TRUNCATE(event->tg_event) && TRIGGER_FIRED_BEFORE(event->tg_event))
		begin_truncation(event);
	else if (TRIGGER_FIRED_BY_TRUNCATE(event->tg_event))
		end_truncation(source);
	else if (TRIGGER_FIRED_BEFORE(event->tg_event))
		note_as_open(&open_statements, (OpenStatement){.source = source});
	else
	{
		note_as_ended(&open_statements, source);
		write_keys(!open_statements);
	}
	return PointerGetDatum(NULL);
}

/* (filter, key), in the WHEN condition of a row trigger.  Always true. */
static Datum
note_key(FunctionCallInfo fcinfo, KeyKind kind)
{
	register_callbacks();
	if (!PG_ARGISNULL(0) && !PG_ARGISNULL(1))
		pending_note(PG_GETARG_OID(0), shared_hash(key_of_datum(PG_GETARG_DATUM(1), kind)),
					 held_keys_limit());
	PG_RETURN_BOOL(true);
}

SQL_KEY_FUNCTIONS(bitmap_track_key, note_key);
