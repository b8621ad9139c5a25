/*
 * shrink.h
 *		Gives an index's free pages back to the system.
 */
#ifndef BITMAP_PG_SHRINK_H
#define BITMAP_PG_SHRINK_H

#include "pg/index/storage/upkeep.h"

/* Does nothing unless enough pages are free.  The file is cut only if nobody else is using it. */
extern void shrink_file(const BitmapIndex *index, MergeEffort effort);

#endif
