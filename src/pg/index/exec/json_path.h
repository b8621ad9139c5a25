/*
 * json_path.h
 *		Finds the candidates for "jsonb @? jsonpath" and "jsonb @@ jsonpath".
 */
#ifndef BITMAP_PG_JSON_PATH_H
#define BITMAP_PG_JSON_PATH_H

#include "pg/index/exec/json_cursor.h"

/* Keeps at least the rows in which the path finds an item, or in which the predicate is true. */
extern void narrow_by_json_path(JsonCursor *at, Datum path, bool is_predicate, Word *marks);

#endif
