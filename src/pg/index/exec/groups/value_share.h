/*
 * value_share.h
 *		Divides a table's rows among a team by ranges of one column's values.
 *
 * Members that each read some of the segments meet the same groups, and must exchange them.  Where
 * finding the groups is most of the work, it is better for each to read all the segments, and keep
 * the rows of its own range.  A key that has the column, and compares it by its bytes, is then met
 * by one member alone.
 */
#ifndef BITMAP_PG_VALUE_SHARE_H
#define BITMAP_PG_VALUE_SHARE_H

#include "pg/index/exec/parallel/team.h"
#include "pg/index/exec/pipeline.h"

typedef struct ValueShare ValueShare;

/*
 * Every member calls it before it reads a row.  It returns NULL to all of them if the column's
 * values do not divide evenly, and they then claim segments as usual.
 */
extern ValueShare *value_share_start(Pipeline *pipeline, Team *team, RangesPlan plan);

extern int value_share_range_count(const ValueShare *share);

/* As pipeline_run(), for this member's rows.  It may be called only once. */
extern void value_share_run(ValueShare *share, Sink sink);

#endif
