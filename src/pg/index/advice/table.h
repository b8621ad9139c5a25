/*
 * table.h
 *		What the adviser knows of a table.  A partition counts as its topmost parent.
 *
 * Sets of columns have the table's attribute numbers.
 */
#ifndef BITMAP_PG_TABLE_H
#define BITMAP_PG_TABLE_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* A sequential scan of so few rows takes about a millisecond. */
#define TABLE_ROWS_MIN 10000

typedef struct Table
{
	Oid oid;
	char *name; /* qualified and quoted */
	double rows;
	double visible_share; /* of its pages */
	int index_count;
	Bitmapset *indexed;   /* in any index, so that changing one is not HOT even now */
	Bitmapset *in_policy; /* tested by row-level security, and so by other roles' queries */

	/* At first all that the caller may read and an index can hold. */
	Bitmapset *offered;
	List *notes;
} Table;

/* The topmost parent of a partition, or the table itself. */
extern Oid whole_table_of(Oid table);

/* NULL for a table that cannot have the index, or of which the caller may read nothing. */
extern Table *describe_table(Oid oid);

/* A partition has its parent's columns by name, but may number them differently. */
extern AttrNumber same_column(Oid from, int column, Oid to);

/* The tables with the rows: the partitions at the bottom, or the table itself. */
extern List *leaves_of_table(Oid table);

/* From one of the server's sets, which are offset to hold system columns too. */
extern Bitmapset *attribute_numbers(const Bitmapset *columns);

extern bool may_read_column(Oid table, AttrNumber column);
extern Oid bitmap_access_method(void);
extern char *qualified_name_of(Oid relation);

#endif
