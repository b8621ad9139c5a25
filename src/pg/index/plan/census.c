/*
 * census.c
 *		Reads the headers of some of an index's segments.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "utils/hsearch.h"

#include "pg/index/plan/census.h"
#include "pg/index/storage/log.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/view.h"

#define SAMPLED_SEGMENTS_MAX 8
#define STALE_SHARE 0.125

/* The figures of dropped indexes are never removed, so all are forgotten when there are so many. */
#define KEPT_MAX 4096

typedef struct KeptCensus
{
	Oid index;
	Oid file;
	double counted_rows;
	double counted_segments;
	Census census;
} KeptCensus;

typedef struct Counting
{
	Relation rel;
	Census *census;
} Counting;

static void
count_column(Column *column, ColumnCensus *census)
{
	const StoredColumn *stored = &column->stored;
	uint64 span = stored->form == DICTIONARY_RANGE ? stored->value_count - 1 : stored->values.max;

	census->codes += (double) column->code_count * column->rows;
	census->elements += stored->codes.count;
	census->has_postings |= stored->posting_ends.count > 0;
	if (stored->value_count == 0)
		return;
	if (stored->form == DICTIONARY_BYTES)
		census->bytes += column_mean_bytes(column) * column->rows;
	else
	{
		census->least = Min(census->least, stored->base);
		census->greatest = Max(census->greatest, (int64) (stored->base + span));
	}
}

/* Samples the segments that have every so many'th row, so that large ones count for more. */
static void
count_segments(void *context)
{
	const Counting *counting = context;
	BitmapIndex *index = bitmap_index_of(counting->rel);
	ColumnCensus *columns = counting->census->columns;
	double sampled = 0;
	uint64 passed = 0;
	IndexView view;

	for (int i = 0; i < index->columns.count; i++)
		columns[i] = (ColumnCensus){.least = PG_INT64_MAX, .greatest = PG_INT64_MIN};
	view_open_quietly(&view, index);
	for (size_t number = 0, stride = view.meta.rows / SAMPLED_SEGMENTS_MAX + 1;
		 number < view.directory.segment_count; passed += view.directory.segments[number++].rows)
	{
		const SegmentEntry *entry = &view.directory.segments[number];
		PageStream pages;
		Segment segment;

		if ((passed + stride / 2) / stride == (passed + entry->rows + stride / 2) / stride)
			continue;
		page_stream_open(&pages, index, &entry->body);
		segment_open(&segment, &pages.stream, index->columns.shapes, index->columns.count);
		for (int i = 0; i < index->columns.count; i++)
			count_column(segment_column(&segment, i), &columns[i]);
		page_stream_close(&pages);
		sampled += segment.rows;
	}
	view_close(&view);
	for (ColumnCensus *column = columns; column < columns + index->columns.count; column++)
	{
		column->codes = fmax(column->codes / fmax(sampled, 1), 1);
		column->bytes /= fmax(sampled, 1);
		column->elements = sampled > 0 ? column->elements / sampled : 1;
	}
}

static KeptCensus *
find_kept(Oid index)
{
	static HTAB *kept;
	bool found;

	if (kept && hash_get_num_entries(kept) >= KEPT_MAX)
	{
		hash_destroy(kept);
		kept = NULL;
	}
	if (!kept)
		kept = hash_create("bitmap index censuses", 16,
						   &(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(KeptCensus)},
						   HASH_ELEM | HASH_BLOBS);

	KeptCensus *entry = hash_search(kept, &index, HASH_ENTER, &found);

	if (!found)
		entry->file = InvalidOid;
	return entry;
}

static bool
has_drifted(double now, double then, double slack)
{
	return fabs(now - then) > then * STALE_SHARE + slack;
}

const Census *
census_of_index(Oid index)
{
	Relation rel = index_open(index, NoLock);
	KeptCensus *kept = find_kept(index);
	Census *census = palloc(sizeof(Census));
	Meta meta;

	UnlockReleaseBuffer(log_lock_meta(&(BitmapIndex){.rel = rel}, BUFFER_LOCK_SHARE, &meta));
	if (kept->file != rel->rd_rel->relfilenode ||
		has_drifted((double) meta.rows, kept->counted_rows, 0) ||
		has_drifted((double) meta.segments, kept->counted_segments, SAMPLED_SEGMENTS_MAX))
	{
		kept->file = InvalidOid;
		read_with_retries(count_segments, &(Counting){rel, &kept->census});
		kept->file = rel->rd_rel->relfilenode;
		kept->counted_rows = (double) meta.rows;
		kept->counted_segments = (double) meta.segments;
	}
	*census = kept->census;
	census->rows = (double) meta.rows;
	census->segments = (double) meta.segments;
	census->pending_rows = (double) (log_row(meta.tail) - log_row(meta.head));
	index_close(rel, NoLock);
	return census;
}
