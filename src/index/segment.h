/*
 * segment.h
 *		A segment opened for reading: its columns, their dictionaries, and its rows' TIDs.
 *
 * Whatever the stream holds, nothing here reads out of bounds.  What is loaded on the way stays
 * allocated until the host frees it.
 */
#ifndef BITMAP_INDEX_SEGMENT_H
#define BITMAP_INDEX_SEGMENT_H

#include "index/marks.h"
#include "index/segment_format.h"

typedef struct Column
{
	Stream *stream;
	uint32_t rows;
	StoredColumn stored;
	uint32_t code_count; /* with NULL's, which is stored.value_count */
	Packed values;
	Packed codes;
	Packed lengths;
	Packed counts;
	Packed posting_ends;
	Packed packed_zones;

	/* These begin as stubs, so that they grow where the column is, whoever needs them first. */
	uint32_t *zones;
	bool has_zones;
	bool has_values;
	uint8_t *values_copy; /* of "values", once it is worth making */
	uint32_t values_read;
	uint8_t *scratch; /* for a value that crosses pages */
	size_t scratch_room;
	bool has_bytes;
	uint8_t *bytes;      /* all of the dictionary's, once it is worth copying */
	uint32_t page_turns; /* how often a value was on another page than the one before */
	uint32_t last_page;
} Column;

typedef struct Segment
{
	Stream *stream;
	uint32_t rows;
	StoredSegment stored;
	const ColumnShape *shapes;
	Column *columns[COLUMNS_MAX];
} Segment;

#define BLOCK_ROWS_MAX (1 << TID_OFFSET_BITS)

/* The rows of one table block. */
typedef struct BlockRows
{
	uint32_t block;
	uint32_t first;
	uint32_t end;
} BlockRows;

typedef struct TidMap
{
	uint32_t first_block;
	uint32_t block_count;
	uint32_t rows;
	uint32_t *block_rows;
	Packed blocks;
	Packed gaps;
	uint32_t *narrow_blocks; /* "blocks" read at once, unless they are too wide for that */
} TidMap;

extern void segment_open(Segment *segment, Stream *stream, const ColumnShape *shapes,
						 uint32_t column_count);
extern Column *segment_column(Segment *segment, uint32_t number);

static inline bool
code_is_null(const Column *column, uint32_t code)
{
	return code == column->stored.value_count;
}

/* Two codes for each zone of a plain column; one element for each of a multiple one. */
extern const uint32_t *column_zones(Column *column);

/* The value of a code that is not NULL's.  Bytes last until the segment is read again, and
 * may be read up to STREAM_SLACK past their end. */
extern int64_t column_integer(Column *column, uint32_t code);
extern Span column_bytes(Column *column, uint32_t code);

/* The mean size of the dictionary's values; 0 if they are integers. */
extern double column_mean_bytes(Column *column);

/* The same for many codes.  NULL's gives any integer. */
extern void column_integers(Column *column, const uint32_t *codes, uint32_t count, int64_t *out);

/*
 * The bytes of many codes, once "has_bytes" says that the dictionary is in memory.  They last as
 * long as the column.  NULL's code gives no bytes.
 */
extern void column_spans(Column *column, const uint32_t *codes, uint32_t count, Span *out);

/* The first code whose integer is not below "value", or the number of values. */
extern uint32_t column_integer_rank(Column *column, int64_t value);

/* tid_map.c */
extern void tid_map_open(TidMap *map, const Segment *segment);

static inline BlockRows
tid_map_block(const TidMap *map, uint32_t index)
{
	uint32_t above =
		map->narrow_blocks ? map->narrow_blocks[index] : (uint32_t) packed_get(&map->blocks, index);
	BlockRows block = {map->first_block + above, map->block_rows[index],
					   map->block_rows[index + 1]};

	if (UNLIKELY(block.end - block.first - 1 >= BLOCK_ROWS_MAX))
		fail_index("a segment's map has a block with an impossible number of rows");
	return block;
}

/* The offset of one of a block's rows.  They ascend with the rows. */
static inline uint32_t
tid_map_offset(const TidMap *map, BlockRows block, uint32_t row)
{
	uint32_t gap = map->gaps.width == 0 ? 0 : (uint32_t) packed_get(&map->gaps, row);

	return LESSER(gap + row - block.first, BLOCK_ROWS_MAX - 1) + 1;
}

/* The index, from "start" on, of the block that has a row. */
extern uint32_t tid_map_find_row(const TidMap *map, uint32_t row, uint32_t start);

/*
 * The marked rows of a block, and their offsets in it; returns how many.  Both arrays need room for
 * 1 << TID_OFFSET_BITS.
 */
extern uint32_t tid_map_offsets(const TidMap *map, BlockRows block, const Word *marks,
								uint32_t *rows, uint32_t *offsets);

/* The TIDs of some rows, which do not descend. */
extern void tid_map_tids(const TidMap *map, const uint32_t *rows, uint32_t count, Tid *out);

/* The TID of every row. */
extern Tid *segment_tids(const Segment *segment);

/* No row lies past this block. */
static inline uint64_t
segment_last_block(const Segment *segment)
{
	return segment->stored.first_block + LESSER(segment->stored.blocks.max, UINT32_MAX);
}

#endif
