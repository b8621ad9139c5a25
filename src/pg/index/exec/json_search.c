/*
 * json_search.c
 *		Follows jsonb_contains(), jsonb_exists() and equality, with marks for rows.
 *
 * Postings decide nearly every row.  For the rest, the value is made again from the row's keys and
 * given to the operator's own function.  None of those can fail, so they may see dead rows.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "index/narrow.h"
#include "pg/index/exec/json_cursor.h"
#include "pg/index/exec/json_path.h"
#include "pg/index/exec/json_search.h"

typedef struct Finder
{
	JsonCursor at;
	bool is_doubtful; /* some of the rows that were kept may not match */
	MemoryContext row_memory;
} Finder;

typedef struct RowCheck
{
	const Search *search;
	const Field *field;
	Finder *finder;
	bool truth;
	Word *marks;

	/* Rows with the same keys have the same answer. */
	Interner lists;
	StringInfoData answers;
} RowCheck;

/* Keeps the rows that have a value at the path; for text, one that is not JSON's null. */
static void
keep_present(JsonCursor *at, bool as_text, Word *marks)
{
	CodeRange all = cursor_codes(at, "");
	CodeRange null =
		as_text ? cursor_codes(at, TAGS(JSON_SCALAR, JSON_NULL)) : (CodeRange){all.end, all.end};

	if (at->path.len == 0)
		narrow_to_null_lists(at->keys, false, marks);
	else
	{
		cursor_gather(at, (CodeRange){all.first, null.first});
		cursor_gather(at, (CodeRange){null.end, all.end});
		cursor_keep_gathered(at, marks);
	}
}

static void
gather_containers(JsonCursor *at)
{
	cursor_gather(at, cursor_codes(at, TAGS(JSON_MEMBER)));
	cursor_gather(at, cursor_codes(at, TAGS(JSON_EMPTY_OBJECT)));
	cursor_gather(at, cursor_codes(at, TAGS(JSON_ARRAY)));
}

static bool
element_contains(const Finder *finder, uint32 code, const JsonbValue *part)
{
	MemoryContext caller = MemoryContextSwitchTo(finder->row_memory);
	Span key = column_bytes(finder->at.keys, code);
	JsonbValue element = key_read_value(key, finder->at.path.len + 1);
	JsonbIterator *whole = JsonbIteratorInit(element.val.binary.data);
	JsonbIterator *wanted = JsonbIteratorInit(part->val.binary.data);
	bool contains = JsonbDeepContains(&whole, &wanted);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(finder->row_memory);
	CHECK_FOR_INTERRUPTS();
	return contains;
}

static void
keep_with_element(Finder *finder, const JsonbValue *part, Word *marks)
{
	JsonCursor *at = &finder->at;

	if (part->type != jbvBinary)
	{
		narrow_to_range(at->keys, cursor_equal_codes(at, JSON_ARRAY, part), marks);
		return;
	}

	CodeRange elements = cursor_codes(at, TAGS(JSON_ARRAY, JSON_CONTAINER));

	if (code_range_size(elements) / ELEMENTS_PER_TESTED_ROW > marks_count(marks, at->keys->rows))
	{
		finder->is_doubtful = true;
		return;
	}
	for (uint32 code = elements.first; code < elements.end; code++)
		if (element_contains(finder, code, part))
			cursor_gather(at, (CodeRange){code, code + 1});
	cursor_keep_gathered(at, marks);
}

static void
keep_objects(JsonCursor *at, Word *marks)
{
	keep_present(at, false, marks);
	cursor_gather(at, cursor_codes(at, TAGS(JSON_SCALAR)));
	cursor_gather(at, cursor_codes(at, TAGS(JSON_ARRAY)));

	Word *others = marks_copy(marks, at->keys->rows);

	cursor_keep_gathered(at, others);
	marks_apply(BIT_ANDNOT, marks, others, at->keys->rows);
	pfree(others);
}

/* Below the top, an array does not contain a scalar. */
static void
keep_containing(Finder *finder, const JsonbValue *value, bool is_top, Word *marks)
{
	JsonCursor *at = &finder->at;

	check_stack_depth();
	if (value->type != jbvBinary)
	{
		cursor_gather(at, cursor_equal_codes(at, JSON_SCALAR, value));
		if (is_top)
			cursor_gather(at, cursor_equal_codes(at, JSON_ARRAY, value));
		cursor_keep_gathered(at, marks);
		return;
	}

	JsonbContainer *container = value->val.binary.data;
	JsonbIterator *iterator = JsonbIteratorInit(container);
	int path = at->path.len;
	JsonbIteratorToken token;
	JsonbValue part;

	if (JsonContainerSize(container) == 0 && JsonContainerIsArray(container))
		narrow_to_range(at->keys, cursor_codes(at, TAGS(JSON_ARRAY)), marks);
	else if (JsonContainerSize(container) == 0)
		keep_objects(at, marks);
	while (marks_any(marks, at->keys->rows) &&
		   (token = JsonbIteratorNext(&iterator, &part, true)) != WJB_DONE)
		if (token == WJB_KEY)
		{
			at->path.len = path;
			key_add_name(&at->path, part.val.string.val, part.val.string.len);
		}
		else if (token == WJB_VALUE)
			keep_containing(finder, &part, false, marks);
		else if (token == WJB_ELEM)
			keep_with_element(finder, &part, marks);
	at->path.len = path;
}

static JsonbValue
json_string(Datum string)
{
	text *plain = DatumGetTextPP(string);

	return (JsonbValue){.type = jbvString,
						.val.string = {(int) VARSIZE_ANY_EXHDR(plain), VARDATA_ANY(plain)}};
}

/* A string "exists" as a member's name, as an element, and as the whole value. */
static void
gather_existing(JsonCursor *at, Datum string)
{
	JsonbValue name = json_string(string);
	int path = at->path.len;

	cursor_gather(at, cursor_equal_codes(at, JSON_SCALAR, &name));
	cursor_gather(at, cursor_equal_codes(at, JSON_ARRAY, &name));
	key_add_name(&at->path, name.val.string.val, name.val.string.len);
	cursor_gather(at, cursor_codes(at, ""));
	at->path.len = path;
}

/* NULLs among the names are passed over. */
static void
keep_with_names(JsonCursor *at, Datum array, bool needs_all, Word *marks)
{
	ArrayIterator names = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	NullableDatum name;

	if (needs_all)
		keep_present(at, false, marks);
	while (array_iterate(names, &name.value, &name.isnull))
	{
		if (!name.isnull)
			gather_existing(at, name.value);
		if (!name.isnull && needs_all)
			cursor_keep_gathered(at, marks);
	}
	if (!needs_all)
		cursor_keep_gathered(at, marks);
}

/* Returns whether an object or an array might be spelled so too. */
static bool
gather_spelled(JsonCursor *at, Datum spelling)
{
	JsonbValue string = json_string(spelling);
	const char *letters = TextDatumGetCString(spelling);
	int path = at->path.len;

	cursor_gather(at, cursor_equal_codes(at, JSON_SCALAR, &string));
	if (strcmp(letters, "true") == 0)
		cursor_gather(at, cursor_codes(at, TAGS(JSON_SCALAR, JSON_TRUE)));
	if (strcmp(letters, "false") == 0)
		cursor_gather(at, cursor_codes(at, TAGS(JSON_SCALAR, JSON_FALSE)));
	appendStringInfoChar(&at->path, JSON_SCALAR);
	key_add_number(&at->path, letters);
	cursor_gather(at, codes_of_key(at->keys, span_of_buffer(&at->path)));
	at->path.len = path;
	return letters[0] == '{' || letters[0] == '[';
}

/* Returns whether the value is an object or an array, and so is left out. */
static bool
gather_equal(JsonCursor *at, Datum document)
{
	const JsonbValue *value = json_root(DatumGetJsonbP(document));

	if (value->type != jbvBinary)
		cursor_gather(at, cursor_equal_codes(at, JSON_SCALAR, value));
	return value->type == jbvBinary;
}

static void
keep_equal(Finder *finder, const Search *search, bool as_text, Word *marks)
{
	JsonCursor *at = &finder->at;

	for (int i = 0; i < search->value_count; i++)
		finder->is_doubtful |=
			as_text ? gather_spelled(at, search->values[i]) : gather_equal(at, search->values[i]);
	if (finder->is_doubtful && !as_text && search->value_count == 1)
	{
		keep_containing(finder, json_root(DatumGetJsonbP(search->values[0])), true, marks);
		return;
	}
	if (finder->is_doubtful)
		gather_containers(at);
	cursor_keep_gathered(at, marks);
}

static void
keep_meeting_value(Finder *finder, SearchKind kind, Datum value, Word *marks)
{
	switch (kind)
	{
		case SEARCH_CONTAINS:
			keep_containing(finder, json_root(DatumGetJsonbP(value)), true, marks);
			break;
		case SEARCH_HAS_NAME:
			gather_existing(&finder->at, value);
			cursor_keep_gathered(&finder->at, marks);
			break;
		case SEARCH_HAS_ANY_NAME:
		case SEARCH_HAS_ALL_NAMES:
			keep_with_names(&finder->at, value, kind == SEARCH_HAS_ALL_NAMES, marks);
			break;
		case SEARCH_PATH_EXISTS:
		case SEARCH_PATH_MATCHES:
			narrow_by_json_path(&finder->at, value, kind == SEARCH_PATH_MATCHES, marks);
			break;
		default:
			/* Keys do not show the order of documents. */
			keep_present(&finder->at, false, marks);
			break;
	}
}

/* The rows that the postings say are true, or may be.  Documents in pieces are not told right. */
static Word *
rows_meeting(Finder *finder, const Search *search, bool as_text, const Word *marks)
{
	uint32 rows = finder->at.keys->rows;
	Word *met = marks_copy(marks, rows);

	if (search->spec.kind == SEARCH_IS_NULL)
	{
		keep_present(&finder->at, as_text, met);
		kernels.words_apply(BIT_ANDNOT, met, marks, met, marks_words(rows));
	}
	else if (search->spec.kind == SEARCH_EQUAL)
		keep_equal(finder, search, as_text, met);
	else if (search->value_count == 0)
		marks_clear(met, rows);
	else
		for (int i = 0; i < search->value_count; i++)
		{
			Word *own = i == 0 ? met : marks_copy(marks, rows);

			keep_meeting_value(finder, search->spec.kind, search->values[i], own);
			if (i == 0)
				continue;
			marks_apply(BIT_OR, met, own, rows);
			pfree(own);
		}
	return met;
}

static PGFunction
function_of(SearchKind kind, bool as_text)
{
	switch (kind)
	{
		case SEARCH_EQUAL:
			return as_text ? texteq : jsonb_eq;
		case SEARCH_CONTAINS:
			return jsonb_contains;
		case SEARCH_HAS_NAME:
			return jsonb_exists;
		case SEARCH_HAS_ANY_NAME:
			return jsonb_exists_any;
		default:
			Assert(kind == SEARCH_HAS_ALL_NAMES);
			return jsonb_exists_all;
	}
}

static bool
row_has_truth(const RowCheck *check, RowCodes codes)
{
	const Search *search = check->search;
	NullableDatum value = field_of_row(check->field, check->finder->at.keys, codes);
	bool holds = false;

	if (search->spec.kind == SEARCH_IS_NULL)
		return value.isnull == check->truth;
	for (int i = 0; i < search->value_count && !holds && !value.isnull; i++)
	{
		CHECK_FOR_INTERRUPTS();
		holds = DatumGetBool(
			DirectFunctionCall2Coll(function_of(search->spec.kind, check->field->as_text),
									C_COLLATION_OID, value.value, search->values[i]));
	}
	return !value.isnull && holds == check->truth;
}

static void
check_row(void *context, uint32 row, RowCodes codes)
{
	RowCheck *check = context;
	uint32 list =
		intern(&check->lists, (Span){(const uint8 *) codes.codes, codes.count * sizeof(uint32)});

	if (list == (uint32) check->answers.len)
	{
		MemoryContext caller = MemoryContextSwitchTo(check->finder->row_memory);

		appendStringInfoChar(&check->answers, (char) row_has_truth(check, codes));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(check->finder->row_memory);
	}
	if (check->answers.data[list])
		bit_set(check->marks, row);
	else
		marks_remove(check->marks, row);
}

static void
narrow_by_keys(Finder *finder, const Search *search, const Field *field, bool truth, Word *marks)
{
	Column *keys = finder->at.keys;
	Word *met = rows_meeting(finder, search, field->as_text, marks);
	CodeRange pieces = codes_of_pieces(keys);
	Word *doubtful = NULL;

	if (pieces.first < pieces.end)
		narrow_to_range(keys, pieces, doubtful = marks_copy(marks, keys->rows));

	if (doubtful && search_only_narrows(COLUMN_JSON, search->spec.kind))
	{
		marks_apply(BIT_OR, met, doubtful, keys->rows);
		doubtful = NULL;
	}
	if (!truth && search->spec.kind != SEARCH_IS_NULL)
		keep_present(&finder->at, field->as_text, marks);
	marks_apply(truth ? BIT_AND : BIT_ANDNOT, marks, met, keys->rows);
	if (finder->is_doubtful && doubtful)
		marks_apply(BIT_OR, doubtful, met, keys->rows);
	else if (finder->is_doubtful)
		doubtful = met;
	if (!doubtful)
		return;

	RowCheck check = {
		.search = search, .field = field, .finder = finder, .truth = truth, .marks = marks};

	/* A row with no keys there is not visited, and is NULL. */
	marks_apply(BIT_ANDNOT, marks, doubtful, keys->rows);
	initStringInfo(&check.answers);
	each_row_with_keys(keys, doubtful, codes_with_prefix(keys, field->path), pieces, check_row,
					   &check);
}

void
json_search_narrow(const Search *search, Column *keys, bool truth, Word *marks)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "bitmap search", ALLOCSET_DEFAULT_SIZES));
	const Field *field = search->spec.field ? search->spec.field : field_of_expression(NULL, 0);
	Finder finder = {
		cursor_at(keys, field->path), false,
		AllocSetContextCreate(CurrentMemoryContext, "bitmap document", ALLOCSET_DEFAULT_SIZES)};

	narrow_by_keys(&finder, search, field, truth, marks);
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static double
count_elements(JsonCursor *at, const JsonbValue *value)
{
	JsonbIterator *iterator = JsonbIteratorInit(value->val.binary.data);
	int path = at->path.len;
	double count = 0;
	JsonbIteratorToken token;
	JsonbValue part;

	check_stack_depth();
	while ((token = JsonbIteratorNext(&iterator, &part, true)) != WJB_DONE)
		if (token == WJB_KEY)
		{
			at->path.len = path;
			key_add_name(&at->path, part.val.string.val, part.val.string.len);
		}
		else if (token == WJB_VALUE && part.type == jbvBinary)
			count += count_elements(at, &part);
		else if (token == WJB_ELEM && part.type == jbvBinary)
			count +=
				at->keys ? code_range_size(cursor_codes(at, TAGS(JSON_ARRAY, JSON_CONTAINER))) : 1;
	at->path.len = path;
	return count;
}

double
json_elements_to_test(Column *keys, Span path, Datum part)
{
	JsonCursor at = cursor_at(keys, path);
	const JsonbValue *value = json_root(DatumGetJsonbP(part));

	return value->type == jbvBinary ? count_elements(&at, value) : 0;
}
