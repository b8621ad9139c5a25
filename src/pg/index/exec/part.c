/*
 * part.c
 *		Turns a part's expressions into conditions and terms.
 */
#include "postgres.h"

#include "pg/index/exec/column.h"
#include "pg/index/exec/part.h"

static bool
make_aggregate(Part *part, List *items, int number, PlanState *node, PartRefusal *refused)
{
	PartAggregate *aggregate = &part->aggregates[number];
	List *filters = list_nth(items, PART_FILTERS);
	List *filter = list_nth(filters, number);
	ListCell *cell;

	*refused = (PartRefusal){PART_ARGUMENTS, number};
	foreach (cell, (List *) list_nth(list_nth(items, PART_ARGUMENTS), number))
		if (!(aggregate->arguments[aggregate->argument_count++] =
				  term_make(lfirst(cell), part->columns, node)))
			return false;
	while (!equal(list_nth(filters, aggregate->filter_owner), filter))
		aggregate->filter_owner++;
	if (!filter)
		return true;
	aggregate->filter = list_make1(condition_make(linitial(filter), part->columns, node));
	return linitial(aggregate->filter) != NULL;
}

Part *
part_make(List *items, const Columns *columns, PlanState *node, PartRefusal *refused)
{
	Part *part = palloc0(sizeof(Part));
	List *unnested = list_nth(items, PART_UNNESTED);
	List *keys = list_nth(items, PART_KEYS);
	int aggregate_count = list_length(list_nth(items, PART_ARGUMENTS));
	ListCell *cell;

	part->columns = columns;
	part->used_columns = column_mask((Node *) items);
	part->unnested = unnested ? referenced_column(linitial(unnested)) - ELEMENT_OF : NO_COLUMN;
	foreach (cell, (List *) list_nth(items, PART_CONDITIONS))
	{
		Condition *condition = condition_make(lfirst(cell), columns, node);

		*refused = (PartRefusal){PART_CONDITIONS, foreach_current_index(cell)};
		if (!condition)
			return NULL;
		if (!condition->sees_values && part->blind_conditions == list_length(part->conditions))
			part->blind_conditions++;
		part->conditions = lappend(part->conditions, condition);
	}
	foreach (cell, (List *) list_nth(items, PART_ELEMENT_CONDITIONS))
	{
		*refused = (PartRefusal){PART_ELEMENT_CONDITIONS, foreach_current_index(cell)};
		part->element_conditions =
			lappend(part->element_conditions, term_make(lfirst(cell), columns, node));
		if (!llast(part->element_conditions))
			return NULL;
	}
	part->keys = palloc(list_length(keys) * sizeof(Term *));
	foreach (cell, keys)
	{
		Term *key = part->keys[foreach_current_index(cell)] =
			term_make(lfirst(cell), columns, node);

		*refused = (PartRefusal){PART_KEYS, foreach_current_index(cell)};
		if (!key)
			return NULL;
	}
	part->aggregates = palloc0(aggregate_count * sizeof(PartAggregate));
	for (int i = 0; i < aggregate_count; i++)
		if (!make_aggregate(part, items, i, node, refused))
			return NULL;
	return part;
}
