/*
 * coalesce.h
 *		Turns a comparison of COALESCE into searches of its columns.
 */
#ifndef BITMAP_PG_COALESCE_H
#define BITMAP_PG_COALESCE_H

#include "pg/index/exec/scope.h"

/* The condition is in the executor's terms.  It is returned as it is if nothing can be gained. */
extern Node *with_coalesce_searched(const Scope *scope, Node *condition);

#endif
