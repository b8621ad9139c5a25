/*
 * scan.c
 *		Bitmap index scans.  Only some searches of documents need a recheck of the table's rows.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "pgstat.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/index/am/am.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/condition.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/view.h"

typedef struct BitmapScan
{
	BitmapIndex *index;
	Scope scope;
	int8 numbers[COLUMNS_MAX]; /* a column's own, if a key is on it */
	uint32 columns;

	/* The snapshot is the same for every rescan, so one view serves while the index stays as it is.
	 */
	MemoryContext view_memory;
	bool has_view;
	IndexView view;

	List *conditions;
	bool needs_recheck;
	TIDBitmap *tids;
	int64 count;
} BitmapScan;

IndexScanDesc
bitmap_am_begin_scan(Relation rel, int key_count, int order_count)
{
	IndexScanDesc scan = RelationGetIndexScan(rel, key_count, order_count);
	BitmapScan *own = scan->opaque = palloc0(sizeof(BitmapScan));

	own->index = bitmap_index_of(rel);
	own->scope.types = own->index->columns;
	own->view_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index view", ALLOCSET_SMALL_SIZES);
	scope_init(&own->scope, NULL);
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
	BitmapScan *own = scan->opaque;

	MemoryContextDelete(own->view_memory);
	scope_end(&own->scope);
	pfree(own->index);
	pfree(own);
}

static Term *
condition_of_key(BitmapScan *scan, ScanKey key)
{
	const Scope *scope = &scan->scope;
	ColumnKind kind = scope->types.types[key->sk_attno - 1].kind;
	SearchSpec spec = {.column = key->sk_attno - 1,
					   .kind = SEARCH_IS_NULL,
					   .argument_type = InvalidOid,
					   .any = false};
	NullableDatum argument = {key->sk_argument, (key->sk_flags & SK_ISNULL) != 0};
	List *choices = NIL;

	if ((key->sk_flags & (SK_SEARCHNULL | SK_SEARCHNOTNULL)) == 0)
	{
		Oid *types;
		int type_count;

		/* The operator may be a stand-in, as operators.c explains, but its function is the real
		 * one. */
		get_func_signature(key->sk_func.fn_oid, &types, &type_count);
		spec.kind = key->sk_strategy;
		spec.argument_type = types[1];
		spec.any = (key->sk_flags & SK_SEARCHARRAY) != 0;
	}
	if (!spec.any || argument.isnull || kind == COLUMN_PLAIN || kind_is_document(kind))
	{
		Term *search = term_of_search(scope, search_prepare(&scope->types, spec, argument));

		scan->needs_recheck |= !search_is_exact(search->search);
		return key->sk_flags & SK_SEARCHNOTNULL ? term_of_logic(TERM_NOT, list_make1(search))
												: search;
	}

	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(argument.value), 0, NULL);

	spec.any = false;
	while (array_iterate(elements, &argument.value, &argument.isnull))
		choices =
			lappend(choices, term_of_search(scope, search_prepare(&scope->types, spec, argument)));
	return term_of_logic(TERM_OR, choices);
}

static void
add_marked_rows(BitmapScan *scan, Segment *segment, const Word *marks)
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
		tbm_add_tuples(scan->tids, pointers, (int) count, scan->needs_recheck);
		scan->count += count;
		row = Max(block.end, row + 1);
	}
}

static void
open_view(BitmapScan *scan)
{
	if (scan->has_view && view_reopen(&scan->view))
		return;
	scan->has_view = false;
	MemoryContextReset(scan->view_memory);
	MemoryContextSwitchTo(scan->view_memory);
	view_open(&scan->view, scan->index);
	view_read_log(&scan->view, scan->columns);
	scan->has_view = true;
}

/* What an attempt that failed has added may stay: those rows met the conditions too. */
static void
scan_index(void *context)
{
	BitmapScan *scan = context;

	scan->count = 0;
	open_view(scan);
	for (int i = 0; i < view_segment_count(&scan->view); i++)
	{
		OpenSegment open;

		scope_leave_segment(&scan->scope);

		Word *marks = view_open_segment(&scan->view, i, &open);

		scope_enter_segment(&scan->scope, &open.segment, scan->numbers);
		conditions_narrow(&scan->scope, scan->conditions, marks);
		if (marks_any(marks, open.segment.rows))
			add_marked_rows(scan, &open.segment, marks);
		view_close_segment(&open);
	}
	view_close(&scan->view);
}

int64
bitmap_am_get_bitmap(IndexScanDesc scan, TIDBitmap *tids)
{
	BitmapScan *own = scan->opaque;
	MemoryContext caller = MemoryContextSwitchTo(own->scope.run_memory);

	pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
	if (scan->instrument)
		scan->instrument->nsearches++;
#endif
	own->tids = tids;
	own->conditions = NIL;
	own->needs_recheck = false;
	memset(own->numbers, NO_COLUMN, sizeof(own->numbers));
	for (ScanKey key = scan->keyData; key < scan->keyData + scan->numberOfKeys; key++)
	{
		own->conditions = lappend(own->conditions, condition_of_key(own, key));
		own->numbers[key->sk_attno - 1] = (int8) (key->sk_attno - 1);
		own->columns |= UINT32_C(1) << (key->sk_attno - 1);
	}
	for (int attempt = 1; !try_reading(scan_index, own, attempt); attempt++)
		own->has_view = false;
	MemoryContextSwitchTo(caller);
	scope_start_run(&own->scope);
	return own->count;
}
