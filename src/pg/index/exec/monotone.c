/*
 * monotone.c
 *		Follows an expression down to its column, through a table of the functions that keep order.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/clocks.h"
#include "pg/index/exec/decimal.h"
#include "pg/index/exec/monotone.h"
#include "pg/runtime/memory.h"

/*
 * The server rounds a quotient of numerics to at least 16 digits, so by at most 0.5e-16 of its
 * size, but to more or fewer from one dividend to the next.  That cannot swap two dividends that
 * differ by more than 1e-16 of their size, as any two do that are whole multiples of a unit, and
 * fewer than so many of it.
 */
#define ORDERLY_UNITS 5e15

#define UNKNOWN_SCALE (-1)

typedef enum Effect
{
	CONVERTS,
	ADDS,
	MULTIPLIES,
	DIVIDES,
	ADDS_INTERVAL,      /* which must have no months: 30 and 31 January plus one are the same day */
	DIVIDES_AND_ROUNDS, /* from here on, each makes buckets */
	ROUNDS,
	MAKES_DAYS,
	MAKES_UNITS,   /* that its first argument names */
	MAKES_STRIDES, /* that its first argument is */
	MAKES_SO_MANY, /* as its last argument says */
	TAKES_FIELD,   /* these two keep no order, but have one result for each minute, hour or day */
	FORMATS
} Effect;

/* Local time goes back, and a local time in a gap is a later instant than some that follow it. */
typedef enum ZoneUse
{
	NO_ZONE,
	TO_LOCAL = 1,
	FROM_LOCAL = 2
} ZoneUse;

#define SESSION_ZONE (-1)

typedef struct Step
{
	Oid function;
	Effect effect;
	int argument; /* through which the column comes */
	int zone_uses;
	int zone; /* the argument that names it */
} Step;

/* What is known of a chain so far. */
typedef struct Chain
{
	List *provisos;
	int scale; /* a number's value is a whole multiple of 10^-scale */
	double width;
	double most_buckets;
} Chain;

typedef struct Finder
{
	const Scope *scope;
	int column;
	Monotone *found;
	bool is_guarded; /* the expression at hand may be left out for some rows */
	List *guarded_parts;
} Finder;

/* clang-format off */
#define PLAIN(function, effect) {function, effect, 0, NO_ZONE, 0}
#define SECOND(function, effect) {function, effect, 1, NO_ZONE, 0}

/* Casts, sums and roundings of floats are correctly rounded, and so keep order. */
static const Step steps[] = {
	PLAIN(F_INT4_INT2, CONVERTS), PLAIN(F_INT8_INT2, CONVERTS), PLAIN(F_INT8_INT4, CONVERTS),
	PLAIN(F_NUMERIC_INT2, CONVERTS), PLAIN(F_NUMERIC_INT4, CONVERTS),
	PLAIN(F_NUMERIC_INT8, CONVERTS), PLAIN(F_FLOAT8_INT2, CONVERTS),
	PLAIN(F_FLOAT8_INT4, CONVERTS), PLAIN(F_FLOAT8_INT8, CONVERTS),
	PLAIN(F_FLOAT8_FLOAT4, CONVERTS), PLAIN(F_TO_TIMESTAMP_FLOAT8, CONVERTS),
	PLAIN(F_INT4PL, ADDS), PLAIN(F_INT4MI, ADDS), PLAIN(F_INT84PL, ADDS), PLAIN(F_INT84MI, ADDS),
	PLAIN(F_INT8PL, ADDS), PLAIN(F_INT8MI, ADDS), PLAIN(F_NUMERIC_ADD, ADDS),
	PLAIN(F_NUMERIC_SUB, ADDS), PLAIN(F_FLOAT8PL, ADDS), PLAIN(F_FLOAT8MI, ADDS),
	PLAIN(F_NUMERIC_MUL, MULTIPLIES), PLAIN(F_NUMERIC_DIV, DIVIDES),
	PLAIN(F_FLOAT8MUL, MULTIPLIES), PLAIN(F_FLOAT8DIV, DIVIDES), PLAIN(F_FLOAT48DIV, DIVIDES),
	PLAIN(F_INT24DIV, DIVIDES_AND_ROUNDS), PLAIN(F_INT4DIV, DIVIDES_AND_ROUNDS),
	PLAIN(F_INT84DIV, DIVIDES_AND_ROUNDS), PLAIN(F_INT8DIV, DIVIDES_AND_ROUNDS),
	PLAIN(F_FLOOR_NUMERIC, ROUNDS), PLAIN(F_FLOOR_FLOAT8, ROUNDS), PLAIN(F_CEIL_NUMERIC, ROUNDS),
	PLAIN(F_CEIL_FLOAT8, ROUNDS), PLAIN(F_CEILING_NUMERIC, ROUNDS), PLAIN(F_CEILING_FLOAT8, ROUNDS),
	PLAIN(F_ROUND_NUMERIC_INT4, ROUNDS), PLAIN(F_ROUND_FLOAT8, ROUNDS),
	PLAIN(F_TRUNC_NUMERIC_INT4, ROUNDS), PLAIN(F_TRUNC_FLOAT8, ROUNDS),
	PLAIN(F_INT4_NUMERIC, ROUNDS), PLAIN(F_INT8_NUMERIC, ROUNDS), PLAIN(F_INT4_FLOAT8, ROUNDS),
	PLAIN(F_INT8_FLOAT8, ROUNDS),
	PLAIN(F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, MAKES_SO_MANY),
	PLAIN(F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, MAKES_SO_MANY),

	PLAIN(F_DATE_TIMESTAMP, MAKES_DAYS), PLAIN(F_TO_CHAR_TIMESTAMP_TEXT, FORMATS),
	PLAIN(F_TIMESTAMP_PL_INTERVAL, ADDS_INTERVAL), PLAIN(F_TIMESTAMP_MI_INTERVAL, ADDS_INTERVAL),
	SECOND(F_DATE_TRUNC_TEXT_TIMESTAMP, MAKES_UNITS),
	SECOND(F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, MAKES_STRIDES),
	SECOND(F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, MAKES_STRIDES),
	SECOND(F_EXTRACT_TEXT_TIMESTAMP, TAKES_FIELD), SECOND(F_DATE_PART_TEXT_TIMESTAMP, TAKES_FIELD),

	{F_TIMEZONE_TEXT_TIMESTAMPTZ, CONVERTS, 1, TO_LOCAL, 0},
	{F_TIMEZONE_TEXT_TIMESTAMP, CONVERTS, 1, FROM_LOCAL, 0},
	{F_TIMESTAMP_TIMESTAMPTZ, CONVERTS, 0, TO_LOCAL, SESSION_ZONE},
	{F_TIMESTAMPTZ_TIMESTAMP, CONVERTS, 0, FROM_LOCAL, SESSION_ZONE},
	{F_TIMESTAMPTZ_PL_INTERVAL, ADDS_INTERVAL, 0, TO_LOCAL | FROM_LOCAL, SESSION_ZONE},
	{F_TIMESTAMPTZ_MI_INTERVAL, ADDS_INTERVAL, 0, TO_LOCAL | FROM_LOCAL, SESSION_ZONE},
	{F_DATE_TIMESTAMPTZ, MAKES_DAYS, 0, TO_LOCAL, SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, MAKES_UNITS, 1, TO_LOCAL, SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, MAKES_UNITS, 1, TO_LOCAL, 2},
	{F_EXTRACT_TEXT_TIMESTAMPTZ, TAKES_FIELD, 1, TO_LOCAL, SESSION_ZONE},
	{F_DATE_PART_TEXT_TIMESTAMPTZ, TAKES_FIELD, 1, TO_LOCAL, SESSION_ZONE},
	{F_TO_CHAR_TIMESTAMPTZ_TEXT, FORMATS, 0, TO_LOCAL, SESSION_ZONE}};

/* The seconds since 1970, which need no zone; and TimescaleDB's buckets, which are of UTC. */
static const Step takes_epoch = SECOND(InvalidOid, CONVERTS);
static const Step makes_time_buckets = SECOND(InvalidOid, MAKES_STRIDES);
/* clang-format on */

double
number_of_datum(Oid type, Datum value)
{
	switch (type)
	{
		case INT2OID:
			return DatumGetInt16(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT8OID:
			return (double) DatumGetInt64(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case NUMERICOID:
			return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value))
					   ? NAN
					   : (double) DatumGetTimestamp(value) / USECS_PER_SEC;
		case INTERVALOID:
			return (double) DatumGetIntervalP(value)->time / USECS_PER_SEC +
				   (double) DatumGetIntervalP(value)->day * SECS_PER_DAY;
		default:
			return NAN;
	}
}

static Const *
constant_at(List *arguments, int position)
{
	Const *constant = list_nth(arguments, position);

	return IsA(constant, Const) && !constant->constisnull ? constant : NULL;
}

static double
size_at(List *arguments, int position)
{
	Const *constant = constant_at(arguments, position);

	return constant ? fabs(number_of_datum(constant->consttype, constant->constvalue)) : NAN;
}

static const char *
text_at(List *arguments, int position)
{
	Const *constant = constant_at(arguments, position);

	return constant ? TextDatumGetCString(constant->constvalue) : "";
}

static int
scale_at(List *arguments, int position)
{
	Const *constant = constant_at(arguments, position);

	if (constant && constant->consttype == NUMERICOID)
	{
		Datum packed = pack_numeric(constant->constvalue);

		return packed_is_decimal(packed) ? packed_scale(packed) : UNKNOWN_SCALE;
	}
	return type_is_integer(exprType(list_nth(arguments, position))) ? 0 : UNKNOWN_SCALE;
}

/* For how many seconds, at least, a unit or field stays the same; NaN if that is not known. */
static double
seconds_of_unit(const char *name)
{
	static const char *const daily[] = {"day",   "dow",     "isodow", "doy",     "week",
										"month", "quarter", "year",   "isoyear", "decade"};

	for (size_t i = 0; i < lengthof(daily); i++)
		if (pg_strcasecmp(name, daily[i]) == 0)
			return SECS_PER_DAY;
	if (pg_strcasecmp(name, "hour") == 0)
		return SECS_PER_HOUR;
	return pg_strcasecmp(name, "minute") == 0 ? SECS_PER_MINUTE : NAN;
}

/*
 * The same for to_char()'s format.  These are all its patterns for less than a day.  Finding one
 * in quoted text, or across two others, only makes the buckets smaller than they could be.
 */
static double
seconds_of_format(const char *format)
{
	const char *upper = asc_toupper(format, strlen(format));

	if (!*upper || strstr(upper, "SS") || strstr(upper, "MS") || strstr(upper, "US") ||
		strstr(upper, "FF"))
		return NAN;
	if (strstr(upper, "MI"))
		return SECS_PER_MINUTE;
	if (strstr(upper, "HH") || strstr(upper, "AM") || strstr(upper, "PM") || strstr(upper, ".M"))
		return SECS_PER_HOUR;
	return SECS_PER_DAY;
}

static const Step *
step_of(Node *node, List **arguments)
{
	Oid function = called_function(node, arguments);

	for (size_t i = 0; i < lengthof(steps); i++)
		if (steps[i].function == function)
			return steps[i].effect == TAKES_FIELD &&
						   pg_strcasecmp(text_at(*arguments, 0), "epoch") == 0
					   ? &takes_epoch
					   : &steps[i];
	return list_length(*arguments) == 2 && is_time_bucket(function) ? &makes_time_buckets : NULL;
}

static Proviso *
add_proviso(Chain *chain, ProvisoKind kind, Node *expression)
{
	Proviso *proviso = palloc(sizeof(Proviso));

	*proviso = (Proviso){.kind = kind, .expression = expression};
	chain->provisos = lappend(chain->provisos, proviso);
	return proviso;
}

/*
 * While the clocks stay, local time is the instant plus a constant.  The way back is such a shift
 * too if it is the same at both ends, and no change of the clocks lies between the results.
 */
static bool
add_zone_provisos(Chain *chain, const Step *step, Node *node, List *arguments)
{
	Node *input = list_nth(arguments, step->argument);
	pg_tz *zone = NULL;

	if (step->zone != SESSION_ZONE)
	{
		const char *name = text_at(arguments, step->zone);

		/* The server tries a name as an abbreviation first, and no abbreviation has a slash. */
		if ((!strchr(name, '/') && pg_strcasecmp(name, "UTC") != 0) || !(zone = pg_tzset(name)))
			return false;
	}
	if (step->zone_uses & TO_LOCAL)
		add_proviso(chain, PROVISO_CLOCKS_STAY, input)->zone = zone;
	if (step->zone_uses & FROM_LOCAL)
	{
		add_proviso(chain, PROVISO_CLOCKS_STAY, node)->zone = zone;
		add_proviso(chain, PROVISO_SAME_SHIFT, node)->before = input;
	}
	return true;
}

static bool
add_digits_proviso(Chain *chain, Node *dividend, int scale, double offset, double factor)
{
	Proviso *proviso = add_proviso(chain, PROVISO_FEW_DIGITS, dividend);

	proviso->offset = offset;
	proviso->factor = factor * pow(10, scale);
	return chain->scale != UNKNOWN_SCALE && !isnan(offset * factor);
}

static bool
is_plain_interval(List *arguments)
{
	Const *constant = constant_at(arguments, 1);
	const Interval *span = constant ? DatumGetIntervalP(constant->constvalue) : NULL;

	return span && span->month == 0 &&
		   (span->day == 0 || (span->time > -USECS_PER_DAY && span->time < USECS_PER_DAY));
}

/*
 * False if the step keeps no order that can be checked.  A product needs ends of one sign, since
 * a float near zero can underflow, and zero times infinity is NaN.
 */
static bool
add_step(Chain *chain, const Step *step, List *arguments)
{
	Node *input = list_nth(arguments, step->argument);
	bool of_numerics = exprType(input) == NUMERICOID;
	int other_scale = list_length(arguments) > 1 ? scale_at(arguments, 1) : 0;
	bool scales_known = chain->scale != UNKNOWN_SCALE && other_scale != UNKNOWN_SCALE;
	bool keeps_order = true;
	int scale = UNKNOWN_SCALE;

	switch (step->effect)
	{
		case CONVERTS:
			scale = step == &takes_epoch ? 6 : chain->scale;
			break;
		case ADDS:
			scale = scales_known ? Max(chain->scale, other_scale) : UNKNOWN_SCALE;
			break;
		case MULTIPLIES:
			add_proviso(chain, PROVISO_SAME_SIGN, input);
			scale = scales_known ? chain->scale + other_scale : UNKNOWN_SCALE;
			chain->width /= size_at(arguments, 1);
			break;
		case DIVIDES:
			if (of_numerics)
				keeps_order = add_digits_proviso(chain, input, chain->scale, 0, 1);
			else
				add_proviso(chain, PROVISO_SAME_SIGN, input);
			chain->width *= size_at(arguments, 1);
			break;
		case ADDS_INTERVAL:
			keeps_order = is_plain_interval(arguments);
			break;
		case DIVIDES_AND_ROUNDS:
			scale = 0;
			chain->width *= size_at(arguments, 1);
			break;
		case ROUNDS:
			scale = list_length(arguments) == 1 ? 0 : UNKNOWN_SCALE;
			if (list_length(arguments) > 1)
				chain->width /= pow(10, size_at(arguments, 1));
			break;
		case MAKES_DAYS:
			chain->width = SECS_PER_DAY;
			break;
		case MAKES_UNITS:
		case TAKES_FIELD:
			chain->width = seconds_of_unit(text_at(arguments, 0));
			keeps_order = step->effect == MAKES_UNITS || !isnan(chain->width);
			break;
		case FORMATS:
			chain->width = seconds_of_format(text_at(arguments, 1));
			keeps_order = !isnan(chain->width);
			break;
		case MAKES_STRIDES:
			chain->width = size_at(arguments, 0);
			break;
		case MAKES_SO_MANY:
			/* Of numerics it divides (value - low) * count. */
			if (of_numerics)
				keeps_order = scales_known &&
							  add_digits_proviso(chain, input, Max(chain->scale, other_scale),
												 size_at(arguments, 1), size_at(arguments, 3));
			scale = 0;
			chain->most_buckets = size_at(arguments, 3) + 2;
			break;
	}
	chain->scale = scale;
	return keeps_order;
}

static int
scale_of_column(Node *column)
{
	while (IsA(column, RelabelType))
		column = (Node *) ((RelabelType *) column)->arg;

	int32 modifier = exprTypmod(column);
	Oid type = getBaseTypeAndTypmod(exprType(column), &modifier);

	/* A negative scale reads as a large one here, which is safe. */
	if (type == NUMERICOID)
		return modifier >= VARHDRSZ ? (modifier - VARHDRSZ) & 0x7FF : UNKNOWN_SCALE;
	return type_is_integer(type) ? 0 : UNKNOWN_SCALE;
}

/* Is the node the column, or a chain of steps from it?  The "top" one must also make buckets. */
static bool
follow(const Finder *finder, Node *node, bool top, Chain *chain)
{
	List *arguments = NIL;
	const Step *step = step_of(node, &arguments);
	ListCell *cell;

	check_stack_depth();
	if (!step)
	{
		chain->scale = scale_of_column(node);
		return !top && column_of(finder->scope, node) == finder->column;
	}
	if (top ? step->effect < DIVIDES_AND_ROUNDS : step->effect >= TAKES_FIELD)
		return false;
	foreach (cell, arguments)
		if (foreach_current_index(cell) != step->argument &&
			(inputs_in(lfirst(cell)) || contain_subplans(lfirst(cell))))
			return false;
	return follow(finder, list_nth(arguments, step->argument), false, chain) &&
		   add_step(chain, step, arguments) &&
		   (step->zone_uses == NO_ZONE || add_zone_provisos(chain, step, node, arguments));
}

/* For a field or a format, the part is the time cut down to the minute, hour or day. */
static Node *
part_of_chain(Node *top, double width)
{
	List *arguments = NIL;
	const Step *step = step_of(top, &arguments);

	if (step->effect < TAKES_FIELD)
		return top;

	Node *time = list_nth(arguments, step->argument);
	const char *unit = width == SECS_PER_DAY ? "day" : width == SECS_PER_HOUR ? "hour" : "minute";

	return (Node *) makeFuncExpr(
		step->zone_uses == NO_ZONE ? F_DATE_TRUNC_TEXT_TIMESTAMP : F_DATE_TRUNC_TEXT_TIMESTAMPTZ,
		exprType(time),
		list_make2(makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(unit), false, false),
				   time),
		InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

static bool
take_part(Finder *finder, Node *node)
{
	Monotone *found = finder->found;
	Chain chain = {.width = 1, .most_buckets = INFINITY};

	if (!follow(finder, node, true, &chain))
		return false;

	Node *part = part_of_chain(node, chain.width);

	if (finder->is_guarded)
		finder->guarded_parts = lappend(finder->guarded_parts, part);
	else
		found->parts = list_append_unique(found->parts, part);
	found->provisos =
		finder->is_guarded ? found->provisos : list_concat(found->provisos, chain.provisos);
	found->width = fmin(found->width, chain.width);
	found->most_buckets += chain.most_buckets;
	return true;
}

static bool
take_comparison(Finder *finder, Node *node)
{
	Comparison comparison;

	if (!recognize_comparison(finder->scope, node, &comparison) ||
		comparison.spec.column != finder->column || !IsA(comparison.argument, Const))
		return false;
	finder->found->comparisons = lappend(finder->found->comparisons, COPY_OF(&comparison));
	finder->found->most_buckets += 2;
	return true;
}

/* Of the kinds of node that can be in a part's way, these evaluate all their operands. */
static bool
evaluates_all_operands(Node *node)
{
	return IsA(node, List) || IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, RelabelType) ||
		   IsA(node, CoerceViaIO) || IsA(node, ScalarArrayOpExpr) || IsA(node, NullTest) ||
		   IsA(node, BooleanTest) || IsA(node, RowExpr) || IsA(node, MinMaxExpr);
}

/* And these evaluate at least this one. */
static Node *
first_operand(Node *node)
{
	if (IsA(node, CaseExpr))
	{
		CaseExpr *choice = (CaseExpr *) node;

		return (Node *) (choice->arg ? choice->arg : linitial_node(CaseWhen, choice->args)->expr);
	}
	if (IsA(node, CoalesceExpr))
		return linitial(((CoalesceExpr *) node)->args);
	return IsA(node, BoolExpr) ? linitial(((BoolExpr *) node)->args) : NULL;
}

/* True, to stop the walk, at a use of the column that is neither a part nor a comparison. */
static bool
find_other_use(Node *node, void *context)
{
	Finder *finder = context;

	if (!node || (needs_of(finder->scope, node) >> finder->column & 1) == 0)
		return false;
	if (IsA(node, Var))
		return true;
	if (!IsA(node, List) && !IsA(node, CaseWhen) &&
		(take_comparison(finder, node) || take_part(finder, node)))
		return false;
	if (finder->is_guarded || evaluates_all_operands(node))
		return expression_tree_walker(node, find_other_use, context);
	if (find_other_use(first_operand(node), context))
		return true;
	finder->is_guarded = true;

	bool has_other = expression_tree_walker(node, find_other_use, context);

	finder->is_guarded = false;
	return has_other;
}

/*
 * Parts are evaluated by themselves, so each must also stand somewhere unguarded.  Otherwise
 * CASE WHEN $1 > 0 THEN n / $1 END could raise an error that the query does not.
 */
Monotone *
monotone_find(const Scope *scope, List *expressions, int column)
{
	Finder finder = {scope, column, palloc0(sizeof(Monotone)), false, NIL};

	finder.found->width = INFINITY;
	if (scope->types.types[column].kind != COLUMN_PLAIN ||
		find_other_use((Node *) expressions, &finder) ||
		list_difference(finder.guarded_parts, finder.found->parts))
		return NULL;
	return finder.found;
}

/*
 * Infinities and NaN have rules of their own, a float's zero has two spellings, and the functions
 * of time round or fail at the ends of its range.
 */
bool
is_ordinary_value(Oid type, Datum value)
{
	if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return DatumGetTimestamp(value) > MIN_TIMESTAMP + 31 * USECS_PER_DAY &&
			   DatumGetTimestamp(value) < END_TIMESTAMP / 2;
	if (type == NUMERICOID)
		return packed_is_decimal(pack_numeric(value));

	double number = number_of_datum(type, value);

	return isfinite(number) && (number != 0 || (type != FLOAT4OID && type != FLOAT8OID));
}

bool
proviso_holds(const Proviso *proviso, const Datum values[2], const Datum before[2])
{
	Oid type = getBaseType(exprType(proviso->expression));
	double low = number_of_datum(type, values[0]);
	double high = number_of_datum(type, values[1]);
	TimestampTz first = Min(DatumGetTimestampTz(values[0]), DatumGetTimestampTz(values[1]));
	TimestampTz last = Max(DatumGetTimestampTz(values[0]), DatumGetTimestampTz(values[1]));

	if (!isfinite(low) || !isfinite(high))
		return false;
	switch (proviso->kind)
	{
		case PROVISO_SAME_SIGN:
			return (low > 0 && high > 0) || (low < 0 && high < 0);
		case PROVISO_FEW_DIGITS:
			return (fmax(fabs(low), fabs(high)) + proviso->offset) * proviso->factor <
				   ORDERLY_UNITS;
		case PROVISO_CLOCKS_STAY:
			return clocks_stay(proviso->zone ? proviso->zone : session_timezone, first, last);
		case PROVISO_SAME_SHIFT:
			break;
	}
	return values[0] - before[0] == values[1] - before[1];
}
