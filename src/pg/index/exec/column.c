/*
 * column.c
 *		Makes and finds references to an index's columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"

#include "pg/index/exec/column.h"

Node *
make_column_reference(int column, Node *source)
{
	CoerceToDomainValue *reference = makeNode(CoerceToDomainValue);

	reference->typeId = exprType(source);
	reference->typeMod = column;
	reference->collation = exprCollation(source);
	reference->location = -1;
	return (Node *) reference;
}

int
referenced_column(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return IsA(node, CoerceToDomainValue) ? ((CoerceToDomainValue *) node)->typeMod : NO_COLUMN;
}

static bool
collect_references(Node *node, void *found)
{
	if (node && IsA(node, CoerceToDomainValue))
		*(uint64 *) found |= UINT64_C(1) << referenced_column(node);
	return expression_tree_walker(node, collect_references, found);
}

int
columns_in(Node *node)
{
	uint64 found = 0;

	collect_references(node, &found);
	if (found == 0)
		return NO_COLUMN;
	return (found & (found - 1)) == 0 ? pg_rightmost_one_pos64(found) : MANY_COLUMNS;
}

uint32
column_mask(Node *node)
{
	uint64 found = 0;

	collect_references(node, &found);
	return (uint32) (found | found >> ELEMENT_OF);
}
