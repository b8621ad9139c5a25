/*
 * advice.c
 *		bitmap_index_advice(): which bitmap indexes a workload should have.
 *
 * Each text is parsed (statement.c), and planned twice (trial.c): once as if its tables had no
 * bitmap index, and once as if each had one of all its columns.  Where the second plan is clearly
 * cheaper, the columns that it takes are candidates.  Each is then weighed by planning without it
 * (choice.c), and those that remain become statements (steps.c).  Nothing is run (sandbox.c).
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "lib/stringinfo.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "pg/index/advice/choice.h"
#include "pg/index/advice/size.h"
#include "pg/index/advice/steps.h"
#include "pg/runtime/arg.h"

#define REFUSALS_SHOWN 5
#define VISIBLE_SHARE_MIN 0.9

static void
add_note(Step *step, char *note)
{
	step->notes = lappend(step->notes, note);
}

static void
note_refusals(Step *summary, const Workload *workload, const Table *table)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, workload->jobs)
	{
		const Job *job = lfirst(cell);
		const Use *use = use_of_table(&job->with, table);

		if (use && use->refusal && !columns_for_job(job, table) && count++ < REFUSALS_SHOWN)
			add_note(summary, psprintf("It does not serve %s: %s.", job->name, use->refusal));
	}
	if (count > REFUSALS_SHOWN)
		add_note(summary, psprintf("Nor does it serve %d more.", count - REFUSALS_SHOWN));
}

/* Row-level security hides a table's statistics, and so what follows from them. */
static void
note_size(Step *summary, const Table *table, const Bitmapset *columns)
{
	if (check_enable_rls(table->oid, InvalidOid, true) == RLS_ENABLED)
		return;

	double bytes = estimate_index_size(table, columns);

	if (isnan(bytes))
		add_note(summary, "ANALYZE the table and ask again: it has no statistics.");
	else
		add_note(summary,
				 psprintf("The columns take about %.0f MB, and every insert writes to them.",
						  ceil(bytes / (1024 * 1024))));
}

/* The server's counters also know of the updates that the workload does not show. */
static void
note_upkeep(Step *summary, const Table *table)
{
	int64 hot_updates = 0;
	ListCell *cell;

	foreach (cell, leaves_of_table(table->oid))
		hot_updates += DatumGetInt64(DirectFunctionCall1(pg_stat_get_tuples_hot_updated,
														 ObjectIdGetDatum(lfirst_oid(cell))));
	if (hot_updates > 0)
		add_note(summary, psprintf("The table has had %lld HOT updates; one that changes a column "
								   "of the index cannot be HOT.",
								   (long long) hot_updates));
	if (table->visible_share < VISIBLE_SHARE_MIN)
		add_note(summary, psprintf("VACUUM the table: the index skips only all-visible pages, "
								   "and %.0f%% of them are.",
								   100 * table->visible_share));
}

static List *
advise_on_table(const Workload *workload, const Table *table)
{
	Step *summary = make_step(table->oid, NULL, NULL);
	List *needs = NIL;
	int queries = 0;
	ListCell *cell;

	foreach (cell, workload->jobs)
	{
		const Bitmapset *columns = columns_for_job(lfirst(cell), table);

		queries += use_of_table(&((Job *) lfirst(cell))->without, table) != NULL;
		if (columns)
			needs = lappend(needs, bms_union(columns, table->in_policy));
	}

	/* The only queries that named it were skipped. */
	if (queries == 0)
		return NIL;
	summary->queries = list_length(needs);
	if (table->rows < TABLE_ROWS_MIN)
		add_note(summary, psprintf("The table is too small to gain: it has fewer than %d rows.",
								   TABLE_ROWS_MIN));
	else if (!needs)
		add_note(summary, "No query would gain enough from an index.");
	summary->notes = list_concat(summary->notes, table->notes);
	note_refusals(summary, workload, table);
	if (!needs)
		return list_make1(summary);

	const Bitmapset *chosen = chosen_columns(workload, table);
	List *steps = steps_to_index(table, chosen, needs, summary);

	if (summary->statement)
		note_size(summary, table, chosen);
	note_upkeep(summary, table);
	return steps;
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((Table *) lfirst(a))->name, ((Table *) lfirst(b))->name);
}

/* The trials have let go of their locks.  Returns the tables that have not been dropped since. */
static List *
lock_tables(List *tables)
{
	List *locked = NIL;
	ListCell *cell;

	foreach (cell, tables)
	{
		LockRelationOid(((Table *) lfirst(cell))->oid, AccessShareLock);
		if (get_rel_name(((Table *) lfirst(cell))->oid))
			locked = lappend(locked, lfirst(cell));
	}
	return locked;
}

static List *
advise(Workload *workload)
{
	List *tables = lock_tables(workload->tables);
	List *steps = NIL;
	ListCell *cell;

	list_sort(tables, compare_names);
	foreach (cell, tables)
		choose_columns(workload, lfirst(cell));
	foreach (cell, tables)
		steps = list_concat(steps, advise_on_table(workload, lfirst(cell)));
	foreach (cell, workload->notes)
		steps = lappend(steps, make_step(InvalidOid, NULL, lfirst(cell)));
	return steps;
}

static void
add_given_queries(Workload *workload, ArrayType *array)
{
	Datum *texts;
	bool *nulls;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls, &count);
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			add_queries(workload, TextDatumGetCString(texts[i]),
						(Job){psprintf("query %d", i + 1), .time = 1});
}

static Datum
row_of_step(const Step *step, TupleDesc description)
{
	StringInfo notes = makeStringInfo();
	ListCell *cell;

	foreach (cell, step->notes)
		appendStringInfo(notes, "%s%s", notes->len > 0 ? "\n" : "", (char *) lfirst(cell));

	Datum values[] = {ObjectIdGetDatum(step->relation),
					  CStringGetTextDatum(step->statement ? step->statement : ""),
					  Int32GetDatum(step->queries), CStringGetTextDatum(notes->data)};
	bool nulls[] = {!OidIsValid(step->relation), !step->statement, step->queries < 0, !step->notes};

	return HeapTupleGetDatum(heap_form_tuple(description, values, nulls));
}

SQL_FUNCTION(bitmap_index_advice)
{
	FuncCallContext *call;

	if (SRF_IS_FIRSTCALL())
	{
		Workload workload = {0};

		call = SRF_FIRSTCALL_INIT();

		MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);

		if (get_call_result_type(fcinfo, NULL, &call->tuple_desc) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		BlessTupleDesc(call->tuple_desc);
		if (PG_NARGS() > 0)
			add_given_queries(&workload, PG_GETARG_ARRAYTYPE_P(0));
		else
			add_recorded_queries(&workload);
		call->user_fctx = advise(&workload);
		MemoryContextSwitchTo(caller);
	}
	call = SRF_PERCALL_SETUP();
	if (call->call_cntr == (uint64) list_length(call->user_fctx))
		SRF_RETURN_DONE(call);

	Datum row = row_of_step(list_nth(call->user_fctx, (int) call->call_cntr), call->tuple_desc);

	SRF_RETURN_NEXT(call, row);
}
