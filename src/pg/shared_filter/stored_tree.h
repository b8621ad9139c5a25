/*
 * stored_tree.h
 *		A tree of shards as rows: reading it, and writing it back beside other writers.
 */
#ifndef BITMAP_PG_SHARED_STORED_TREE_H
#define BITMAP_PG_SHARED_STORED_TREE_H

#include "pg/shared_filter/table.h"

typedef struct StoredTree
{
	ShardTree shards; /* with the changes of the side rows made */
	SharedTable *table;
	ItemPointer root_row;     /* NULL if there is none yet */
	List *side_rows;          /* of ItemPointer */
	Buffer pins[FAN_OUT_MAX]; /* the pages in which top shards are read */
	int pinned;
} StoredTree;

typedef enum WriteResult
{
	WRITE_DONE,
	WRITE_STALE,  /* another transaction has changed the tree, which a new snapshot will show */
	WRITE_REFUSED /* it would have to wait, or the isolation level allows no new snapshot */
} WriteResult;

/* Reads the root and its side rows.  A shard is read when a key's path leads to it. */
extern void stored_tree_read(StoredTree *tree, SharedTable *table, uint64 root);

/* Reads the top shards in a mask, which is quicker than one by one. */
extern void stored_tree_read_tops(StoredTree *tree, uint32 wanted);

/* Whether a writer's snapshot may show keys that a DELETE has taken from the table since. */
extern bool stored_tree_may_be_emptied(const StoredTree *tree);

/* Ends all reading.  The tree can still be written. */
extern void stored_tree_unpin(StoredTree *tree);

/* Writes all of the tree's changes or none.  With "wait", it is never refused. */
extern WriteResult stored_tree_write(StoredTree *tree, bool wait);

/*
 * Waits behind others who want the root.  PostgreSQL's own queue is for one version of a row, and
 * loses its order with the next.
 */
extern void join_root_queue(const SharedTable *table, uint64 root);
extern void leave_root_queue(const SharedTable *table, uint64 root);

/* Stores additions or removals in a side row, which needs no lock. */
extern void stored_tree_set_aside(StoredTree *tree, HashList changes, bool are_removals);

/* These lie in the row, and are empty for NULL.  A list comes without its padding. */
extern Blob stored_filter(const SharedTable *table, TupleTableSlot *row);
extern HashList stored_list(TupleTableSlot *row, SharedColumn column);

#endif
