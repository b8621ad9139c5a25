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
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "pg/index/exec/column.h"
#include "pg/index/exec/decimal.h"
#include "pg/index/exec/monotone.h"

/* A quotient of numerics is rounded to 16 digits or more, which keeps the order of shorter ones. */
#define ORDERLY_UNITS INT64CONST(1000000000000000)

typedef enum Effect
{
	KEEPS_SIZE,
	MULTIPLIES,
	DIVIDES,
	DIVIDES_AND_ROUNDS, /* from here on, each makes buckets */
	ROUNDS,
	MAKES_DAYS,
	MAKES_UNITS,   /* that its first argument names */
	MAKES_STRIDES, /* that its first argument is */
	MAKES_SO_MANY, /* as its last argument says */
	TAKES_FIELD    /* is not monotone, but has one result for each hour or day */
} Effect;

#define NO_ZONE (-1)
#define SESSION_ZONE (-2)

typedef struct Step
{
	Oid function;
	Effect effect;
	int argument; /* through which the column comes */
	int zone;     /* the argument that names it, or one of the two above */
} Step;

#define PLAIN(function, effect)                                                                    \
	{                                                                                              \
		function, effect, 0, NO_ZONE                                                               \
	}

/* clang-format off */
static const Step steps[] = {
	PLAIN(F_INT4_INT2, KEEPS_SIZE), PLAIN(F_INT8_INT2, KEEPS_SIZE), PLAIN(F_INT8_INT4, KEEPS_SIZE),
	PLAIN(F_NUMERIC_INT2, KEEPS_SIZE), PLAIN(F_NUMERIC_INT4, KEEPS_SIZE),
	PLAIN(F_NUMERIC_INT8, KEEPS_SIZE), PLAIN(F_FLOAT8_INT2, KEEPS_SIZE),
	PLAIN(F_FLOAT8_INT4, KEEPS_SIZE), PLAIN(F_FLOAT8_INT8, KEEPS_SIZE),
	PLAIN(F_FLOAT8_FLOAT4, KEEPS_SIZE), PLAIN(F_INT4PL, KEEPS_SIZE), PLAIN(F_INT4MI, KEEPS_SIZE),
	PLAIN(F_INT84PL, KEEPS_SIZE), PLAIN(F_INT84MI, KEEPS_SIZE), PLAIN(F_NUMERIC_ADD, KEEPS_SIZE),
	PLAIN(F_NUMERIC_SUB, KEEPS_SIZE), PLAIN(F_FLOAT8PL, KEEPS_SIZE), PLAIN(F_FLOAT8MI, KEEPS_SIZE),
	PLAIN(F_NUMERIC_MUL, MULTIPLIES), PLAIN(F_NUMERIC_DIV, DIVIDES),
	PLAIN(F_FLOAT8MUL, MULTIPLIES), PLAIN(F_FLOAT8DIV, DIVIDES), PLAIN(F_FLOAT48DIV, DIVIDES),
	PLAIN(F_INT24DIV, DIVIDES_AND_ROUNDS), PLAIN(F_INT4DIV, DIVIDES_AND_ROUNDS),
	PLAIN(F_INT84DIV, DIVIDES_AND_ROUNDS), PLAIN(F_INT8DIV, DIVIDES_AND_ROUNDS),
	PLAIN(F_FLOOR_NUMERIC, ROUNDS), PLAIN(F_FLOOR_FLOAT8, ROUNDS), PLAIN(F_CEIL_NUMERIC, ROUNDS),
	PLAIN(F_CEIL_FLOAT8, ROUNDS), PLAIN(F_CEILING_NUMERIC, ROUNDS), PLAIN(F_CEILING_FLOAT8, ROUNDS),
	PLAIN(F_ROUND_NUMERIC_INT4, ROUNDS), PLAIN(F_ROUND_FLOAT8, ROUNDS),
	PLAIN(F_TRUNC_NUMERIC_INT4, ROUNDS), PLAIN(F_TRUNC_FLOAT8, ROUNDS),
	PLAIN(F_INT4_NUMERIC, ROUNDS), PLAIN(F_INT8_NUMERIC, ROUNDS), PLAIN(F_INT4_FLOAT8, ROUNDS),
	PLAIN(F_INT8_FLOAT8, ROUNDS), PLAIN(F_DATE_TIMESTAMP, MAKES_DAYS),
	PLAIN(F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, MAKES_SO_MANY),
	PLAIN(F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, MAKES_SO_MANY),
	{F_TIMEZONE_TEXT_TIMESTAMPTZ, KEEPS_SIZE, 1, 0},
	{F_TIMESTAMP_TIMESTAMPTZ, KEEPS_SIZE, 0, SESSION_ZONE},
	{F_DATE_TIMESTAMPTZ, MAKES_DAYS, 0, SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMP, MAKES_UNITS, 1, NO_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, MAKES_UNITS, 1, SESSION_ZONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, MAKES_UNITS, 1, 2},
	{F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, MAKES_STRIDES, 1, NO_ZONE},
	{F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, MAKES_STRIDES, 1, NO_ZONE},
	{F_EXTRACT_TEXT_TIMESTAMP, TAKES_FIELD, 1, NO_ZONE},
	{F_EXTRACT_TEXT_TIMESTAMPTZ, TAKES_FIELD, 1, SESSION_ZONE},
	{F_DATE_PART_TEXT_TIMESTAMP, TAKES_FIELD, 1, NO_ZONE},
	{F_DATE_PART_TEXT_TIMESTAMPTZ, TAKES_FIELD, 1, SESSION_ZONE}};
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

/*
 * The seconds for which the unit or field that the first argument names stays the same, at least.
 */
static double
seconds_of_unit(List *arguments)
{
	static const char *const daily[] = {"day",   "dow",     "isodow", "doy",     "week",
										"month", "quarter", "year",   "isoyear", "decade"};
	Const *unit = constant_at(arguments, 0);
	const char *name = unit ? TextDatumGetCString(unit->constvalue) : "";

	for (size_t i = 0; i < lengthof(daily); i++)
		if (pg_strcasecmp(name, daily[i]) == 0)
			return SECS_PER_DAY;
	if (pg_strcasecmp(name, "hour") == 0)
		return SECS_PER_HOUR;
	return pg_strcasecmp(name, "minute") == 0 ? SECS_PER_MINUTE : NAN;
}

/* The server tries a name as an abbreviation first, and no abbreviation has a slash. */
static bool
find_zone(const Step *step, List *arguments, Monotone *monotone)
{
	Const *name = step->zone >= 0 ? constant_at(arguments, step->zone) : NULL;
	const char *spelled = name ? TextDatumGetCString(name->constvalue) : "";

	if (step->zone == NO_ZONE)
		return true;
	monotone->is_local = true;
	monotone->zone =
		strchr(spelled, '/') || pg_strcasecmp(spelled, "UTC") == 0 ? pg_tzset(spelled) : NULL;
	return referenced_column(list_nth(arguments, step->argument)) != NO_COLUMN &&
		   (step->zone == SESSION_ZONE || monotone->zone);
}

static const Step *
step_of(Node *node, List **arguments)
{
	Oid function = InvalidOid;

	if (IsA(node, FuncExpr))
	{
		function = ((FuncExpr *) node)->funcid;
		*arguments = ((FuncExpr *) node)->args;
	}
	else if (IsA(node, OpExpr))
	{
		set_opfuncid((OpExpr *) node);
		function = ((OpExpr *) node)->opfuncid;
		*arguments = ((OpExpr *) node)->args;
	}
	for (size_t i = 0; i < lengthof(steps); i++)
		if (steps[i].function == function)
			return &steps[i];
	return NULL;
}

/* "width" is multiplied by how much of the step's input makes one of its output. */
static void
apply_width(const Step *step, List *arguments, Monotone *monotone)
{
	switch (step->effect)
	{
		case KEEPS_SIZE:
			break;
		case ROUNDS:
			if (list_length(arguments) > 1)
				monotone->width /= pow(10, size_at(arguments, 1));
			break;
		case MULTIPLIES:
			monotone->width /= size_at(arguments, 1);
			break;
		case DIVIDES:
		case DIVIDES_AND_ROUNDS:
			monotone->width *= size_at(arguments, 1);
			break;
		case MAKES_DAYS:
			monotone->width = SECS_PER_DAY;
			break;
		case MAKES_UNITS:
		case TAKES_FIELD:
			monotone->width = seconds_of_unit(arguments);
			break;
		case MAKES_STRIDES:
			monotone->width = size_at(arguments, 0);
			break;
		case MAKES_SO_MANY:
			monotone->most_buckets = size_at(arguments, 3) + 2;
			break;
	}
}

/* Is the node the column, or monotone steps from it?  "top" must also make buckets. */
static bool
follow(Node *node, bool top, Monotone *monotone)
{
	List *arguments = NIL;
	const Step *step = step_of(node, &arguments);
	ListCell *cell;

	check_stack_depth();
	if (!step || !arguments)
		return !top && referenced_column(node) != NO_COLUMN;
	if (top ? step->effect < DIVIDES_AND_ROUNDS : step->effect == TAKES_FIELD)
		return false;
	foreach (cell, arguments)
		if (foreach_current_index(cell) != step->argument && columns_in(lfirst(cell)) != NO_COLUMN)
			return false;
	if (!find_zone(step, arguments, monotone) ||
		!follow(list_nth(arguments, step->argument), false, monotone))
		return false;
	apply_width(step, arguments, monotone);
	monotone->expression = (Expr *) node;
	if (step->effect != TAKES_FIELD)
		return true;

	Node *time = list_nth(arguments, step->argument);
	const char *unit = monotone->width == SECS_PER_DAY    ? "day"
					   : monotone->width == SECS_PER_HOUR ? "hour"
														  : "minute";

	monotone->expression = (Expr *) makeFuncExpr(
		step->zone == NO_ZONE ? F_DATE_TRUNC_TEXT_TIMESTAMP : F_DATE_TRUNC_TEXT_TIMESTAMPTZ,
		exprType(time),
		list_make2(makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(unit), false, false),
				   time),
		InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	return !isnan(monotone->width);
}

/* Of a node that may leave some of its operands out, the one that it always evaluates. */
static Node *
certain_operand(Node *node)
{
	if (IsA(node, CaseExpr))
	{
		CaseExpr *choice = (CaseExpr *) node;

		return (Node *) (choice->arg ? choice->arg : linitial_node(CaseWhen, choice->args)->expr);
	}
	if (IsA(node, CoalesceExpr))
		return linitial(((CoalesceExpr *) node)->args);
	return IsA(node, BoolExpr) ? linitial(((BoolExpr *) node)->args) : node;
}

/*
 * True, to stop the walk, at a use of the column that is not the one monotone part.  That part is
 * evaluated by itself, so its first use must have no guard, as in CASE WHEN $1 > 0 THEN n / $1 END.
 */
static bool
find_other_use(Node *node, void *context)
{
	Monotone *found = context;
	Monotone here = {.width = 1, .most_buckets = INFINITY};

	if (columns_in(node) == NO_COLUMN)
		return false;
	if (!found->expression && columns_in(certain_operand(node)) == NO_COLUMN)
		return true;
	if (!follow(node, true, &here))
		return IsA(node, CoerceToDomainValue) ||
			   expression_tree_walker(node, find_other_use, context);
	if (found->expression)
		return !equal(found->expression, here.expression);
	*found = here;
	return false;
}

Monotone *
monotone_find(Node *expression)
{
	Monotone *found = palloc0(sizeof(Monotone));

	return find_other_use(expression, found) || !found->expression ? NULL : found;
}

static pg_time_t
whole_seconds(TimestampTz time)
{
	return time / USECS_PER_SEC - (time % USECS_PER_SEC < 0) +
		   (pg_time_t) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
}

static bool
clocks_stay(const pg_tz *zone, TimestampTz first, TimestampTz last)
{
	pg_time_t start = whole_seconds(first);
	pg_time_t change;
	long offset;
	int is_summer;
	int found =
		pg_next_dst_boundary(&start, &offset, &is_summer, &change, &offset, &is_summer, zone);

	return found == 0 || (found > 0 && change > whole_seconds(last));
}

/* Infinities and NaN have rules of their own, and zero has two spellings. */
static bool
is_ordinary(ValueType type, Datum value)
{
	Decimal decimal;
	Datum space;

	if (type.oid == NUMERICOID)
		return decimal_of_bytes(span_of_datum(type, value, &space), &decimal) &&
			   decimal.units > -ORDERLY_UNITS && decimal.units < ORDERLY_UNITS;

	double number = number_of_datum(type.oid, value);

	return isfinite(number) && (number != 0 || (type.oid != FLOAT4OID && type.oid != FLOAT8OID));
}

bool
monotone_holds(const Monotone *monotone, ValueType type, Datum first, Datum last)
{
	return is_ordinary(type, first) && is_ordinary(type, last) &&
		   (!monotone->is_local ||
			clocks_stay(monotone->zone ? monotone->zone : session_timezone,
						DatumGetTimestampTz(first), DatumGetTimestampTz(last)));
}
