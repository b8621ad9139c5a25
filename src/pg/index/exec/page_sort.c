/*
 * page_sort.c
 *		Moves the wanted tuples from one tuplesort to the next.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "pg/index/exec/page_sort.h"
#include "pg/index/exec/spill.h"

/* So many more tuples pay for starting another tuplesort. */
#define TUPLES_PER_CUT 64

void
page_sort_init(PageSort *sort, const PagePlan *plan, EState *estate, TupleDesc descriptor)
{
	*sort = (PageSort){.plan = plan, .memory = estate->es_query_cxt};
	sort->output = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsMinimalTuple);
	sort->received = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsMinimalTuple);
	sort->bound = ExecInitExtraTupleSlot(estate, descriptor, &TTSOpsMinimalTuple);
	sort->comparisons = palloc0(plan->key_count * sizeof(SortSupportData));
	for (int i = 0; i < plan->key_count; i++)
	{
		sort->comparisons[i].ssup_cxt = sort->memory;
		sort->comparisons[i].ssup_collation = plan->keys[i].collation;
		sort->comparisons[i].ssup_nulls_first = plan->keys[i].nulls_first;
		PrepareSortSupportFromOrderingOp(plan->keys[i].sorts_before, &sort->comparisons[i]);
	}
}

static Tuplesortstate *
begin_tuplesort(const PageSort *sort)
{
	TupleDesc descriptor = sort->output->tts_tupleDescriptor;
	int count = sort->plan->key_count + 1;
	AttrNumber *attributes = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc0(count * sizeof(Oid));
	bool *nulls_first = palloc0(count * sizeof(bool));

	for (int i = 0; i < count - 1; i++)
	{
		attributes[i] = (AttrNumber) (i + 1);
		operators[i] = sort->plan->keys[i].sorts_before;
		collations[i] = sort->plan->keys[i].collation;
		nulls_first[i] = sort->plan->keys[i].nulls_first;
	}
	attributes[count - 1] = (AttrNumber) descriptor->natts;
	operators[count - 1] = Int8LessOperator;

	MemoryContext caller = MemoryContextSwitchTo(sort->memory);
	Tuplesortstate *tuples = tuplesort_begin_heap(descriptor, count, attributes, operators,
												  collations, nulls_first, work_mem, NULL, 0);

	MemoryContextSwitchTo(caller);
	pfree(attributes);
	pfree(operators);
	pfree(collations);
	pfree(nulls_first);
	return tuples;
}

void
page_sort_stop(PageSort *sort)
{
	ExecClearTuple(sort->output);
	if (sort->tuples)
		tuplesort_end(sort->tuples);
	sort->tuples = NULL;
}

void
page_sort_start(PageSort *sort, int64 wanted)
{
	page_sort_stop(sort);
	sort->tuples = begin_tuplesort(sort);
	sort->wanted = wanted;
	sort->count = sort->kept = sort->bound_keys = 0;
}

void
page_sort_set_bound(PageSort *sort, TupleTableSlot *tuple, int key_count)
{
	slot_getallattrs(ExecCopySlot(sort->bound, tuple));
	sort->bound_keys = key_count;
}

static int
compare_tuple(const PageSort *sort, const TupleTableSlot *tuple)
{
	int order = 0;

	for (int key = 0; key < sort->bound_keys && order == 0; key++)
		order = compare_with_bound(sort, key, tuple->tts_values[key], tuple->tts_isnull[key]);
	return order;
}

void
page_sort_finish(PageSort *sort)
{
	tuplesort_performsort(sort->tuples);
	sort->position = 0;
}

TupleTableSlot *
page_sort_next(PageSort *sort)
{
	bool is_full = sort->position >= sort->wanted;

	CHECK_FOR_INTERRUPTS();
	if ((is_full && !sort->plan->with_ties) ||
		!tuplesort_gettupleslot(sort->tuples, true, false, sort->output, NULL))
		return NULL;
	slot_getallattrs(sort->output);
	if (is_full && compare_tuple(sort, sort->output) != 0)
		return NULL;
	if (++sort->position == sort->wanted)
		page_sort_set_bound(sort, sort->output, sort->plan->key_count);
	return sort->output;
}

static void
cut_back(PageSort *sort)
{
	Tuplesortstate *kept = begin_tuplesort(sort);

	page_sort_finish(sort);
	while (page_sort_next(sort))
		tuplesort_puttupleslot(kept, sort->output);
	page_sort_stop(sort);
	sort->tuples = kept;
	sort->count = sort->kept = sort->position;
}

void
page_sort_tighten(PageSort *sort)
{
	if (sort->count >= Max(sort->wanted, 2 * sort->kept))
		cut_back(sort);
}

static int64
tiebreak_of(const TupleTableSlot *tuple)
{
	return DatumGetInt64(tuple->tts_values[tuple->tts_tupleDescriptor->natts - 1]);
}

void
page_sort_add(PageSort *sort, TupleTableSlot *tuple)
{
	int order = compare_tuple(sort, tuple);

	/* After a cut, the bound is the last of the wanted tuples. */
	if (order > 0 || (order == 0 && sort->kept > 0 && !sort->plan->with_ties &&
					  tiebreak_of(tuple) >= tiebreak_of(sort->bound)))
		return;
	tuplesort_puttupleslot(sort->tuples, tuple);
	if (++sort->count >= 2 * Max(sort->wanted, sort->kept) + TUPLES_PER_CUT)
		cut_back(sort);
}

static void
add_spilled_tuples(void *context, const SpilledBatch *batch)
{
	PageSort *sort = context;

	for (uint32 i = 0; i < batch->count; i++)
	{
		HashedKey bytes = batch->keys[i];
		MinimalTuple aligned = memcpy(palloc(bytes.size), bytes.bytes, bytes.size);

		slot_getallattrs(ExecStoreMinimalTuple(aligned, sort->received, true));
		page_sort_add(sort, sort->received);
	}
}

bool
page_sort_gather(PageSort *sort, Team *team)
{
	Spill *own = spill_start(0, 0, team);
	bool is_gatherer = team->rank == 0;
	ListCell *cell;

	if (!is_gatherer)
		page_sort_finish(sort);
	while (!is_gatherer && page_sort_next(sort))
	{
		MinimalTuple tuple = ExecCopySlotMinimalTuple(sort->output);

		spill_add_to_part(own, 0, (HashedKey){(const uint8 *) tuple, tuple->t_len, 0}, (Span){0});
		pfree(tuple);
	}
	foreach (cell, spill_exchange(own))
	{
		if (is_gatherer)
			spill_read(lfirst(cell), 0, add_spilled_tuples, sort);
		spill_end(lfirst(cell));
	}
	return is_gatherer;
}
