/*
 * key.c
 *		SQL values as keys.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/arrayaccess.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/runtime/key.h"
#include "pg/runtime/report.h"

/* Elements handed over at a time: enough to hide the cost of opening the filter. */
#define ARRAY_BATCH (8 * FILTER_BATCH)

/* The built-in conversion.  The usual look-up follows search_path, which a hash must not. */
static FmgrInfo *
conversion_to_utf8(void)
{
	static FmgrInfo conversion;

	if (!OidIsValid(conversion.fn_oid))
	{
		Oid function = FindDefaultConversion(PG_CATALOG_NAMESPACE, GetDatabaseEncoding(), PG_UTF8);

		if (!OidIsValid(function))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a text key must be converted to UTF8, which encoding %s cannot be",
						   GetDatabaseEncodingName()));
		fmgr_info_cxt(function, &conversion, TopMemoryContext);
	}
	return &conversion;
}

Key
key_in_utf8(Key text)
{
	uint8 all_bits = 0;

	for (uint32 i = 0; i < text.length; i++)
		all_bits |= text.bytes[i];
	if (!IS_HIGHBIT_SET(all_bits) || GetDatabaseEncoding() == PG_SQL_ASCII)
		return text;

	char *converted = host_alloc((size_t) text.length * MAX_CONVERSION_GROWTH + 1);

	FunctionCall6(conversion_to_utf8(), Int32GetDatum(GetDatabaseEncoding()),
				  Int32GetDatum(PG_UTF8), PointerGetDatum(text.bytes), CStringGetDatum(converted),
				  Int32GetDatum((int32) text.length), BoolGetDatum(false));
	return (Key){.kind = KEY_TEXT, .length = strlen(converted), .bytes = (const uint8 *) converted};
}

void
warn_if_nondeterministic(Oid collation)
{
	static Warning warning;
	static Oid known_deterministic;

	if (collation == known_deterministic || !warning_is_due(&warning))
		return;
	if (get_collation_isdeterministic(collation))
		known_deterministic = collation;
	else
		warn_once(
			&warning,
			errmsg("keys are compared by their bytes, not under nondeterministic collation \"%s\"",
				   get_collation_name(collation)),
			errhint("Bring every key to one spelling, as with lower(key) COLLATE \"C\"."));
}

static bool
has_own_key_rule(Oid base_type)
{
	return base_type == INT2OID || base_type == INT4OID || base_type == INT8OID ||
		   base_type == UUIDOID || base_type == BYTEAOID || base_type == BPCHAROID ||
		   base_type == NAMEOID;
}

bool
is_key_type(Oid type)
{
	return has_own_key_rule(getBaseType(type)) || IsBinaryCoercible(type, TEXTOID);
}

Oid
element_key_type(Oid element_type)
{
	Oid type = getBaseType(element_type);

	if (!is_key_type(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("type %s cannot be a key", format_type_be(element_type)),
				errhint("Keys are integers, text, uuid or bytea. Cast the array to one of those."));
	return has_own_key_rule(type) ? type : TEXTOID;
}

Oid
compared_key_type(Oid column_type)
{
	return getBaseType(column_type) == VARCHAROID ? BPCHAROID : element_key_type(column_type);
}

inline Key
key_of_element(Datum element, Oid type)
{
	switch (type)
	{
		case INT2OID:
			return (Key){.kind = KEY_INTEGER, .integer = DatumGetInt16(element)};
		case INT4OID:
			return (Key){.kind = KEY_INTEGER, .integer = DatumGetInt32(element)};
		case INT8OID:
			return key_of_datum(element, KEY_INTEGER);
		case UUIDOID:
			return key_of_datum(element, KEY_UUID);
		case BYTEAOID:
			return key_of_datum(element, KEY_BYTES);
		case BPCHAROID:
			return key_of_datum(DirectFunctionCall1(rtrim1, element), KEY_TEXT);
		case NAMEOID:
			return key_of_datum(DirectFunctionCall1(name_text, element), KEY_TEXT);
		default:
			return key_of_datum(element, KEY_TEXT);
	}
}

bool
keys_are_equal_as_bytes(Oid type, Oid collation)
{
	Oid base = getBaseType(type);

	return (has_own_key_rule(base) || base == TEXTOID || base == VARCHAROID) &&
		   (!OidIsValid(collation) || get_collation_isdeterministic(collation));
}

/*
 * The next three read what the type's input function reads, but raise no error, which those can
 * avoid only from PostgreSQL 16.  They may accept more, since that only costs a needless probe.
 */
static bool
read_integer(const char *literal, Key *key)
{
	const char *at = literal + strspn(literal, " \t\n\r\f\v");
	bool is_negative = *at == '-';
	uint64 base = 10;
	uint64 magnitude = 0;

	at += *at == '-' || *at == '+';
	if (at[0] == '0' && at[1] && strchr("xXoObB", at[1]))
	{
		base = strchr("xX", at[1]) ? 16 : strchr("oO", at[1]) ? 8 : 2;
		at += 2;
	}

	const char *digits = at;

	for (; isxdigit((unsigned char) *at) || *at == '_'; at++)
	{
		uint64 digit = *at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10;

		if (*at == '_')
			continue;
		if (digit >= base)
			return false;
		magnitude = magnitude * base + digit;
	}
	*key = (Key){.kind = KEY_INTEGER, .integer = (int64) (is_negative ? -magnitude : magnitude)};
	return at > digits && at[strspn(at, " \t\n\r\f\v")] == '\0';
}

static bool
read_uuid(const char *literal, Key *key)
{
	char digits[2 * UUID_LEN];
	size_t count = 0;

	for (const char *at = literal; *at; at++)
		if (isxdigit((unsigned char) *at) && count < sizeof(digits))
			digits[count++] = *at;
		else if (!strchr("{-}", *at))
			return false;
	if (count < sizeof(digits))
		return false;

	pg_uuid_t *uuid = palloc(sizeof(pg_uuid_t));

	hex_decode(digits, count, (char *) uuid->data);
	*key = key_of_datum(UUIDPGetDatum(uuid), KEY_UUID);
	return true;
}

static bool
read_bytea(const char *literal, Key *key)
{
	bool is_hex = literal[0] == '\\' && literal[1] == 'x';

	for (const char *at = is_hex ? literal + 2 : literal; *at;)
		if (is_hex ? strchr(" \t\n\r", *at) != NULL : *at != '\\')
			at++;
		else if (is_hex ? isxdigit((unsigned char) at[0]) && isxdigit((unsigned char) at[1])
						: at[1] == '\\')
			at += 2;
		else if (!is_hex && at[1] >= '0' && at[1] <= '3' && strspn(at + 2, "01234567") >= 2)
			at += 4;
		else
			return false;
	*key = key_of_datum(DirectFunctionCall1(byteain, CStringGetDatum(literal)), KEY_BYTES);
	return true;
}

/* The common spellings, which are keys already, and so need not be read. */
static bool
is_spelled_as_key(Source literal, Oid type)
{
	const uint8 *bytes = literal.bytes;
	size_t plain = 0;

	switch (type)
	{
		case BPCHAROID:
			return literal.size == 0 || bytes[literal.size - 1] != ' ';
		case NAMEOID:
			return literal.size < NAMEDATALEN;
		case UUIDOID:
			return literal.size == KEY_SPELLING_MAX && bytes[8] == '-' && bytes[13] == '-' &&
				   bytes[18] == '-' && bytes[23] == '-';
		case BYTEAOID:
			return GetDatabaseEncoding() == PG_UTF8 && !memchr(bytes, '\\', literal.size);
		case INT2OID:
		case INT4OID:
		case INT8OID:
			while (plain < literal.size && bytes[plain] >= '0' && bytes[plain] <= '9')
				plain++;
			return plain == literal.size && (plain <= 1 || bytes[0] != '0');
		default:
			return true;
	}
}

bool
key_of_literal(Datum literal, Oid type, Key *key)
{
	text *spelling = DatumGetTextPP(literal);

	if (is_spelled_as_key(source_of_varlena(spelling), type))
		return false;
	switch (type)
	{
		case BPCHAROID:
			*key = key_of_element(literal, type);
			return true;
		case NAMEOID:
			*key = key_of_element(DirectFunctionCall1(text_name, literal), type);
			return true;
		case UUIDOID:
			return read_uuid(text_to_cstring(spelling), key);
		case BYTEAOID:
			return read_bytea(text_to_cstring(spelling), key);
		default:
			return read_integer(text_to_cstring(spelling), key);
	}
}

void
edit_with_array(Blob *filter, ArrayType *array, FilterEdit *edit)
{
	Oid type = element_key_type(ARR_ELEMTYPE(array));
	int elements = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	MemoryContext conversions =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap keys", ALLOCSET_DEFAULT_SIZES);
	array_iter iterator;
	int16 length;
	bool by_value;
	char alignment;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	array_iter_setup(&iterator, (AnyArrayType *) array);
	for (int done = 0; done < elements;)
	{
		MemoryContext caller = MemoryContextSwitchTo(conversions);
		Key keys[ARRAY_BATCH];
		size_t count = 0;

		CHECK_FOR_INTERRUPTS();
		for (int end = Min(done + ARRAY_BATCH, elements); done < end; done++)
		{
			bool is_null;
			Datum element = array_iter_next(&iterator, &is_null, done, length, by_value, alignment);

			if (!is_null)
				keys[count++] = key_of_element(element, type);
		}
		MemoryContextSwitchTo(caller);
		edit(filter, keys, count);
		MemoryContextReset(conversions);
	}
	MemoryContextDelete(conversions);
}
