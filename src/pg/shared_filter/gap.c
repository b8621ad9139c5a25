/*
 * gap.c
 *		The rows that a transaction writes after it has itself turned off a tracking's trigger.
 *
 * Every probe is true while a trigger is disabled or missing.  But other processes learn of that by
 * an invalidation message, which PostgreSQL sends only after the transaction has become visible. In
 * between, a snapshot could see its rows and still trust the filter.  So the keys of those rows are
 * added just before the commit.  No other transaction has written such rows by then, since the
 * command's lock keeps writers out until the message is sent.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/runtime/memory.h"
#include "pg/shared_filter/fill.h"
#include "pg/shared_filter/gap.h"
#include "pg/shared_filter/sources.h"

typedef struct Gap
{
	Oid table;
	Oid schema;
	CommandId first_command; /* that may have written a row without its key */
} Gap;

/* In TopTransactionContext.  One that a savepoint has undone does no harm, and stays. */
static List *gaps;

/* The table's trackings that lack a working trigger for INSERT or for UPDATE. */
static List *
broken_trackings(Oid table, Oid schema)
{
	List *rows = adding_triggers_of(table, schema, NULL);
	List *broken = NIL;
	ListCell *cell;
	ListCell *other;

	foreach (cell, rows)
	{
		TriggerRow *row = lfirst(cell);
		bool is_first = true;
		int working = 0;

		foreach (other, rows)
		{
			const TriggerRow *fellow = lfirst(other);

			if (!is_same_tracking(&fellow->tracking, &row->tracking))
				continue;
			is_first &= foreach_current_index(other) >= foreach_current_index(cell);
			working += !trigger_is_off(&fellow->trigger);
		}
		if (is_first && working < ADDING_TRIGGERS)
			broken = lappend(broken, &row->tracking);
	}
	return broken;
}

/* A filter that is yet to be restored, or that a subscription writes, gets its keys from there. */
static void
fill_gap(const Gap *gap)
{
	Snapshot before = RegisterSnapshot(GetLatestSnapshot());
	ListCell *cell;

	before->curcid = gap->first_command;
	foreach (cell, broken_trackings(gap->table, gap->schema))
	{
		const Tracking *tracking = lfirst(cell);

		if (OidIsValid(sources_of(tracking->filter)->subscription) ||
			!shared_table_has_parameters(tracking->filter))
			continue;

		Relation source = relation_open(gap->table, AccessShareLock);

		tracking_pass_rows(tracking, source, before, NULL);
		relation_close(source, NoLock);
	}
	UnregisterSnapshot(before);
}

static void
end_transaction(XactEvent event, void *unused)
{
	List *open_gaps = gaps;
	ListCell *cell;

	gaps = NIL;
	if (!open_gaps || (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE))
		return;
	CommandCounterIncrement();

	/* The counter advances only past a command that has written something. */
	CommandId end = GetCurrentCommandId(false);

	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (cell, open_gaps)
		if (((Gap *) lfirst(cell))->first_command < end)
			fill_gap(lfirst(cell));
	PopActiveSnapshot();
}

static void
note_gap(Gap gap)
{
	static bool has_callback;
	ListCell *cell;

	if (!has_callback)
		RegisterXactCallback(end_transaction, NULL);
	has_callback = true;
	foreach (cell, gaps)
		if (((Gap *) lfirst(cell))->table == gap.table)
			return;

	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	gaps = lappend(gaps, COPY_OF(&gap));
	MemoryContextSwitchTo(caller);
}

void
note_gaps(Oid top, Oid schema)
{
	ListCell *cell;

	CommandCounterIncrement();
	foreach (cell, find_all_inheritors(top, NoLock, NULL))
	{
		Oid table = lfirst_oid(cell);

		CHECK_FOR_INTERRUPTS();
		if (get_rel_relkind(table) == RELKIND_RELATION && broken_trackings(table, schema))
			note_gap((Gap){table, schema, GetCurrentCommandId(false)});
	}
}
