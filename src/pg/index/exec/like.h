/*
 * like.h
 *		A kernel for LIKE with a pattern of plain text and percent signs.
 */
#ifndef BITMAP_PG_LIKE_H
#define BITMAP_PG_LIKE_H

#include "pg/index/exec/arithmetic.h"

/* The kernel's "what" is the result for a text that matches. */
extern bool match_pattern(const Kernel *kernel, Operands operands, Datum *out);

#endif
