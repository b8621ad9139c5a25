/*
 * foreign.c
 *		The errors that every format gives, worded once.
 */
#include "formats/foreign.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool
foreign_refuse(const Foreign *input, size_t offset, const char *cause, ...)
{
	char text[sizeof(input->fault->message)];
	va_list arguments;

	va_start(arguments, cause);
	(void) vsnprintf(text, sizeof(text), cause, arguments);
	va_end(arguments);
	return fault_set(input->fault, FAULT_BYTES, "invalid %s data at offset %zu: %s", input->format,
					 offset, text);
}

bool
foreign_ends_at(const Foreign *input, size_t offset)
{
	size_t extra = input->size - offset;

	return extra == 0 || foreign_refuse(input, offset, "%zu %s the end of the set", extra,
										extra == 1 ? "byte follows" : "bytes follow");
}

bool
foreign_can_hold(Set *set, IdRange held, const char *kind, const char *name, int64_t *largest,
				 Fault *fault)
{
	*largest = -1;
	if (set->cardinality == 0)
		return true;

	IdRange bounds = set_bounds(set);

	if (bounds.first > bounds.last)
		fail_damaged("its members are out of order");
	*largest = bounds.last;
	if (bounds.first >= held.first && bounds.last <= held.last)
		return true;
	return fault_set(
		fault, FAULT_RANGE,
		"member %" PRId64 " is out of range for %s %s, which holds %" PRId64 " to %" PRId64,
		bounds.first < held.first ? bounds.first : bounds.last, kind, name, held.first, held.last);
}
