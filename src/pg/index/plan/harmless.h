/*
 * harmless.h
 *		Recognizes expressions that raise no error, and so may be evaluated for fewer rows or more.
 */
#ifndef BITMAP_PG_HARMLESS_H
#define BITMAP_PG_HARMLESS_H

#include "nodes/pathnodes.h"

/* When in doubt it says no. */
extern bool cannot_fail(Node *expression);

/* The same of only those parts of a condition that have no column. */
extern bool arguments_cannot_fail(PlannerInfo *root, Node *condition);

#endif
