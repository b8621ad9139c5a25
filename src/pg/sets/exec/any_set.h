/*
 * any_set.h
 *		Turns "key <@ ANY (sets)" into a test against the union of the sets.
 */
#ifndef BITMAP_PG_ANY_SET_H
#define BITMAP_PG_ANY_SET_H

#include "nodes/nodes.h"

/*
 * The new test is false in some cases where the old one is NULL, so it may stand only where the two
 * mean the same.  Any other expression is returned as it is.
 */
extern Node *against_one_set(Node *test);

#endif
