/*
 * verify.h
 *		Checks an index against itself and against its table.
 */
#ifndef BITMAP_PG_VERIFY_H
#define BITMAP_PG_VERIFY_H

#include "utils/relcache.h"

/* Raises an error at the first fault.  It blocks no writer. */
extern void verify_index(Relation heap, Relation rel);

#endif
