/*
 * id_reader.c
 *		Reads the rows whose id is in a set through a B-tree, in the order of the index.
 *
 * There are two ways.  Lookups descend the index once for each cluster of nearby members, and so
 * cost by the set.  A walk goes along the index and tests each entry, and so costs by the table;
 * it descends again only to leap a long stretch that has no member.  Neither fetches a row that is
 * not in the set, nor looks at more of the set than the rows asked for need.
 */
#include "postgres.h"

#include "access/itup.h"
#include "access/relscan.h"
#include "catalog/pg_index.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "pg/runtime/datum.h"
#include "pg/sets/exec/id_reader.h"

/* Decoding this many members takes about as long as ten descents. */
#define BATCH_IDS 4096

/* A descent takes as long as passing about twice this many entries of the index. */
#define GAP_ENTRIES_MAX 12

/* A walk leaps after a leaf page or so without a member, which a descent would read anyway. */
#define WALK_MISSES_MAX 400

typedef struct IdType
{
	int width;
	IdRange range;
	RegProcedure equal;
	RegProcedure at_least;
	RegProcedure at_most;
} IdType;

static const IdType id_types[] = {
	{sizeof(int16), {PG_INT16_MIN, PG_INT16_MAX}, F_INT2EQ, F_INT2GE, F_INT2LE},
	{sizeof(int32), {PG_INT32_MIN, PG_INT32_MAX}, F_INT4EQ, F_INT4GE, F_INT4LE},
	{sizeof(int64), {PG_INT64_MIN, PG_INT64_MAX}, F_INT8EQ, F_INT8GE, F_INT8LE}};

static const IdType *
type_of_width(int width)
{
	for (size_t i = 0; i < lengthof(id_types); i++)
		if (id_types[i].width == width)
			return &id_types[i];
	elog(ERROR, "id scan's index is not on an integer");
}

void
id_reader_init(IdReader *reader, ScanState *node, Oid index_oid, ScanDirection direction)
{
	EState *estate = node->ps.state;
	Index relid = ((const Scan *) node->ps.plan)->scanrelid;
	Relation index = index_open(index_oid, exec_rt_fetch(relid, estate)->rellockmode);
	const IdType *type = type_of_width(TupleDescAttr(RelationGetDescr(index), 0)->attlen);
	bool is_descending = (index->rd_indoption[0] & INDOPTION_DESC) != 0;

	*reader = (IdReader){.node = node,
						 .index = index,
						 .width = type->width,
						 .type_range = type->range,
						 .direction = direction,
						 .ascends = ScanDirectionIsForward(direction) != is_descending,
						 .for_id.key_count = 1,
						 .for_range.key_count = 2,
						 .batch_context = CreateExprContext(estate)};

	/* Only in a unique index does the gap between two ids bound the entries between them. */
	reader->gap_max =
		index->rd_index->indisunique && index->rd_index->indnkeyatts == 1 ? GAP_ENTRIES_MAX : 1;
	ScanKeyInit(&reader->for_id.keys[0], 1, BTEqualStrategyNumber, type->equal, 0);
	ScanKeyInit(&reader->for_range.keys[0], 1, BTGreaterEqualStrategyNumber, type->at_least, 0);
	ScanKeyInit(&reader->for_range.keys[1], 1, BTLessEqualStrategyNumber, type->at_most, 0);
}

static inline Datum
datum_of_id(const IdReader *reader, int64 id)
{
	return reader->width == sizeof(int64) ? Int64GetDatum(id) : Int32GetDatum((int32) id);
}

static void
start_search(IdReader *reader, IdSearch *search, IdRange range)
{
	EState *estate = reader->node->ps.state;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

	search->keys[0].sk_argument = datum_of_id(reader, range.first);
	search->keys[1].sk_argument = datum_of_id(reader, range.last);
	if (!search->scan)
	{
		search->scan =
			index_beginscan(reader->node->ss_currentRelation, reader->index, estate->es_snapshot,
#if PG_VERSION_NUM >= 180000
							NULL,
#endif
							search->key_count, 0);
		search->scan->xs_want_itup = search == &reader->for_range;
	}
	index_rescan(search->scan, search->keys, search->key_count, NULL, 0);
	reader->scan = search->scan;
	MemoryContextSwitchTo(caller);
}

static inline int64
id_of_entry(const IdReader *reader)
{
	bool is_null;
	Datum id = index_getattr(reader->scan->xs_itup, 1, reader->scan->xs_itupdesc, &is_null);

	Assert(!is_null);
	return integer_of_datum(id, reader->width);
}

/* The id of the first row in the range, in that direction of the index.  False if there is none. */
static bool
find_end(IdReader *reader, IdRange range, ScanDirection direction, int64 *id)
{
	start_search(reader, &reader->for_range, range);
	if (!index_getnext_slot(reader->scan, direction, reader->node->ss_ScanTupleSlot))
		return false;
	*id = id_of_entry(reader);
	return true;
}

bool
id_reader_clip(IdReader *reader, IdRange *range)
{
	int64 one;
	int64 other;

	if (!find_end(reader, *range, ForwardScanDirection, &one) ||
		!find_end(reader, *range, BackwardScanDirection, &other))
		return false;
	*range = (IdRange){Min(one, other), Max(one, other)};
	return true;
}

void
id_reader_start(IdReader *reader, Set *set, int64 from, int64 to, bool walks)
{
	Assert(from >= 0 && to <= set->cardinality);
	reader->set = set;
	reader->from = from;
	reader->to = to;
	reader->walks = walks;
	reader->batch_count = 0;
	reader->scan = NULL;
}

/* Consumes the next "count" members, and returns the range that they span. */
static IdRange
take_members(IdReader *reader, int64 count)
{
	int64 first = reader->ascends ? reader->from : reader->to - count;

	if (reader->ascends)
		reader->from += count;
	else
		reader->to -= count;
	return (IdRange){set_select(reader->set, first), set_select(reader->set, first + count - 1)};
}

static void
decode_batch(IdReader *reader)
{
	int64 count = Min(reader->to - reader->from, BATCH_IDS);
	IdRange range = take_members(reader, count);
	Set *members = reader->set;
	Set part;

	ResetExprContext(reader->batch_context);

	MemoryContext caller = MemoryContextSwitchTo(reader->batch_context->ecxt_per_tuple_memory);
	int64_t *ids = palloc(count * sizeof(int64_t));

	if (count < members->cardinality)
		members = set_of_value(&part, set_combine_range(BIT_AND, members, range));
	if (members->cardinality != count)
		fail_damaged("its members are out of order");
	set_to_int64(members, ids);
	reader->batch = ids;
	reader->batch_count = (int) count;
	MemoryContextSwitchTo(caller);
}

/* Starts a search for the batch's next members, as many as lie close together. */
static void
look_up_cluster(IdReader *reader)
{
	const int64_t *ids = reader->batch;
	int first = reader->ascends ? 0 : reader->batch_count - 1;
	int last = first;

	while (last + 1 < reader->batch_count && (uint64) ids[last + 1] - ids[last] <= reader->gap_max)
		last++;
	while (first > 0 && (uint64) ids[first] - ids[first - 1] <= reader->gap_max)
		first--;
	reader->batch_count -= last - first + 1;
	if (reader->ascends)
		reader->batch += last + 1;
	reader->has_gaps = (uint64) ids[last] - ids[first] != (uint64) (last - first);
	start_search(reader, first == last ? &reader->for_id : &reader->for_range,
				 (IdRange){ids[first], ids[last]});
}

static bool
start_next_search(IdReader *reader)
{
	if (reader->batch_count == 0 && reader->from >= reader->to)
		return false;
	if (reader->walks)
	{
		reader->has_gaps = true;
		reader->walk_end = reader->ascends ? reader->to : reader->from;
		start_search(reader, &reader->for_range, take_members(reader, reader->to - reader->from));
		return true;
	}
	if (reader->batch_count == 0)
		decode_batch(reader);
	look_up_cluster(reader);
	return true;
}

/* Ends a walk at an id that is not a member.  The members beyond it go to the next search. */
static void
leap_from(IdReader *reader, int64 id)
{
	int64 position = set_rank(reader->set, id);

	reader->from = reader->ascends ? position : reader->walk_end;
	reader->to = reader->ascends ? reader->walk_end : position;
}

static bool
next_in_search(IdReader *reader)
{
	int misses = 0;

	while (index_getnext_tid(reader->scan, reader->direction))
	{
		CHECK_FOR_INTERRUPTS();
		if (reader->has_gaps && !set_contains(reader->set, id_of_entry(reader)))
		{
			if (!reader->walks || ++misses < WALK_MISSES_MAX)
				continue;
			leap_from(reader, id_of_entry(reader));
			return false;
		}

		/* A query's snapshot sees at most one version of a row. */
		if (index_fetch_heap(reader->scan, reader->node->ss_ScanTupleSlot))
			return true;
	}
	return false;
}

bool
id_reader_next(IdReader *reader)
{
	while (!reader->scan || !next_in_search(reader))
	{
		CHECK_FOR_INTERRUPTS();
		if (!start_next_search(reader))
			return false;
	}
	return true;
}

void
id_reader_end(IdReader *reader)
{
	if (reader->for_id.scan)
		index_endscan(reader->for_id.scan);
	if (reader->for_range.scan)
		index_endscan(reader->for_range.scan);
	index_close(reader->index, NoLock);
}
