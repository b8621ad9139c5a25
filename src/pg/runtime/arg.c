/*
 * arg.c
 *		Fetches a toasted argument once for each query instead of once for each row.
 *
 * Each call site remembers the current value of each argument, which serves the common case of one
 * stored set against many rows.  It also remembers the value before, for a query that compares each
 * row with the next.  A value that is seen a second time, as on the inner side of a nested loop, is
 * kept until the query ends, up to work_mem in all.  Values seen only once are not kept, since
 * reusing their memory is much faster than touching more.
 *
 * A value is identified by its datum's bytes (the TOAST pointer or the compressed data), never by
 * its address.  The bytes are compared on every call, because PL/pgSQL keeps fn_extra while its
 * variables change.  Nothing is trusted after the transaction ends, since a TOAST pointer may then
 * be used for another value.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "pg/runtime/arg.h"
#include "pg/runtime/toast.h"

/* Value ids are handed out in order, so this many values written together do not collide. */
#define SEEN_SLOTS 2048

#define REPLACED STORED_ARGS_MAX

/* A call site's reference to a value, whose source it may share with other call sites. */
typedef struct Held
{
	ToastSource *toast;
	MemoryContext context; /* deleting it lets go of the value */
	bool is_kept;
} Held;

typedef struct Seen
{
	Oid table;
	Oid value;
	Held *kept;
} Seen;

/* The bytes by which an array is known. */
typedef struct Original
{
	const void *bytes; /* NULL if it has none that stay the same */
	size_t size;
	bool is_datums; /* they are its elements as Datums, and not a varlena */
} Original;

typedef struct ArgCache
{
	uint64 transaction;
	MemoryContext context;
	Held *held[STORED_ARGS_MAX + 1]; /* each argument's value, and the last to be replaced */
	Seen *seen;                      /* made when an argument first changes */
	size_t kept_bytes;
	Blob converted; /* the result of arg_converted(), followed by the bytes of its original */
	Original original;
} ArgCache;

static void
count_transaction(XactEvent event, void *unused)
{
	transactions_ended++;
}

void
arg_cache_init(void)
{
	RegisterXactCallback(count_transaction, NULL);
}

static ArgCache *
valid_cache(FmgrInfo *call_site)
{
	ArgCache *cache = call_site->fn_extra;

	if (cache && cache->transaction == transactions_ended)
		return cache;
	if (cache)
		MemoryContextReset(cache->context);
	else
	{
		cache = MemoryContextAlloc(call_site->fn_mcxt, sizeof(ArgCache));
		cache->context =
			AllocSetContextCreate(call_site->fn_mcxt, "bitmap arguments", ALLOCSET_SMALL_SIZES);
	}
	*cache = (ArgCache){.transaction = transactions_ended, .context = cache->context};
	call_site->fn_extra = cache;
	return cache;
}

/* The other external datums point to memory, which may change or be reused. */
static bool
can_remember(const FmgrInfo *call_site, const struct varlena *datum)
{
	return call_site && (!VARATT_IS_EXTERNAL(datum) || VARATT_IS_EXTERNAL_ONDISK(datum));
}

static inline bool
holds_datum(const Held *held, const struct varlena *datum)
{
	const ToastSource *toast = held->toast;

	if (VARATT_IS_EXTERNAL_ONDISK(datum))
		return VARATT_IS_EXTERNAL(toast->datum) &&
			   memcmp(toast->datum, datum, TOAST_POINTER_SIZE) == 0;
	return VARSIZE_ANY(toast->datum) == VARSIZE_ANY(datum) &&
		   memcmp(toast->datum, datum, VARSIZE_ANY(datum)) == 0;
}

static Held *
open_for_cache(ArgCache *cache, const struct varlena *datum)
{
	/* The cache adopts the context only when nothing can fail any more. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap argument", ALLOCSET_DEFAULT_SIZES);
	Held *held = MemoryContextAlloc(context, sizeof(Held));

	*held = (Held){toast_source(datum, context), context, false};
	MemoryContextSetParent(context, cache->context);
	return held;
}

/* The kept copy of a value that has been here before, if there is room for it; else NULL. */
static Held *
recall(ArgCache *cache, const struct varlena *datum)
{
	struct varatt_external pointer;

	VARATT_EXTERNAL_GET_POINTER(pointer, datum);
	if (!cache->seen)
		cache->seen = MemoryContextAllocZero(cache->context, SEEN_SLOTS * sizeof(Seen));

	Seen *seen = &cache->seen[pointer.va_valueid % SEEN_SLOTS];
	size_t bytes = ALLOCSET_DEFAULT_INITSIZE + pointer.va_rawsize;

	if (seen->value != pointer.va_valueid || seen->table != pointer.va_toastrelid)
	{
		if (!seen->kept)
			*seen = (Seen){pointer.va_toastrelid, pointer.va_valueid, NULL};
		return NULL;
	}
	if (!seen->kept && cache->kept_bytes + bytes <= (size_t) work_mem * 1024)
	{
		seen->kept = open_for_cache(cache, datum);
		seen->kept->is_kept = true;
		cache->kept_bytes += bytes;
	}
	return seen->kept;
}

/*
 * Stores a value, or NULL, at a place of the cache.  Frees the old one unless it is still in use.
 */
static void
hold(ArgCache *cache, int place, Held *value)
{
	Held *old = cache->held[place];

	cache->held[place] = value;
	for (int other = 0; other <= REPLACED; other++)
		if (cache->held[other] == old)
			return;
	if (old && !old->is_kept)
		MemoryContextDelete(old->context);
}

static pg_noinline Source *
change_argument(FmgrInfo *call_site, int argno, struct varlena *datum)
{
	if (!can_remember(call_site, datum))
		return datum_source(PointerGetDatum(datum));

	ArgCache *cache = valid_cache(call_site);
	Held *old = cache->held[argno];
	Held *value = NULL;

	for (int place = 0; place <= REPLACED; place++)
		if (cache->held[place] && holds_datum(cache->held[place], datum))
			value = cache->held[place];
	if (!value && old && VARATT_IS_EXTERNAL(datum))
		value = recall(cache, datum);

	/* Free the old value first, so that the new one can reuse its memory. */
	cache->held[argno] = value;
	hold(cache, REPLACED, old);
	if (old && old->toast->source.size > (size_t) work_mem * 1024)
		hold(cache, REPLACED, NULL);
	if (!value)
		cache->held[argno] = open_for_cache(cache, datum);
	return &cache->held[argno]->toast->source;
}

Source *
toasted_arg_source(FunctionCallInfo fcinfo, int argno)
{
	struct varlena *datum = PG_GETARG_RAW_VARLENA_P(argno);
	const ArgCache *cache = fcinfo->flinfo ? fcinfo->flinfo->fn_extra : NULL;

	Assert(argno < STORED_ARGS_MAX);
	if (likely(cache && cache->transaction == transactions_ended))
	{
		Held *value = cache->held[argno];

		if (likely(value && holds_datum(value, datum)))
			return &value->toast->source;
	}
	return change_argument(fcinfo->flinfo, argno, datum);
}

/* PL/pgSQL keeps an array expanded: as its flat form, or as Datums once it has been changed. */
static Original
original_of_array(const FmgrInfo *call_site, const struct varlena *datum)
{
	if (can_remember(call_site, datum))
		return (Original){datum, VARSIZE_ANY(datum), false};
	if (!call_site || !VARATT_IS_EXTERNAL_EXPANDED(datum))
		return (Original){0};

	const ExpandedArrayHeader *array = (ExpandedArrayHeader *) DatumGetEOHP(PointerGetDatum(datum));

	Assert(array->ea_magic == EA_MAGIC);
	if (array->fvalue)
		return (Original){array->fvalue, VARSIZE(array->fvalue), false};
	if (!array->typbyval || (array->dnulls && memchr(array->dnulls, true, array->nelems)))
		return (Original){0};
	return (Original){array->dvalues, array->nelems * sizeof(Datum), true};
}

Blob
arg_converted(FunctionCallInfo fcinfo, int argno, Blob (*convert)(Datum))
{
	Datum datum = PG_GETARG_DATUM(argno);
	Original given = original_of_array(fcinfo->flinfo, PG_GETARG_RAW_VARLENA_P(argno));

	if (!given.bytes)
		return convert(datum);

	ArgCache *cache = valid_cache(fcinfo->flinfo);
	Blob old = cache->converted;
	const Original *known = &cache->original;

	if (known->bytes && given.size == known->size && given.is_datums == known->is_datums &&
		memcmp(known->bytes, given.bytes, given.size) == 0)
		return old;

	Blob fresh = convert(datum);
	uint8_t *both = MemoryContextAllocHuge(cache->context, fresh.size + given.size);

	/* The copying may be cancelled, so the cache knows no array until it is done. */
	cache->converted = (Blob){both, fresh.size};
	cache->original.bytes = NULL;
	if (old.bytes)
		pfree(old.bytes);
	bulk_copy(both, fresh.bytes, fresh.size);
	bulk_copy(both + fresh.size, given.bytes, given.size);
	cache->original = (Original){both + fresh.size, given.size, given.is_datums};
	return fresh;
}

Source *
datum_source(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_EXTERNAL_ONDISK(value))
		return &toast_source(value, CurrentMemoryContext)->source;

	Source *source = palloc(sizeof(Source));

	*source = source_of_varlena(pg_detoast_datum_packed(value));
	return source;
}
