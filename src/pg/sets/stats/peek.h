/*
 * peek.h
 *		Looks up, for an estimate, the stored sets that a query is going to read.
 */
#ifndef BITMAP_PG_PEEK_H
#define BITMAP_PG_PEEK_H

#include "nodes/pathnodes.h"

/*
 * The column's values, as Consts that may be toasted, in the rows that pass its table's own
 * conditions.  NIL unless those are few and can be read at no risk.
 */
extern List *peek_column(PlannerInfo *root, const Var *column);

/* What an uncorrelated subquery selects, and at which level; NULL for any other expression. */
extern Node *subquery_result(PlannerInfo *root, const Node *node, PlannerInfo **level);

/* The expression's probable value, if it is a constant or a subquery for one row; else NULL. */
extern Const *peek_value(PlannerInfo *root, Node *node);

#endif
