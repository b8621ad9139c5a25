/*
 * column.h
 *		How an expression in a BitmapAggregate plan refers to a column of the index.
 *
 * A Var would be taken for a column of the node's own scan tuple.  So a reference is the node that
 * stands for VALUE in a domain's constraint, which the executor reads from the expression context,
 * and the column's number is in its typmod.
 */
#ifndef BITMAP_PG_AGG_COLUMN_H
#define BITMAP_PG_AGG_COLUMN_H

#include "nodes/primnodes.h"

#include "index/record.h"

/* Added to a column's number, it means one element of that column. */
#define ELEMENT_OF COLUMNS_MAX

/* What columns_in() gives if it is not one number. */
#define NO_COLUMN (-1)
#define MANY_COLUMNS (-2)

/* A reference of the same type and collation as "source". */
extern Node *make_column_reference(int column, Node *source);

/* The column that an expression is, perhaps relabelled, or NO_COLUMN. */
extern int referenced_column(Node *node);

extern int columns_in(Node *node);

/* A bit for each column that it refers to, whole or by elements. */
extern uint32 column_mask(Node *node);

#endif
