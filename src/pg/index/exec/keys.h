/*
 * keys.h
 *		The values of a group or a join as one string of bytes, which can be hashed and spilled.
 *
 * Each field is a varint, which is 0 for NULL and otherwise one more than the size of the
 * bytes that follow.  A value that is passed by value always takes eight bytes, so integers of
 * any width meet.
 *
 * Most types have equal bytes for equal values.  A "loose" field is of one that does not, as
 * numeric has 1.0 and 1.00, and is hashed and compared by its type's own functions.
 */
#ifndef BITMAP_PG_KEYS_H
#define BITMAP_PG_KEYS_H

#include "index/key_table.h"
#include "pg/index/exec/items.h"

typedef struct KeyField
{
	ValueType type;
	bool is_loose;
	Oid collation;
	FmgrInfo hash;
	FmgrInfo equal;
} KeyField;

typedef struct KeyLayout
{
	int count;
	KeyField *fields;
} KeyLayout;

/* A field's values for a batch: as a vector, or as codes of a column whose values are bytes. */
typedef struct FieldValues
{
	Vector vector;
	Column *column;
	const uint32 *codes;
} FieldValues;

typedef struct KeyBatch
{
	RecordWriter bytes;
	HashedKey keys[BATCH_ITEMS];
} KeyBatch;

/* Does the operator find two values equal just if their bytes are? */
extern bool equality_is_of_bytes(Oid equals, Oid collation);

/* With no "equals", values are told apart by their bytes.  Otherwise it must be hashable. */
extern KeyField key_field(Oid type, Oid equals, Oid collation);

/* An empty table for keys of a layout, which must outlive it. */
extern KeyTable key_table_for(const KeyLayout *layout);

extern KeyBatch *key_batch_make(void);

/* The keys last until the batch is used again.  What is allocated on the way is garbage. */
extern void keys_encode(const KeyLayout *layout, const FieldValues *values, uint32 count,
						KeyBatch *batch);

/* Sets the hashes of keys that have the layout's fields and no more. */
extern void keys_set_hashes(const KeyLayout *layout, HashedKey *keys, uint32 count);

/* They read the field at "*at", and move that past it.  NULL has no bytes at all. */
static inline Span
key_read_bytes(const uint8 **at)
{
	uint64 head = varint_read(at, *at + VARINT_MAX_BYTES);
	Span bytes = {head == 0 ? NULL : *at, head == 0 ? 0 : (uint32) head - 1};

	*at += bytes.size;
	return bytes;
}

static inline NullableDatum
key_read_value(const KeyField *field, const uint8 **at)
{
	Span bytes = key_read_bytes(at);

	if (!bytes.bytes)
		return (NullableDatum){0, true};
	return (NullableDatum){field->type.by_value ? *(const Stored64 *) bytes.bytes
												: datum_of_span(field->type, bytes),
						   false};
}

#endif
