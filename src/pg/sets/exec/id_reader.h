/*
 * id_reader.h
 *		Reads the rows whose id is in a set through a B-tree, in the order of the index.
 */
#ifndef BITMAP_PG_ID_READER_H
#define BITMAP_PG_ID_READER_H

#include "access/genam.h"
#include "nodes/execnodes.h"

#include "core/set.h"

/* One id has a search of its own, since a B-tree sets up one key faster than two. */
typedef struct IdSearch
{
	IndexScanDesc scan; /* begun when first needed */
	int key_count;
	ScanKeyData keys[2];
} IdSearch;

typedef struct IdReader
{
	ScanState *node;
	Relation index;
	int width;          /* of an id, in bytes */
	IdRange type_range; /* the ids that the column can hold */
	ScanDirection direction;
	bool ascends;   /* the ids ascend in that direction */
	uint64 gap_max; /* ids that are no further apart share a search */
	IdSearch for_id;
	IdSearch for_range;

	Set *set;
	bool walks;
	int64 from; /* the positions in the set of the members yet to be searched for */
	int64 to;
	int64 walk_end; /* the one of those two at which the walk under way ends */
	ExprContext *batch_context;
	const int64_t *batch; /* the members next in turn, ascending */
	int batch_count;

	IndexScanDesc scan; /* of the search under way, or NULL */
	bool has_gaps;      /* it may meet ids that are not members */
} IdReader;

extern void id_reader_init(IdReader *reader, ScanState *node, Oid index, ScanDirection direction);

/*
 * Narrows a range within "type_range" to the ids that the table has in it.  False if it has none.
 */
extern bool id_reader_clip(IdReader *reader, IdRange *range);

/* Reads the rows of the members at these positions, which count from 0; "to" is not included. */
extern void id_reader_start(IdReader *reader, Set *set, int64 from, int64 to, bool walks);

/* Puts the next row in the node's scan slot.  False at the end. */
extern bool id_reader_next(IdReader *reader);

extern void id_reader_end(IdReader *reader);

#endif
