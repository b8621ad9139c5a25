/*
 * segment_model.h
 *		The naive model that segments are tested against: an array of rows in the order of their
 *		TIDs.
 *
 * Every value is a number.  In a column of bytes the number stands for a string that sorts as it
 * does.
 */
#ifndef BITMAP_TEST_SEGMENT_MODEL_H
#define BITMAP_TEST_SEGMENT_MODEL_H

#include "check.h"
#include "index/segment_builder.h"

/* A table has one column of each shape. */
typedef enum ModelColumn
{
	INTEGERS,
	STRINGS,
	INTEGER_LISTS,
	STRING_LISTS
} ModelColumn;

#define MODEL_COLUMNS (STRING_LISTS + 1)

extern const ColumnShape model_shapes[MODEL_COLUMNS];

typedef struct Value
{
	bool is_null;
	int64_t number; /* 0 for NULL */
} Value;

/* In a plain column it has one value, and is never NULL itself. */
typedef struct Cell
{
	bool is_null;
	uint32_t count;
	Value *values;
} Cell;

typedef struct Row
{
	Tid tid;
	Cell cells[MODEL_COLUMNS];
} Row;

typedef struct Table
{
	Row *rows;
	uint32_t count;
} Table;

/* A builder, and the segments that it has written. */
typedef struct Build
{
	SegmentBuilder builder;
	Segment *segments;
	size_t count;
	size_t room;
} Build;

/* Between 1 and "most" rows.  Each column has its own number, spread and order of values. */
extern Table table_random(uint32_t most);

extern void row_write(const Row *row, RecordWriter *record);

/* From none to all, and often different from one zone to the next. */
extern Word *marks_random(uint32_t rows);

extern Build *build_start(uint32_t row_limit, size_t memory_limit);
extern Segment *segment_of_table(Table table);

/*
 * A stream with room for one page, which it shows with junk behind it.  So ASan sees a read past
 * the slack, and a page that is used after the next fetch gives wrong answers.
 */
extern Stream *strict_stream(const uint8_t *bytes, uint32_t size);

extern uint8_t *stream_bytes(Stream *stream);

/* Checks that a string is the one that its number stands for. */
extern Value value_of_code(Column *column, uint32_t code);

static inline bool
same_value(Value a, Value b)
{
	return a.is_null == b.is_null && a.number == b.number;
}

#endif
