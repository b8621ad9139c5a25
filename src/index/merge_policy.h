/*
 * merge_policy.h
 *		Decides which segments to merge next.
 */
#ifndef BITMAP_INDEX_MERGE_POLICY_H
#define BITMAP_INDEX_MERGE_POLICY_H

#include <stddef.h>
#include <stdint.h>

/*
 * The limit of a writer's merge, in the memory that building its sources took.  That grows with the
 * rows, their values and the distinct strings among them, much as the time of a merge does.
 */
#define WRITER_MERGE_MEMORY ((size_t) 3 << 20)

typedef enum MergeEffort
{
	MERGE_FOR_WRITER, /* several of like size, within WRITER_MERGE_MEMORY */
	MERGE_FOR_VACUUM, /* also small segments, and those with many dead rows */
	MERGE_ALL         /* whatever fits together, and whatever has a dead row */
} MergeEffort;

typedef struct SegmentWeight
{
	uint32_t rows;
	uint32_t dead_rows;
	uint32_t memory; /* that building it took */
	uint32_t number; /* the caller's; a lower one is an older segment */
} SegmentWeight;

typedef struct MergeLimits
{
	uint32_t rows;
	size_t memory;
} MergeLimits;

/* Moves the chosen segments to the front and returns how many they are; 0 for nothing to do. */
extern uint32_t choose_merge(SegmentWeight *segments, uint32_t count, MergeLimits limits,
							 MergeEffort effort);

#endif
