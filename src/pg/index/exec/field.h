/*
 * field.h
 *		What a query reads of a jsonb column: the value at a constant path, or the members.
 *
 * Each is a column of the BitmapRows node, which is derived in each segment from the stored keys,
 * for the rows that are still wanted by then.  Rows with one code have one value, which is all that
 * expressions, tallies and groups need.  But its codes have no order, and one may stand for NULL.
 */
#ifndef BITMAP_PG_FIELD_H
#define BITMAP_PG_FIELD_H

#include "nodes/pg_list.h"

#include "index/interner.h"
#include "index/key_ranges.h"

/* The columns of jsonb_each() and jsonb_each_text(). */
#define MEMBER_NAME 1
#define MEMBER_VALUE 2

typedef struct Field
{
	Span path; /* as keys begin; empty for the whole document */
	bool as_text;
	bool is_members;
	List *functions; /* the OIDs of those that it stands in for */

	/* In the segment at hand.  The first codes stand for one key each, and the rest for lists. */
	Column *keys;
	CodeRange single_keys;
	Interner lists;
} Field;

/* If the expression takes constant names from a jsonb value, that value; otherwise NULL. */
extern Node *field_parent(Node *expression);

/* The expression has so many such steps above the column. */
extern Field *field_of_expression(Node *expression, int steps);
extern Field *field_of_members(bool as_text);

/* The keys under a path that go on with "tags", which may be empty. */
extern CodeRange codes_at_path(Column *keys, Span path, const char *tags);

/* The keys of the documents that are stored in pieces. */
extern CodeRange codes_of_pieces(Column *keys);

/* The field's value in a row that has these keys under its path, or these pieces. */
extern NullableDatum field_of_row(const Field *field, Column *keys, RowCodes codes);

/* The marked rows of members have been found visible, since one that is no object is an error. */
extern Column *field_derive(Field *field, Column *keys, const Word *marks);

/* The value of a derived code.  "part" is for members. */
extern NullableDatum field_value(const Field *field, uint32 code, int part);

#endif
