/*
 * pager.c
 *		The two sinks of a page: the survey, and the one that collects candidates.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "index/tally.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/pager.h"

/* A place is a scan's node id and a TID.  The row of an ordinary scan brings its columns along. */
#define NO_PLACE (-1)

/* Picking more than one row in so many would take longer than checking them all. */
#define ROWS_PER_TRIED_ROW 32

void
pager_init(Pager *pager, PagePlan plan, Pipeline *pipeline, TupleDesc descriptor)
{
	PlanState *rows = pipeline->scope.node;

	*pager = (Pager){.plan = plan, .pipeline = pipeline};
	for (int i = 0; i < list_length(rows->plan->targetlist); i++)
		pager->terms = lappend(
			pager->terms, compile_value(&pipeline->scope, pipeline_output(pipeline, i), false));
	pager->order = (PageOrder){&pipeline->scope, plan.keys, plan.coded_keys,
							   plan.coded_keys == plan.key_count && !plan.with_ties};
	page_sort_init(&pager->sort, &pager->plan, rows->state, descriptor);
	pager->candidate = ExecInitExtraTupleSlot(rows->state, descriptor, &TTSOpsVirtual);
	pager->lower = ExecInitExtraTupleSlot(rows->state, descriptor, &TTSOpsMinimalTuple);
	pager->upper = ExecInitExtraTupleSlot(rows->state, descriptor, &TTSOpsMinimalTuple);
	pipeline->defers_checks = plan.defers_checks;
}

void
pager_stop(Pager *pager)
{
	page_sort_stop(&pager->sort);
}

static int
last_attribute(const Pager *pager)
{
	return pager->candidate->tts_tupleDescriptor->natts - 1;
}

static void
sort_candidate(Pager *pager, int64 tiebreak)
{
	pager->candidate->tts_values[last_attribute(pager)] = Int64GetDatum(tiebreak);
	pager->candidate->tts_isnull[last_attribute(pager)] = false;
	page_sort_add(&pager->sort, pager->candidate);
}

/* Returns how many of the marked rows pass the checks that the pipeline has left to us. */
static uint32
check_rows(Pager *pager, Word *marks)
{
	if (pager->plan.defers_checks)
		pipeline_check_rows(pager->pipeline, marks);
	return marks_count(marks, pager->pipeline->scope.rows);
}

static void
start_survey(void *context)
{
	Pager *pager = context;

	page_sort_start(&pager->sort, ALL_TUPLES);
	pager->is_surveyable = true;
	pager->uncertainty = 0;
}

/* A report has a value of the first key, and the number of rows since the segment's last report. */
static void
survey_segment(void *context, Word *marks)
{
	Pager *pager = context;

	pager->is_surveyable &= pipeline_gives_rows(pager->pipeline);
	if (!pager->is_surveyable)
		return;

	int64 left = Min(check_rows(pager, marks), pager->end);
	int64 step = pager->end / SURVEY_STEPS;
	int64 unreported = 0;
	Ranking ranking = ranking_of_key(&pager->order, 0);
	TallyKey key = {ranking.column, NULL};
	Batch *batch = palloc(sizeof(Batch));

	batch_start(batch, ranking.column->rows, marks, NULL);

	const uint32 *counts = tally_count(&key, 1, batch).counts;

	pager->uncertainty += Min(step, left);
	ExecStoreAllNullTuple(pager->candidate);
	for (uint32 rank = 0; rank < rank_count(ranking) && left > 0; rank++)
	{
		uint32 code = code_of_rank(ranking, rank);

		if (code < ranking.column->code_count && rank_of_code(ranking, code) == rank)
			unreported += counts[code];
		if (unreported < Min(step, left))
			continue;

		NullableDatum value = value_of_key(&pager->order, 0, code);

		pager->candidate->tts_values[0] = value.value;
		pager->candidate->tts_isnull[0] = value.isnull;
		sort_candidate(pager, unreported);
		left -= unreported;
		unreported = 0;
	}
}

/*
 * Take the reports in order.  The rows that they have counted so far are at or before the last
 * one's value, which gives the upper bound.  Before the next one's value lie at most those rows,
 * and less than a step more from each segment, which gives the lower bound.
 */
static void
survey(Pager *pager)
{
	int64 reported = 0;

	pipeline_run(pager->pipeline, (Sink){start_survey, survey_segment, pager});
	if (!pager->is_surveyable)
		return;
	page_sort_finish(&pager->sort);
	for (TupleTableSlot *report; reported < pager->end && (report = page_sort_next(&pager->sort));)
	{
		if (reported + pager->uncertainty <= pager->offset)
			ExecCopySlot(pager->lower, report);
		reported += DatumGetInt64(report->tts_values[last_attribute(pager)]);
		if (reported >= pager->end)
			ExecCopySlot(pager->upper, report);
	}
}

static void
start_collecting(void *context)
{
	Pager *pager = context;

	page_sort_start(&pager->sort, pager->end);
	if (!TupIsNull(pager->upper))
		page_sort_set_bound(&pager->sort, pager->upper, 1);
	pager->skipped = pager->total = 0;
}

static int64
place_of_row(Pager *pager, uint32 row)
{
	RowSource *source = &pager->pipeline->source;

	if (!source_is_index(source))
		return NO_PLACE;
	return (int64) ((uint64) source->scan->node.ss.ps.plan->plan_node_id << TID_BITS |
					source_tid(source, row));
}

static TupleTableSlot *
row_at_place(const Pager *pager, int64 place)
{
	ListCell *cell;

	foreach (cell, pager->pipeline->source.scans)
		if (((PlanState *) lfirst(cell))->plan->plan_node_id == place >> TID_BITS)
			return segment_scan_fetch(lfirst(cell), place & ((INT64CONST(1) << TID_BITS) - 1));
	elog(ERROR, "a row of the page is from a partition that was pruned");
}

/* With no row, they are NULL. */
static void
copy_fetched_columns(const Pager *pager, TupleTableSlot *row, Datum *values, bool *nulls)
{
	int first = list_length(pager->terms);

	for (int i = first; i < last_attribute(pager); i++)
	{
		nulls[i] = true;
		values[i] =
			row ? slot_getattr(row, pager->pipeline->plan.first_fetched + i - first + 1, &nulls[i])
				: 0;
	}
}

/* The keys have been evaluated for the items' parent. */
static void
sort_items(Pager *pager, Items *items, Vector *vectors)
{
	const Scope *scope = items->scope;
	const uint32 *rows = items_axis(items, AXIS_OF_ROWS);
	TupleTableSlot *candidate = ExecStoreAllNullTuple(pager->candidate);

	for (int output = pager->plan.key_count; output < list_length(pager->terms); output++)
		vectors[output] = term_evaluate(list_nth(pager->terms, output), items);
	for (uint32 i = 0; i < items->count; i++)
	{
		int64 place = place_of_row(pager, rows[i]);

		for (int output = 0; output < list_length(pager->terms); output++)
		{
			uint32 item = output < pager->plan.key_count ? items->picks[i] : i;

			candidate->tts_values[output] = vectors[output].values[item];
			candidate->tts_isnull[output] = vector_is_null(vectors[output], item);
		}
		if (place == NO_PLACE)
			copy_fetched_columns(pager, scope->fetch_row(scope->fetch_context, rows[i]),
								 candidate->tts_values, candidate->tts_isnull);
		sort_candidate(pager, place);
	}
	pager->rows_sorted += items->count;
}

static void
collect_items(void *context, Items *items)
{
	Pager *pager = context;
	MemoryContext caller = MemoryContextSwitchTo(items->scope->batch_memory);
	Vector *vectors = palloc(list_length(pager->terms) * sizeof(Vector));
	uint32 *picks = items_buffer(items);
	uint32 count = 0;
	Items picked;

	CHECK_FOR_INTERRUPTS();
	if (!pipeline_gives_rows(pager->pipeline))
		pager->total += items->count;
	for (int key = 0; key < pager->plan.key_count; key++)
		vectors[key] = term_evaluate(list_nth(pager->terms, key), items);
	for (uint32 i = 0; i < items->count; i++)
	{
		int order = 0;

		for (int key = 0; key < pager->sort.bound_keys && order == 0; key++)
			order = compare_with_bound(&pager->sort, key, vectors[key].values[i],
									   vector_is_null(vectors[key], i));
		picks[count] = i;
		count += order <= 0;
	}
	items_pick(&picked, items, picks, count);
	if (count > 0)
		sort_items(pager, &picked, vectors);
	items_end(&picked);
	MemoryContextSwitchTo(caller);
}

static void
collect_rows(Pager *pager, const Word *marks)
{
	Scope *scope = &pager->pipeline->scope;

	scope->marked = marks_count(marks, scope->rows);
	if (scope->marked > 0)
		pipeline_push_rows(pager->pipeline, marks, collect_items, pager);
}

/* Checks the rows from the first on, until enough have passed.  Only those may tighten the bound.
 */
static void
collect_first_rows(Pager *pager, Word *marks)
{
	uint32 rows = pager->pipeline->scope.rows;
	int64 missing = pager->sort.wanted;

	for (int64 trial = missing; missing > 0 && marks_any(marks, rows);
		 trial = Min(trial, rows) * TRIAL_GROWTH)
	{
		Word *first = marks_copy(marks, rows);

		if (trial <= marks_count(marks, rows) / ROWS_PER_TRIED_ROW || trial == missing)
			keep_first_rows(&pager->order, trial, first);
		marks_apply(BIT_ANDNOT, marks, first, rows);

		uint32 passed = check_rows(pager, first);

		keep_first_rows(&pager->order, missing, first);
		collect_rows(pager, first);
		missing -= passed;
		pfree(first);
	}
}

static void
collect_segment(void *context, Word *marks)
{
	Pager *pager = context;

	/* A later step can then multiply a row, drop it, or need to have seen it. */
	if (!pipeline_gives_rows(pager->pipeline))
	{
		collect_rows(pager, marks);
		return;
	}
	pager->total += marks_count(marks, pager->pipeline->scope.rows);
	page_sort_tighten(&pager->sort);
	drop_rows_after(&pager->order, pager->sort.bound, pager->sort.bound_keys, marks);
	if (TupIsNull(pager->lower))
	{
		collect_first_rows(pager, marks);
		return;
	}
	check_rows(pager, marks);
	pager->skipped += drop_rows_before(&pager->order, pager->lower, marks);
	if (pager->skipped > pager->offset)
		elog(ERROR, "the rows of a page changed while it was read");
	pager->sort.wanted = pager->end - pager->skipped;
	keep_first_rows(&pager->order, pager->sort.wanted, marks);
	collect_rows(pager, marks);
}

bool
pager_find(Pager *pager, int64 offset, int64 limit, Team *team)
{
	pager->offset = offset;
	pager->end = Min(offset + limit, ALL_TUPLES);
	ExecClearTuple(pager->lower);
	ExecClearTuple(pager->upper);
	if (pager->plan.coded_keys > 0 && offset >= SURVEYED_OFFSET_MIN && pager->end < ALL_TUPLES &&
		!team)
		survey(pager);
	pipeline_run(pager->pipeline, (Sink){start_collecting, collect_segment, pager});
	if (team && pager->plan.has_total)
		pager->total = team_sum(team, pager->total);
	if (team && !page_sort_gather(&pager->sort, team))
		return false;
	page_sort_finish(&pager->sort);
	while (pager->skipped + pager->sort.position < offset && page_sort_next(&pager->sort))
		continue;
	return true;
}

bool
pager_next(Pager *pager, Datum *values, bool *nulls)
{
	const TupleTableSlot *tuple = page_sort_next(&pager->sort);
	int last = last_attribute(pager);

	if (!tuple)
		return false;

	int64 place = DatumGetInt64(tuple->tts_values[last]);

	memcpy(values, tuple->tts_values, last * sizeof(Datum));
	memcpy(nulls, tuple->tts_isnull, last * sizeof(bool));
	values[last] = Int64GetDatum(pager->total);
	nulls[last] = false;
	if (place != NO_PLACE && last > list_length(pager->terms))
	{
		copy_fetched_columns(pager, row_at_place(pager, place), values, nulls);
		pager->rows_fetched++;
	}
	return true;
}
