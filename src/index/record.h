/*
 * record.h
 *		One row's indexed values as bytes: what the log keeps, and what a segment is built from.
 *
 * A record is its TID, and then each column: a value, or a length and that many values.  A length
 * or a value begins with a varint that is 0 for NULL.  Otherwise that is one more than the length,
 * or than the size of the bytes that follow; for an integer it is 1, and a varint follows.
 */
#ifndef BITMAP_INDEX_RECORD_H
#define BITMAP_INDEX_RECORD_H

#include "index/stream.h"
#include "index/varint.h"

/* A row's place in its table: the block, and then the offset less one in the low bits. */
typedef uint64_t Tid;

#define TID_OFFSET_BITS 11
#define TID_BITS (32 + TID_OFFSET_BITS)

#define COLUMNS_MAX 32
#define ROW_ELEMENTS_MAX 100000

/* Of a document.  A tsvector has fewer, since its lexemes take less than a megabyte. */
#define ROW_KEYS_MAX (1 << 20)

/* More than any value that compression can bring within a B-tree's limit. */
#define COLUMN_VALUE_MAX_BYTES (1 << 20)

/* Keeps a segment of one row, whose offsets are 32 bits, far from their end. */
#define RECORD_MAX_BYTES (256 << 20)

typedef struct ColumnShape
{
	bool integers; /* its values are integers, in their own order; otherwise bytes */
	bool multiple; /* a row has a list of them */
} ColumnShape;

/* Start one as all zeros. */
typedef struct RecordWriter
{
	uint8_t *bytes;
	size_t size;
	size_t room;
} RecordWriter;

static inline uint32_t
tid_block(Tid tid)
{
	return (uint32_t) (tid >> TID_OFFSET_BITS);
}

static inline uint32_t
tid_offset(Tid tid)
{
	return (tid & ((1 << TID_OFFSET_BITS) - 1)) + 1;
}

static inline Tid
tid_make(uint32_t block, uint32_t offset)
{
	return (Tid) block << TID_OFFSET_BITS | (offset - 1);
}

static inline void
record_add_varint(RecordWriter *record, uint64_t number)
{
	MAKE_ROOM(record->bytes, record->room, record->size + VARINT_MAX_BYTES);
	record->size = varint_write(record->bytes + record->size, number) - record->bytes;
}

static inline void
record_start(RecordWriter *record, Tid tid)
{
	record->size = 0;
	record_add_varint(record, tid);
}

static inline void
record_add_null(RecordWriter *record)
{
	record_add_varint(record, 0);
}

static inline void
record_add_length(RecordWriter *record, uint32_t length)
{
	record_add_varint(record, length + 1);
}

static inline void
record_add_integer(RecordWriter *record, int64_t value)
{
	record_add_varint(record, 1);
	record_add_varint(record, zigzag(value));
}

static inline void
record_add_bytes(RecordWriter *record, Span value)
{
	record_add_varint(record, value.size + 1);
	MAKE_ROOM(record->bytes, record->room, record->size + value.size);
	memcpy(record->bytes + record->size, value.bytes, value.size);
	record->size += value.size;
}

static inline Span
record_span(const RecordWriter *record)
{
	return (Span){record->bytes, (uint32_t) record->size};
}

/* Reads the bytes of a value whose first varint, "head", was not 0. */
static inline Span
record_read_bytes(uint64_t head, const uint8_t **position, const uint8_t *end)
{
	Span value = {*position, (uint32_t) (head - 1)};

	if (UNLIKELY(head - 1 > (uint64_t) (end - *position)))
		fail_index("a row's value is cut short");
	*position += value.size;
	return value;
}

#endif
