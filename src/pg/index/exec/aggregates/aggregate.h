/*
 * aggregate.h
 *		What the node needs of an aggregate: a table of functions over an array of states.
 *
 * The server's transition functions cannot be called outside its Agg node, and would cost a call
 * for each row.  So each aggregate that is computed here has a file that gives the server's results
 * by other means.  A query with any other aggregate gets rows from the index, and the server's Agg.
 *
 * A state starts as all zeros.  What it points to is allocated in the current memory context.
 */
#ifndef BITMAP_PG_AGGREGATE_H
#define BITMAP_PG_AGGREGATE_H

#include "utils/sortsupport.h"

#include "pg/index/exec/term.h"

#define AGGREGATE_ARGUMENTS_MAX 2

typedef struct Aggregate Aggregate;

/* Where a batch of items goes. */
typedef struct Targets
{
	void *states;
	uint32 count;
	const uint32 *groups; /* NULL if all the items are of "group" */
	uint32 group;
	const uint32 *weights; /* how often each item counts; NULL if once */
	uint32 group_count;    /* all the groups are below this; 0 if that is not known */
} Targets;

/* The values of one group in order, each with the number of its rows. */
typedef struct SortedValues
{
	int64 rows;
	bool (*next)(struct SortedValues *values, Datum *value, int64 *count);
} SortedValues;

typedef struct AggregateKind
{
	size_t state_size;
	bool takes_packed;    /* numerics; see decimal.h */
	bool ignores_repeats; /* so DISTINCT means nothing to it */
	bool ignores_values;  /* it asks only whether they are NULL */
	bool takes_nulls;
	double cost; /* in nanoseconds for each item */

	void (*add)(Aggregate *aggregate, Targets targets, const Vector *arguments);

	/* Optional: the same for an argument that is a column; false to have add() called. */
	bool (*add_codes)(Aggregate *aggregate, Targets targets, Items *items, int column);

	/* Optional: puts whatever add_codes() has held back into the states. */
	void (*settle)(Aggregate *aggregate);

	/* A state goes to disk as its own bytes, and those that the optional save() gives. */
	Span (*save)(const Aggregate *aggregate, void *state);
	void (*combine)(const Aggregate *aggregate, void *state, const void *saved, Span extra);

	NullableDatum (*finish)(Aggregate *aggregate, void *state);

	/* Optional: about the result as a number, for ORDER BY ... LIMIT; NaN if it cannot tell. */
	double (*rank)(const Aggregate *aggregate, const void *state);

	/* For an ordered-set aggregate, in place of add(): the result of one group. */
	NullableDatum (*of_sorted)(Aggregate *aggregate, SortedValues *values);
} AggregateKind;

struct Aggregate
{
	const AggregateKind *kind;
	int variant;     /* what it means is the kind's business */
	Aggref *call;    /* NULL for a column that is shown without being grouped */
	ValueType input; /* of the first argument */
	ValueType result;

	/* In the executor. */
	Scope *scope;
	Term *filter;    /* if its pass does not apply it */
	List *arguments; /* terms */
	Term *direct;
	Oid sort_operator;
	SortSupport order;
	void *scratch; /* for the kind's own use; NULL when a run starts */
	MemoryContext scratch_memory;
};

static inline uint32
group_of_item(Targets targets, uint32 i)
{
	return targets.groups ? targets.groups[i] : targets.group;
}

static inline uint32
weight_of_item(Targets targets, uint32 i)
{
	return targets.weights ? targets.weights[i] : 1;
}

/* A state that is only a value. */
typedef struct KeptValue
{
	Datum value;
	bool is_set;
	bool is_null;
} KeptValue;

extern void keep_value(KeptValue *kept, ValueType type, NullableDatum value);
extern Span save_kept_value(const Aggregate *aggregate, void *state);
extern NullableDatum saved_kept_value(ValueType type, const KeptValue *saved, Span extra);
extern void combine_first_value(const Aggregate *aggregate, void *state, const void *saved,
								Span extra);

extern const AggregateKind any_value_aggregate;
extern const AggregateKind count_aggregate;
extern const AggregateKind extreme_aggregate;
extern const AggregateKind small_sum_aggregate;
extern const AggregateKind integer_sum_aggregate;
extern const AggregateKind numeric_sum_aggregate;
extern const AggregateKind real_sum_aggregate;
extern const AggregateKind interval_sum_aggregate;
extern const AggregateKind exact_spread_aggregate;
extern const AggregateKind real_spread_aggregate;
extern const AggregateKind percentile_aggregate;
extern const AggregateKind mode_aggregate;
extern const AggregateKind id_set_aggregate;
extern const AggregateKind id_sums_aggregate;

/* Variants of the sums, the spreads, the percentiles, and the two of ids. */
#define AVERAGES 1
#define OF_SAMPLE 1
#define TAKES_ROOT 2
#define INTERPOLATES 1
#define OF_SEVERAL 2
#define COUNTS_IDS 1
#define OF_MEMBERS 1

#endif
