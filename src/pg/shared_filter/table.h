/*
 * table.h
 *		The table of a shared filter: creating it, recognizing it, and who may use it.
 *
 * docs/format.md describes its rows, and the README beside this file how they are changed.
 */
#ifndef BITMAP_PG_SHARED_TABLE_H
#define BITMAP_PG_SHARED_TABLE_H

#include "access/genam.h"
#include "executor/tuptable.h"
#include "utils/rel.h"

#include "filter/shard_tree.h"

/* From 0, as in a slot's arrays. */
typedef enum SharedColumn
{
	COLUMN_SHARD,
	COLUMN_PART,
	COLUMN_CAPACITY,
	COLUMN_FPP,
	COLUMN_ROOTS,
	COLUMN_FAN_OUT,
	COLUMN_OVERFLOWS,
	COLUMN_VERSIONS,
	COLUMN_KEYS,
	COLUMN_REMOVALS,
	COLUMN_FILTER
} SharedColumn;

#define SHARED_COLUMNS (COLUMN_FILTER + 1)

/* The "shard" of the row that holds the parameters. */
#define PARAMETERS_SHARD (-1)

typedef struct SharedTable
{
	Relation rel;
	Relation primary_key;
	List *indexes; /* all that a writer must maintain */
	SharedParameters parameters;
	Snapshot snapshot;
	IndexScanDesc scan;
	TupleTableSlot *found;   /* the row last read */
	HeapTupleData tuple;     /* where "found" has it */
	TupleTableSlot *written; /* the row being written */
} SharedTable;

/* Which filter a caller means. */
typedef struct SharedTarget
{
	Oid relid;
	Oid schema;            /* of the extension */
	const ShardKind *kind; /* NULL if either will do */
} SharedTarget;

/* "name" is read as regclass reads it. */
extern Oid shared_table_create(text *name, Oid schema, const SharedParameters *parameters);

typedef enum SharedAccess
{
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_WRITE_GRANTED /* the rights have been checked, perhaps as another user's */
} SharedAccess;

/* Raises an error unless the table is such a filter, and the user has the rights. */
extern const ShardKind *shared_table_check(SharedTarget target, SharedAccess access);

/* Makes the same checks.  The caller then chooses a snapshot. */
extern void shared_table_open(SharedTable *table, SharedTarget target, SharedAccess access);
extern void shared_table_close(SharedTable *table);

/* False while a restore or a subscription has yet to copy the filter's rows. */
extern bool shared_table_has_parameters(SharedTarget target);

/* Whether the table has the columns of a filter of either kind. */
extern bool is_shared_table(SharedTarget target);

/* Deletes the row of the parameters if it is the only one.  Returns whether no row is left. */
extern bool shared_table_vacate(SharedTarget target);

/* Later reads use this snapshot, which the table keeps alive. */
extern void shared_table_use_snapshot(SharedTable *table, Snapshot snapshot);

/* Starts on the rows of a range of shards.  They come last to first, so part 0 ends each shard. */
extern void shared_table_seek(SharedTable *table, int64 first, int64 last);

/* Puts the next row in "found". */
extern bool shared_table_next(SharedTable *table);

/* The same in two steps: the shard of the next index entry, and its row if that is visible. */
extern bool shared_table_next_entry(SharedTable *table, int64 *shard);
extern bool shared_table_fetch(SharedTable *table);

/* Runs a statement that returns no rows, with the user's rights. */
extern void run_statement(const char *sql);

/* With its schema, and quoted. */
extern char *qualified_relation_name(Oid relid);

#endif
