/*
 * bitmap_match.c
 *		bitmap_match_agg, bitmap_match_tags and bitmap_quote_tag.
 *
 * The state, of type bitmap_match_state, is a Match in an expanded object.  A row's set is
 * fetched only if the formula names its tag.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "core/formula.h"
#include "core/sort.h"
#include "pg/runtime/fixed_arg.h"
#include "pg/runtime/io.h"
#include "pg/runtime/set_arg.h"
#include "pg/runtime/state.h"

typedef struct Matcher
{
	Match match;

	/*
	 * Under a collation in which unequal bytes can be equal text: each tag's hash in the collation
	 * above its number, ascending.  NULL until a row needs it.
	 */
	int64_t *tags_by_hash;
} Matcher;

static void *
start(void)
{
	return palloc0(sizeof(Matcher));
}

static void *
revive(const uint8_t *bytes, size_t size)
{
	Matcher *matcher = start();

	match_add_flat(&matcher->match, bytes, size);
	return matcher;
}

static Blob
flatten(void *matcher)
{
	return match_flatten(&((Matcher *) matcher)->match);
}

static const StateType match_state = {start, revive, flatten};
static const TypeIo match_state_io = {.name = "bitmap_match_state", .accept = match_accept};

SQL_FUNCTION(bitmap_match_state_in)
{
	return io_in(fcinfo, &match_state_io);
}

SQL_FUNCTION(bitmap_match_state_out)
{
	return io_out(datum_source(PG_GETARG_DATUM(0)), &match_state_io);
}

SQL_FUNCTION(bitmap_match_state_recv)
{
	return io_recv(fcinfo, &match_state_io);
}

SQL_FUNCTION(bitmap_match_state_send)
{
	return io_send(datum_source(PG_GETARG_DATUM(0)));
}

static void
start_match(Match *match, const text *formula, bool is_strict)
{
	Fault fault;

	if (!match_start(match, VARDATA_ANY(formula), VARSIZE_ANY_EXHDR(formula), &fault))
		host_raise(&fault);
	match->is_strict = is_strict;
}

static bool
asks_for_strict(FunctionCallInfo fcinfo)
{
	return PG_NARGS() > 4 && !PG_ARGISNULL(4) && PG_GETARG_BOOL(4);
}

static State *
enter_with_formula(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(3))
		fail(FAULT_PARAMETER, "the tag formula must not be NULL");
	if (PG_NARGS() > 4 && PG_ARGISNULL(4))
		fail(FAULT_PARAMETER, "\"strict\" must not be NULL");

	const text *formula = PG_GETARG_TEXT_PP(3);
	State *state = state_enter(fcinfo, &match_state);
	Match *match = &((Matcher *) state->working)->match;

	if (match->builders)
		match_require_formula(match, VARDATA_ANY(formula), VARSIZE_ANY_EXHDR(formula),
							  asks_for_strict(fcinfo));
	else
		start_match(match, formula, asks_for_strict(fcinfo));
	return state;
}

/* A row with a NULL has no tag to give, but a strict formula is checked even if no row has one. */
static Datum
skip_row(FunctionCallInfo fcinfo)
{
	if (asks_for_strict(fcinfo) && !PG_ARGISNULL(3))
		return state_leave(enter_with_formula(fcinfo));
	return first_argument(fcinfo);
}

static Datum
add_row(FunctionCallInfo fcinfo, Tag tag)
{
	State *state = enter_with_formula(fcinfo);
	Match *match = &((Matcher *) state->working)->match;
	int64 number = formula_find_tag(&match->formula, tag);

	if (number >= 0)
		builder_add_datum(match_add_row(match, number), PG_GETARG_DATUM(2));
	return state_leave(state);
}

static Datum
tag_datum(Tag tag)
{
	return PointerGetDatum(cstring_to_text_with_len(tag.name, (int) tag.length));
}

/* The high half of an element of tags_by_hash. */
static int64_t
collated_hash(Datum tag, Oid collation)
{
	return (int64_t) DatumGetInt32(DirectFunctionCall1Coll(hashtext, collation, tag)) *
		   (INT64CONST(1) << 32);
}

static int64_t *
sort_tags_by_hash(const Formula *formula, Oid collation)
{
	int64_t *tags = palloc(formula->tag_count * sizeof(int64_t));

	for (uint32 i = 0; i < formula->tag_count; i++)
	{
		Datum name = tag_datum(formula->tags[i]);

		host_check_cancel();
		tags[i] = collated_hash(name, collation) + i;
		pfree(DatumGetPointer(name));
	}
	sort_ids(tags, formula->tag_count);
	return tags;
}

/* How many of the ascending numbers are below the bound. */
static uint32
count_below(const int64_t *numbers, uint32 count, int64_t bound)
{
	uint32 low = 0;

	while (low < count)
	{
		uint32 middle = low + (count - low) / 2;

		if (numbers[middle] < bound)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The row goes to every tag that "=" takes for its own: a formula may have both vip and VIP. */
static Datum
add_collated_row(FunctionCallInfo fcinfo, text *tag, Oid collation)
{
	int64_t hash = collated_hash(PointerGetDatum(tag), collation);
	State *state = enter_with_formula(fcinfo);
	Matcher *matcher = state->working;
	const Formula *formula = &matcher->match.formula;

	if (!matcher->tags_by_hash)
		matcher->tags_by_hash = sort_tags_by_hash(formula, collation);
	for (uint32 i = count_below(matcher->tags_by_hash, formula->tag_count, hash);
		 i < formula->tag_count && matcher->tags_by_hash[i] <= hash + PG_UINT32_MAX; i++)
	{
		uint32 number = (uint32) matcher->tags_by_hash[i];
		Tag named = formula->tags[number];

		if (varstr_cmp(VARDATA_ANY(tag), VARSIZE_ANY_EXHDR(tag), named.name, (int) named.length,
					   collation) == 0)
			builder_add_datum(match_add_row(&matcher->match, number), PG_GETARG_DATUM(2));
	}
	return state_leave(state);
}

SQL_FUNCTION(bitmap_match_agg_text)
{
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return skip_row(fcinfo);

	text *tag = PG_GETARG_TEXT_PP(1);
	Oid collation = PG_GET_COLLATION();

	/*
	 * A database's default is always deterministic, which spares most rows a look in the catalog.
	 */
	if (OidIsValid(collation) && collation != DEFAULT_COLLATION_OID &&
		!get_collation_isdeterministic(collation))
		return add_collated_row(fcinfo, tag, collation);
	return add_row(fcinfo, (Tag){VARDATA_ANY(tag), VARSIZE_ANY_EXHDR(tag)});
}

SQL_FUNCTION(bitmap_match_agg_int8)
{
	char digits[MAXINT8LEN + 1];

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return skip_row(fcinfo);
	return add_row(fcinfo, (Tag){digits, pg_lltoa(PG_GETARG_INT64(1), digits)});
}

SQL_FUNCTION(bitmap_match_agg_combine)
{
	if (PG_ARGISNULL(1))
		return first_argument(fcinfo);

	Source other = source_of_varlena(PG_GETARG_VARLENA_PP(1));
	State *state = state_enter(fcinfo, &match_state);

	match_add_flat(&((Matcher *) state->working)->match, other.bytes, other.size);
	return state_leave(state);
}

static Datum
result_of_state(Datum datum)
{
	State *state = state_enter_to_read(datum, &match_state);
	Match *match = &((Matcher *) state->working)->match;

	match_settle(match);
	state_leave(state);
	return value_datum(match_result(match));
}

SQL_FUNCTION(bitmap_match_agg_final)
{
	return PG_ARGISNULL(0) ? value_datum(set_empty()) : result_of_state(PG_GETARG_DATUM(0));
}

/*
 * If every tag is misspelt, WHERE tag = ANY (bitmap_match_tags(formula)) lets no row through, and
 * no transition has seen the formula.  It is then taken from the query.
 */
SQL_FUNCTION(bitmap_match_agg_strict_final)
{
	Datum is_strict;
	Datum formula;
	Match match;

	if (!PG_ARGISNULL(0))
		return result_of_state(PG_GETARG_DATUM(0));
	if (!fixed_aggregate_arg(fcinfo, 3, BOOLOID, &is_strict) || !DatumGetBool(is_strict) ||
		!fixed_aggregate_arg(fcinfo, 2, TEXTOID, &formula))
		return value_datum(set_empty());
	start_match(&match, DatumGetTextPP(formula), true);
	return value_datum(match_result(&match));
}

SQL_FUNCTION(bitmap_match_tags)
{
	const text *source = PG_GETARG_TEXT_PP(0);
	Formula formula;
	Fault fault;

	if (!formula_parse(VARDATA_ANY(source), VARSIZE_ANY_EXHDR(source), &formula, &fault))
		host_raise(&fault);

	Datum *names = palloc(formula.tag_count * sizeof(Datum));

	for (uint32 i = 0; i < formula.tag_count; i++)
		names[i] = tag_datum(formula.tags[i]);
	PG_RETURN_ARRAYTYPE_P(
		construct_array(names, (int) formula.tag_count, TEXTOID, -1, false, TYPALIGN_INT));
}

SQL_FUNCTION(bitmap_quote_tag)
{
	const text *tag = PG_GETARG_TEXT_PP(0);
	size_t length = VARSIZE_ANY_EXHDR(tag);
	text *spelling = palloc(VARHDRSZ + 2 * length + 2);

	SET_VARSIZE(spelling,
				VARHDRSZ + formula_quote_tag((Tag){VARDATA_ANY(tag), length}, VARDATA(spelling)));
	PG_RETURN_TEXT_P(spelling);
}
