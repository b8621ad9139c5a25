/*
 * json_cursor.h
 *		A path in a segment's jsonb column, and the codes that a search gathers as it moves about.
 */
#ifndef BITMAP_PG_JSON_CURSOR_H
#define BITMAP_PG_JSON_CURSOR_H

#include "pg/index/exec/field.h"
#include "pg/index/storage/json_keys.h"

typedef struct JsonCursor
{
	Column *keys;
	StringInfoData path;
	CodeRanges gathered;
} JsonCursor;

extern JsonCursor cursor_at(Column *keys, Span path);

static inline CodeRange
cursor_codes(const JsonCursor *at, const char *tags)
{
	return codes_at_path(at->keys, span_of_buffer(&at->path), tags);
}

/* The keys that have "tag" after the path, and then a scalar that equals this one. */
extern CodeRange cursor_equal_codes(JsonCursor *at, char tag, const JsonbValue *scalar);

static inline void
cursor_gather(JsonCursor *at, CodeRange codes)
{
	code_ranges_add(&at->gathered, codes);
}

/* Keeps the rows that have any of the codes, and starts the gathering again. */
extern void cursor_keep_gathered(JsonCursor *at, Word *marks);

#endif
