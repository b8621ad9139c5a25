/*
 * search.h
 *		One comparison of a column with a known value, which a segment answers from its dictionary.
 *
 * It calls nothing but the B-tree class's own comparison, so it may meet the values of dead rows.
 */
#ifndef BITMAP_PG_SEARCH_H
#define BITMAP_PG_SEARCH_H

#include "access/stratnum.h"

#include "nodes/pg_list.h"

#include "index/code_set.h"
#include "pg/index/storage/columns.h"

/* The first eight are the strategy numbers of the operator family. */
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
	SEARCH_IS_NULL
} SearchKind;

typedef struct SearchSpec
{
	int column;
	SearchKind kind;
	Oid argument_type; /* as the operator declares it */
	bool any;          /* the argument is an array of such values, for a plain column */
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
