/*
 * columns.h
 *		An index's columns: what their types mean to a segment, and rows as records.
 */
#ifndef BITMAP_PG_COLUMNS_H
#define BITMAP_PG_COLUMNS_H

#include "storage/itemptr.h"
#include "utils/relcache.h"

#include "index/segment_builder.h"
#include "pg/index/storage/order.h"
#include "pg/index/storage/value_type.h"

typedef enum ColumnKind
{
	COLUMN_PLAIN,
	COLUMN_ARRAY,
	COLUMN_BITMAP,
	COLUMN_WORDS, /* a tsvector's lexemes */
	COLUMN_JSON   /* a jsonb value's keys; see json_keys.h */
} ColumnKind;

/* All but "kind" is about the column's values: its elements, members or keys. */
typedef struct ColumnType
{
	ColumnKind kind;
	ValueType value;
	bool integers;
	Oid collation;
	Oid family; /* of the default B-tree class */
	Oid class_type;
	Oid less_than;
} ColumnType;

typedef struct Columns
{
	StringSorter sorter;
	int count;
	ColumnType types[COLUMNS_MAX];
	ColumnShape shapes[COLUMNS_MAX];
	uint32 order; /* for an index: the hash of order.h, by the catalog as it is now */
} Columns;

static inline bool
kind_is_document(ColumnKind kind)
{
	return kind == COLUMN_WORDS || kind == COLUMN_JSON;
}

/* Has it a class that takes its values apart? */
extern bool type_is_document(Oid type);

/* Does a segment store its values as integers, which sort as the values do? */
extern bool type_is_integer(Oid type);

/*
 * False if the type cannot be indexed.  "class_type" is what its operator class is for: only those
 * for tsvector and jsonb take the values apart, and bitmap_ops stores them whole.
 */
extern bool column_type_of(Oid type, Oid class_type, Oid collation, ColumnType *result);

/* Start "columns" as all zeros.  False if the type cannot be indexed. */
extern bool columns_add(Columns *columns, Oid type, Oid class_type, Oid collation);

/*
 * The one source of an index's families and comparisons.  It is cached, and so costs only a copy.
 * For a type that cannot be indexed the first raises an error, and the second returns false.
 */
extern void columns_of_index(Columns *columns, Relation index);
extern bool try_columns_of_index(Columns *columns, Relation index);

extern Order columns_order(const Columns *columns);

/* Are the values of a segment's column in the order that their type has now? */
extern bool dictionary_is_sorted(const ColumnType *type, Column *column);

/* A builder for these columns, whose limits and "full" are still to be set. */
extern SegmentBuilder columns_builder(const Columns *columns);

/* Refuses a row past a limit, in the name of "index".  It leaks into the current context. */
extern void record_of_row(RecordWriter *record, const Columns *columns, Relation index, Tid tid,
						  const Datum *values, const bool *nulls);

/* Makes the records of many rows in the same memory, which is that of the current context. */
typedef struct RowEncoder RowEncoder;

extern RowEncoder *row_encoder(const Columns *columns);

/* The record lasts until the next call. */
extern Span row_encode(RowEncoder *encoder, Relation index, ItemPointer pointer,
					   const Datum *values, const bool *nulls);

/* The value of a code that is not NULL's, as a copy. */
extern Datum datum_of_code(const ColumnType *type, Column *column, uint32 code);

static inline Tid
tid_of_pointer(const ItemPointerData *pointer)
{
	return tid_make(ItemPointerGetBlockNumber(pointer), ItemPointerGetOffsetNumber(pointer));
}

static inline ItemPointerData
pointer_of_tid(Tid tid)
{
	ItemPointerData pointer;

	ItemPointerSet(&pointer, tid_block(tid), tid_offset(tid));
	return pointer;
}

#endif
