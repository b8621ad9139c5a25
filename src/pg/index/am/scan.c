/*
 * scan.c
 *		Bitmap index scans.  They are exact, so the table's rows need no recheck.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "pgstat.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "pg/index/am/am.h"
#include "pg/index/exec/search.h"
#include "pg/index/storage/view.h"

/* A scan key: a row must meet one of its searches. */
typedef struct Choice
{
	List *searches;
	bool truth;
} Choice;

typedef struct Fetch
{
	IndexScanDesc scan;
	Choice *choices;
	TIDBitmap *tids;
	int64 count;
} Fetch;

IndexScanDesc
bitmap_am_begin_scan(Relation rel, int key_count, int order_count)
{
	IndexScanDesc scan = RelationGetIndexScan(rel, key_count, order_count);

	scan->opaque = bitmap_index_of(rel);
	return scan;
}

void
bitmap_am_rescan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders, int order_count)
{
	if (keys && scan->numberOfKeys > 0)
		memmove(scan->keyData, keys, scan->numberOfKeys * sizeof(ScanKeyData));
}

void
bitmap_am_end_scan(IndexScanDesc scan)
{
	pfree(scan->opaque);
}

static Choice
choice_of_key(const Columns *columns, ScanKey key)
{
	SearchSpec spec = {key->sk_attno - 1, SEARCH_IS_NULL, InvalidOid, false};
	NullableDatum argument = {key->sk_argument, (key->sk_flags & SK_ISNULL) != 0};
	Choice choice = {NIL, (key->sk_flags & SK_SEARCHNOTNULL) == 0};

	if ((key->sk_flags & (SK_SEARCHNULL | SK_SEARCHNOTNULL)) == 0)
	{
		Oid *types;
		int type_count;

		/* The operator may be a stand-in, as operators.c explains, but its function is the real one. */
		get_func_signature(key->sk_func.fn_oid, &types, &type_count);
		spec.kind = key->sk_strategy;
		spec.argument_type = types[1];
		spec.any = (key->sk_flags & SK_SEARCHARRAY) != 0;
	}
	if (!spec.any || argument.isnull || columns->types[spec.column].kind == COLUMN_PLAIN)
	{
		choice.searches = list_make1(search_prepare(columns, spec, argument));
		return choice;
	}

	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(argument.value), 0, NULL);

	spec.any = false;
	while (array_iterate(elements, &argument.value, &argument.isnull))
		choice.searches = lappend(choice.searches, search_prepare(columns, spec, argument));
	return choice;
}

static void
narrow_to_choice(Choice choice, Segment *segment, Word *marks)
{
	Word *unmet = marks_copy(marks, segment->rows);
	ListCell *cell;

	foreach (cell, choice.searches)
	{
		Word *met = marks_copy(unmet, segment->rows);

		search_narrow(lfirst(cell), segment, choice.truth, met);
		marks_apply(BIT_ANDNOT, unmet, met, segment->rows);
		pfree(met);
	}
	marks_apply(BIT_ANDNOT, marks, unmet, segment->rows);
}

static void
add_marked_rows(Fetch *fetch, Segment *segment, const Word *marks)
{
	uint32 rows[BLOCK_ROWS_MAX];
	uint32 offsets[BLOCK_ROWS_MAX];
	ItemPointerData pointers[BLOCK_ROWS_MAX];
	uint32 index = 0;
	TidMap map;

	tid_map_open(&map, segment);
	for (uint32 row = 0; (row = marks_next(marks, row, segment->rows)) < segment->rows;)
	{
		index = tid_map_find_row(&map, row, index);

		BlockRows block = tid_map_block(&map, index);
		uint32 count = tid_map_offsets(&map, block, marks, rows, offsets);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < count; i++)
			ItemPointerSet(&pointers[i], block.block, offsets[i]);
		tbm_add_tuples(fetch->tids, pointers, (int) count, false);
		fetch->count += count;
		row = Max(block.end, row + 1);
	}
}

static void
scan_segment(void *context, Segment *segment, Word *marks)
{
	Fetch *fetch = context;
	List *searches = NIL;

	for (Choice *choice = fetch->choices; choice < fetch->choices + fetch->scan->numberOfKeys;
		 choice++)
		if (choice->truth && list_length(choice->searches) == 1)
			searches = lappend(searches, linitial(choice->searches));
		else
			narrow_to_choice(*choice, segment, marks);
	searches_narrow(searches, segment, marks);
	if (marks_any(marks, segment->rows))
		add_marked_rows(fetch, segment, marks);
}

/* What an attempt that failed has added may stay: those rows met the conditions too. */
static void
scan_index(void *context)
{
	Fetch *fetch = context;
	IndexScanDesc scan = fetch->scan;
	BitmapIndex *index = scan->opaque;
	uint32 columns = 0;
	IndexView view;

	fetch->count = 0;
	fetch->choices = palloc(scan->numberOfKeys * sizeof(Choice));
	for (int i = 0; i < scan->numberOfKeys; i++)
	{
		fetch->choices[i] = choice_of_key(&index->columns, &scan->keyData[i]);
		columns |= UINT32_C(1) << (scan->keyData[i].sk_attno - 1);
	}
	view_open(&view, index);
	view_each_segment(&view, columns, scan_segment, fetch);
	view_close(&view);
}

int64
bitmap_am_get_bitmap(IndexScanDesc scan, TIDBitmap *tids)
{
	Fetch fetch = {.scan = scan, .tids = tids};

	pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
	if (scan->instrument)
		scan->instrument->nsearches++;
#endif
	read_with_retries(scan_index, &fetch);
	return fetch.count;
}
