/*
 * search.c
 *		Turns a comparison into codes, with SQL's rules for NULL.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/cursor.h"
#include "index/narrow.h"
#include "pg/index/exec/clocks.h"
#include "pg/index/exec/json_search.h"
#include "pg/index/exec/search.h"
#include "pg/index/exec/word_search.h"
#include "pg/runtime/set_arg.h"

static void
take_elements(Search *search, Datum argument)
{
	ArrayType *array = DatumGetArrayTypeP(argument);
	ValueType type = value_type_of(ARR_ELEMTYPE(array));
	bool *nulls;
	int count;

	deconstruct_array(array, type.oid, type.length, type.by_value, type.align, &search->values,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
		if (nulls[i])
			search->has_null = true;
		else
			search->values[search->value_count++] = search->values[i];
}

bool
search_can_compare(const ColumnType *type, Oid other)
{
	return OidIsValid(get_opfamily_proc(type->family, type->class_type, other, BTORDER_PROC));
}

static void
prepare_values(Search *search, Datum argument)
{
	const ColumnType *type = search->type;
	bool is_array = search->spec.kind > SEARCH_GREATER;
	Oid other = is_array ? type->class_type : search->spec.argument_type;
	Oid compare = get_opfamily_proc(type->family, type->class_type, other, BTORDER_PROC);

	if (!OidIsValid(compare))
		elog(ERROR, "no B-tree comparison of %s with %s", format_type_be(type->class_type),
			 format_type_be(other));
	fmgr_info(compare, &search->compare);
	if (is_array || search->spec.any)
	{
		take_elements(search, argument);
		return;
	}
	search->values = palloc(sizeof(Datum));
	search->values[search->value_count++] =
		get_typlen(other) == -1 ? PointerGetDatum(PG_DETOAST_DATUM_PACKED(argument)) : argument;
}

static void
prepare_members(Search *search, Datum argument)
{
	Oid type = search->spec.argument_type;

	if (type == ANYRANGEOID)
		search->range = datum_id_range(argument);
	else if (type == INT2OID || type == INT4OID || type == INT8OID)
	{
		search->range.first = search->range.last = integer_of_datum(argument, get_typlen(type));
		search->spec.kind = SEARCH_OVERLAPS;
	}
	else if (type == ANYARRAYOID)
		search->set = set_of_value(palloc(sizeof(Set)), set_of_array(argument));
	else
		set_load(search->set = datum_set(argument, palloc(sizeof(Set))));
}

static void
prepare_documents(Search *search, Datum argument)
{
	if (search->spec.any)
		take_elements(search, argument);
	else
	{
		search->values = palloc(sizeof(Datum));
		search->values[search->value_count++] = argument;
	}
	for (int i = 0; i < search->value_count; i++)
		search->values[i] = PointerGetDatum(PG_DETOAST_DATUM(search->values[i]));
}

Search *
search_prepare(const Columns *columns, SearchSpec spec, NullableDatum argument)
{
	Search *search = palloc0(sizeof(Search));

	search->spec = spec;
	search->type = &columns->types[spec.column];
	search->is_null = argument.isnull;
	if (spec.kind == SEARCH_IS_NULL || argument.isnull)
		return search;
	if (kind_is_document(search->type->kind))
		prepare_documents(search, argument.value);
	else if (search->type->kind == COLUMN_BITMAP ||
			 (search->type->kind == COLUMN_PLAIN && spec.kind == SEARCH_CONTAINED))
		prepare_members(search, argument.value);
	else
		prepare_values(search, argument.value);
	return search;
}

bool
search_is_exact(const Search *search)
{
	for (int i = 0; search->spec.kind == SEARCH_MATCHES && i < search->value_count; i++)
		if (!words_decide(search->values[i]))
			return false;
	return !search_only_narrows(search->type->kind, search->spec.kind);
}

/* Compares a code's value with "value", as a B-tree's support function does. */
static int
compare_code(Search *search, Column *column, uint32 code, Datum value)
{
	Datum stored = datum_of_code(search->type, column, code);
	int order =
		DatumGetInt32(FunctionCall2Coll(&search->compare, search->type->collation, stored, value));

	if (!search->type->value.by_value)
		pfree(DatumGetPointer(stored));
	return order;
}

/*
 * The codes of "among" whose values compare so with "value".  Bisection is right because the
 * dictionary is sorted by the column's class, whose family promises that its comparisons agree.
 */
static CodeRange
bisect_codes(Search *search, Column *column, CodeRange among, SearchKind kind, Datum value)
{
	int before = kind == SEARCH_LESS_EQUAL || kind == SEARCH_GREATER ? 1 : 0;
	uint32 edge = among.first;

	CHECK_FOR_INTERRUPTS();
	for (uint32 high = among.end; edge < high;)
		if (compare_code(search, column, (edge + high) / 2, value) < before)
			edge = (edge + high) / 2 + 1;
		else
			high = (edge + high) / 2;
	if (kind == SEARCH_LESS || kind == SEARCH_LESS_EQUAL)
		return (CodeRange){among.first, edge};
	if (kind == SEARCH_GREATER || kind == SEARCH_GREATER_EQUAL)
		return (CodeRange){edge, among.end};

	/* Equal values have several codes only if they are spelled in several ways. */
	uint32 end = edge;

	while (end < among.end && compare_code(search, column, end, value) == 0)
		end++;
	return (CodeRange){edge, end};
}

static CodeRange
codes_of_value(Search *search, Column *column, SearchKind kind, Datum value)
{
	return bisect_codes(search, column, (CodeRange){0, column->stored.value_count}, kind, value);
}

/*
 * One family breaks that promise.  A timestamp is compared with a timestamptz as an instant in the
 * session's zone, and where the clocks go forward, 02:30 is a later instant than 03:10.  A local
 * time is within the zone's greatest offset of its instant, so only the codes that near to the
 * value are in doubt.  They are compared one by one, unless the clocks do not change anywhere near.
 */
static void
add_local_times(Search *search, Column *column, SearchKind kind, TimestampTz value,
				CodeRanges *ranges)
{
	int64 reach = zone_offset_bound(session_timezone, value);
	CodeRange near = {column_integer_rank(column, value - reach),
					  column_integer_rank(column, value + reach)};
	bool is_orderly = clocks_stay(session_timezone, value - 2 * reach, value + 2 * reach);
	uint32 stride = is_orderly ? near.end - near.first : 1;

	if (kind == SEARCH_LESS || kind == SEARCH_LESS_EQUAL)
		code_ranges_add(ranges, (CodeRange){0, near.first});
	if (kind == SEARCH_GREATER || kind == SEARCH_GREATER_EQUAL)
		code_ranges_add(ranges, (CodeRange){near.end, column->stored.value_count});
	for (uint32 code = near.first; code < near.end; code += stride)
		code_ranges_add(ranges, bisect_codes(search, column, (CodeRange){code, code + stride}, kind,
											 TimestampTzGetDatum(value)));
}

/* The codes whose values compare so with any of the argument's. */
static CodeSet
codes_of_argument(Search *search, Column *column, SearchKind kind)
{
	if (search->set)
		return code_set_of_members(column, search->set);
	if (search->type->kind == COLUMN_BITMAP)
		return code_set_of_range(column_integer_rank(column, search->range.first),
								 search->range.last == PG_INT64_MAX
									 ? column->stored.value_count
									 : column_integer_rank(column, search->range.last + 1));

	bool is_local =
		search->type->value.oid == TIMESTAMPOID && search->spec.argument_type == TIMESTAMPTZOID;
	CodeRanges ranges = {0};

	for (int i = 0; i < search->value_count; i++)
		if (is_local && !TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(search->values[i])))
			add_local_times(search, column, kind, DatumGetTimestampTz(search->values[i]), &ranges);
		else
			code_ranges_add(&ranges, codes_of_value(search, column, kind, search->values[i]));

	CodeSet codes = code_set_of_ranges(ranges.items, ranges.count);

	if (ranges.items)
		pfree(ranges.items);
	return codes;
}

CodeSet
search_codes(Search *search, Column *column)
{
	if (search->is_null || search->spec.kind == SEARCH_IS_NULL)
		return (CodeSet){0};
	return codes_of_argument(search, column, search->spec.kind);
}

static CodeSet
null_code(const Column *column)
{
	return code_set_of_range(column->stored.value_count, column->code_count);
}

/*
 * Nothing is in an empty list, not even NULL; and a list with a NULL never says no.  Returns
 * whether that settles which rows are false.
 */
static bool
keep_false_by_list(const Search *search, const Column *column, Word *marks)
{
	if (search->has_null)
		marks_clear(marks, column->rows);
	return search->has_null || (search->spec.any && search->value_count == 0);
}

static void
narrow_plain(Search *search, Column *column, bool truth, Word *marks)
{
	if (!truth && keep_false_by_list(search, column, marks))
		return;

	CodeSet codes = codes_of_argument(search, column, search->spec.kind);

	narrow_to_codes(column, truth ? codes : code_set_complement(codes, column->stored.value_count),
					marks);
}

static void
keep_rows_with_every_member(Set *set, Column *column, Word *marks)
{
	CodeSet codes = code_set_of_members(column, set);
	int64 found = 0;

	for (size_t i = 0; i < codes.count; i++)
		found += codes.ranges[i].end - codes.ranges[i].first;
	if (found < set->cardinality)
		marks_clear(marks, column->rows);
	for (size_t i = 0; i < codes.count; i++)
		for (uint32 code = codes.ranges[i].first;
			 code < codes.ranges[i].end && marks_any(marks, column->rows); code++)
			narrow_to_codes(column, code_set_of_range(code, code + 1), marks);
}

static void
keep_rows_with_every_value(Search *search, Column *column, Word *marks)
{
	if (search->has_null)
		marks_clear(marks, column->rows);
	for (int i = 0; i < search->value_count && marks_any(marks, column->rows); i++)
	{
		CodeRange range = codes_of_value(search, column, SEARCH_EQUAL, search->values[i]);

		narrow_to_codes(column, code_set_of_range(range.first, range.end), marks);
	}
}

/* A NULL list may be left among the rows that are kept. */
static void
keep_containing(Search *search, Column *column, Word *marks)
{
	if (search->set)
		keep_rows_with_every_member(search->set, column, marks);
	else
		keep_rows_with_every_value(search, column, marks);
}

static void
narrow_multiple(Search *search, Column *column, bool truth, Word *marks)
{
	SearchKind kind = search->spec.kind;
	bool asks_for_some = search->set ? search->set->cardinality > 0 : search->value_count > 0;
	bool needs_an_element = kind == SEARCH_CONTAINED  ? !truth
							: kind == SEARCH_CONTAINS ? truth && asks_for_some
													  : truth;

	if (kind == SEARCH_CONTAINS && truth)
		keep_containing(search, column, marks);
	else if (kind == SEARCH_CONTAINS)
	{
		Word *containing = marks_copy(marks, column->rows);

		keep_containing(search, column, containing);
		marks_apply(BIT_ANDNOT, marks, containing, column->rows);
		pfree(containing);
	}
	else
	{
		CodeSet codes = codes_of_argument(search, column, SEARCH_EQUAL);

		if (kind == SEARCH_CONTAINED)
			codes = code_set_complement(codes, column->code_count);
		if (kind == SEARCH_EQUAL && !truth)
			code_set_add(&codes, column->stored.value_count, column->code_count);
		if (needs_an_element)
			narrow_to_codes(column, codes, marks);
		else
			narrow_from_codes(column, codes, marks);
	}
	if (!needs_an_element)
		narrow_to_null_lists(column, false, marks);
}

static void
narrow_words(const Search *search, Column *column, bool truth, Word *marks)
{
	Word *met = marks_none(column->rows);

	for (int i = 0; i < search->value_count; i++)
	{
		Word *own = marks_copy(marks, column->rows);

		if (search->spec.kind == SEARCH_MATCHES)
			narrow_to_words(column, search->values[i], search->spec.certainly, own);
		else if (search->spec.kind == SEARCH_EQUAL)
			narrow_to_all_words(column, search->values[i], own);
		marks_apply(BIT_OR, met, own, column->rows);
		pfree(own);
	}
	marks_apply(truth ? BIT_AND : BIT_ANDNOT, marks, met, column->rows);
	pfree(met);
	narrow_to_null_lists(column, false, marks);
}

static void
narrow_documents(const Search *search, Column *column, bool truth, Word *marks)
{
	if (search->is_null && search->spec.kind != SEARCH_IS_NULL)
		marks_clear(marks, column->rows);
	else if (!truth && keep_false_by_list(search, column, marks))
		return;
	else if (search->type->kind == COLUMN_JSON)
		json_search_narrow(search, column, truth, marks);
	else if (search->spec.kind == SEARCH_IS_NULL)
		narrow_to_null_lists(column, truth, marks);
	else
		narrow_words(search, column, truth, marks);
}

void
search_narrow(Search *search, Column *column, bool truth, Word *marks)
{
	bool is_plain = search->type->kind == COLUMN_PLAIN;

	if (kind_is_document(search->type->kind))
		narrow_documents(search, column, truth, marks);
	else if (search->spec.kind == SEARCH_IS_NULL)
	{
		if (!is_plain)
			narrow_to_null_lists(column, truth, marks);
		else if (truth)
			narrow_to_codes(column, null_code(column), marks);
		else
			narrow_from_codes(column, null_code(column), marks);
	}
	else if (search->is_null && !is_plain && search->spec.kind == SEARCH_EQUAL && !truth)
		narrow_to_empty_lists(column, marks);
	else if (search->is_null)
		marks_clear(marks, column->rows);
	else if (is_plain)
		narrow_plain(search, column, truth, marks);
	else
		narrow_multiple(search, column, truth, marks);
}

void
searches_narrow(List *searches, Column *const *columns, Word *marks)
{
	CodeSet codes[COLUMNS_MAX];
	uint32 gathered = 0;
	ListCell *cell;

	foreach (cell, searches)
	{
		Search *search = lfirst(cell);
		int number = search->spec.column;
		Column *column = columns[number];

		if (!marks_any(marks, column->rows))
			return;
		if (search->type->kind != COLUMN_PLAIN || search->is_null ||
			search->spec.kind == SEARCH_IS_NULL)
		{
			search_narrow(search, column, true, marks);
			continue;
		}

		CodeSet own = codes_of_argument(search, column, search->spec.kind);

		codes[number] = gathered >> number & 1 ? code_set_intersection(codes[number], own) : own;
		gathered |= UINT32_C(1) << number;
		if (codes[number].count == 0)
			marks_clear(marks, column->rows);
	}
	for (int number = 0; number < COLUMNS_MAX; number++)
		if (gathered >> number & 1 && marks_any(marks, columns[number]->rows))
			narrow_to_codes(columns[number], codes[number], marks);
}
