/*
 * size.c
 *		Adds up what a segment stores of each column: codes, postings and a dictionary.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/index/advice/size.h"
#include "pg/index/plan/hypothetical.h"

/* In bytes: of a row's entry in a posting, of a value's place in a dictionary, of a list's element.
 */
#define POSTING_BYTES 1.0
#define ENTRY_BYTES 2.0
#define ELEMENT_BYTES 3.0

#define ROWS_PER_POSTING 16

static double
bytes_per_row(Oid type, Form_pg_statistic statistics, double rows)
{
	double segment_rows = fmin(rows, USUAL_SEGMENT_ROWS);
	double values =
		statistics->stadistinct < 0 ? -statistics->stadistinct * rows : statistics->stadistinct;
	double codes = fmax(fmin(values, segment_rows), 1);
	double entry = ENTRY_BYTES + (type_is_integer(type) ? 0 : statistics->stawidth);

	if (type_is_array(type) || type == JSONBOID || type == TSVECTOROID)
		return (1 + statistics->stawidth / USUAL_ELEMENT_BYTES) * ELEMENT_BYTES;
	return log2(codes) / BITS_PER_BYTE + codes * entry / segment_rows +
		   (codes * ROWS_PER_POSTING <= segment_rows ? POSTING_BYTES : 0);
}

static double
size_in_leaf(const Table *table, const Bitmapset *columns, Oid leaf)
{
	Relation rel = table_open(leaf, AccessShareLock);
	bool is_empty = RelationGetNumberOfBlocks(rel) == 0;
	BlockNumber pages;
	double rows;
	double visible;
	double bytes = 0;

	/* It supposes that a new table will get rows. */
	estimate_rel_size(rel, NULL, &pages, &rows, &visible);
	table_close(rel, NoLock);
	for (int i = -1; !is_empty && rows > 0 && (i = bms_next_member(columns, i)) >= 0;)
	{
		AttrNumber column = same_column(table->oid, i, leaf);
		HeapTuple statistics = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(leaf),
											   Int16GetDatum(column), BoolGetDatum(false));

		if (!statistics)
			return NAN;
		bytes += rows * bytes_per_row(getBaseType(get_atttype(leaf, column)),
									  (Form_pg_statistic) GETSTRUCT(statistics), rows);
		ReleaseSysCache(statistics);
	}
	return bytes;
}

double
estimate_index_size(const Table *table, const Bitmapset *columns)
{
	double bytes = 0;
	ListCell *cell;

	foreach (cell, leaves_of_table(table->oid))
		bytes += size_in_leaf(table, columns, lfirst_oid(cell));
	return bytes;
}
