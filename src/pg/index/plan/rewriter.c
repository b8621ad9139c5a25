/*
 * rewriter.c
 *		Finds each part of an expression among the index's columns, or a lookup's.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "pg/index/plan/rewriter.h"
#include "pg/runtime/memory.h"

static Node *rewrite(Node *node, void *context);

Node *
give_up(Rewriter *rewriter, const char *reason, void *node)
{
	refuse(rewriter->refusal, reason, node);
	rewriter->failed = true;
	return makeBoolConst(false, true);
}

/* A column above an outer join, or in a grouping set, is marked as one that may be made NULL. */
static bool
is_same_value(const PlannerInfo *root, Node *node, Node *column)
{
	if (!column || nodeTag(node) != nodeTag(column))
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno == ((Var *) column)->varno &&
			   ((Var *) node)->varattno == ((Var *) column)->varattno;
	if (IsA(node, PlaceHolderVar))
		return ((PlaceHolderVar *) node)->phid == ((PlaceHolderVar *) column)->phid;
#if PG_VERSION_NUM >= 160000
	Relids nulling = bms_del_members(bms_add_range(NULL, 1, list_length(root->parse->rtable)),
									 root->all_baserels);

	node = remove_nulling_relids(node, nulling, NULL);
	column = remove_nulling_relids(column, nulling, NULL);
#endif
	return equal(node, column);
}

int
position_of(const PlannerInfo *root, Node *node, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
		if (is_same_value(root, node, lfirst(cell)))
			return foreach_current_index(cell);
	return NO_POSITION;
}

static Node *
variable_for(Node *expression, int input)
{
	return (Node *) makeVar(INDEX_VAR, (AttrNumber) (input + 1), exprType(expression),
							exprTypmod(expression), exprCollation(expression), 0);
}

/* An input is known to the plan by the first expression that is met for it. */
static Node *
use_input(Rewriter *rewriter, Node *expression, InputPlan plan)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, rewriter->input_plans)
		if (memcmp(lfirst(cell), &plan, sizeof(plan)) == 0)
			return variable_for(expression, foreach_current_index(cell));
	rewriter->input_plans = lappend(rewriter->input_plans, COPY_OF(&plan));
	match->inputs = lappend(match->inputs, expression);
	return variable_for(expression, list_length(match->inputs) - 1);
}

static int
add_column(Rewriter *rewriter, int number)
{
	RowsPlan *plan = &rewriter->match->plan;

	if (plan->column_count == COLUMNS_MAX)
	{
		rewriter->is_crowded = rewriter->failed = true;
		return 0;
	}
	plan->model.numbers[plan->column_count] = (int8) number;
	return plan->column_count++;
}

/* The node's number for a column of the model index.  One of jsonb may have several. */
static int
use_column(Rewriter *rewriter, int number)
{
	const RowsPlan *plan = &rewriter->match->plan;

	for (int i = 0; i < plan->column_count; i++)
		if (plan->model.numbers[i] == number)
			return i;
	return add_column(rewriter, number);
}

/* An indexed expression need not be NULL where an outer join makes its columns so. */
static int
find_in_index(const Match *match, Node *node)
{
	if (IsA(node, List) || (match->request.route->gives_entries && !IsA(node, Var)))
		return NO_POSITION;
	return position_of(match->request.root, node, match->model->columns);
}

static ColumnKind
kind_in_index(const Match *match, int number)
{
	return number == NO_POSITION ? COLUMN_PLAIN : match->model->types.types[number].kind;
}

/* NULL unless the expression is a column of jsonb keys, or takes a constant path from one. */
static Node *
use_field(Rewriter *rewriter, Node *expression)
{
	Match *match = rewriter->match;
	Node *column = expression;
	int steps = 0;

	for (; column && find_in_index(match, column) == NO_POSITION; steps++)
		column = rewriter->takes_paths ? field_parent(column) : NULL;
	if (!column || kind_in_index(match, find_in_index(match, column)) != COLUMN_JSON)
		return NULL;

	int input = position_of(match->request.root, expression, match->inputs);

	if (input != NO_POSITION)
		return variable_for(expression, input);
	return use_input(rewriter, expression,
					 (InputPlan){.kind = INPUT_COLUMN,
								 .source = add_column(rewriter, find_in_index(match, column)),
								 .position = steps});
}

/* The index has no positions, so a tsvector is searched there and read from the table. */
static Node *
use_words(Rewriter *rewriter, Node *expression, int number)
{
	Match *match = rewriter->match;
	Node *column = list_nth(match->model->columns, number);

	match->table_columns = list_append_unique(match->table_columns, column);
	return use_input(rewriter, expression,
					 (InputPlan){INPUT_TABLE, use_column(rewriter, number),
								 position_of(match->request.root, column, match->table_columns),
								 true});
}

/* The name and the value of a member are two inputs of one column. */
static Node *
use_member(Rewriter *rewriter, int number, Var *part)
{
	int column = NO_COLUMN;
	ListCell *cell;

	foreach (cell, rewriter->input_plans)
		if (((InputPlan *) lfirst(cell))->kind == INPUT_ELEMENT)
			column = ((InputPlan *) lfirst(cell))->source;
	return use_input(
		rewriter, (Node *) part,
		(InputPlan){.kind = INPUT_ELEMENT,
					.source = column == NO_COLUMN ? add_column(rewriter, number) : column,
					.position = part->varattno});
}

Node *
use_elements(Rewriter *rewriter, FuncExpr *call, Node *expression)
{
	Match *match = rewriter->match;
	Node *list = linitial(call->args);

	while (IsA(list, RelabelType))
		list = (Node *) ((RelabelType *) list)->arg;

	int number = find_in_index(match, list);

	if (number == NO_POSITION && IsA(list, Var))
		return give_up(rewriter, "%s is not in the index", list);

	ColumnKind kind = kind_in_index(match, number);
	bool is_members = gives_members((Node *) call);

	if (is_members && kind != COLUMN_JSON)
		return give_up(rewriter, "%s is not of a column that is indexed by its keys", call);
	if (!is_members &&
		((kind != COLUMN_ARRAY && kind != COLUMN_BITMAP) || call->funcresulttype == RECORDOID))
		return give_up(rewriter, "%s is not of an array or bitmap column", call);
	if (match->request.route->gives_entries)
		return give_up(rewriter, "%s is on the nullable side of a join", call);
	if (is_members)
		return use_member(rewriter, number, (Var *) expression);
	return use_input(
		rewriter, expression,
		(InputPlan){.kind = INPUT_ELEMENT, .source = use_column(rewriter, number), .position = 0});
}

static Node *
rewrite_unnest_in_list(Rewriter *rewriter, FuncExpr *call)
{
	Node *element = use_elements(rewriter, call, (Node *) call);

	if (rewriter->unnest || (rewriter->element && !equal(element, rewriter->element)))
		return give_up(rewriter, "%s is a second unnest", call);
	return rewriter->element = element;
}

/* NULL unless the Var or placeholder comes from a lookup. */
static Node *
rewrite_lookup_column(Rewriter *rewriter, Node *node)
{
	const PlannerInfo *root = rewriter->match->request.root;
	ListCell *cell;

	foreach (cell, rewriter->lookups)
	{
		MatchedStep *lookup = lfirst(cell);
		List *given = lookup->route->other->reltarget->exprs;
		int found = position_of(root, node, given);

		if (found == NO_POSITION)
			continue;

		/* Until the keys are put before them, the entries are only the columns. */
		int position = position_of(root, node, lookup->entries);

		if (position == NO_POSITION)
		{
			position = list_length(lookup->entries);
			lookup->entries = lappend(lookup->entries, list_nth(given, found));
		}
		if (get_typlen(exprType(node)) == -2)
			return give_up(rewriter, "%s has a type that cannot be kept", node);
		return use_input(rewriter, node,
						 (InputPlan){.kind = INPUT_LOOKUP,
									 .source = foreach_current_index(cell),
									 .position = position});
	}
	return NULL;
}

static Node *
rewrite_variable(Rewriter *rewriter, Node *node)
{
	const Request *request = &rewriter->match->request;
	const Route *unnest = rewriter->unnest;
	Node *input = rewrite_lookup_column(rewriter, node);

	if (input)
		return input;
	if (IsA(node, Var) && unnest && (Index) ((Var *) node)->varno == unnest->other->relid &&
		(gives_members((Node *) unnest->unnest)
			 ? ((Var *) node)->varattno > 0
			 : ((Var *) node)->varattno == 1 && exprType(node) == unnest->unnest->funcresulttype))
		return use_elements(rewriter, unnest->unnest, node);

	/*
	 * A placeholder of a join's nullable side is among its lookup's columns, and was found above.
	 * Any other is never made NULL, unless a join gives entries without rows.
	 */
	if (IsA(node, PlaceHolderVar) && request->for_aggregate && !request->route->gives_entries)
		return rewrite((Node *) ((PlaceHolderVar *) node)->phexpr, rewriter);
	return give_up(rewriter, "%s is not in the index", node);
}

/* Its result for the same values is then the same, even if the subquery is volatile. */
static bool
is_hashed_once(Node *node)
{
	ListCell *cell;

	if (IsA(node, SubPlan))
		return ((SubPlan *) node)->args == NIL && ((SubPlan *) node)->useHashTable;
	foreach (cell, ((AlternativeSubPlan *) node)->subplans)
		if (!is_hashed_once(lfirst(cell)))
			return false;
	return true;
}

static Node *
rewrite(Node *node, void *context)
{
	Rewriter *rewriter = context;
	Match *match = rewriter->match;

	if (!node || rewriter->failed)
		return node;

	int number = find_in_index(match, node);
	Node *field = use_field(rewriter, node);

	if (field)
		return field;
	if (kind_in_index(match, number) == COLUMN_WORDS)
		return use_words(rewriter, node, number);
	if (number != NO_POSITION)
		return use_input(rewriter, node,
						 (InputPlan){.kind = INPUT_COLUMN,
									 .source = use_column(rewriter, number),
									 .position = 0});
	if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		return rewrite_variable(rewriter, node);
	if (IsA(node, CurrentOfExpr))
		return give_up(rewriter, "%s is not in the index", node);
	if ((IsA(node, SubPlan) || IsA(node, AlternativeSubPlan)) && !is_hashed_once(node))
		return give_up(rewriter, "a subquery runs for each row", NULL);
	if (is_unnest(node))
		return rewrite_unnest_in_list(rewriter, (FuncExpr *) node);
	if ((IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		(IsA(node, OpExpr) && ((OpExpr *) node)->opretset))
		return give_up(rewriter, "%s returns a set", node);
	return expression_tree_mutator(node, rewrite, context);
}

Node *
rewrite_whole(Rewriter *rewriter, void *expression)
{
	if (contain_volatile_functions(expression))
		return give_up(rewriter, "%s is volatile", expression);
	return rewrite(expression, rewriter);
}

/* If the index lacks a NOT NULL column, or has only its elements, the table can be asked. */
static Node *
rewrite_counted(Rewriter *rewriter, Var *column)
{
	Match *match = rewriter->match;
	int number = find_in_index(match, (Node *) column);
	ColumnKind kind = kind_in_index(match, number);

	if (number != NO_POSITION && (kind == COLUMN_PLAIN || kind_is_document(kind)))
		return rewrite((Node *) column, rewriter);
	if (number != NO_POSITION)
		return give_up(rewriter, "%s is needed as a whole", column);
	if (position_of(match->request.root, (Node *) column, match->table_columns) == NO_POSITION)
		match->table_columns =
			lappend(match->table_columns, makeVar(column->varno, column->varattno, column->vartype,
												  column->vartypmod, column->varcollid, 0));
	return use_input(rewriter, (Node *) column,
					 (InputPlan){.kind = INPUT_TABLE,
								 .source = 0,
								 .position = position_of(match->request.root, (Node *) column,
														 match->table_columns)});
}

void
rewrite_outputs(Rewriter *rewriter)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, match->request.outputs)
	{
		Node *output = lfirst(cell);

		if (bms_is_member(foreach_current_index(cell), match->request.counted))
			output = rewrite_counted(rewriter, (Var *) output);
		else if (bms_is_member(foreach_current_index(cell), match->request.unnested))
			output = use_elements(rewriter, (FuncExpr *) output, output);
		else
			output = rewrite_whole(rewriter, output);
		match->outputs = lappend(match->outputs, output);
	}
	if (match->request.unnested && (rewriter->unnest || rewriter->element))
		give_up(rewriter, "an aggregate of a bitmap's members is beside an unnest", NULL);
}

static Node *
to_inputs(Node *node, void *context)
{
	const Match *match = context;
	int input = !node || IsA(node, List) ? NO_POSITION
										 : position_of(match->request.root, node, match->inputs);

	if (input != NO_POSITION)
		return variable_for(node, input);
	return expression_tree_mutator(node, to_inputs, context);
}

Node *
in_terms_of_inputs(Match *match, Node *expression)
{
	return to_inputs(expression, match);
}

static Node *
to_query(Node *node, void *inputs)
{
	if (node && IsA(node, Var))
		return copyObject(list_nth(inputs, ((Var *) node)->varattno - 1));
	return expression_tree_mutator(node, to_query, inputs);
}

List *
in_terms_of_query(const Match *match, List *expressions)
{
	return (List *) to_query((Node *) expressions, match->inputs);
}
