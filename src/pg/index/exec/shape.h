/*
 * shape.h
 *		What a BitmapAggregate node computes, whichever tables it reads: keys, sets and aggregates.
 *
 * The node's scan tuple has the keys, then the aggregates and GROUPING() calls, and last, for
 * EXPLAIN alone, the conditions.  The planner and the executor both make the shape from that list.
 */
#ifndef BITMAP_PG_AGG_SHAPE_H
#define BITMAP_PG_AGG_SHAPE_H

#include "nodes/primnodes.h"
#include "utils/sortsupport.h"

#include "pg/index/storage/value_type.h"

typedef enum AggregateKind
{
	AGGREGATE_COUNT,
	AGGREGATE_DISTINCT_IDS, /* count(DISTINCT) of an integer, which gathers a set */
	AGGREGATE_DISTINCT_VALUES,
	AGGREGATE_EXTREME, /* the first by an ordering: min, max, bool_and, bool_or */
	AGGREGATE_EXACT_SUM,
	AGGREGATE_REAL_SUM,
	AGGREGATE_ID_SET, /* bitmap_agg */
	AGGREGATE_ID_SUMS /* bsi_agg and bsi_count_agg */
} AggregateKind;

/* How values of one type are told apart. */
typedef struct Ordering
{
	ValueType type;
	Oid sort_operator;
	Oid collation;
	bool by_bytes; /* equal values have equal bytes */
} Ordering;

typedef struct Aggregate
{
	Aggref *call;
	AggregateKind kind;
	bool averages;
	bool of_members; /* bsi_count_agg of a bitmap */
	Ordering input;  /* of the first argument; only the type, if the kind compares nothing */
	SortSupport support;
} Aggregate;

typedef struct Shape
{
	List *outputs; /* the scan tuple's target entries */
	int key_count;
	Ordering *keys;
	List *sets; /* for each, an integer list of its keys */
	int aggregate_count;
	Aggregate *aggregates;
} Shape;

/* False if the index cannot compute it. */
extern bool aggregate_recognize(Aggref *call, Aggregate *aggregate);

/* There is a sort operator for each key. */
extern Shape *shape_make(List *outputs, List *sort_operators, List *sets);

/* Do equal keys, and equal values to be counted, always have equal bytes? */
extern bool shape_is_told_by_bytes(const Shape *shape);

static inline bool
aggregate_gathers_ids(const Aggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_DISTINCT_IDS || aggregate->kind == AGGREGATE_ID_SET ||
		   aggregate->kind == AGGREGATE_ID_SUMS;
}

#endif
