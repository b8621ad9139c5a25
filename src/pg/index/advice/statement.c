/*
 * statement.c
 *		Mends a normalized text, guided by the errors of the server's own parser.
 *
 * pg_stat_statements writes $n for each constant, and the result is often not valid SQL:
 *
 * - The grammar wants a literal in "interval $1" and "extract($1 FROM t)".
 * - A constant had a type.  In "t > now() - $1" the parser infers the wrong one, and in
 *   "sum(CASE WHEN a THEN $1 END)" none that fits.
 * - An expression that is both selected and grouped by loses its constants in only one of the two
 *   places, or gets different numbers in each, and so no longer matches itself.
 *
 * Advice needs only the columns and the shape of a query, so any repair that is accepted will do.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "pg/index/advice/sandbox.h"
#include "pg/index/advice/statement.h"

/* An error of types is blamed on one of so many parameters, which the parser met last. */
#define SUSPECTS 12

typedef struct Parsing
{
	char *text;
	MemoryContext results;
	List *trees;
} Parsing;

typedef struct Guess
{
	int location; /* of the parameter in the text */
	Oid type;
} Guess;

/* One try at analyzing a statement, and how far it came. */
typedef struct Analysis
{
	Statement statement;
	ErrorData *error;
	int references; /* to columns and parameters */
	int parameters;
	int suspects[SUSPECTS]; /* their locations, as a ring */
} Analysis;

typedef struct Ungrouped
{
	int location;
	SelectStmt *select;
	Node *output;
} Ungrouped;

/* In bytes, as the locations of nodes are; -1 if it has none. */
static int
location_of_error(const ErrorData *error, const char *text)
{
	if (error->cursorpos <= 0)
		return -1;
	return pg_mbcharcliplen(text, (int) strlen(text), error->cursorpos - 1);
}

/* 0 if there is no $n at that place. */
static size_t
parameter_length(const char *text, int location)
{
	if (location < 0 || text[location] != '$' || !isdigit((unsigned char) text[location + 1]))
		return 0;
	return 1 + strspn(text + location + 1, "0123456789");
}

/* Only these are planned; the command around one, such as EXPLAIN or COPY, is ignored. */
static Node *
query_in(Node *tree)
{
	switch (tree ? nodeTag(tree) : T_Invalid)
	{
		case T_SelectStmt:
			((SelectStmt *) tree)->intoClause = NULL;
			return tree;
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
#if PG_VERSION_NUM >= 150000
		case T_MergeStmt:
#endif
			return tree;
		case T_CopyStmt:
			return query_in(((CopyStmt *) tree)->query);
		case T_CreateTableAsStmt:
			return query_in(((CreateTableAsStmt *) tree)->query);
		case T_DeclareCursorStmt:
			return query_in(((DeclareCursorStmt *) tree)->query);
		case T_ExplainStmt:
			return query_in(((ExplainStmt *) tree)->query);
		case T_PrepareStmt:
			return query_in(((PrepareStmt *) tree)->query);
		default:
			return NULL;
	}
}

static void
parse_text(void *context)
{
	Parsing *parsing = context;
	List *trees = raw_parser(parsing->text, RAW_PARSE_DEFAULT);

	MemoryContextSwitchTo(parsing->results);
	parsing->trees = copyObject(trees);
}

/* Turns the literals that stood in for parameters back, in place. */
static bool
restore_parameters(Node *node, void *text)
{
	StaticAssertStmt(sizeof(ParamRef) <= sizeof(A_Const), "a ParamRef must fit in an A_Const");
	if (!node)
		return false;
#if PG_VERSION_NUM >= 170000
	/* The path of a JSON_TABLE must stay a literal. */
	if (IsA(node, JsonTablePathSpec))
	{
		A_Const *path = castNode(A_Const, ((JsonTablePathSpec *) node)->string);

		if (parameter_length(text, path->location) > 0)
			path->val.sval.sval = pstrdup("$");
		return false;
	}
#endif
	if (!IsA(node, A_Const))
		return raw_expression_tree_walker(node, restore_parameters, text);

	int location = ((A_Const *) node)->location;

	if (parameter_length(text, location) > 0)
		*(ParamRef *) node =
			(ParamRef){.type = T_ParamRef,
					   .number = (int) strtol((char *) text + location + 1, NULL, 10),
					   .location = location};
	return false;
}

List *
parse_statements(const char *text, ErrorData **error)
{
	Parsing parsing = {pstrdup(text), CurrentMemoryContext, NIL};
	List *statements = NIL;
	ErrorData *failure;
	ListCell *cell;

	/* Where the grammar refuses $n, it gets a string of the same length, so that nothing moves. */
	for (*error = NULL; (failure = run_in_sandbox(parse_text, &parsing)) != NULL;)
	{
		int location = location_of_error(failure, text);
		size_t length = parameter_length(parsing.text, location);

		/* An error at a stand-in would quote it, and not the text. */
		if (parameter_length(text, location) == length)
			*error = failure;
		if (length == 0)
			return NIL;
		memset(parsing.text + location, ' ', length);
		parsing.text[location] = parsing.text[location + length - 1] = '\'';
		CHECK_FOR_INTERRUPTS();
	}
	*error = NULL;
	foreach (cell, parsing.trees)
	{
		Node *command = lfirst_node(RawStmt, cell)->stmt;
		Statement *statement = palloc(sizeof(Statement));

		*statement = (Statement){text, query_in(command), NIL, IsA(command, ExplainStmt)};
		restore_parameters(statement->tree, (char *) text);
		statements = lappend(statements, statement);
	}
	return statements;
}

static Node *
count_column(ParseState *state, ColumnRef *column)
{
	((Analysis *) state->p_ref_hook_state)->references++;
	return NULL;
}

static Param *
with_type(Param *parameter, Oid type)
{
	parameter->paramtype = type;
	parameter->paramtypmod = -1;
	parameter->paramcollid = get_typcollation(type);
	return parameter;
}

/* Each mention has a type of its own, as the constant had.  The latest guess holds. */
static Node *
make_parameter(ParseState *state, ParamRef *reference)
{
	Analysis *analysis = state->p_ref_hook_state;
	Param *parameter = makeNode(Param);
	Oid type = UNKNOWNOID;
	ListCell *cell;

	analysis->references++;
	analysis->suspects[analysis->parameters++ % SUSPECTS] = reference->location;
	foreach (cell, analysis->statement.guesses)
		if (((Guess *) lfirst(cell))->location == reference->location)
			type = ((Guess *) lfirst(cell))->type;
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = reference->number;
	parameter->location = reference->location;
	return (Node *) with_type(parameter, type);
}

static Node *
infer_type(ParseState *state, Param *parameter, Oid type, int32 typmod, int location)
{
	return parameter->paramtype == UNKNOWNOID ? (Node *) with_type(parameter, type) : NULL;
}

static Query *
analyze(Analysis *analysis)
{
	ParseState *state = make_parsestate(NULL);

	state->p_sourcetext = analysis->statement.text;
	state->p_ref_hook_state = analysis;
	state->p_pre_columnref_hook = count_column;
	state->p_paramref_hook = make_parameter;
	state->p_coerce_param_hook = infer_type;

	Query *query = transformStmt(state, copyObject(analysis->statement.tree));

	free_parsestate(state);
	return query;
}

Query *
analyze_statement(const Statement *statement)
{
	return analyze(&(Analysis){.statement = *statement});
}

static void
analyze_and_discard(void *analysis)
{
	analyze(analysis);
}

static Analysis
try_analysis(Statement statement)
{
	Analysis analysis = {.statement = statement};

	CHECK_FOR_INTERRUPTS();
	analysis.error = run_in_sandbox(analyze_and_discard, &analysis);
	return analysis;
}

static bool
is_error_of_types(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_UNDEFINED_FUNCTION ||
		   error->sqlerrcode == ERRCODE_AMBIGUOUS_FUNCTION ||
		   error->sqlerrcode == ERRCODE_DATATYPE_MISMATCH ||
		   error->sqlerrcode == ERRCODE_CANNOT_COERCE;
}

static bool
comes_further(const Analysis *next, const Analysis *last)
{
	return !next->error || next->references > last->references ||
		   (next->references == last->references && !is_error_of_types(next->error));
}

/* Looks for a type of one parameter with which the analysis comes further. */
static bool
guess_type(Analysis *analysis)
{
	static const Oid types[] = {INT4OID, INTERVALOID, TEXTOID, TIMESTAMPTZOID, BOOLOID};

	for (int age = 1; age <= Min(analysis->parameters, SUSPECTS); age++)
		for (size_t i = 0; i < lengthof(types); i++)
		{
			Statement statement = analysis->statement;
			Guess *guess = palloc(sizeof(Guess));

			*guess = (Guess){analysis->suspects[(analysis->parameters - age) % SUSPECTS], types[i]};
			statement.guesses = lappend(list_copy(statement.guesses), guess);

			Analysis next = try_analysis(statement);

			if (comes_further(&next, analysis))
			{
				*analysis = next;
				return true;
			}
		}
	return false;
}

static bool
has_column_at(Node *node, void *location)
{
	if (node && IsA(node, ColumnRef))
		return ((ColumnRef *) node)->location == *(int *) location;
	return node && raw_expression_tree_walker(node, has_column_at, location);
}

/* Finds the innermost output of a grouped query that has the column. */
static bool
find_ungrouped(Node *node, void *context)
{
	Ungrouped *found = context;
	ListCell *cell;

	if (node && IsA(node, SelectStmt) && ((SelectStmt *) node)->groupClause)
		foreach (cell, ((SelectStmt *) node)->targetList)
			if (has_column_at(lfirst(cell), &found->location))
			{
				found->select = (SelectStmt *) node;
				found->output = lfirst_node(ResTarget, cell)->val;
			}
	return node && raw_expression_tree_walker(node, find_ungrouped, context);
}

/* Groups also by the output that the parser complains of. */
static bool
regroup(Analysis *analysis)
{
	Ungrouped found = {.location = location_of_error(analysis->error, analysis->statement.text)};

	find_ungrouped(analysis->statement.tree, &found);
	if (!found.select || list_member(found.select->groupClause, found.output))
		return false;
	found.select->groupClause = lappend(found.select->groupClause, found.output);
	*analysis = try_analysis(analysis->statement);
	return true;
}

static bool
repair(Analysis *analysis)
{
	if (is_error_of_types(analysis->error))
		return guess_type(analysis);
	return analysis->error->sqlerrcode == ERRCODE_GROUPING_ERROR && analysis->parameters > 0 &&
		   regroup(analysis);
}

ErrorData *
complete_statement(Statement *statement)
{
	Analysis analysis = try_analysis(*statement);

	while (analysis.error)
		if (!repair(&analysis))
			return analysis.error;
	*statement = analysis.statement;
	return NULL;
}
