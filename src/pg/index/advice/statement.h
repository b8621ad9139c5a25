/*
 * statement.h
 *		Turns a text into queries, even after pg_stat_statements has taken its constants out.
 */
#ifndef BITMAP_PG_STATEMENT_H
#define BITMAP_PG_STATEMENT_H

#include "nodes/parsenodes.h"

typedef struct Statement
{
	const char *text;
	Node *tree;    /* raw; NULL for a command that has no query in it */
	List *guesses; /* types for the parameters whose own the parser cannot infer */
	bool is_explained;
} Statement;

/* The text's statements, unless it sets "error". */
extern List *parse_statements(const char *text, ErrorData **error);

/* Fills in what normalizing has lost.  Returns the error if it still cannot be analyzed. */
extern ErrorData *complete_statement(Statement *statement);

/* Call it in the sandbox, and anew in each: the locks that keep a Query valid end there. */
extern Query *analyze_statement(const Statement *statement);

#endif
