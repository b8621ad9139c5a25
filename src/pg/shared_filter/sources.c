/*
 * sources.c
 *		Where a shared filter's keys come from: the columns that it tracks, and a subscription.
 *
 * Every probe needs to know this, so each process keeps what it has read from the catalogs until
 * the filter, one of its tables, a subscription or an event trigger changes.  No tracked table is
 *locked, since a probe must not wait for one.
 *
 * A table's rows can be older than their keys: tracking, attaching a partition and enabling a
 * trigger all add the keys of rows that were there before.  Each of these also writes the table's
 * rows in pg_trigger.  So a snapshot that sees those catalog rows sees the keys too, and to any
 * other snapshot the filter is incomplete.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/event_switch.h"
#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/tracking.h"

/* The writing of a catalog row, which a snapshot must see. */
typedef struct Change
{
	TransactionId transaction;
	CommandId command; /* set only for this process's open transaction */
} Change;

typedef struct Entry
{
	Oid filter;
	bool is_valid;
	TimestampTz read_in; /* the start of that transaction */
	MemoryContext memory;
	FilterSources sources;
	List *tables;
	bool has_gap; /* a tracked row may lack its key */
	List *changes;
	TransactionId newest; /* of the changes */
} Entry;

static HTAB *entries;

/* Counts invalidations, so that one is not lost while an entry is being read. */
static uint64 invalidations;

static void
invalidate_table(Datum unused, Oid relid)
{
	HASH_SEQ_STATUS scan;
	Entry *entry;

	invalidations++;
	if (!entries)
		return;
	hash_seq_init(&scan, entries);
	while ((entry = hash_seq_search(&scan)))
		if (!OidIsValid(relid) || relid == entry->filter || list_member_oid(entry->tables, relid))
			entry->is_valid = false;
}

static void
invalidate_all(Datum unused, int cache, uint32 hash)
{
	invalidate_table(unused, InvalidOid);
}

static void
note_change(Entry *entry, HeapTuple version)
{
	TransactionId transaction = HeapTupleHeaderGetXmin(version->t_data);

	if (!TransactionIdIsNormal(transaction))
		return;

	Change *change = MemoryContextAllocZero(entry->memory, sizeof(Change));

	change->transaction = transaction;
	if (TransactionIdIsCurrentTransactionId(transaction))
		change->command = HeapTupleHeaderGetCmin(version->t_data);
	entry->changes = lappend(entry->changes, change);
	if (TransactionIdFollows(transaction, entry->newest))
		entry->newest = transaction;
}

/* After a TRUNCATE, COPY FREEZE can write rows that every snapshot sees. */
static void
note_truncation(Entry *entry, Oid table)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));

	if (!row)
		return;

	Oid file = ((Form_pg_class) GETSTRUCT(row))->relfilenode;

	if (OidIsValid(file) && file != table)
		note_change(entry, row);
	ReleaseSysCache(row);
}

static void
read_column(FilterSources *sources, Oid table, AttrNumber column)
{
	HeapTuple row = SearchSysCacheAttNum(table, column);

	if (!row)
		return;

	Form_pg_attribute attribute = (Form_pg_attribute) GETSTRUCT(row);

	if (keys_are_equal_as_bytes(attribute->atttypid, attribute->attcollation))
		sources->key_types =
			list_append_unique_oid(sources->key_types, compared_key_type(attribute->atttypid));
	else
	{
		sources->inexact_table = table;
		sources->inexact_column = column;
	}
	ReleaseSysCache(row);
}

/* The rows of pg_subscription_rel for one table, or for all if it is invalid. */
static List *
subscriptions_of(Oid table, Snapshot snapshot)
{
	Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	List *rows = NIL;
	ScanKeyData key;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));

	SysScanDesc scan = systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true,
										  snapshot, OidIsValid(table), &key);

	while ((row = systable_getnext(scan)))
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

List *
subscribed_tables(Snapshot snapshot)
{
	return subscriptions_of(InvalidOid, snapshot);
}

/* A child that came while the event trigger was off has no statement triggers, and was not read. */
static bool
has_untracked_child(const Entry *entry, Oid table)
{
	ListCell *cell;

	foreach (cell, find_inheritance_children(table, NoLock))
		if (!bsearch(cell, entry->tables->elements, list_length(entry->tables), sizeof(ListCell),
					 oid_cmp))
			return true;
	return false;
}

/* The triggers are counted, since a statement's trigger does not say which column it is for. */
static void
read_table(Entry *entry, SharedTarget filter, Oid table)
{
	bool has_rows = get_rel_relkind(table) == RELKIND_RELATION;
	int all = 0;
	int inserts = 0;
	int updates = 0;
	int begins = 0;
	ListCell *cell;

	foreach (cell, triggers_of(table, filter.schema, NULL))
	{
		const TriggerRow *row = lfirst(cell);

		if (row->tracking.filter.relid != filter.relid)
			continue;
		all++;
		begins += TRIGGER_FOR_BEFORE(row->trigger.tgtype);
		if (!trigger_adds_keys(&row->trigger))
			continue;
		read_column(&entry->sources, table, row->tracking.column);
		note_change(entry, row->version);
		entry->has_gap |= has_rows && trigger_is_in_doubt(&row->trigger, &row->tracking);

		/* Until the update, a trigger of version 1.1 does not fire for a subscription's rows. */
		entry->has_gap |=
			row->trigger.tgenabled == TRIGGER_FIRES_ON_ORIGIN && subscriptions_of(table, NULL);
		if (TRIGGER_FOR_INSERT(row->trigger.tgtype))
			inserts++;
		else
			updates++;
	}
	if (all == 0)
		return;
	entry->sources.tracks = true;
	entry->has_gap |= inserts == 0 || inserts != updates || inserts != begins ||
					  has_untracked_child(entry, table);
	note_truncation(entry, table);
}

/* Every partition has statement triggers of its own, which depend on the filter. */
List *
tracked_tables(Oid filter)
{
	return dependent_tables(RelationRelationId, filter);
}

/* Nothing here says whether the publisher's filter has the keys of our rows. */
static void
read_subscription(Entry *entry)
{
	List *rows = subscriptions_of(entry->filter, NULL);

	if (!rows)
		return;
	entry->sources.subscription =
		((Form_pg_subscription_rel) GETSTRUCT((HeapTuple) linitial(rows)))->srsubid;
	entry->has_gap = true;
}

/* The entry's memory goes with the caller's unless it is kept. */
static Entry
read_entry(SharedTarget filter)
{
	Entry entry = {.filter = filter.relid,
				   .read_in = GetCurrentTransactionStartTimestamp(),
				   .memory = AllocSetContextCreate(CurrentMemoryContext, "bitmap filter sources",
												   ALLOCSET_SMALL_SIZES)};
	MemoryContext scratch = AllocSetContextCreate(entry.memory, "scratch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	entry.tables = tracked_tables(filter.relid);
	foreach (cell, entry.tables)
	{
		CHECK_FOR_INTERRUPTS();
		read_table(&entry, filter, lfirst_oid(cell));
	}
	read_subscription(&entry);
	entry.has_gap |= entry.sources.tracks && table_events_are_off();

	MemoryContextSwitchTo(entry.memory);
	entry.tables = list_copy(entry.tables);
	entry.changes = list_copy(entry.changes);
	entry.sources.key_types = list_copy(entry.sources.key_types);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return entry;
}

static void
create_entries(void)
{
	static bool has_callbacks;
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Entry)};

	if (!has_callbacks)
	{
		CacheRegisterRelcacheCallback(invalidate_table, (Datum) 0);
		CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, invalidate_all, (Datum) 0);
		CacheRegisterSyscacheCallback(EVENTTRIGGEROID, invalidate_all, (Datum) 0);
	}
	has_callbacks = true;
	entries = hash_create("bitmap filter sources", 16, &control, HASH_ELEM | HASH_BLOBS);
}

static void
drop_invalid_entries(void)
{
	HASH_SEQ_STATUS scan;
	Entry *entry;

	hash_seq_init(&scan, entries);
	while ((entry = hash_seq_search(&scan)))
		if (!entry->is_valid)
		{
			MemoryContextDelete(entry->memory);
			hash_search(entries, &entry->filter, HASH_REMOVE, NULL);
		}
}

static Entry *
entry_of(SharedTarget filter)
{
	if (!entries)
		create_entries();

	/* Opening the filter has not done this if the transaction had its lock already. */
	AcceptInvalidationMessages();

	Entry *entry = hash_search(entries, &filter.relid, HASH_FIND, NULL);

	if (entry && entry->is_valid)
		return entry;
	drop_invalid_entries();

	uint64 before = invalidations;
	Entry fresh = read_entry(filter);

	fresh.is_valid = invalidations == before;
	entry = hash_search(entries, &filter.relid, HASH_ENTER, NULL);
	*entry = fresh;
	MemoryContextSetParent(entry->memory, CacheMemoryContext);
	return entry;
}

const FilterSources *
sources_of(SharedTarget filter)
{
	return &entry_of(filter)->sources;
}

static bool
sees_changes(const Entry *entry, Snapshot snapshot)
{
	ListCell *cell;

	if (TransactionIdPrecedes(entry->newest, snapshot->xmin))
		return true;
	foreach (cell, entry->changes)
	{
		const Change *change = lfirst(cell);

		if (TransactionIdIsCurrentTransactionId(change->transaction)
				? change->command >= snapshot->curcid
				: XidInMVCCSnapshot(change->transaction, snapshot))
			return false;
	}
	return true;
}

const FilterSources *
sources_for_probe(SharedTarget filter, Snapshot snapshot, bool *is_complete)
{
	Entry *entry = entry_of(filter);
	bool sees_all = sees_changes(entry, snapshot);

	/* An XID that has been kept for long enough wraps around, and then looks new. */
	if (!sees_all && entry->read_in != GetCurrentTransactionStartTimestamp())
	{
		entry->is_valid = false;
		entry = entry_of(filter);
		sees_all = sees_changes(entry, snapshot);
	}
	*is_complete = sees_all && !entry->has_gap;
	return &entry->sources;
}

void
require_not_subscribed(SharedTarget filter)
{
	if (OidIsValid(sources_of(filter)->subscription))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot change shared filter \"%s\", which a subscription writes",
					   get_rel_name(filter.relid)),
				errhint("Use a filter whose name the publisher does not have."));
}
