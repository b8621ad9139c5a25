/*
 * bitmap_selfuncs.c
 *		Estimates how many rows pass "@>", "<@" and "&&".
 *
 * For a bitmap column against a constant, members are taken to occur independently, at the
 * frequencies that ANALYZE recorded, and the sets' sizes cap the result.  For an integer column
 * against a constant set, that column's own statistics serve.  Either way the work is one probe
 * of the constant for each recorded value, however large the constant is.
 *
 * A stored set that can be looked up beforehand (peek.c) counts as a constant.  Any other set is
 * followed through subqueries, operators and aggregates to the statistics of its columns.
 */
#include "postgres.h"

#include <math.h>

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/selfuncs.h"

#include "pg/common/recognize.h"
#include "pg/runtime/set_arg.h"
#include "pg/sets/stats/scan_work.h"
#include "pg/sets/stats/bitmap_selfuncs.h"
#include "pg/sets/stats/peek.h"

/* What PostgreSQL assumes for arrays when it knows nothing. */
#define DEFAULT_CONTAINS 0.005
#define DEFAULT_OVERLAPS 0.01

/* Half a row of the default sample, for a member that ANALYZE never saw. */
#define UNSEEN_FREQUENCY (0.5 / 30000)

/* A larger set that is still on disk is not probed for a column's commonest values. */
#define PROBED_SIZE_MAX ((size_t) 256 << 10)

/* One side of an operator. */
typedef struct Side
{
	VariableStatData column;
	Const *constant;    /* or NULL */
	HeapTuple readable; /* its statistics, if it has some that this user may see */
} Side;

/* A constant operand: a set, or else a range of ids. */
typedef struct ConstantIds
{
	Set *set;
	IdRange range; /* of a set, its bounds */
	double count;
} ConstantIds;

/* Parts that ANALYZE did not record are empty. */
typedef struct SetStatistics
{
	AttStatsSlot members;
	AttStatsSlot sizes;
	int quantiles;
	double mean_size;
} SetStatistics;

static void
examine_side(PlannerInfo *root, Node *node, Oid function, Side *side)
{
	examine_variable(root, node, 0, &side->column);
	side->constant = peek_value(root, node);
	side->readable = side->column.statsTuple;
	if (side->readable && !statistic_proc_security_check(&side->column, function))
		side->readable = NULL;
}

static double
null_fraction(const Side *side)
{
	return side->readable ? ((Form_pg_statistic) GETSTRUCT(side->readable))->stanullfrac : 0;
}

static bool
is_integer_type(Oid type)
{
	type = getBaseType(type);
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* A slot whose values, if they are asked for, are integers; otherwise an empty one. */
static AttStatsSlot
read_slot(const Side *side, int kind, int parts)
{
	AttStatsSlot slot;

	if (side->readable && get_attstatsslot(&slot, side->readable, kind, InvalidOid, parts) &&
		(!(parts & ATTSTATSSLOT_VALUES) || is_integer_type(slot.valuetype)) &&
		(!(parts & ATTSTATSSLOT_NUMBERS) || slot.nnumbers >= slot.nvalues))
		return slot;
	return (AttStatsSlot){0};
}

/* One version of a row of pg_statistic. */
typedef struct StatisticsVersion
{
	Oid table;
	TransactionId writer;
	AttrNumber column;
	ItemPointerData place;
} StatisticsVersion;

/*
 * Unpacking the commonest members is a third of planning a simple query, so those of the last
 * column are kept.  The result is good until the next call.
 */
static AttStatsSlot
read_members(const Side *side)
{
	static MemoryContext context;
	static AttStatsSlot members;
	static StatisticsVersion kept;
	HeapTuple row = side->readable;
	Form_pg_statistic form = (Form_pg_statistic) GETSTRUCT(row);
	StatisticsVersion version = {form->starelid, HeapTupleHeaderGetRawXmin(row->t_data),
								 form->staattnum, row->t_self};

	/* A hook's row, or one of extended statistics, has no version. */
	if (row->t_tableOid == StatisticRelationId && memcmp(&version, &kept, sizeof(kept)) == 0)
		return members;
	if (!context)
		context =
			AllocSetContextCreate(TopMemoryContext, "bitmap statistics", ALLOCSET_SMALL_SIZES);
	kept.table = InvalidOid;
	MemoryContextReset(context);

	MemoryContext caller = MemoryContextSwitchTo(context);

	members = read_slot(side, STATISTIC_KIND_MCELEM, ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
	MemoryContextSwitchTo(caller);
	if (row->t_tableOid == StatisticRelationId)
		kept = version;
	return members;
}

static SetStatistics
read_set_statistics(const Side *side)
{
	SetStatistics statistics = {.sizes =
									read_slot(side, STATISTIC_KIND_DECHIST, ATTSTATSSLOT_NUMBERS)};

	if (statistics.sizes.nnumbers < 2)
		return (SetStatistics){0};
	statistics.members = read_members(side);
	statistics.quantiles = statistics.sizes.nnumbers - 1;
	statistics.mean_size = statistics.sizes.numbers[statistics.quantiles];
	return statistics;
}

static void
free_set_statistics(SetStatistics *statistics)
{
	free_attstatsslot(&statistics->sizes);
}

/* False for a constant that the operator will refuse, if it is ever run. */
static bool
read_constant_ids(const Const *constant, OperandType type, Set *space, ConstantIds *given)
{
	Datum value = constant->constvalue;

	*given = (ConstantIds){0};
	switch (type)
	{
		case OPERAND_IS_SET:
			given->set = datum_set(value, space);
			break;
		case OPERAND_IS_ARRAY:
		{
			ArrayType *array = DatumGetArrayTypeP(value);

			if (!is_integer_type(ARR_ELEMTYPE(array)) || array_contains_nulls(array))
				return false;
			given->set = set_of_value(space, set_of_array(PointerGetDatum(array)));
			break;
		}
		case OPERAND_IS_RANGE:
			if (!is_integer_type(get_range_subtype(getBaseType(constant->consttype))))
				return false;
			given->range = datum_id_range(value);
			break;
		case OPERAND_IS_ID:
			given->range.first = given->range.last = integer_of_datum(value, constant->constlen);
			break;
	}
	if (given->set)
	{
		given->count = (double) given->set->cardinality;
		given->range = given->count > 0 ? set_bounds(given->set) : (IdRange){1, 0};
	}
	else if (given->range.first <= given->range.last)
		given->count = (double) ((uint64) given->range.last - (uint64) given->range.first) + 1;
	return true;
}

static bool
has_id(const ConstantIds *given, int64 id)
{
	return id >= given->range.first && id <= given->range.last &&
		   (!given->set || set_contains(given->set, id));
}

/* The recorded values of a slot, against the given ids. */
typedef struct Tally
{
	int count;        /* how many are among them */
	double sum;       /* of their frequencies */
	double all;       /* the chance that a row has all of them */
	double none;      /* the chance that it has none */
	double total_sum; /* of every recorded frequency */
	double least;     /* of those */
} Tally;

static Tally
tally_slot(const AttStatsSlot *slot, const ConstantIds *given)
{
	Tally tally = {.all = 1, .none = 1, .least = 1};
	int width = slot->nvalues > 0 ? get_typlen(slot->valuetype) : 0;

	for (int i = 0; i < slot->nvalues; i++)
	{
		double frequency = slot->numbers[i];

		tally.total_sum += frequency;
		tally.least = Min(tally.least, frequency);
		if (!has_id(given, integer_of_datum(slot->values[i], width)))
			continue;
		tally.count++;
		tally.sum += frequency;
		tally.all *= frequency;
		tally.none *= 1 - frequency;
	}
	return tally;
}

/* Half a step of the histogram is added, for the rows beyond its last quantile. */
static double
share_of_size_at_least(const SetStatistics *statistics, double size)
{
	double count = 0.5;

	for (int i = 0; i < statistics->quantiles; i++)
		count += statistics->sizes.numbers[i] >= size;
	return count / statistics->quantiles;
}

/* The share of rows whose members are all in the constant, if each one is with this chance. */
static double
share_within(const SetStatistics *statistics, double chance)
{
	double sum = 0;

	for (int i = 0; i < statistics->quantiles; i++)
		sum += pow(chance, statistics->sizes.numbers[i]);
	return sum / statistics->quantiles;
}

/* Among the rows that are not NULL. */
static double
estimate_sets(const SetStatistics *statistics, const ConstantIds *given, Meaning meaning,
			  bool column_is_subset)
{
	Tally listed = tally_slot(&statistics->members, given);

	/* An unlisted member is rarer than any listed one, and together they fill up the sets. */
	double rest = Max(statistics->mean_size - listed.total_sum, UNSEEN_FREQUENCY);
	double rare = Min(Min(listed.least / 2, rest), DEFAULT_CONTAINS);
	double unlisted = given->count - listed.count;
	double unlisted_per_row = Min(unlisted * rare, rest);

	if (meaning == MEANS_OVERLAPS)
		return Min(1 - listed.none * exp(-unlisted_per_row), share_of_size_at_least(statistics, 1));
	if (!column_is_subset)
		return Min(listed.all * pow(rare, unlisted),
				   share_of_size_at_least(statistics, given->count));
	if (statistics->mean_size <= 0)
		return 1;
	return share_within(statistics,
						Min((listed.sum + unlisted_per_row) / statistics->mean_size, 1));
}

static double
distinct_values(Side *side)
{
	bool is_default;

	return get_variable_numdistinct(&side->column, &is_default);
}

/* An integer column against a bitmap one: each set picks from the larger of their two domains. */
static double
estimate_join(const SetStatistics *statistics, Side *ids)
{
	double domain = Max(distinct_values(ids), statistics->members.nvalues);
	double sum = 0;

	for (int i = 0; i < statistics->quantiles; i++)
		sum += Min(statistics->sizes.numbers[i] / domain, 1);
	return sum / statistics->quantiles * (1 - null_fraction(ids));
}

/* An integer column against a constant set. */
static double
estimate_ids(Side *ids, const ConstantIds *given)
{
	AttStatsSlot common =
		given->set->bytes || given->set->size <= PROBED_SIZE_MAX
			? read_slot(ids, STATISTIC_KIND_MCV, ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS)
			: (AttStatsSlot){0};
	AttStatsSlot histogram = read_slot(ids, STATISTIC_KIND_HISTOGRAM, ATTSTATSSLOT_VALUES);
	Tally listed = tally_slot(&common, given);
	double distinct = Max(distinct_values(ids) - common.nvalues, 1);
	double unlisted = given->count - listed.count;
	double share = Min(unlisted / distinct, 1);

	if (histogram.nvalues > 1)
	{
		int width = get_typlen(histogram.valuetype);
		IdRange range = {integer_of_datum(histogram.values[0], width),
						 integer_of_datum(histogram.values[histogram.nvalues - 1], width)};

		/* Ids beyond the histogram may be new rows, but hardly more than one more bucket. */
		share = Min(share, (double) set_count_range(given->set, range) / distinct +
							   1.0 / histogram.nvalues);
	}
	free_attstatsslot(&common);
	free_attstatsslot(&histogram);
	return listed.sum + Min(share, 1) * Max(1 - null_fraction(ids) - listed.total_sum, 0);
}

/* The chance of at least one success in so many tries. */
static double
any_of(double chance, double tries)
{
	return 1 - pow(1 - Min(chance, 1), tries);
}

/* How many rows the tables of an expression have, if they have been joined yet. */
static double
rows_of(PlannerInfo *root, Relids tables)
{
	const RelOptInfo *rel = NULL;
	int table;

	if (bms_get_singleton_member(tables, &table))
		rel = root->simple_rel_array[table];
	else if (tables)
		rel = find_join_rel(root, tables);
	return rel ? Max(rel->rows, 1) : 1;
}

static double
share_in_constant(Side *ids, const Const *constant)
{
	ConstantIds given;
	Set space;

	if (constant->constisnull)
		return 0;
	read_constant_ids(constant, OPERAND_IS_SET, &space, &given);
	return estimate_ids(ids, &given);
}

static double
share_in_column(PlannerInfo *root, Oid function, Side *ids, Node *column)
{
	List *values = IsA(column, Var) ? peek_column(root, (Var *) column) : NIL;
	double share = 0;
	ListCell *cell;
	Side sets;

	foreach (cell, values)
		share += share_in_constant(ids, lfirst(cell)) / list_length(values);
	if (values)
		return share;
	examine_side(root, column, function, &sets);

	SetStatistics statistics = read_set_statistics(&sets);

	share = statistics.quantiles > 0 ? estimate_join(&statistics, ids) * (1 - null_fraction(&sets))
									 : DEFAULT_CONTAINS;
	free_set_statistics(&statistics);
	ReleaseVariableStats(sets.column);
	return share;
}

static double share_in_set(PlannerInfo *root, Oid function, Side *ids, Node *set);

/* Aggregates are known by name alone.  At worst, a user's namesake gets a wrong estimate. */
static double
share_in_aggregate(PlannerInfo *root, Oid function, Side *ids, const Aggref *call)
{
	if (list_length(call->args) != 1 || call->aggfilter || root->parse->groupClause)
		return DEFAULT_CONTAINS;

	const char *name = get_func_name(call->aggfnoid);
	Node *input = (Node *) linitial_node(TargetEntry, call->args)->expr;
	double rows = rows_of(root, pull_varnos(root, input));

	if (strcmp(name, "bitmap_agg") == 0 && pull_varnos(root, input))
		return Min(estimate_num_groups(root, list_make1(input), rows, NULL, NULL) /
					   distinct_values(ids),
				   1);
	if (strcmp(name, "bitmap_or_agg") == 0 && exprType(input) == call->aggtype)
		return any_of(share_in_set(root, function, ids, input), rows);
	return DEFAULT_CONTAINS;
}

/* The share of rows whose id is in the set, which is an expression of that level of the query. */
static double
share_in_set(PlannerInfo *root, Oid function, Side *ids, Node *set)
{
	const Const *constant = peek_value(root, set);
	PlannerInfo *level;
	Node *result = subquery_result(root, set, &level);
	List *args;
	const SetOperator *known = recognize_call(set, &args);

	check_stack_depth();
	if (constant)
		return share_in_constant(ids, constant);
	if (result)
		return share_in_set(level, function, ids, result);
	if (IsA(set, Aggref))
		return share_in_aggregate(root, function, ids, (const Aggref *) set);

	/*
	 * PostgreSQL passes a CaseTestExpr for each assumed element of an array that it cannot see.
	 * Together those are to count as one set.
	 */
	if (IsA(set, CaseTestExpr))
		return DEFAULT_CONTAINS / ASSUMED_IDS;
	if (!known)
		return share_in_column(root, function, ids, set);

	double left = share_in_set(root, function, ids, linitial(args));

	if (known->operand != OPERAND_IS_SET)
		return left;

	double right = share_in_set(root, function, ids, lsecond(args));

	if (known->meaning == MEANS_AND)
		return left * right;
	return known->meaning == MEANS_ANDNOT ? left * (1 - right) : left + right - left * right;
}

double
mean_set_bytes(PlannerInfo *root, Var *column)
{
	List *values = peek_column(root, column);
	double size = 0;
	ListCell *cell;
	Side sets;

	foreach (cell, values)
		if (!lfirst_node(Const, cell)->constisnull)
			size += (double) toast_raw_datum_size(lfirst_node(Const, cell)->constvalue);
	if (values)
		return size / list_length(values);
	examine_side(root, (Node *) column, InvalidOid, &sets);

	SetStatistics statistics = read_set_statistics(&sets);

	free_set_statistics(&statistics);
	ReleaseVariableStats(sets.column);

	/* Assume a byte for each member.  It may take from a few bytes to next to nothing. */
	return statistics.mean_size;
}

static double
estimate_sides(const SetOperator *known, Side *sets, Side *other)
{
	double estimate = known->meaning == MEANS_OVERLAPS ? DEFAULT_OVERLAPS : DEFAULT_CONTAINS;
	bool is_swapped = sets->constant && known->operand == OPERAND_IS_SET;
	Side *column = is_swapped ? other : sets;
	const Const *constant = is_swapped ? sets->constant : other->constant;
	ConstantIds given;
	Set space;

	if ((sets->constant && sets->constant->constisnull) ||
		(other->constant && other->constant->constisnull))
		return 0;

	SetStatistics statistics = read_set_statistics(column);

	if (statistics.quantiles == 0)
		return estimate;
	if (constant && read_constant_ids(constant, known->operand, &space, &given))
		estimate = estimate_sets(&statistics, &given, known->meaning, is_swapped);
	free_set_statistics(&statistics);
	return estimate * (1 - null_fraction(column));
}

/* Serves restrictions and joins, whose first three arguments are the same. */
SQL_FUNCTION(bitmap_selectivity)
{
	PlannerInfo *root = (PlannerInfo *) PG_GETARG_POINTER(0);
	Oid function = get_opcode(PG_GETARG_OID(1));
	List *args = (List *) PG_GETARG_POINTER(2);
	const SetOperator *known = recognize_function(function);
	Side sets;
	Side other;

	/* Anyone can name this estimator in CREATE OPERATOR, for operands of any type. */
	if (!known || list_length(args) != 2 ||
		(known->meaning != MEANS_CONTAINS && known->meaning != MEANS_OVERLAPS))
		PG_RETURN_FLOAT8(DEFAULT_CONTAINS);
	examine_side(root, list_nth(args, known->set_argno), function, &sets);
	examine_side(root, list_nth(args, 1 - known->set_argno), function, &other);

	bool tests_ids =
		known->operand == OPERAND_IS_ID && !other.constant && !IsA(other.column.var, Param);
	double estimate = tests_ids
						  ? share_in_set(root, function, &other, list_nth(args, known->set_argno))
						  : estimate_sides(known, &sets, &other);
	const SpecialJoinInfo *join = PG_NARGS() > 4 ? (SpecialJoinInfo *) PG_GETARG_POINTER(4) : NULL;

	/* For these the server wants the share of the outer side's rows that have any match. */
	if (join && (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI))
		estimate = any_of(estimate, rows_of(root, join->min_righthand));

	ReleaseVariableStats(sets.column);
	ReleaseVariableStats(other.column);
	CLAMP_PROBABILITY(estimate);
	PG_RETURN_FLOAT8(estimate);
}
