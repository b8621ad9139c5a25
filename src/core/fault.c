/*
 * fault.c
 *		Making errors.
 */
#include "core/fault.h"

#include <stdarg.h>
#include <stdio.h>

static void __attribute__((format(printf, 3, 0)))
describe(Fault *fault, FaultKind kind, const char *format, va_list arguments)
{
	fault->kind = kind;
	fault->hint[0] = '\0';
	(void) vsnprintf(fault->message, sizeof(fault->message), format, arguments);
}

void
fault_write(Fault *fault, FaultKind kind, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	describe(fault, kind, format, arguments);
	va_end(arguments);
}

void
fault_write_hint(Fault *fault, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(fault->hint, sizeof(fault->hint), format, arguments);
	va_end(arguments);
}

void
fail(FaultKind kind, const char *format, ...)
{
	Fault fault;
	va_list arguments;

	va_start(arguments, format);
	describe(&fault, kind, format, arguments);
	va_end(arguments);
	host_raise(&fault);
}

void
fail_damaged(const char *flaw)
{
	fail(FAULT_DAMAGED, "stored value is damaged: %s", flaw);
}
