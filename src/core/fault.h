/*
 * fault.h
 *		Making errors: to return from a parser or validator, or to raise at once.
 */
#ifndef BITMAP_CORE_FAULT_H
#define BITMAP_CORE_FAULT_H

#include "host.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1), cold))

/* How much of a user's text an error quotes: enough to find it by, and it fits a Fault. */
#define FAULT_QUOTE_BYTES 60

/* Both return false, so that a parser can "return fault_set(...)".  The hint comes second. */
extern bool fault_set(Fault *fault, FaultKind kind, const char *format, ...) PRINTF_LIKE(3);
extern bool fault_hint(Fault *fault, const char *format, ...) PRINTF_LIKE(2);

extern _Noreturn void fail(FaultKind kind, const char *format, ...) PRINTF_LIKE(2);
extern _Noreturn void fail_damaged(const char *flaw) __attribute__((cold));

#endif
