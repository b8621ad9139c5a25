/*
 * code_set.h
 *		A set of a column's codes, as ranges: what a condition comes to in one segment.
 */
#ifndef BITMAP_INDEX_CODE_SET_H
#define BITMAP_INDEX_CODE_SET_H

#include "core/set.h"
#include "index/segment.h"

typedef struct CodeRange
{
	uint32_t first;
	uint32_t end;
} CodeRange;

/* Start one as all zeros.  The ranges ascend, and neither touch nor are empty. */
typedef struct CodeSet
{
	CodeRange *ranges;
	size_t count;
	size_t room;
} CodeSet;

/* In any order.  Start one as all zeros. */
typedef struct CodeRanges
{
	CodeRange *items;
	size_t count;
	size_t room;
} CodeRanges;

static inline uint32_t
code_range_size(CodeRange range)
{
	return range.end - range.first;
}

static inline bool
code_range_has(CodeRange range, uint32_t code)
{
	return code - range.first < code_range_size(range);
}

extern void code_ranges_add(CodeRanges *ranges, CodeRange range);

/* Their union.  It sorts them. */
extern CodeSet code_set_of_ranges(CodeRange *ranges, size_t count);

/* "first" is not below that of any range added before.  The range may be empty. */
extern void code_set_add(CodeSet *set, uint32_t first, uint32_t end);

extern CodeSet code_set_of_range(uint32_t first, uint32_t end);

/* The codes below "end" that the set does not have. */
extern CodeSet code_set_complement(CodeSet set, uint32_t end);

/* The first range that ends after a code, or NULL. */
static inline const CodeRange *
code_set_reaching(CodeSet set, uint32_t code)
{
	size_t low = 0;

	for (size_t high = set.count; low < high;)
		if (set.ranges[(low + high) / 2].end <= code)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	return low < set.count ? &set.ranges[low] : NULL;
}

extern CodeSet code_set_intersection(CodeSet a, CodeSet b);

/* The codes of an integer column whose values are members. */
extern CodeSet code_set_of_members(Column *column, Set *members);

#endif
