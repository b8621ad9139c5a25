/*
 * json_keys.c
 *		Takes a jsonb value apart, and puts it together again.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/index/storage/json_keys.h"

/*
 * Every key repeats its path, so keys could be far larger than their document.  Past these limits
 * it is stored in pieces.
 */
#define GROWTH_MAX 4
#define GROWTH_ALLOWANCE (256 << 10)
#define DEPTH_MAX 100
#define PIECE_BYTES (64 << 10)

typedef struct Splitter
{
	StringInfoData key;
	RecordWriter *keys;
	uint32 count;
	size_t size_limit;
} Splitter;

void
key_add_name(StringInfo key, const char *name, int length)
{
	appendStringInfoCharMacro(key, JSON_MEMBER);
	appendBinaryStringInfo(key, name, length);
	appendStringInfoCharMacro(key, '\0');
}

/* A zero byte comes before the digits that change nothing, so equal numbers share a prefix. */
void
key_add_number(StringInfo key, const char *spelling)
{
	int length = (int) strlen(spelling);

	if (strchr(spelling, '.'))
	{
		while (spelling[length - 1] == '0')
			length--;
		length -= spelling[length - 1] == '.';
	}
	appendStringInfoCharMacro(key, JSON_NUMBER);
	appendBinaryStringInfo(key, spelling, length);
	appendStringInfoCharMacro(key, '\0');
	appendStringInfoString(key, spelling + length);
}

static void
add_numeric(StringInfo key, Numeric number)
{
	char *spelling = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(number)));

	key_add_number(key, spelling);
	pfree(spelling);
}

void
key_add_value(StringInfo key, const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvNull:
			appendStringInfoCharMacro(key, JSON_NULL);
			break;
		case jbvBool:
			appendStringInfoCharMacro(key, value->val.boolean ? JSON_TRUE : JSON_FALSE);
			break;
		case jbvNumeric:
			add_numeric(key, value->val.numeric);
			break;
		case jbvString:
			appendStringInfoCharMacro(key, JSON_STRING);
			appendBinaryStringInfo(key, value->val.string.val, value->val.string.len);
			break;
		default:
			Assert(value->type == jbvBinary);
			appendStringInfoCharMacro(key, JSON_CONTAINER);
			appendBinaryStringInfo(key, (const char *) value->val.binary.data,
								   value->val.binary.len);
			break;
	}
}

JsonbValue *
json_root(Jsonb *document)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));

	if (!JsonbExtractScalar(&document->root, value))
		JsonbToJsonbValue(document, value);
	return value;
}

/* False if it is past a limit.  The value may be NULL. */
static bool
add_key(Splitter *splitter, char tag, const JsonbValue *value)
{
	StringInfo key = &splitter->key;
	int path = key->len;

	CHECK_FOR_INTERRUPTS();
	appendStringInfoCharMacro(key, tag);
	if (value)
		key_add_value(key, value);
	if (key->len > COLUMN_VALUE_MAX_BYTES || ++splitter->count > ROW_KEYS_MAX ||
		splitter->keys->size + key->len > splitter->size_limit)
		return false;
	record_add_bytes(splitter->keys, span_of_buffer(key));
	key->len = path;
	return true;
}

static bool
split(Splitter *splitter, const JsonbValue *value, int depth)
{
	if (value->type != jbvBinary)
		return add_key(splitter, JSON_SCALAR, value);

	JsonbContainer *container = value->val.binary.data;

	if (JsonContainerSize(container) == 0)
		return add_key(splitter, JsonContainerIsArray(container) ? JSON_ARRAY : JSON_EMPTY_OBJECT,
					   NULL);

	JsonbIterator *iterator = JsonbIteratorInit(container);
	int path = splitter->key.len;
	bool fits = depth < DEPTH_MAX;
	JsonbIteratorToken token;
	JsonbValue part;

	while (fits && (token = JsonbIteratorNext(&iterator, &part, true)) != WJB_DONE)
		if (token == WJB_KEY)
		{
			splitter->key.len = path;
			key_add_name(&splitter->key, part.val.string.val, part.val.string.len);
		}
		else if (token == WJB_VALUE)
			fits = split(splitter, &part, depth + 1);
		else if (token == WJB_ELEM)
			fits = add_key(splitter, JSON_ARRAY, &part);
	return fits;
}

uint32
json_to_keys(Datum document, RecordWriter *keys)
{
	Jsonb *whole = DatumGetJsonbP(document);
	size_t size = VARSIZE(whole) - VARHDRSZ;
	Splitter splitter = {.keys = keys,
						 .size_limit = Min(size * GROWTH_MAX + GROWTH_ALLOWANCE,
										   RECORD_MAX_BYTES / COLUMNS_MAX + size)};
	uint32 count = 0;

	initStringInfo(&splitter.key);
	if (split(&splitter, json_root(whole), 0))
		return splitter.count;
	keys->size = 0;
	for (size_t done = 0; done < size; done += PIECE_BYTES, count++)
	{
		resetStringInfo(&splitter.key);
		appendStringInfoChar(&splitter.key, JSON_PIECE);
		appendBinaryStringInfo(&splitter.key, VARDATA(whole) + done,
							   (int) Min(size - done, PIECE_BYTES));
		record_add_bytes(keys, span_of_buffer(&splitter.key));
	}
	return count;
}

static void
fail_key(void)
{
	fail_index("a document has a malformed key");
}

static Span
rest_of(Span key, uint32 offset)
{
	if (offset > key.size)
		fail_key();
	return (Span){key.bytes + offset, key.size - offset};
}

static char
tag_at(Span key, uint32 offset)
{
	if (offset >= key.size)
		fail_key();
	return (char) key.bytes[offset];
}

/* The size of the bytes up to the first zero. */
static uint32
size_to_zero(Span bytes)
{
	const uint8 *zero = memchr(bytes.bytes, 0, bytes.size);

	if (!zero)
		fail_key();
	return (uint32) (zero - bytes.bytes);
}

uint32
key_name_size(Span key, uint32 offset)
{
	if (tag_at(key, offset) != JSON_MEMBER)
		fail_key();
	return size_to_zero(rest_of(key, offset)) + 1;
}

static Numeric
read_number(Span bytes)
{
	char *spelling = palloc(bytes.size + 1);
	uint32 zero = size_to_zero(bytes);

	memcpy(spelling, bytes.bytes, zero);
	memcpy(spelling + zero, bytes.bytes + zero + 1, bytes.size - zero - 1);
	spelling[bytes.size - 1] = '\0';
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(spelling),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

JsonbValue
key_read_value(Span key, uint32 offset)
{
	char tag = tag_at(key, offset);
	Span bytes = rest_of(key, offset + 1);

	switch (tag)
	{
		case JSON_NULL:
			return (JsonbValue){.type = jbvNull};
		case JSON_FALSE:
		case JSON_TRUE:
			return (JsonbValue){.type = jbvBool, .val.boolean = tag == JSON_TRUE};
		case JSON_NUMBER:
			return (JsonbValue){.type = jbvNumeric, .val.numeric = read_number(bytes)};
		case JSON_STRING:
			return (JsonbValue){.type = jbvString,
								.val.string = {(int) bytes.size, (char *) bytes.bytes}};
		default:
			if (tag != JSON_CONTAINER || bytes.size < sizeof(uint32))
				fail_key();

			/* The copy is aligned. */
			return (JsonbValue){.type = jbvBinary,
								.val.binary = {(int) bytes.size, memcpy(palloc(bytes.size),
																		bytes.bytes, bytes.size)}};
	}
}

static JsonbValue *push_container(JsonbParseState **state, const Span *keys, uint32 count,
								  uint32 offset);

/* Pushes the member that the first key is of, and returns how many keys it has. */
static uint32
push_member(JsonbParseState **state, const Span *keys, uint32 count, uint32 offset)
{
	uint32 end = offset + key_name_size(keys[0], offset);
	JsonbValue value = {
		.type = jbvString,
		.val.string = {(int) (end - offset - 2), (char *) keys[0].bytes + offset + 1}};
	uint32 own = 1;

	CHECK_FOR_INTERRUPTS();
	pushJsonbValue(state, WJB_KEY, &value);
	if (tag_at(keys[0], end) == JSON_SCALAR)
	{
		value = key_read_value(keys[0], end + 1);
		pushJsonbValue(state, WJB_VALUE, &value);
		return 1;
	}
	while (own < count && keys[own].size > end && memcmp(keys[own].bytes, keys[0].bytes, end) == 0)
		own++;
	push_container(state, keys, own, end);
	return own;
}

static JsonbValue *
push_container(JsonbParseState **state, const Span *keys, uint32 count, uint32 offset)
{
	char tag = tag_at(keys[0], offset);

	check_stack_depth();
	pushJsonbValue(state, tag == JSON_ARRAY ? WJB_BEGIN_ARRAY : WJB_BEGIN_OBJECT, NULL);
	for (uint32 i = 0; tag == JSON_ARRAY && i < count && keys[i].size > offset + 1; i++)
	{
		JsonbValue element = key_read_value(keys[i], offset + 1);

		CHECK_FOR_INTERRUPTS();
		pushJsonbValue(state, WJB_ELEM, &element);
	}
	for (uint32 i = 0; tag != JSON_ARRAY && tag != JSON_EMPTY_OBJECT && i < count;)
		i += push_member(state, keys + i, count - i, offset);
	return pushJsonbValue(state, tag == JSON_ARRAY ? WJB_END_ARRAY : WJB_END_OBJECT, NULL);
}

JsonbValue *
json_of_keys(const Span *keys, uint32 count, uint32 offset)
{
	JsonbParseState *state = NULL;

	if (tag_at(keys[0], offset) != JSON_SCALAR)
		return push_container(&state, keys, count, offset);

	JsonbValue *value = palloc(sizeof(JsonbValue));

	*value = key_read_value(keys[0], offset + 1);
	return value;
}

Jsonb *
json_of_pieces(const Span *pieces, uint32 count)
{
	StringInfoData whole;

	initStringInfo(&whole);
	appendStringInfoSpaces(&whole, VARHDRSZ);
	for (uint32 i = 0; i < count; i++)
	{
		Span piece = rest_of(pieces[i], 1);

		appendBinaryStringInfo(&whole, (const char *) piece.bytes, (int) piece.size);
	}
	if (whole.len < (int) (VARHDRSZ + sizeof(uint32)))
		fail_key();
	SET_VARSIZE(whole.data, whole.len);
	return (Jsonb *) whole.data;
}
