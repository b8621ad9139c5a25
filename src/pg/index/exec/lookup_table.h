/*
 * lookup_table.h
 *		The rows of the other side of a join, which are called entries, by their keys.
 *
 * An entry is a number.  Its columns are numbers too, as the index's own are: a "class" for each
 * distinct value.  Nothing is assumed from constraints, so a key may turn out to have several
 * entries.
 *
 * A table that outgrows work_mem goes to disk, and is then held one part at a time.  A key belongs
 * to one part, so a join is done whole by reading the index once for each.
 */
#ifndef BITMAP_PG_LOOKUP_TABLE_H
#define BITMAP_PG_LOOKUP_TABLE_H

#include "pg/index/exec/keys.h"
#include "pg/index/exec/spill.h"

/* The first two entries have NULL in every column. */
#define NO_ENTRY 0
#define ENTRY_ELSEWHERE 1 /* the key belongs to another part */
#define FIRST_ENTRY 2

#define NULL_CLASS 0

typedef struct LookupColumn
{
	KeyField field;
	KeyBatch *batch;
	KeyTable distinct;
	Datum *values; /* by class */
	size_t value_room;
	uint32 *classes; /* by entry */
	size_t class_room;
} LookupColumn;

/* A run of integers, which begins at a multiple of 64. */
typedef struct IntegerRange
{
	int64 first;
	uint64 count;
} IntegerRange;

typedef struct LookupTable
{
	/* The caller sets these, and the rest to zeros, and then calls lookup_table_init(). */
	KeyLayout layout;
	int column_count;
	LookupColumn *columns;
	bool of_integers;   /* the key is one integer */
	bool needs_repeats; /* otherwise one entry for a key is enough */
	bool needs_entries; /* each row must be an entry of its own, even with a NULL key */

	MemoryContext memory; /* of the part that is held */
	MemoryContext lasting;
	KeyBatch *batch;

	/* From here up to "spill" is the part that is held, which is zeroed as one. */
	size_t value_bytes;
	uint32 entry_count;
	uint64 key_count;
	bool has_repeats;
	KeyTable keys;
	uint32 *first_entries; /* by the key's number */
	size_t first_room;
	uint32 *next_entries; /* by entry: another of its key, or NO_ENTRY */
	size_t next_room;

	/* Integers that lie close are not hashed.  They have a bit each, or an entry in an array. */
	bool is_set;
	IntegerRange range;
	Word *members;
	uint32 *integer_entries;

	Spill *spill;
	int first_part; /* of the spill's, which are held together */
	int end_part;
} LookupTable;

extern void lookup_table_init(LookupTable *table);

/* Filling: reset it, add a vector for each key and column any number of times, and finish. */
extern void lookup_table_reset(LookupTable *table);
extern void lookup_table_add(LookupTable *table, const Vector *vectors, uint32 count);
extern void lookup_table_finish(LookupTable *table);

/* Gives each item the first entry of its key.  A key with a NULL has none. */
extern void lookup_table_find(LookupTable *table, const FieldValues *keys, uint32 count,
							  uint32 *entries);

/* Marks the codes of an integer column that are keys; NULL if that would take too long. */
extern Word *lookup_table_codes(const LookupTable *table, Column *column, uint32 rows);

/* The keys as an array, if they have one field and are hashed. */
extern Datum lookup_table_key_array(const LookupTable *table);

/* Goes on to the next part; false if there is none. */
extern bool lookup_table_advance(LookupTable *table);
extern void lookup_table_rewind(LookupTable *table);

#endif
