/*
 * toast.c
 *		Reads an external value in slices for as long as that is the cheaper way.
 *
 * A slice costs a few microseconds wherever it lies, and a whole value a few hundred for each
 * megabyte.  We cannot know how many slices a query will want.  So we fetch slices until they have
 * cost half as much as the whole value would, and then fetch the whole value.  No pattern of access
 * then costs more than one and a half whole fetches, in time or in memory.
 *
 * A compressed value has no cheap slices and is always fetched whole.
 *
 * A query has a scan or a call site for each partition of a table, and they may all read the same
 * large value.  They share one source, which is freed when the last of them is done.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "utils/memutils.h"

#include "pg/runtime/datum.h"
#include "pg/runtime/toast.h"
#include "pg/runtime/toast_fetch.h"

/* Opening the TOAST table and descending its index takes as long as fetching this many bytes. */
#define SLICE_OVERHEAD 8192

/* Reading ahead stops growing where the overhead is down to 6% of a slice. */
#define READ_AHEAD_MAX ((size_t) 16 * SLICE_OVERHEAD)

/* Covers the headers and directory pages that the next read is likely to want again. */
#define SLICES_SEARCHED 24

/* Sharing takes a memory context, which is small beside this much. */
#define SHARED_SIZE_MIN (4 * ALLOCSET_DEFAULT_INITSIZE)

/* Value ids are handed out in order, so they spread evenly over the lists. */
#define SHARED_LISTS 64

uint64 transactions_ended;

static dlist_head shared_sources[SHARED_LISTS];

typedef struct Slice
{
	struct Slice *older;
	size_t start;
	size_t end;
	const uint8_t *bytes;
} Slice;

/* A cached source outlives errors, so a failed fetch leaves it nothing but memory to free. */
static const Slice *
fetch_slice(ToastSource *toast, size_t start, size_t end)
{
	struct varatt_external pointer;

	VARATT_EXTERNAL_GET_POINTER(pointer, toast->datum);
	if (toast->unfinished)
		pfree(toast->unfinished);
	toast->unfinished = NULL;

	MemoryContext caller = MemoryContextSwitchTo(toast->context);
	Slice *slice = toast->unfinished = host_alloc(sizeof(Slice) + VARHDRSZ + end - start);

	MemoryContextSwitchTo(caller);
	*slice = (Slice){toast->slices, start, end,
					 toast_fetch(&pointer, start, end, (struct varlena *) (slice + 1)).bytes};
	toast->unfinished = NULL;
	toast->slices = slice;
	return slice;
}

static const uint8_t *
read_slice(Source *source, size_t offset, size_t length)
{
	ToastSource *toast = (ToastSource *) source;
	const Slice *slice = toast->slices;
	size_t wanted = length;

	for (int i = 0; slice && i < SLICES_SEARCHED; slice = slice->older, i++)
	{
		if (offset < slice->start || offset > slice->end)
			continue;
		if (offset + length <= slice->end)
			return slice->bytes + (offset - slice->start);

		/* This read continues an earlier slice, so it is probably sequential: read ahead. */
		wanted = Max(wanted, Min(2 * (slice->end - slice->start), READ_AHEAD_MAX));
	}

	/* The server reads whole chunks anyway. */
	size_t start = offset - offset % TOAST_MAX_CHUNK_SIZE;
	size_t end = offset + wanted + TOAST_MAX_CHUNK_SIZE - 1;

	end = Min(end - end % TOAST_MAX_CHUNK_SIZE, source->size);
	toast->spent += SLICE_OVERHEAD + end - start;
	if (toast->spent <= source->size / 2)
		return fetch_slice(toast, start, end)->bytes + (offset - start);
	source->bytes = fetch_slice(toast, 0, source->size)->bytes;
	return source->bytes + offset;
}

static ToastSource *
open_source(const struct varlena *datum, MemoryContext context)
{
	ToastSource *toast =
		MemoryContextAlloc(context, offsetof(ToastSource, datum) + VARSIZE_ANY(datum));

	*toast = (ToastSource){.source.read = read_slice, .context = context};
	memcpy(toast->datum, datum, VARSIZE_ANY(datum));
	if (VARATT_IS_EXTERNAL_ONDISK(datum))
	{
		struct varatt_external pointer;

		VARATT_EXTERNAL_GET_POINTER(pointer, datum);
		toast->source.size = pointer.va_rawsize - VARHDRSZ;
		if (!VARATT_EXTERNAL_IS_COMPRESSED(pointer))
			return toast;
	}

	MemoryContext caller = MemoryContextSwitchTo(context);

	toast->source = source_of_varlena(detoast_attr((struct varlena *) datum));
	MemoryContextSwitchTo(caller);
	return toast;
}

static void
release_shared(void *source)
{
	ToastSource *toast = source;

	Assert(toast->holders > 0);
	if (--toast->holders > 0)
		return;
	dlist_delete(&toast->link);
	MemoryContextDelete(toast->context);
}

static ToastSource *
find_or_open_shared(const struct varlena *datum, dlist_head *list)
{
	dlist_iter each;

	dlist_foreach(each, list)
	{
		ToastSource *toast = dlist_container(ToastSource, link, each.cur);

		if (toast->transaction == transactions_ended &&
			memcmp(toast->datum, datum, TOAST_POINTER_SIZE) == 0)
			return toast;
	}

	/*
	 * Until nothing more can fail, the context is a child of the caller's, so that an error frees
	 * it.
	 */
	ToastSource *toast =
		open_source(datum, AllocSetContextCreate(CurrentMemoryContext, "bitmap shared value",
												 ALLOCSET_DEFAULT_SIZES));

	MemoryContextSetParent(toast->context, TopMemoryContext);
	toast->transaction = transactions_ended;
	dlist_push_head(list, &toast->link);
	return toast;
}

ToastSource *
toast_source(const struct varlena *datum, MemoryContext context)
{
	struct varatt_external pointer;

	if (!VARATT_IS_EXTERNAL_ONDISK(datum))
		return open_source(datum, context);
	VARATT_EXTERNAL_GET_POINTER(pointer, datum);
	if (pointer.va_rawsize < SHARED_SIZE_MIN)
		return open_source(datum, context);

	MemoryContextCallback *release = MemoryContextAlloc(context, sizeof(MemoryContextCallback));
	ToastSource *toast =
		find_or_open_shared(datum, &shared_sources[pointer.va_valueid % SHARED_LISTS]);

	toast->holders++;
	*release = (MemoryContextCallback){.func = release_shared, .arg = toast};
	MemoryContextRegisterResetCallback(context, release);
	return toast;
}
