/*
 * prune.h
 *		Lets a constant set prune a table's partitions.
 */
#ifndef BITMAP_PG_PRUNE_H
#define BITMAP_PG_PRUNE_H

#include "nodes/pathnodes.h"

/* What a test of membership should become, or NULL if it is best left alone. */
extern Expr *rewrite_for_pruning(const PlannerInfo *root, FuncExpr *call);

#endif
