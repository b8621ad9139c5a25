/*
 * term_input.h
 *		The leaves of a term, for term.c.
 */
#ifndef BITMAP_PG_TERM_INPUT_H
#define BITMAP_PG_TERM_INPUT_H

#include "pg/index/exec/term.h"

/* For TERM_INPUT. */
extern Vector read_input(const Term *term, Items *items);

/* To the packed form of decimal.h, or back from it. */
extern Vector convert_numerics(Vector vector, Items *items, bool packs);
extern Vector packed_if_wanted(const Term *term, Vector vector, Items *items);

#endif
