/*
 * intersection.h
 *		The members that two sets have in common.  For algebra.c.
 */
#ifndef BITMAP_CORE_INTERSECTION_H
#define BITMAP_CORE_INTERSECTION_H

#include "core/writer.h"

/* Writes them; or, with no writer, counts them, and may stop once there are "enough". */
extern int64_t intersect(Set *left, Set *right, SetWriter *writer, int64_t enough);

#endif
