/*
 * search.h
 *		One comparison of a column with a known value, which a segment answers from its dictionary.
 *
 * It calls nothing but the B-tree class's own comparison, or the operators of jsonb, which cannot
 *fail. So it may meet the values of dead rows.
 */
#ifndef BITMAP_PG_SEARCH_H
#define BITMAP_PG_SEARCH_H

#include "access/stratnum.h"

#include "nodes/pg_list.h"

#include "index/code_set.h"
#include "pg/index/exec/field.h"
#include "pg/index/storage/columns.h"

/* All but the last are the strategy numbers of the operator families. */
typedef enum SearchKind
{
	SEARCH_LESS = BTLessStrategyNumber,
	SEARCH_LESS_EQUAL = BTLessEqualStrategyNumber,
	SEARCH_EQUAL = BTEqualStrategyNumber, /* on an array column, x = ANY (column) */
	SEARCH_GREATER_EQUAL = BTGreaterEqualStrategyNumber,
	SEARCH_GREATER = BTGreaterStrategyNumber,
	SEARCH_CONTAINS,
	SEARCH_OVERLAPS,
	SEARCH_CONTAINED, /* on an integer column, column <@ set */
	SEARCH_MATCHES,   /* tsvector @@ tsquery */
	SEARCH_HAS_NAME,  /* ?, ?| and ?& */
	SEARCH_HAS_ANY_NAME,
	SEARCH_HAS_ALL_NAMES,
	SEARCH_PATH_EXISTS, /* @? and @@ */
	SEARCH_PATH_MATCHES,
	SEARCH_IS_NULL
} SearchKind;

typedef struct SearchSpec
{
	int column;
	SearchKind kind;
	Oid argument_type; /* as the operator declares it */
	bool any; /* the argument is an array of such values, for a plain column or a document */

	const Field *field; /* where in a jsonb column; NULL is the same as the whole */
	bool certainly; /* for SEARCH_MATCHES: true for the certain rows, and not for the possible */
} SearchSpec;

typedef struct Search
{
	SearchSpec spec;
	const ColumnType *type;
	bool is_null; /* the argument as a whole */

	/* The argument as values, without its NULLs; or as a set; or as a range of members. */
	Datum *values;
	int value_count;
	bool has_null;
	FmgrInfo compare;
	Set *set;
	IdRange range;
} Search;

/* Of a document: do its keys only give candidates?  It is then never asked for false rows. */
static inline bool
search_only_narrows(ColumnKind column, SearchKind kind)
{
	return kind == SEARCH_PATH_EXISTS || kind == SEARCH_PATH_MATCHES ||
		   (kind <= SEARCH_GREATER && kind_is_document(column) &&
			(kind != SEARCH_EQUAL || column == COLUMN_WORDS));
}

/* Does the search keep only rows for which its operator is true? */
extern bool search_is_exact(const Search *search);

/* Can the column's values be compared with those of a type? */
extern bool search_can_compare(const ColumnType *type, Oid other);

/* The argument must outlive the search. */
extern Search *search_prepare(const Columns *columns, SearchSpec spec, NullableDatum argument);

/* Of a plain column's codes, NULL's aside, those for which the comparison is true. */
extern CodeSet search_codes(Search *search, Column *column);

/* Keeps the rows for which the comparison is true, or those for which it is false. */
extern void search_narrow(Search *search, Column *column, bool truth, Word *marks);

/* Keeps the rows for which all are true.  Those on one column read it once. */
extern void searches_narrow(List *searches, Column *const *columns, Word *marks);

#endif
