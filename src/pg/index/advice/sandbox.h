/*
 * sandbox.h
 *		Parses and plans a text that is not trusted, without running any of it.
 */
#ifndef BITMAP_PG_SANDBOX_H
#define BITMAP_PG_SANDBOX_H

#include "nodes/parsenodes.h"

/*
 * Calls the action in a subtransaction, which is always rolled back and takes the action's memory,
 * locks and settings with it.  Returns the action's error, or NULL.  An error that is no fault of
 * the text, such as a cancel, is raised again.
 */
extern ErrorData *run_in_sandbox(void (*action)(void *), void *context);

/* Raises an error if a user has made an operator whose calls the sandbox could not refuse. */
extern void refuse_unguarded_operators(void);

/* A copy with a parameter for each call that the planner would evaluate and the sandbox forbids. */
extern Query *hide_forbidden_calls(Query *query);

#endif
