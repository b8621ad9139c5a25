/*
 * foreign.h
 *		What other programs' formats have in common: how their bytes, and members that they cannot
 *		hold, are refused.
 */
#ifndef BITMAP_FORMATS_FOREIGN_H
#define BITMAP_FORMATS_FOREIGN_H

#include "core/set.h"

/* Untrusted bytes, the name of the format they are said to be in, and where an error goes. */
typedef struct Foreign
{
	const uint8_t *bytes;
	size_t size;
	const char *format;
	Fault *fault;
} Foreign;

/* Returns false, like fault_set(). */
extern bool foreign_refuse(const Foreign *input, size_t offset, const char *cause, ...)
	PRINTF_LIKE(3);

/* Are there "length" bytes at "offset", which is within the input?  "Part" names them. */
static inline bool
foreign_has(const Foreign *input, size_t offset, uint64_t length, const char *part)
{
	if (LIKELY(length <= input->size - offset))
		return true;
	foreign_refuse(input, offset, "it ends within %s, which takes %llu bytes where %zu are left",
				   part, (unsigned long long) length, input->size - offset);
	return false;
}

/* Does the input end at "offset", which is within it? */
extern bool foreign_ends_at(const Foreign *input, size_t offset);

/*
 * Finds the largest member, or -1 for the empty set.  If a member is outside "held", the error
 * names it, and what cannot hold it by "kind" and "name": format redis, type bit varying.
 */
extern bool foreign_can_hold(Set *set, IdRange held, const char *kind, const char *name,
							 int64_t *largest, Fault *fault);

#endif
