/*
 * scan_value.h
 *		A set or filter that a custom scan evaluates before it reads any row.
 */
#ifndef BITMAP_PG_SCAN_VALUE_H
#define BITMAP_PG_SCAN_VALUE_H

#include "nodes/execnodes.h"

#include "core/set.h"

typedef struct ScanValue
{
	ExprState *expression;
	NullableDatum datum; /* its latest value */
	FmgrInfo call_site;  /* holds the cache of arg_source() */
	Source plain;
	Set set;
} ScanValue;

extern ScanValue *scan_value_create(Node *expression, PlanState *scan);

/* Both return NULL for a NULL.  The result lasts until the context is reset or the next call. */
extern Source *scan_value_source(ScanValue *value, ExprContext *context);
extern Set *scan_value_set(ScanValue *value, ExprContext *context);

#endif
