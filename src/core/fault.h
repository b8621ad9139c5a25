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

extern void fault_write(Fault *fault, FaultKind kind, const char *format, ...) PRINTF_LIKE(3);
extern void fault_write_hint(Fault *fault, const char *format, ...) PRINTF_LIKE(2);

/*
 * Both are false, so that a parser can "return fault_set(...)", and macros, so that the compiler
 * knows it.  The hint comes second.
 */
#define fault_set(...) (fault_write(__VA_ARGS__), fault_verdict())
#define fault_hint(...) (fault_write_hint(__VA_ARGS__), fault_verdict())

/* Unlike a constant, this may be left unused without a warning. */
static inline bool
fault_verdict(void)
{
	return false;
}

extern _Noreturn void fail(FaultKind kind, const char *format, ...) PRINTF_LIKE(2);
extern _Noreturn void fail_damaged(const char *flaw) __attribute__((cold));

#endif
