/*
 * scope.h
 *		What the expressions of a BitmapRows node can refer to, and the segment that is at hand.
 *
 * The node's scan tuple has an attribute for each "input", and its expressions have ordinary Vars
 * of that tuple.  The tuple is seldom filled, since most expressions are worked out a batch at a
 * time, from codes.
 */
#ifndef BITMAP_PG_SCOPE_H
#define BITMAP_PG_SCOPE_H

#include "nodes/execnodes.h"

#include "pg/index/exec/description.h"
#include "pg/index/exec/field.h"
#include "pg/index/storage/columns.h"

struct Items;
struct Scope;

/* What an expression reads: a bit for each of the node's columns, and then these. */
typedef uint64 Needs;

#define NEEDS_COLUMNS UINT64CONST(0xFFFFFFFF)
#define NEEDS_ROWS (UINT64CONST(1) << 32) /* more of a row than its codes */

typedef struct Input
{
	InputPlan plan;
	ValueType type;
	Needs needs; /* for a lookup's column, what finding the entry needs */
} Input;

/* How the entries of a lookup are found.  join.c fills it in. */
typedef struct LookupAccess
{
	struct LookupTable *table;
	void (*find_entries)(struct LookupAccess *access, struct Items *items, uint32 *entries);
} LookupAccess;

/* Reads a row of the segment from its table.  NULL stands for a row of NULLs. */
typedef TupleTableSlot *RowFetch(void *context, uint32 row);

typedef struct Scope
{
	PlanState *node; /* NULL in the planner, which asks only whether an expression compiles */
	int input_count;
	Input *inputs;
	Columns types;              /* of the node's columns */
	Field *fields[COLUMNS_MAX]; /* for those of jsonb */
	Needs read_fields;          /* those that some term reads, and does not just search */
	LookupAccess *lookups[LOOKUPS_MAX];

	/* A run lasts until the node is rescanned.  What is cached notes the number that it is for. */
	uint64 run_number;
	MemoryContext run_memory;
	uint64 segment_number;
	MemoryContext segment_memory;
	MemoryContext batch_memory; /* of values that are passed by reference */
	size_t memo_bytes;          /* that the terms have remembered of this segment */
	struct ItemBuffer *free_buffers;

	uint32 rows;
	uint32 batch_limit;           /* fewer than BATCH_ITEMS, if the values are long */
	uint32 marked;                /* at most so many of the rows are still wanted */
	Column *stored[COLUMNS_MAX];  /* what searches read */
	Column *columns[COLUMNS_MAX]; /* the same, but a field has a single code until it is derived */
	Needs derived_fields;
	Datum *decimals[COLUMNS_MAX];
	uint64 numerics_read[COLUMNS_MAX];
	RowFetch *fetch_row;
	void *fetch_context;
	Bitmapset *never_null; /* attributes of the fetched rows that are known to have no NULL */
} Scope;

/* Sets the columns from those of the plan's model index, and the inputs from their expressions. */
extern void scope_describe(Scope *scope, const RowsPlan *plan, const Columns *model, List *inputs);

/* Sets up the memory, for the executor. */
extern void scope_init(Scope *scope, PlanState *node);
extern void scope_end(Scope *scope);

/* Forgets the last run, and so the values of parameters. */
extern void scope_start_run(Scope *scope);

/* Forgets the last segment, and makes the segment's memory the current one. */
extern void scope_leave_segment(Scope *scope);

/* "numbers" has, for each of the node's columns, its number in the segment or NO_COLUMN. */
extern void scope_enter_segment(Scope *scope, Segment *segment, const int8 *numbers);

/* Derives the fields among "needs".  No row but those marked may be wanted from then on. */
extern void scope_derive(Scope *scope, Needs needs, const Word *marks);

/* For a caller that goes on to other rows of the same segment. */
extern void scope_forget_derived(Scope *scope);

/* May no more of this segment be remembered? */
extern bool scope_memos_are_full(const Scope *scope);

/*
 * All the values of a column of numerics, packed, for a caller that wants "count" of them.  They
 * are far sooner read in order than row by row.  NULL until that has proved worth it.
 */
extern const Datum *scope_decimals(Scope *scope, int number, uint32 count);

/* The field of jsonb that an input is, or is a part of; or NULL. */
static inline Field *
input_field(const Scope *scope, const Input *input)
{
	bool is_of_column = input->plan.kind == INPUT_COLUMN || input->plan.kind == INPUT_ELEMENT;

	return is_of_column ? scope->fields[input->plan.source] : NULL;
}

static inline bool
input_is_document(const Scope *scope, const Input *input)
{
	return input->plan.has_words || input_field(scope, input);
}

static inline bool
input_is_whole_list(const Scope *scope, const Input *input)
{
	return input->plan.kind == INPUT_COLUMN && !scope->fields[input->plan.source] &&
		   scope->types.types[input->plan.source].kind != COLUMN_PLAIN;
}

extern Node *input_variable(const Scope *scope, int input);

/* The input that an expression is, perhaps relabelled, or NULL. */
extern const Input *input_of(const Scope *scope, Node *expression);

/* The column that an expression is as a whole, perhaps relabelled, or NO_COLUMN. */
extern int column_of(const Scope *scope, Node *expression);

/* The numbers of the inputs that an expression has. */
extern Bitmapset *inputs_in(Node *expression);
extern Needs needs_of(const Scope *scope, Node *expression);

#endif
