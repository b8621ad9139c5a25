/*
 * workload.c
 *		Gathers queries, and plans each for the first time.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/index/advice/workload.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/runtime/memory.h"

/* A gain counts if it is both so large a factor, and so many nanoseconds. */
#define GAIN_FACTOR_MIN 1.25
#define GAIN_TIME_MIN 100000.0

#define QUICK_MILLISECONDS 0.5

bool
is_clearly_cheaper(const Trial *trial, const Trial *other)
{
	return other->cost >= trial->cost * GAIN_FACTOR_MIN &&
		   other->cost >= trial->cost + nanoseconds(GAIN_TIME_MIN);
}

/* Its values must have been rarer than the trial's, unless a bitmap index is what made it quick. */
static bool
is_quick_already(const Job *job)
{
	return job->time < job->runs * QUICK_MILLISECONDS && !job->without.hides_index;
}

const Bitmapset *
columns_for_job(const Job *job, const Table *table)
{
	const Use *use = use_of_table(&job->with, table);

	if (!use || is_quick_already(job) || !is_clearly_cheaper(&job->with, &job->without))
		return NULL;
	return use->columns;
}

static void
skip(Workload *workload, const char *name, const char *reason)
{
	workload->notes = lappend(workload->notes, psprintf("Skipped %s: %s.", name, reason));
}

static ErrorData *
plan_job(Workload *workload, Job *job)
{
	ErrorData *error = complete_statement(job->statement);

	if (error)
		return error;
	job->without = plan_trial(job->statement, &workload->tables, false);
	if (job->without.error)
		return job->without.error;
	job->with = plan_trial(job->statement, &workload->tables, true);
	return job->with.error;
}

void
add_queries(Workload *workload, const char *text, Job model)
{
	ErrorData *error;
	List *statements = parse_statements(text, &error);
	ListCell *cell;

	if (error)
		skip(workload, model.name, error->message);
	foreach (cell, statements)
	{
		Job *job = COPY_OF(&model);

		job->statement = lfirst(cell);
		if (list_length(statements) > 1)
			job->name = psprintf("statement %d of %s", foreach_current_index(cell) + 1, model.name);

		/* Other commands need no note there, and what somebody has EXPLAINed is not the workload.
		 */
		if (workload->is_measured && (!job->statement->tree || job->statement->is_explained))
			continue;
		if (!job->statement->tree)
			skip(workload, job->name, "it is not a query");
		else if ((error = plan_job(workload, job)) != NULL)
			skip(workload, job->name, error->message);
		else
			workload->jobs = lappend(workload->jobs, job);
	}
}

static void
select_rows(const char *query)
{
	if (SPI_execute(query, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", query);
}

/* NULL for a NULL. */
static char *
field(const SPITupleTable *rows, uint64 row, int number)
{
	return SPI_getvalue(rows->vals[row], rows->tupdesc, number);
}

static double
number_field(const SPITupleTable *rows, uint64 row, int number)
{
	bool is_null;

	return DatumGetFloat8(SPI_getbinval(rows->vals[row], rows->tupdesc, number, &is_null));
}

/* It has a row for each role that ran a query.  Those that the caller may not see have no id. */
static const SPITupleTable *
select_recorded_queries(void)
{
	select_rows("SELECT extnamespace::pg_catalog.regnamespace FROM pg_catalog.pg_extension "
				"WHERE extname OPERATOR(pg_catalog.=) 'pg_stat_statements'");
	if (SPI_processed == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("extension \"pg_stat_statements\" is not installed in this database"),
				errhint("Install it and let it record your workload, or pass the queries: "
						"bitmap_index_advice(ARRAY['SELECT ...'])."));
	select_rows(psprintf(
		"SELECT queryid, pg_catalog.min(query), pg_catalog.sum(total_exec_time), "
		"pg_catalog.sum(rows::pg_catalog.float8), pg_catalog.sum(calls::pg_catalog.float8) "
		"FROM %s.pg_stat_statements WHERE dbid OPERATOR(pg_catalog.=) '%u' "
		"AND query IS NOT NULL GROUP BY 1 ORDER BY 3 DESC, 1",
		field(SPI_tuptable, 0, 1), MyDatabaseId));
	return SPI_tuptable;
}

void
add_recorded_queries(Workload *workload)
{
	MemoryContext caller = CurrentMemoryContext;

	workload->is_measured = true;
	SPI_connect();

	const SPITupleTable *rows = select_recorded_queries();

	MemoryContextSwitchTo(caller);
	for (uint64 i = 0; i < rows->numvals; i++)
		if (field(rows, i, 1))
			add_queries(workload, field(rows, i, 2),
						(Job){.name = psprintf("queryid %s", field(rows, i, 1)),
							  .time = number_field(rows, i, 3),
							  .rows = number_field(rows, i, 4),
							  .runs = number_field(rows, i, 5)});
		else
			skip(workload, "the queries of other roles", "to see them takes pg_read_all_stats");
	SPI_finish();
}
