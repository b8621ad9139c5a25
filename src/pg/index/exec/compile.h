/*
 * compile.h
 *		Turns expressions into terms.
 *
 * They return NULL for an expression that needs an array or bitmap column as a whole, since the
 * index has only its elements.  The planner has made sure that a plan has no such expression.
 */
#ifndef BITMAP_PG_COMPILE_H
#define BITMAP_PG_COMPILE_H

#include "nodes/parsenodes.h"

#include "pg/index/exec/term.h"

/* With "packed", a numeric result comes in its packed form. */
extern Term *compile_value(Scope *scope, Node *expression, bool packed);

/* For a condition, which is best done by searches where it can be. */
extern Term *compile_condition(Scope *scope, Node *expression);

/* A search whose argument is known already, and TERM_AND, TERM_OR or TERM_NOT of other terms. */
extern Term *term_of_search(const Scope *scope, Search *search);
extern Term *term_of_logic(TermKind kind, List *arguments);

/* Checks the right to call a function that is stood in for, as the executor would. */
extern void require_execute(Oid function, ObjectType type);

#endif
