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
#include "pg/index/exec/search.h"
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

Search *
search_prepare(const Columns *columns, SearchSpec spec, NullableDatum argument)
{
	Search *search = palloc0(sizeof(Search));

	search->spec = spec;
	search->type = &columns->types[spec.column];
	search->is_null = argument.isnull;
	if (spec.kind == SEARCH_IS_NULL || argument.isnull)
		return search;
	if (search->type->kind == COLUMN_BITMAP ||
		(search->type->kind == COLUMN_PLAIN && spec.kind == SEARCH_CONTAINED))
		prepare_members(search, argument.value);
	else
		prepare_values(search, argument.value);
	return search;
}

/* Is a code's value below "value"?  With "or_equal", is it not above? */
static bool
is_before(Search *search, Column *column, uint32 code, Datum value, bool or_equal)
{
	Datum stored = datum_of_code(search->type, column, code);
	int order =
		DatumGetInt32(FunctionCall2Coll(&search->compare, search->type->collation, stored, value));

	if (!search->type->value.by_value)
		pfree(DatumGetPointer(stored));
	return order < 0 || (order == 0 && or_equal);
}

static uint32
first_code_after(Search *search, Column *column, uint32 low, Datum value, bool or_equal)
{
	for (uint32 high = column->stored.value_count; low < high;)
		if (is_before(search, column, (low + high) / 2, value, or_equal))
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	return low;
}

static CodeRange
codes_of_value(Search *search, Column *column, SearchKind kind, Datum value)
{
	uint32 count = column->stored.value_count;
	uint32 edge = first_code_after(search, column, 0, value,
								   kind == SEARCH_LESS_EQUAL || kind == SEARCH_GREATER);
	uint32 end = edge;

	CHECK_FOR_INTERRUPTS();
	if (kind == SEARCH_LESS || kind == SEARCH_LESS_EQUAL)
		return (CodeRange){0, edge};
	if (kind == SEARCH_GREATER || kind == SEARCH_GREATER_EQUAL)
		return (CodeRange){edge, count};

	/* Equal values have several codes only if they are spelled in several ways. */
	while (end < count && is_before(search, column, end, value, true))
		end++;
	return (CodeRange){edge, end};
}

static int
compare_ranges(const void *a, const void *b)
{
	/* An array may have a hundred million elements. */
	CHECK_FOR_INTERRUPTS();
	return (int) ((const CodeRange *) a)->first - (int) ((const CodeRange *) b)->first;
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

	CodeRange *ranges = palloc(search->value_count * sizeof(CodeRange));
	CodeSet codes = {0};
	int count = 0;

	for (int i = 0; i < search->value_count; i++)
	{
		ranges[count] = codes_of_value(search, column, kind, search->values[i]);
		count += ranges[count].first < ranges[count].end;
	}
	qsort(ranges, count, sizeof(CodeRange), compare_ranges);
	for (int i = 0; i < count; i++)
		code_set_add(&codes, ranges[i].first, ranges[i].end);
	pfree(ranges);
	return codes;
}

static CodeSet
null_code(const Column *column)
{
	return code_set_of_range(column->stored.value_count, column->code_count);
}

static void
narrow_plain(Search *search, Column *column, bool truth, Word *marks)
{
	/* Nothing is in an empty list, not even NULL; and a list with a NULL never says no. */
	if (!truth && search->spec.any && search->value_count == 0 && !search->has_null)
		return;
	if (!truth && search->has_null)
	{
		marks_clear(marks, column->rows);
		return;
	}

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

void
search_narrow(Search *search, Segment *segment, bool truth, Word *marks)
{
	Column *column = segment_column(segment, search->spec.column);
	bool is_plain = search->type->kind == COLUMN_PLAIN;

	if (search->spec.kind == SEARCH_IS_NULL)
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
		marks_clear(marks, segment->rows);
	else if (is_plain)
		narrow_plain(search, column, truth, marks);
	else
		narrow_multiple(search, column, truth, marks);
}

void
searches_narrow(List *searches, Segment *segment, Word *marks)
{
	CodeSet codes[COLUMNS_MAX];
	uint32 gathered = 0;
	ListCell *cell;

	foreach (cell, searches)
	{
		Search *search = lfirst(cell);
		int number = search->spec.column;

		if (!marks_any(marks, segment->rows))
			return;
		if (search->type->kind != COLUMN_PLAIN || search->is_null ||
			search->spec.kind == SEARCH_IS_NULL)
		{
			search_narrow(search, segment, true, marks);
			continue;
		}

		CodeSet own = codes_of_argument(search, segment_column(segment, number), search->spec.kind);

		codes[number] = gathered >> number & 1 ? code_set_intersection(codes[number], own) : own;
		gathered |= UINT32_C(1) << number;
		if (codes[number].count == 0)
			marks_clear(marks, segment->rows);
	}
	for (int number = 0; number < COLUMNS_MAX; number++)
		if (gathered >> number & 1 && marks_any(marks, segment->rows))
			narrow_to_codes(segment_column(segment, number), codes[number], marks);
}
