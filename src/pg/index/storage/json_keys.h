/*
 * json_keys.h
 *		A jsonb value as a list of keys, from which it can be made again exactly.
 *
 * A key is a path through objects, and what lies at its end: a scalar, an empty object or array, or
 * one element of an array.  An element that is itself an object or array is not taken apart, so
 * which values belong to one element is never in doubt.  docs/format.md has the bytes.
 */
#ifndef BITMAP_PG_JSON_KEYS_H
#define BITMAP_PG_JSON_KEYS_H

#include "lib/stringinfo.h"
#include "utils/jsonb.h"

#include "index/record.h"

/* What follows a path. */
#define JSON_MEMBER '.' /* a name and a zero byte, which make a longer path */
#define JSON_SCALAR '=' /* a value */
#define JSON_ARRAY '['  /* a value that is one of its elements, or nothing if it is empty */
#define JSON_EMPTY_OBJECT '{'

/* A document that would take too much as keys is cut into pieces, each after this byte alone. */
#define JSON_PIECE '!'

/* What a value begins with. */
#define JSON_CONTAINER 'c'
#define JSON_FALSE 'f'
#define JSON_NUMBER 'n'
#define JSON_STRING 's'
#define JSON_TRUE 't'
#define JSON_NULL 'z'

/* Some of those bytes as a string. */
#define TAGS(...) ((const char[]){__VA_ARGS__, 0})

static inline Span
span_of_buffer(const StringInfoData *buffer)
{
	return (Span){(const uint8 *) buffer->data, buffer->len};
}

extern void key_add_name(StringInfo key, const char *name, int length);
extern void key_add_value(StringInfo key, const JsonbValue *value);

/* The value of the number that is spelled so, if any is. */
extern void key_add_number(StringInfo key, const char *spelling);

/* Adds the keys to "keys", as a record has them, and returns how many they are. */
extern uint32 json_to_keys(Datum document, RecordWriter *keys);

/* The size of the JSON_MEMBER, name and zero byte that a key has at "offset". */
extern uint32 key_name_size(Span key, uint32 offset);

/* The value that a key has at "offset".  A string points into the key. */
extern JsonbValue key_read_value(Span key, uint32 offset);

/* The value at a path of "offset" bytes, from all of a row's keys that begin with that path. */
extern JsonbValue *json_of_keys(const Span *keys, uint32 count, uint32 offset);

/* The document that was cut into these pieces. */
extern Jsonb *json_of_pieces(const Span *pieces, uint32 count);

/* A document as a value: its scalar, or its container. */
extern JsonbValue *json_root(Jsonb *document);

#endif
