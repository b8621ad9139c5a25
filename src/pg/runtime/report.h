/*
 * report.h
 *		Errors made from a Fault, and warnings that come once for each statement.
 */
#ifndef BITMAP_PG_REPORT_H
#define BITMAP_PG_REPORT_H

#include "access/xact.h"
#include "nodes/nodes.h"

#include "host.h"

/* Raises the error, unless "context" is one that asks for soft errors (PostgreSQL 16 and up). */
extern void report_fault(Node *context, const Fault *fault);

/*
 * Each warning keeps one of these in a static variable.  A statement is what the client sent, so a
 * loop or a trigger warns once in all.  A parallel worker warns separately.
 */
typedef struct Warning
{
	TimestampTz statement; /* when the last statement to be warned began */
} Warning;

static inline bool
warning_is_due(const Warning *warning)
{
	return warning->statement != GetCurrentStatementStartTimestamp();
}

/* The further arguments are those of ereport(). */
#define warn_once(warning, ...)                                                                    \
	do                                                                                             \
	{                                                                                              \
		if (warning_is_due(warning))                                                               \
		{                                                                                          \
			(warning)->statement = GetCurrentStatementStartTimestamp();                            \
			ereport(WARNING, __VA_ARGS__);                                                         \
		}                                                                                          \
	} while (0)

#endif
