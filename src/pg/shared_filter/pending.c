/*
 * pending.c
 *		The keys of rows that a running statement has written, and that are not yet in their filter.
 *
 * A user's trigger or volatile function can see a row before our AFTER trigger has fired for it.
 * But PostgreSQL evaluates a trigger's WHEN condition as soon as the row is written.  Our condition
 * notes the key here, and probes look here as well as in the filter.
 *
 * A key that stays too long only makes a probe true.  So all are forgotten together, when no
 * trigger is left to fire.  Past a limit no more are kept, and then every key may be among them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/shared_filter/pending.h"

struct PendingKeys
{
	Oid filter;
	CommandId first_command; /* none of the rows is older */
	bool overflows;

	/* Few statements probe, so keys are only listed until one does. */
	uint64 *listed;
	size_t count;
	size_t room;
	HTAB *indexed;
	size_t indexed_count;
};

/* The keys are in "memory", which is below TopTransactionContext. */
static MemoryContext memory;
static List *pending_filters;

/*
 * The triggers that are queued in one subtransaction.  Those of deeper ones need no counting: they
 * belong to statements that end before the one which has queued these.
 */
static size_t queued;
static SubTransactionId queued_in;

/*
 * The commands that ran between the writing of a row and that of its key, which is now forgotten.
 * A cursor that a trigger has opened can still have the snapshot of one.
 */
static Bitmapset *missed_commands;

static PendingKeys *
find_filter(Oid filter)
{
	ListCell *cell;

	foreach (cell, pending_filters)
		if (((PendingKeys *) lfirst(cell))->filter == filter)
			return lfirst(cell);
	return NULL;
}

static PendingKeys *
add_filter(Oid filter)
{
	if (!memory)
		memory = AllocSetContextCreate(TopTransactionContext, "bitmap pending keys",
									   ALLOCSET_DEFAULT_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(memory);
	PendingKeys *pending = palloc(sizeof(PendingKeys));

	*pending = (PendingKeys){.filter = filter,
							 .first_command = InvalidCommandId,
							 .listed = palloc(sizeof(uint64)),
							 .room = 1};
	pending_filters = lappend(pending_filters, pending);
	MemoryContextSwitchTo(caller);
	return pending;
}

void
pending_note(Oid filter, uint64 hash, size_t limit)
{
	PendingKeys *pending = find_filter(filter);

	if (!pending)
		pending = add_filter(filter);
	pending->first_command = Min(pending->first_command, GetActiveSnapshot()->curcid);
	if (queued == 0)
		queued_in = GetCurrentSubTransactionId();
	queued += queued_in == GetCurrentSubTransactionId();

	pending->overflows |= pending->count >= limit;
	if (pending->overflows)
		return;
	if (pending->count == pending->room)
	{
		pending->listed = repalloc_huge(pending->listed, 2 * pending->room * sizeof(uint64));
		pending->room *= 2;
	}
	pending->listed[pending->count++] = hash;
}

void
pending_trigger_fired(void)
{
	queued -= queued > 0 && queued_in == GetCurrentSubTransactionId();
}

static void
forget_keys(void)
{
	MemoryContextDelete(memory);
	memory = NULL;
	pending_filters = NIL;
}

void
pending_keys_written(void)
{
	if (!memory || queued > 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	ListCell *cell;

	foreach (cell, pending_filters)
		missed_commands =
			bms_add_range(missed_commands, (int) ((PendingKeys *) lfirst(cell))->first_command + 1,
						  (int) GetCurrentCommandId(false) - 1);
	MemoryContextSwitchTo(caller);
	forget_keys();
}

void
pending_end_subtransaction(SubTransactionId own, bool has_undone_all)
{
	if (queued_in == own)
		queued = 0;
	if (memory && queued == 0 && has_undone_all)
		forget_keys();
}

void
pending_end_transaction(void)
{
	memory = NULL;
	pending_filters = NIL;
	queued = 0;
	missed_commands = NULL;
}

bool
pending_keys_were_missed(Snapshot snapshot)
{
	return missed_commands && bms_is_member((int) snapshot->curcid, missed_commands);
}

PendingKeys *
pending_keys_of(Oid filter, Snapshot snapshot)
{
	PendingKeys *pending = find_filter(filter);
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = sizeof(uint64), .hcxt = memory};

	if (!pending || snapshot->curcid <= pending->first_command)
		return NULL;
	if (!pending->indexed)
		pending->indexed =
			hash_create("bitmap pending keys", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	for (; !pending->overflows && pending->indexed_count < pending->count; pending->indexed_count++)
	{
		CHECK_FOR_INTERRUPTS();
		hash_search(pending->indexed, &pending->listed[pending->indexed_count], HASH_ENTER, NULL);
	}
	return pending;
}

bool
pending_may_contain(const PendingKeys *pending, uint64 hash)
{
	return pending->overflows || hash_search(pending->indexed, &hash, HASH_FIND, NULL);
}
