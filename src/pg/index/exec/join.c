/*
 * join.c
 *		Finds the entries of items, and gives what the type of join asks for.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "index/narrow.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/condition.h"
#include "pg/index/exec/join.h"

/* Finding a value in a dictionary takes as long as looking so many up in a hash table. */
#define PROBES_PER_SEARCH 32

/* Items of one batch with their entries, as they are gathered for the next step. */
typedef struct Pairs
{
	LookupJoin *join;
	Items *items;
	uint32 count;
	uint32 *picks;
	uint32 *entries;
	uint32 *matches; /* by item: an entry that it matched, or NO_ENTRY */
	ItemsVisitor *visit;
	void *context;
} Pairs;

static void
look_up(LookupJoin *join, Items *items, uint32 *entries)
{
	MemoryContext caller = MemoryContextSwitchTo(items->scope->batch_memory);

	lookup_table_find(&join->table, field_values(join->keys, items), items->count, entries);
	MemoryContextSwitchTo(caller);
}

static bool
has_quick_keys(const LookupJoin *join)
{
	return (join->table.is_set || join->table.integer_entries) &&
		   ((Term *) linitial(join->keys))->kind == TERM_INPUT;
}

static void
look_up_new_classes(LookupJoin *join, Items *items, const uint32 *classes)
{
	uint32 *known = join->known_entries;
	uint32 *picks = items_buffer(items);
	uint32 *entries = items_buffer(items);
	uint32 count = 0;
	Items missing;

	for (uint32 i = 0; i < items->count; i++)
	{
		picks[count] = i;
		count += known[classes[i]] == 0;
		known[classes[i]] += known[classes[i]] == 0;
	}
	if (count == 0)
		return;
	items_pick(&missing, items, picks, count);
	look_up(join, &missing, entries);
	items_end(&missing);
	for (uint32 i = 0; i < count; i++)
		known[classes[picks[i]]] = entries[i] + 1;
}

static void
find_entries(LookupAccess *access, Items *items, uint32 *entries)
{
	LookupJoin *join = (LookupJoin *) access;
	Scope *scope = items->scope;

	if (join->segment_number != scope->segment_number)
	{
		uint32 classes = join->key_input ? input_class_count(join->key_input, scope) : 0;

		join->known_entries =
			classes > 0 && classes / 8 <= scope->marked && !has_quick_keys(join)
				? MemoryContextAllocZero(scope->segment_memory, classes * sizeof(uint32))
				: NULL;
		join->segment_number = scope->segment_number;
	}
	if (!join->known_entries)
	{
		look_up(join, items, entries);
		return;
	}

	const uint32 *classes = input_classes(join->key_input, items);

	look_up_new_classes(join, items, classes);
	for (uint32 i = 0; i < items->count; i++)
		entries[i] = join->known_entries[classes[i]] - 1;
}

static void
describe_table(LookupJoin *join, List *entries)
{
	LookupTable *table = &join->table;
	int key_count = list_length(join->keys);
	ListCell *cell;

	table->layout = (KeyLayout){key_count, palloc(key_count * sizeof(KeyField))};
	table->column_count = list_length(entries) - key_count;
	table->columns = palloc0(table->column_count * sizeof(LookupColumn));
	foreach (cell, entries)
	{
		int position = foreach_current_index(cell);
		Oid type = exprType((Node *) lfirst_node(TargetEntry, cell)->expr);

		if (position >= key_count)
		{
			table->columns[position - key_count].field = key_field(type, InvalidOid, InvalidOid);
			continue;
		}

		/* The two sides' integers may differ in width. */
		table->of_integers = type_is_integer(getBaseType(type));
		table->layout.fields[position] =
			key_field(table->of_integers ? INT8OID : type, InvalidOid, InvalidOid);
	}
	table->of_integers &= key_count == 1;
	table->needs_entries = (join->gives & GIVES_ENTRIES) != 0;
	table->needs_repeats =
		table->needs_entries || (join->gives & GIVES_PAIRS) != 0 || table->column_count > 0;
	lookup_table_init(table);
}

LookupJoin *
join_make(Scope *scope, int number, const StepPlan *plan, List *expressions, List *entries)
{
	LookupJoin *join = palloc0(sizeof(LookupJoin));
	List *keys = list_truncate(list_copy(expressions), plan->key_count);
	ListCell *cell;
	int only;

	join->access = (LookupAccess){&join->table, find_entries};
	join->number = number;
	join->gives = plan->gives;
	join->key_needs = needs_of(scope, (Node *) keys);
	if (bms_get_singleton_member(inputs_in((Node *) keys), &only) &&
		scope->inputs[only].plan.kind != INPUT_TABLE && (join->key_needs & NEEDS_ROWS) == 0)
		join->key_input = &scope->inputs[only];
	for (Input *input = scope->inputs; input < scope->inputs + scope->input_count; input++)
		if (input->plan.kind == INPUT_LOOKUP && input->plan.source == number)
			input->needs = join->key_needs;
	foreach (cell, expressions)
		if (foreach_current_index(cell) < plan->key_count)
			join->keys = lappend(join->keys, compile_value(scope, lfirst(cell), false));
		else
			join->conditions = lappend(join->conditions, compile_value(scope, lfirst(cell), false));
	describe_table(join, entries);
	scope->lookups[number] = &join->access;
	return join;
}

void
join_forget_matches(LookupJoin *join)
{
	if ((join->gives & GIVES_ENTRIES) == 0)
		return;
	if (join->matched)
		pfree(join->matched);
	join->matched = NULL;
	join->matched = MemoryContextAllocExtended(join->table.lasting, join->table.entry_count,
											   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

bool
join_is_condition(const LookupJoin *join)
{
	return !join->conditions && (join->gives & GIVES_ENTRIES) == 0 &&
		   !(join->table.has_repeats && (join->gives & GIVES_PAIRS));
}

bool
join_is_blind(const LookupJoin *join)
{
	ListCell *cell;

	foreach (cell, join->keys)
	{
		const Input *input = term_input(lfirst(cell));

		if (!input || input->plan.kind != INPUT_COLUMN)
			return false;
	}
	return true;
}

static bool
keeps_matched(const LookupJoin *join)
{
	return (join->gives & (GIVES_PAIRS | GIVES_MATCHED_ROWS)) != 0;
}

static bool
keeps_unmatched(const LookupJoin *join)
{
	return (join->gives & GIVES_UNMATCHED_ROWS) != 0;
}

static Vector
test_rows(void *context, Items *items)
{
	const LookupJoin *join = context;
	const uint32 *entries = items_axis(items, AXIS_OF_LOOKUP(join->number));
	Datum *kept = items_buffer(items);
	bool if_matched = keeps_matched(join);
	bool if_unmatched = keeps_unmatched(join);

	for (uint32 i = 0; i < items->count; i++)
		kept[i] =
			(if_matched & (entries[i] >= FIRST_ENTRY)) | (if_unmatched & (entries[i] == NO_ENTRY));
	return (Vector){kept, NULL};
}

/* A cast without a function does not promise that every value has one of the other type. */
static bool
have_same_values(Oid a, Oid b)
{
	a = getBaseType(a);
	b = getBaseType(b);
	return (a == VARCHAROID ? TEXTOID : a) == (b == VARCHAROID ? TEXTOID : b);
}

/*
 * Looks for each of a few keys in the column's dictionary.  That goes by the column's own order,
 * in which other values may be equal to a key too.
 */
static void
narrow_by_search(const LookupJoin *join, Scope *scope, Word *marks)
{
	const LookupTable *table = &join->table;
	const Input *input = join->key_input;

	if (table->layout.count > 1 || table->of_integers || table->spill || !join_is_blind(join) ||
		input_is_document(scope, input) ||
		!have_same_values(input->type.oid, table->layout.fields->type.oid) ||
		table->key_count * PROBES_PER_SEARCH >
			Min(marks_count(marks, scope->rows), scope->columns[input->plan.source]->code_count))
		return;

	MemoryContext caller = MemoryContextSwitchTo(scope->batch_memory);
	SearchSpec spec = {.column = input->plan.source,
					   .kind = SEARCH_EQUAL,
					   .argument_type = scope->types.types[input->plan.source].class_type,
					   .any = true};
	NullableDatum keys = {lookup_table_key_array(table), false};

	search_narrow(search_prepare(&scope->types, spec, keys), scope->columns[spec.column], true,
				  marks);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(scope->batch_memory);
}

/* Keeps just the rows whose keys have entries, or just the others; false if that would be slow. */
static bool
narrow_by_integers(const LookupJoin *join, Scope *scope, bool matched, Word *marks)
{
	Column *column = term_column(linitial(join->keys), scope);
	Word *codes =
		column ? lookup_table_codes(&join->table, column, marks_count(marks, scope->rows)) : NULL;

	if (!codes)
		return false;
	if (!matched)
		marks_apply(BIT_XOR, codes, marks_all(column->code_count), column->code_count);
	narrow_to_marked_codes(column, codes, marks);
	pfree(codes);
	return true;
}

void
join_sieve(const LookupJoin *join, Scope *scope, Word *marks)
{
	if (!keeps_unmatched(join) && join_is_blind(join) &&
		!narrow_by_integers(join, scope, true, marks))
		narrow_by_search(join, scope, marks);
}

void
join_narrow(LookupJoin *join, Scope *scope, Word *marks)
{
	if (keeps_matched(join) && keeps_unmatched(join) && !join->table.spill && join_is_blind(join))
		return;
	if (narrow_by_integers(join, scope, !keeps_unmatched(join), marks))
		return;
	if (!keeps_unmatched(join))
		narrow_by_search(join, scope, marks);
	test_narrow(
		scope,
		(RowTest){test_rows, join, join->key_needs, join_is_blind(join), has_quick_keys(join)},
		marks);
}

static Pairs
start_pairs(LookupJoin *join, Items *items, ItemsVisitor *visit, void *context)
{
	return (Pairs){join, items, 0, items_buffer(items), items_buffer(items), NULL, visit, context};
}

static void
pass_on(Pairs *pairs)
{
	Items joined;

	if (pairs->count == 0)
		return;
	CHECK_FOR_INTERRUPTS();
	items_pick(&joined, pairs->items, pairs->picks, pairs->count);
	items_set_axis(&joined, AXIS_OF_LOOKUP(pairs->join->number), pairs->entries);
	pairs->visit(pairs->context, &joined);
	items_end(&joined);
	MemoryContextReset(pairs->items->scope->batch_memory);
	pairs->count = 0;
}

static inline void
add_pair(Pairs *pairs, uint32 item, uint32 entry)
{
	pairs->picks[pairs->count] = item;
	pairs->entries[pairs->count] = entry;
	if (++pairs->count == BATCH_ITEMS)
		pass_on(pairs);
}

/* Keeps the pairs that meet a condition of the join. */
static void
keep_matches(Pairs *pairs, Term *condition)
{
	Items joined;

	items_pick(&joined, pairs->items, pairs->picks, pairs->count);
	items_set_axis(&joined, AXIS_OF_LOOKUP(pairs->join->number), pairs->entries);

	Vector holds = term_evaluate(condition, &joined);

	pairs->count = 0;
	for (uint32 i = 0; i < joined.count; i++)
	{
		pairs->picks[pairs->count] = pairs->picks[i];
		pairs->entries[pairs->count] = pairs->entries[i];
		pairs->count += vector_is_true(holds, i);
	}
	items_end(&joined);
}

static void
settle_candidates(Pairs *pairs)
{
	LookupJoin *join = pairs->join;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < list_length(join->conditions) && pairs->count > 0; i++)
		keep_matches(pairs, list_nth(join->conditions, i));
	for (uint32 i = 0; i < pairs->count; i++)
	{
		pairs->matches[pairs->picks[i]] = pairs->entries[i];
		if (join->matched)
			join->matched[pairs->entries[i]] = true;
	}
	if (join->gives & GIVES_PAIRS)
		pass_on(pairs);
	else
		MemoryContextReset(pairs->items->scope->batch_memory);
	pairs->count = 0;
}

/*
 * A join that gives no pairs has no use for a second match of a row, or of an entry.  Without
 * conditions a key's entries are matched together, so the first speaks for all.
 */
static inline bool
is_settled(const Pairs *pairs, uint32 item, uint32 entry)
{
	const LookupJoin *join = pairs->join;

	if (join->gives & GIVES_PAIRS)
		return false;
	if (join->matched)
		return !join->conditions && join->matched[entry];
	return pairs->matches[item] != NO_ENTRY;
}

void
join_items(LookupJoin *join, Items *items, ItemsVisitor *visit, void *context)
{
	const LookupTable *table = &join->table;
	Pairs pairs = start_pairs(join, items, visit, context);
	uint32 *firsts = items_buffer(items);

	pairs.matches = memset(items_buffer(items), NO_ENTRY, items->count * sizeof(uint32));
	find_entries(&join->access, items, firsts);
	for (uint32 i = 0; i < items->count; i++)
	{
		if (firsts[i] < FIRST_ENTRY || (join->matched && is_settled(&pairs, i, firsts[i])))
			continue;
		for (uint32 entry = firsts[i];
			 entry != NO_ENTRY && (join->matched || !is_settled(&pairs, i, entry));
			 entry = table->has_repeats ? table->next_entries[entry] : NO_ENTRY)
		{
			pairs.picks[pairs.count] = i;
			pairs.entries[pairs.count] = entry;
			if (++pairs.count == BATCH_ITEMS)
				settle_candidates(&pairs);
		}
	}
	settle_candidates(&pairs);

	/* A later join may use a semijoin's inner column, in place of the outer one that it equals. */
	for (uint32 i = 0; i < items->count; i++)
		if (firsts[i] != ENTRY_ELSEWHERE &&
			(join->gives &
			 (pairs.matches[i] != NO_ENTRY ? GIVES_MATCHED_ROWS : GIVES_UNMATCHED_ROWS)))
			add_pair(&pairs, i, pairs.matches[i]);
	pass_on(&pairs);
}

void
join_entries(LookupJoin *join, Items *nulls, ItemsVisitor *visit, void *context)
{
	static const uint32 no_entry = NO_ENTRY;
	Pairs pairs = start_pairs(join, nulls, visit, context);

	for (int earlier = 0; earlier < join->number; earlier++)
		items_set_axis(nulls, AXIS_OF_LOOKUP(earlier), &no_entry);
	for (uint32 entry = FIRST_ENTRY; entry < join->table.entry_count; entry++)
		if (join->gives & (join->matched[entry] ? GIVES_MATCHED_ENTRIES : GIVES_UNMATCHED_ENTRIES))
			add_pair(&pairs, 0, entry);
	pass_on(&pairs);
}
