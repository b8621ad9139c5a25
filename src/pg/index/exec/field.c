/*
 * field.c
 *		Finds paths in expressions, derives their columns, and turns codes into values.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "index/derived_column.h"
#include "pg/common/recognize.h"
#include "pg/index/exec/field.h"
#include "pg/index/storage/json_keys.h"

/* A member of a document in pieces has no keys.  Its list is this, and then a key made for it. */
#define MADE_KEY PG_UINT32_MAX

/* What a key is to the members of its document, unless it is the first code with its name. */
#define WHOLE_MEMBER PG_UINT32_MAX
#define NO_MEMBER (WHOLE_MEMBER - 1)

typedef struct Deriver
{
	Field *field;
	CodedRows coded;
	uint32 *members; /* for each key */
} Deriver;

static const NullableDatum null_datum = {0, true};

/* In a path, a step that reads as an integer also counts the elements of an array. */
static bool
add_step(StringInfo path, Datum step, bool is_in_path)
{
	char *name = TextDatumGetCString(step);
	char *end;

	key_add_name(path, name, (int) strlen(name));
	(void) strtoint(name, &end, 10);
	return !is_in_path || end == name || *end != '\0';
}

static bool
is_constant(Node *node, Oid type)
{
	return IsA(node, Const) && !((Const *) node)->constisnull &&
		   ((Const *) node)->consttype == type;
}

static bool
add_steps_of_array(StringInfo path, Datum array)
{
	ArrayIterator steps = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	int start = path->len;
	NullableDatum step;

	while (array_iterate(steps, &step.value, &step.isnull))
		if (step.isnull || !add_step(path, step.value, true))
			return false;
	return path->len > start;
}

static Node *
add_subscripts(StringInfo path, const SubscriptingRef *subscripts)
{
	ListCell *cell;

	if (subscripts->refcontainertype != JSONBOID || subscripts->refassgnexpr)
		return NULL;
	foreach (cell, subscripts->refupperindexpr)
		if (!is_constant(lfirst(cell), TEXTOID) ||
			!add_step(path, ((Const *) lfirst(cell))->constvalue, true))
			return NULL;
	return (Node *) subscripts->refexpr;
}

/* Adds the names that the expression itself takes, and returns what it takes them from, or NULL. */
static Node *
add_names(StringInfo path, Node *expression)
{
	List *arguments = NIL;
	bool is_constant_path;

	if (IsA(expression, SubscriptingRef))
		return add_subscripts(path, (SubscriptingRef *) expression);
	switch (called_function(expression, &arguments))
	{
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
			is_constant_path = is_constant(lsecond(arguments), TEXTOID) &&
							   add_step(path, ((Const *) lsecond(arguments))->constvalue, false);
			break;
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
			is_constant_path = list_length(arguments) == 2 &&
							   is_constant(lsecond(arguments), TEXTARRAYOID) &&
							   add_steps_of_array(path, ((Const *) lsecond(arguments))->constvalue);
			break;
		default:
			return NULL;
	}
	return is_constant_path ? linitial(arguments) : NULL;
}

Node *
field_parent(Node *expression)
{
	StringInfoData path;

	if (!IsA(expression, OpExpr) && !IsA(expression, FuncExpr) && !IsA(expression, SubscriptingRef))
		return NULL;
	initStringInfo(&path);

	Node *parent = add_names(&path, expression);

	pfree(path.data);
	while (parent && IsA(parent, RelabelType))
		parent = (Node *) ((RelabelType *) parent)->arg;
	return parent;
}

Field *
field_of_expression(Node *expression, int steps)
{
	Field *field = palloc0(sizeof(Field));
	StringInfoData path;
	List *outward = NIL;
	List *arguments;
	ListCell *cell;

	for (; steps > 0; steps--, expression = field_parent(expression))
		outward = lcons(expression, outward);
	initStringInfo(&path);
	foreach (cell, outward)
	{
		Oid function = called_function(lfirst(cell), &arguments);

		add_names(&path, lfirst(cell));
		field->as_text =
			function == F_JSONB_OBJECT_FIELD_TEXT || function == F_JSONB_EXTRACT_PATH_TEXT;
		if (OidIsValid(function))
			field->functions = lappend_oid(field->functions, function);
	}
	field->path = span_of_buffer(&path);
	return field;
}

Field *
field_of_members(bool as_text)
{
	Field *field = field_of_expression(NULL, 0);

	field->as_text = as_text;
	field->is_members = true;
	field->functions = list_make1_oid(as_text ? F_JSONB_EACH_TEXT : F_JSONB_EACH);
	return field;
}

CodeRange
codes_at_path(Column *keys, Span path, const char *tags)
{
	uint32 size = path.size + strlen(tags);
	char *prefix = memcpy(palloc(size + 1), path.bytes, path.size);

	strlcpy(prefix + path.size, tags, size - path.size + 1);

	CodeRange codes = codes_with_prefix(keys, (Span){(uint8 *) prefix, size});

	pfree(prefix);
	return codes;
}

CodeRange
codes_of_pieces(Column *keys)
{
	return codes_with_prefix(keys, (Span){(const uint8[]){JSON_PIECE}, 1});
}

static Span
copy_of_key(Column *keys, uint32 code)
{
	Span key = column_bytes(keys, code);

	return (Span){memcpy(palloc(key.size), key.bytes, key.size), key.size};
}

static Span *
keys_of_codes(Column *keys, RowCodes codes)
{
	Span *copies = palloc(codes.count * sizeof(Span));

	for (uint32 i = 0; i < codes.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		copies[i] = copy_of_key(keys, codes.codes[i]);
	}
	return copies;
}

static NullableDatum
datum_of_json(JsonbValue *value, bool as_text)
{
	if (!value || (as_text && value->type == jbvNull))
		return null_datum;
	if (as_text && value->type == jbvString)
		return (NullableDatum){
			PointerGetDatum(cstring_to_text_with_len(value->val.string.val, value->val.string.len)),
			false};

	Jsonb *json = JsonbValueToJsonb(value);

	return (NullableDatum){
		as_text ? CStringGetTextDatum(JsonbToCString(NULL, &json->root, VARSIZE(json)))
				: JsonbPGetDatum(json),
		false};
}

/* NULL if the document has nothing there. */
static JsonbValue *
follow_path(Jsonb *document, Span path)
{
	JsonbValue *value = json_root(document);

	for (uint32 at = 0; value && at < path.size; at += key_name_size(path, at))
		value = value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data)
					? getKeyJsonValueFromContainer(value->val.binary.data,
												   (const char *) path.bytes + at + 1,
												   (int) key_name_size(path, at) - 2, NULL)
					: NULL;
	return value;
}

NullableDatum
field_of_row(const Field *field, Column *keys, RowCodes codes)
{
	Span *own = keys_of_codes(keys, codes);
	bool is_in_pieces = own[0].size > 0 && own[0].bytes[0] == JSON_PIECE;

	return datum_of_json(is_in_pieces ? follow_path(json_of_pieces(own, codes.count), field->path)
									  : json_of_keys(own, codes.count, field->path.size),
						 field->as_text);
}

/* For a path, code 0 is that of the rows that lack it. */
static uint32
first_list_code(const Field *field)
{
	return code_range_size(field->single_keys) + !field->is_members;
}

static void
add_list(Deriver *deriver, uint32 row, const void *list, size_t size)
{
	Field *field = deriver->field;

	coded_rows_add(&deriver->coded, row,
				   first_list_code(field) + intern(&field->lists, (Span){list, size}));
}

static void
add_value_of_row(void *context, uint32 row, RowCodes codes)
{
	Deriver *deriver = context;
	CodeRange scalars = deriver->field->single_keys;

	if (code_range_has(scalars, codes.codes[0]))
		coded_rows_add(&deriver->coded, row, codes.codes[0] - scalars.first + 1);
	else
		add_list(deriver, row, codes.codes, codes.count * sizeof(uint32));
}

/* Does a marked row have a key of "all" that is not among "some", or is one in pieces? */
static bool
has_other_keys(Column *keys, const Word *marks, CodeRange all, CodeRange some, CodeRange pieces)
{
	CodeRange others[] = {pieces, {all.first, some.first}, {some.end, all.end}};
	CodeSet set = code_set_of_ranges(others, lengthof(others));

	if (set.count == 0)
		return false;

	Word *having = marks_copy(marks, keys->rows);

	narrow_to_keys(keys, set, having);
	return marks_any(having, keys->rows);
}

static Column *
derive_values(Field *field, const Word *marks)
{
	Column *keys = field->keys;
	CodeRange all = codes_with_prefix(keys, field->path);
	CodeRange pieces = codes_of_pieces(keys);
	Deriver deriver = {.field = field};

	field->single_keys = codes_at_path(keys, field->path, TAGS(JSON_SCALAR));
	if (postings_derive_faster(keys, field->single_keys, marks_count(marks, keys->rows)) &&
		!has_other_keys(keys, marks, all, field->single_keys, pieces))
		return derive_from_postings(keys, field->single_keys);
	each_row_with_keys(keys, marks, all, pieces, add_value_of_row, &deriver);

	Column *column = derive_plain_column(keys->rows, first_list_code(field) + field->lists.count,
										 &deriver.coded);

	if (deriver.coded.items)
		pfree(deriver.coded.items);
	return column;
}

static void
refuse_non_object(const Field *field)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot call %s on a non-object",
				   field->as_text ? "jsonb_each_text" : "jsonb_each"));
}

static void
add_members_of_pieces(Deriver *deriver, uint32 row, RowCodes codes)
{
	Span *pieces = keys_of_codes(deriver->field->keys, codes);
	Jsonb *document = json_of_pieces(pieces, codes.count);
	JsonbIterator *iterator = JsonbIteratorInit(&document->root);
	JsonbIteratorToken token;
	StringInfoData list;
	JsonbValue part;

	if (!JB_ROOT_IS_OBJECT(document))
		refuse_non_object(deriver->field);
	initStringInfo(&list);
	appendBinaryStringInfo(&list, (const char *) &(uint32){MADE_KEY}, sizeof(uint32));
	while ((token = JsonbIteratorNext(&iterator, &part, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			key_add_name(&list, part.val.string.val, part.val.string.len);
		if (token != WJB_VALUE)
			continue;
		appendStringInfoChar(&list, JSON_SCALAR);
		key_add_value(&list, &part);
		add_list(deriver, row, list.data, list.len);
		list.len = sizeof(uint32);
	}
	pfree(list.data);
	pfree(document);

	/* Rows may share their pieces, so the copies could be far larger than the segment. */
	for (uint32 i = 0; i < codes.count; i++)
		pfree((void *) pieces[i].bytes);
	pfree(pieces);
}

static void
add_members_of_row(void *context, uint32 row, RowCodes codes)
{
	Deriver *deriver = context;
	const uint32 *members = deriver->members;

	if (members[codes.codes[0]] == NO_MEMBER)
	{
		Span key = column_bytes(deriver->field->keys, codes.codes[0]);

		if (key.size > 0 && key.bytes[0] == JSON_PIECE)
			add_members_of_pieces(deriver, row, codes);
		else if (key.size == 0 || key.bytes[0] != JSON_EMPTY_OBJECT)
			refuse_non_object(deriver->field);
		return;
	}
	for (uint32 first = 0, end; first < codes.count; first = end)
	{
		uint32 member = members[codes.codes[first]];

		end = first + 1;
		while (member != WHOLE_MEMBER && end < codes.count && members[codes.codes[end]] == member)
			end++;
		if (member == WHOLE_MEMBER)
			coded_rows_add(&deriver->coded, row, codes.codes[first]);
		else
			add_list(deriver, row, codes.codes + first, (end - first) * sizeof(uint32));
	}
}

/* Fills in "members", and returns how many keys are whole members. */
static uint32
classify_keys(Column *keys, uint32 *members)
{
	CodeRange named = codes_with_prefix(keys, (Span){(const uint8[]){JSON_MEMBER}, 1});
	uint32 whole = 0;

	for (uint32 code = 0; code < keys->stored.value_count; code++)
		members[code] = NO_MEMBER;
	for (uint32 first = named.first, end; first < named.end; first = end)
	{
		Span key = copy_of_key(keys, first);
		Span path = {key.bytes, key_name_size(key, 0)};
		CodeRange scalars = codes_at_path(keys, path, TAGS(JSON_SCALAR));

		end = codes_with_prefix(keys, path).end;
		end = Max(end, first + 1);
		for (uint32 code = first; code < end; code++)
			members[code] = code_range_has(scalars, code) ? WHOLE_MEMBER : first;
		whole += code_range_size(scalars);
		pfree((void *) key.bytes);
	}
	return whole;
}

/* If all the documents are flat objects, their members are their keys. */
static Column *
derive_members(Field *field, const Word *marks)
{
	Column *keys = field->keys;
	Deriver deriver = {.field = field,
					   .members = palloc(keys->stored.value_count * sizeof(uint32))};

	field->single_keys = (CodeRange){0, keys->stored.value_count};
	if (classify_keys(keys, deriver.members) == keys->code_count)
		return keys;
	each_row_with_keys(keys, marks, field->single_keys, (CodeRange){0}, add_members_of_row,
					   &deriver);
	return derive_multiple_column(keys->rows, first_list_code(field) + field->lists.count,
								  &deriver.coded);
}

Column *
field_derive(Field *field, Column *keys, const Word *marks)
{
	field->keys = keys;
	field->lists = (Interner){0};
	return field->is_members ? derive_members(field, marks) : derive_values(field, marks);
}

static NullableDatum
part_of_member(const Field *field, const Span *keys, uint32 count, int part)
{
	uint32 size = key_name_size(keys[0], 0);

	if (part == MEMBER_VALUE)
		return datum_of_json(json_of_keys(keys, count, size), field->as_text);
	return (NullableDatum){
		PointerGetDatum(cstring_to_text_with_len((const char *) keys[0].bytes + 1, (int) size - 2)),
		false};
}

NullableDatum
field_value(const Field *field, uint32 code, int part)
{
	CHECK_FOR_INTERRUPTS();
	if (!field->is_members && code == 0)
		return null_datum;
	if (code < first_list_code(field))
	{
		Span key = column_bytes(field->keys, field->single_keys.first + code - !field->is_members);

		return field->is_members
				   ? part_of_member(field, &key, 1, part)
				   : datum_of_json(json_of_keys(&key, 1, field->path.size), field->as_text);
	}

	Span list = interned(&field->lists, code - first_list_code(field));

	if (*(const Stored32 *) list.bytes == MADE_KEY)
		return part_of_member(
			field, &(Span){list.bytes + sizeof(uint32), list.size - sizeof(uint32)}, 1, part);

	RowCodes codes = {memcpy(palloc(list.size), list.bytes, list.size), list.size / sizeof(uint32),
					  false};

	if (!field->is_members)
		return field_of_row(field, field->keys, codes);
	codes.count = part == MEMBER_NAME ? 1 : codes.count;
	return part_of_member(field, keys_of_codes(field->keys, codes), codes.count, part);
}
