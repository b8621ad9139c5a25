/*
 * recognize.h
 *		Tells the planner's helpers which of our operators a function implements.
 */
#ifndef BITMAP_PG_RECOGNIZE_H
#define BITMAP_PG_RECOGNIZE_H

#include "nodes/primnodes.h"

#include "filter/key.h"
#include "pg/runtime/arg.h"
#include "pg/runtime/set_arg.h"

typedef enum Meaning
{
	MEANS_AND = '&',
	MEANS_OR = '|',
	MEANS_XOR = '#',
	MEANS_ANDNOT = '-',
	MEANS_CONTAINS = '@',
	MEANS_OVERLAPS = 'o'
} Meaning;

typedef struct SetOperator
{
	PGFunction address;
	Meaning meaning;
	OperandType operand;
	int set_argno; /* 1 for "<@", which is "@>" with its arguments swapped */
} SetOperator;

static inline bool
is_membership_operator(const SetOperator *known)
{
	return known->meaning == MEANS_CONTAINS && known->operand == OPERAND_IS_ID;
}

typedef enum ProbedType
{
	PROBED_SET,
	PROBED_BLOOM,
	PROBED_CUCKOO
} ProbedType;

/* A test of whether a column is in a set or filter. */
typedef struct Probe
{
	ProbedType type;
	KeyKind kind;
	Node *value;
	Var *key; /* an integer may be narrower than the function takes */
} Probe;

/* The cast to bigint[]. */
extern PGDLLEXPORT Datum pgbitmap_bitmap_to_int8_array(PG_FUNCTION_ARGS);

/* The C function behind a SQL one. */
extern PGFunction function_address(Oid function);

/*
 * A rewrite must neither gain nor lose a privilege, so it asks about each function that it moves.
 */
extern bool may_execute(Oid function);

/* The function of that name and one argument in the schema of ours, if the user may call it. */
extern Oid find_sibling(Oid ours, const char *name, Oid argument_type);

/* The function of an operator or function expression; InvalidOid for any other. */
extern Oid called_function(Node *node, List **args);

typedef enum OurFunction
{
	NOT_OURS,
	OUR_SET_INPUT,
	OUR_UNNEST,
	OUR_SET_STEP, /* of bitmap_agg */
	OUR_SET_FINAL,
	OUR_SUMS_STEP, /* of bsi_agg, and of bsi_count_agg of an id */
	OUR_SUMS_STEP_OF_SET,
	OUR_SUMS_FINAL
} OurFunction;

/* Those that the index has to know. */
extern OurFunction identify_function(Oid function);

/* Is it one of TimescaleDB's time_bucket() functions that work in UTC? */
extern bool is_time_bucket(Oid function);

/* Both return NULL for anything but ours.  A call is an operator or a function expression. */
extern const SetOperator *recognize_function(Oid function);
extern const SetOperator *recognize_call(Node *node, List **args);

/* Sees through the casts that keep a value. */
extern Node *without_casts(Node *node);

extern bool recognize_probe(Node *node, Probe *probe);

#endif
