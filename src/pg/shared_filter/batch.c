/*
 * batch.c
 *		Probing and changing a shared filter with any number of keys.
 *
 * Keys are taken root by root, in ascending order.  So each tree is read and written once, and two
 * batches cannot deadlock.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "core/sort.h"
#include "pg/shared_filter/batch.h"
#include "pg/shared_filter/stored_tree.h"

/* Past this many keys, a root's shards are in the processor's cache already. */
#define PREFETCHED_KEYS 64

/* A place in a batch whose keys are sorted by root. */
typedef struct Walk
{
	SharedTable *table;
	const KeyBatch *batch;
	int64 *order; /* each is a root, and below it a key's position in the batch */
	uint64 root;
	size_t first; /* the root's keys in "order" */
	size_t end;
	MemoryContext caller;
	MemoryContext tree_memory;

	/* For each key, a version of its top shard that lacked it, or 0.  See look_ahead(). */
	uint32 *lacked_at;
} Walk;

static size_t
position_of(const Walk *walk, size_t n)
{
	return walk->order[n] & ((INT64_C(1) << BATCH_POSITION_BITS) - 1);
}

static uint64
hash_of(const Walk *walk, size_t n)
{
	return walk->batch->keys[position_of(walk, n)].hash;
}

static Walk
begin_walk(SharedTable *table, const KeyBatch *batch)
{
	if (batch->count >> BATCH_POSITION_BITS)
		fail(FAULT_LIMIT, "a shared filter cannot take %zu keys at once", batch->count);

	Walk walk = {.table = table, .batch = batch, .order = host_alloc(batch->count * sizeof(int64))};

	for (size_t i = 0; i < batch->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		walk.order[i] =
			(int64) (batch->keys[i].id % table->parameters.roots << BATCH_POSITION_BITS | i);
	}
	sort_ids(walk.order, batch->count);
	walk.tree_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap shards", ALLOCSET_DEFAULT_SIZES);
	walk.caller = MemoryContextSwitchTo(walk.tree_memory);
	return walk;
}

static bool
next_root(Walk *walk)
{
	walk->first = walk->end;
	if (walk->first == walk->batch->count)
		return false;
	walk->root = walk->order[walk->first] >> BATCH_POSITION_BITS;
	while (walk->end < walk->batch->count &&
		   (uint64) walk->order[walk->end] >> BATCH_POSITION_BITS == walk->root)
		walk->end++;
	return true;
}

static void
end_walk(Walk *walk)
{
	MemoryContextSwitchTo(walk->caller);
	MemoryContextDelete(walk->tree_memory);
	host_free(walk->order);
	if (walk->lacked_at)
		host_free(walk->lacked_at);
}

static uint32
top_version(const ShardTree *tree, uint64 hash)
{
	return tree->versions[top_of(tree->parameters, hash)];
}

static bool
shards_lack_key(const Walk *walk, const ShardTree *tree, size_t n)
{
	return walk->lacked_at && walk->lacked_at[n] == top_version(tree, hash_of(walk, n));
}

/* Reads the tree with the top shards that its keys need, and frees the one before. */
static void
read_tree(const Walk *walk, StoredTree *tree)
{
	uint32 tops = 0;

	MemoryContextReset(walk->tree_memory);
	stored_tree_read(tree, walk->table, walk->root);
	for (size_t n = walk->first; n < walk->end; n++)
		if (!shards_lack_key(walk, &tree->shards, n))
			tops |= 1U << top_of(&walk->table->parameters, hash_of(walk, n));
	stored_tree_read_tops(tree, tops);
	for (size_t n = walk->first; n < Min(walk->end, walk->first + PREFETCHED_KEYS); n++)
		if (!shards_lack_key(walk, &tree->shards, n))
			shard_tree_prefetch(&tree->shards, hash_of(walk, n));
}

void
shared_probe(SharedTable *table, const KeyBatch *batch)
{
	Walk walk = begin_walk(table, batch);
	StoredTree tree;

	shared_table_use_snapshot(table, GetActiveSnapshot());
	while (next_root(&walk))
	{
		read_tree(&walk, &tree);
		for (size_t n = walk.first; n < walk.end; n++)
		{
			CHECK_FOR_INTERRUPTS();
			batch->reported[position_of(&walk, n)] =
				batch->removes ? shard_tree_remove(&tree.shards, hash_of(&walk, n))
							   : shard_tree_contains(&tree.shards, hash_of(&walk, n));
		}
		stored_tree_unpin(&tree);
	}
	end_walk(&walk);
}

/*
 * Most of a batch's work is to find that the shards lack its keys.  A batch that must wait for
 * another does this work before it waits, and afterwards reads only the few shards that have
 * changed.
 */
static void
look_ahead(Walk *waiting)
{
	Walk walk = *waiting;
	StoredTree tree;

	waiting->lacked_at = MemoryContextAllocExtended(walk.caller, walk.batch->count * sizeof(uint32),
													MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	while (next_root(&walk))
	{
		read_tree(&walk, &tree);

		/* Skip shards that replaying side rows has changed: their versions exist only in memory. */
		for (size_t n = walk.first; n < walk.end && !tree.shards.has_changed_shard; n++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!shards_contain(&tree.shards, hash_of(&walk, n)))
				waiting->lacked_at[n] = top_version(&tree.shards, hash_of(&walk, n));
		}
		stored_tree_unpin(&tree);
	}
}

/*
 * Changes the tree in memory, and returns the changes to store.
 *
 * A key that a Bloom filter reports needs no write, unless the report may rest on bits that are
 * only in memory: another writer could put the keys that set them in other shards.  Nor may it rest
 * on rows that are left only in an old snapshot.
 */
static HashList
change_in_memory(const Walk *walk, StoredTree *stored)
{
	const KeyBatch *batch = walk->batch;
	ShardTree *tree = &stored->shards;
	bool reports_last = !tree->parameters->kind->remove && !stored_tree_may_be_emptied(stored);
	HashList made = {.hashes = host_alloc((walk->end - walk->first) * sizeof(uint64))};

	for (size_t n = walk->first; n < walk->end; n++)
	{
		uint64 hash = hash_of(walk, n);
		bool was_reported = batch->removes
								? shard_tree_remove(tree, hash)
								: shard_tree_add(tree, hash, shards_lack_key(walk, tree, n));
		bool is_needless = batch->removes
							   ? !was_reported && !batch->were_added
							   : was_reported && reports_last && !tree->has_changed_shard;

		CHECK_FOR_INTERRUPTS();
		if (!is_needless)
			made.hashes[made.count++] = hash;
		if (batch->reported)
			batch->reported[position_of(walk, n)] = was_reported;
	}
	return made;
}

/* False if the root is held, and the batch should have waited. */
static bool
change_root(const Walk *walk, bool wait)
{
	for (;;)
	{
		StoredTree tree;

		read_tree(walk, &tree);

		HashList made = change_in_memory(walk, &tree);

		stored_tree_unpin(&tree);

		WriteResult result = made.count > 0 ? stored_tree_write(&tree, wait) : WRITE_DONE;

		if (result == WRITE_REFUSED && walk->batch->wait)
			return false;
		if (result == WRITE_REFUSED)
			stored_tree_set_aside(&tree, made, walk->batch->removes);
		if (result != WRITE_STALE)
			return true;
		shared_table_use_snapshot(walk->table, GetTransactionSnapshot());
	}
}

/*
 * Large batches all want the same first root.  They queue for it in order of arrival.  Otherwise
 * one could wait for long, and its snapshot would keep the others' old row versions from being
 * pruned.
 */
static void
change_first_root(Walk *walk)
{
	if (change_root(walk, false))
		return;
	if (!walk->batch->removes)
		look_ahead(walk);
	join_root_queue(walk->table, walk->root);
	change_root(walk, true);
	leave_root_queue(walk->table, walk->root);
}

/* The snapshot is as new as the isolation level allows, and shows the statement's earlier calls. */
void
shared_change(SharedTable *table, const KeyBatch *batch)
{
	Walk walk = begin_walk(table, batch);

	CommandCounterIncrement();
	shared_table_use_snapshot(table, GetTransactionSnapshot());
	while (next_root(&walk))
		if (walk.first == 0 && walk.end < batch->count)
			change_first_root(&walk);
		else
			change_root(&walk, batch->wait);
	end_walk(&walk);
	CommandCounterIncrement();
}
