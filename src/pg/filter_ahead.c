/*
 * filter_ahead.c
 *		Prefetches for the rows that a scan is about to probe a large filter with.
 *
 * A probe of a filter beyond the processor's cache waits for memory, which takes longer than all
 *the rest of a row's work, and the executor hands us one row at a time.  But a key that is passed
 *by reference usually still lies in its heap page, which the scan has pinned.  So we look there for
 *the keys of the next rows, supposing that they have the same position in their tuples, and
 *prefetch what they will need.
 *
 * This is only ever a hint: a wrong guess costs one hash, and no answer depends on it.  The page is
 * not locked, so each field is read once and nothing outside the page is touched, whatever it
 *holds.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "pg/filter.h"

/* A row takes about 100 ns, and memory up to 300. */
#define ROWS_AHEAD 4

/* A scan that skips more rows than this is unlikely to want the ones we would pick. */
#define ROWS_SKIPPED_MAX 4

typedef struct Extent
{
	size_t start;
	size_t end;
} Extent;

/* Where the columns of the tuple with this index lie in the page.  Empty if there is none. */
static inline Extent
columns_of_item(const volatile char *page, size_t index)
{
	const volatile PageHeaderData *header = (const volatile PageHeaderData *) page;
	size_t item_end = SizeOfPageHeaderData + (index + 1) * sizeof(ItemIdData);
	size_t items_end = header->pd_lower;

	if (item_end > Min(items_end, BLCKSZ))
		return (Extent){0};

	ItemIdData item = header->pd_linp[index];
	size_t end = item.lp_off + item.lp_len;

	if (item.lp_len < SizeofHeapTupleHeader || end > BLCKSZ)
		return (Extent){0};
	return (Extent){item.lp_off + (uint8) page[item.lp_off + offsetof(HeapTupleHeaderData, t_hoff)],
					end};
}

/* The key that the bytes from "start" to the end of a tuple would be, if they can be one. */
static inline bool
guess_key(const char *page, size_t start, size_t end, Key *key)
{
	size_t length = UUID_LEN;

	if (start + VARHDRSZ > end)
		return false;
	if (key->kind != KEY_UUID)
	{
		varattrib_4b header;

		memcpy(&header, page + start, VARHDRSZ);
		if (!varlena_is_plain((struct varlena *) &header))
			return false;
		start += VARATT_IS_1B(&header) ? VARHDRSZ_SHORT : VARHDRSZ;
		length = VARSIZE_ANY_EXHDR(&header);
	}
	key->bytes = (const uint8 *) page + start;
	key->length = (uint32) length;
	return length <= end - start;
}

void
filter_look_ahead(Source *filter, Datum datum, KeyKind kind, FilterPrefetch *prefetch)
{
	/* Where the last key was, which saves searching the page for this one. */
	static const char *last_page;
	static size_t last_index;

	size_t in_buffers = (uintptr_t) DatumGetPointer(datum) - (uintptr_t) BufferBlocks;

	if (in_buffers >= (size_t) NBuffers * BLCKSZ)
		return;

	size_t position = in_buffers % BLCKSZ;
	const char *page = DatumGetPointer(datum) - position;
	bool is_new_page = page != last_page;
	size_t first = is_new_page ? 0 : last_index;

	for (size_t index = first; index <= first + ROWS_SKIPPED_MAX; index++)
	{
		Extent own = columns_of_item(page, index);

		if (position < own.start || position >= own.end)
			continue;
		last_page = page;
		last_index = index;
		for (size_t ahead = is_new_page ? 1 : ROWS_AHEAD; ahead <= ROWS_AHEAD; ahead++)
		{
			Extent next = columns_of_item(page, index + ahead);
			Key key = {.kind = kind};

			if (guess_key(page, next.start + position - own.start, next.end, &key))
				prefetch(filter, key);
		}
		return;
	}
}
