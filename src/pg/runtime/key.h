/*
 * key.h
 *		SQL values as keys.
 */
#ifndef BITMAP_PG_KEY_H
#define BITMAP_PG_KEY_H

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/uuid.h"

#include "filter/filter.h"
#include "pg/runtime/arg.h"

/* Text of a database in another encoding, as UTF-8. */
extern Key key_in_utf8(Key text);

/* The key points into the datum, or into the current memory context. */
ALWAYS_INLINE Key
key_of_datum(Datum datum, KeyKind kind)
{
	if (kind == KEY_INTEGER)
		return (Key){.kind = kind, .integer = DatumGetInt64(datum)};
	if (kind == KEY_UUID)
		return (Key){.kind = kind, .length = UUID_LEN, .bytes = DatumGetUUIDP(datum)->data};

	struct varlena *value = (struct varlena *) DatumGetPointer(datum);
	Source data = source_of_varlena(varlena_is_plain(value) ? value : pg_detoast_datum(value));
	Key key = {.kind = kind, .length = (uint32) data.size, .bytes = data.bytes};

	return kind == KEY_TEXT && GetDatabaseEncoding() != PG_UTF8 ? key_in_utf8(key) : key;
}

extern void warn_if_nondeterministic(Oid collation);

/* Keys are hashed as bytes, so a collation under which other bytes are equal earns a warning. */
static inline void
check_key_collation(Oid collation)
{
	if (unlikely(collation != DEFAULT_COLLATION_OID && OidIsValid(collation)))
		warn_if_nondeterministic(collation);
}

ALWAYS_INLINE Key
arg_key(FunctionCallInfo fcinfo, int argno, KeyKind kind)
{
	if (kind == KEY_TEXT)
		check_key_collation(PG_GET_COLLATION());
	return key_of_datum(PG_GETARG_DATUM(argno), kind);
}

/*
 * Defines an entry point for each type of key.  Each is the inline function "body", called with
 * fcinfo, the kind of key, and any further arguments given here.
 */
#define SQL_KEY_FUNCTIONS(name, body, ...)                                                         \
	SQL_KEY_FUNCTION(name##_bigint, body(fcinfo, KEY_INTEGER, ##__VA_ARGS__))                      \
	SQL_KEY_FUNCTION(name##_text, body(fcinfo, KEY_TEXT, ##__VA_ARGS__))                           \
	SQL_KEY_FUNCTION(name##_uuid, body(fcinfo, KEY_UUID, ##__VA_ARGS__))                           \
	SQL_KEY_FUNCTION(name##_bytea, body(fcinfo, KEY_BYTES, ##__VA_ARGS__))                         \
	extern int no_such_variable

#define SQL_KEY_FUNCTION(name, call)                                                               \
	SQL_FUNCTION(name)                                                                             \
	{                                                                                              \
		return call;                                                                               \
	}

extern bool is_key_type(Oid type);

/*
 * The type whose rules an array's elements or a column's values follow, as they would if passed
 * one at a time, and the key of such a value.
 */
extern Oid element_key_type(Oid element_type);
extern Key key_of_element(Datum element, Oid type);

/*
 * The same for a column that "=" may compare with any key.  That is bpchar for a varchar, whose
 * trailing spaces do not count if the key is a char(n).
 */
extern Oid compared_key_type(Oid column_type);

/* Whether "=" on a column of a key's type holds only between values that are one key. */
extern bool keys_are_equal_as_bytes(Oid type, Oid collation);

/*
 * The key of the value that a text stands for as a literal of a type from element_key_type(), as
 * '007' stands for 7.  False if it is no such literal, or if the text itself is that key.
 */
extern bool key_of_literal(Datum literal, Oid type, Key *key);

/* Edits a filter with every element of an array that is not NULL. */
extern void edit_with_array(Blob *filter, ArrayType *array, FilterEdit *edit);

#endif
