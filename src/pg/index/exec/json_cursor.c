/*
 * json_cursor.c
 *		Looks up the keys at a path.
 */
#include "postgres.h"

#include "pg/index/exec/json_cursor.h"

JsonCursor
cursor_at(Column *keys, Span path)
{
	JsonCursor at = {.keys = keys};

	initStringInfo(&at.path);
	appendBinaryStringInfo(&at.path, (const char *) path.bytes, (int) path.size);
	return at;
}

CodeRange
cursor_equal_codes(JsonCursor *at, char tag, const JsonbValue *scalar)
{
	int path = at->path.len;

	appendStringInfoChar(&at->path, tag);
	key_add_value(&at->path, scalar);

	Span key = span_of_buffer(&at->path);

	at->path.len = path;
	if (scalar->type != jbvNumeric)
		return codes_of_key(at->keys, key);

	/* Equal numbers differ only after their zero byte. */
	key.size = path + strlen(at->path.data + path) + 1;
	return codes_with_prefix(at->keys, key);
}

void
cursor_keep_gathered(JsonCursor *at, Word *marks)
{
	narrow_to_keys(at->keys, code_set_of_ranges(at->gathered.items, at->gathered.count), marks);
	at->gathered.count = 0;
}
