/*
 * choice.c
 *		Starts from all the columns that the plans take, and tries to do without each.
 *
 * The queries that take a column are planned again without it.  A query's time is taken to change
 * as its cost does, which gives the time that the column saves.  Against that stands the time that
 * updates of the column lose when they stop being HOT.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "index/record.h"
#include "pg/index/advice/choice.h"
#include "pg/runtime/memory.h"

/* An update that is not HOT writes to every index, and with four it takes about twice as long. */
#define UPDATE_SHARE_PER_INDEX 0.25

/* A column must save at least this share of the time of the table's queries. */
#define SAVING_SHARE_MIN 0.0001

/* What a column is worth. */
typedef struct Balance
{
	int column;
	List *jobs;   /* that take it */
	List *trials; /* their plans without it */
	int gaining;  /* those of them that need it */
	double saving;

	int updates; /* statements that are HOT unless it is indexed */
	double updated_rows;
	double loss;
} Balance;

Bitmapset *
chosen_columns(const Workload *workload, const Table *table)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, workload->jobs)
		columns = bms_add_members(columns, columns_for_job(lfirst(cell), table));
	return columns ? bms_add_members(columns, table->in_policy) : NULL;
}

/* A statement that also sets an indexed column may not be HOT even now, and is not counted. */
static void
add_loss(Balance *balance, const Job *job, const Table *table)
{
	const Use *use = use_of_table(&job->without, table);

	if (!use || !bms_is_member(balance->column, use->updated) ||
		bms_overlap(use->updated, table->indexed))
		return;
	balance->updates++;
	balance->updated_rows += job->rows;
	balance->loss += job->time * (table->index_count + 1) * UPDATE_SHARE_PER_INDEX;
}

static void
add_saving(Balance *balance, Job *job, Workload *workload)
{
	Trial *trial = palloc(sizeof(Trial));

	*trial = plan_trial(job->statement, &workload->tables, true);
	if (trial->error || trial->cost > job->without.cost)
		*trial = job->without;
	balance->jobs = lappend(balance->jobs, job);
	balance->trials = lappend(balance->trials, trial);
	if (!is_clearly_cheaper(&job->with, trial))
		return;
	balance->gaining++;
	balance->saving += job->time * (trial->cost - job->with.cost) / job->without.cost;
}

static Balance
weigh_column(Workload *workload, Table *table, int column)
{
	Balance balance = {.column = column};
	ListCell *cell;

	table->offered = bms_del_member(table->offered, column);
	foreach (cell, workload->jobs)
	{
		add_loss(&balance, lfirst(cell), table);
		if (bms_is_member(column, columns_for_job(lfirst(cell), table)))
			add_saving(&balance, lfirst(cell), workload);
	}
	table->offered = bms_add_member(table->offered, column);
	return balance;
}

static void
withdraw_column(Table *table, const Balance *balance)
{
	ListCell *job;
	ListCell *trial;

	table->offered = bms_del_member(table->offered, balance->column);
	table->in_policy = bms_del_member(table->in_policy, balance->column);
	forboth (job, balance->jobs, trial, balance->trials)
		((Job *) lfirst(job))->with = *(Trial *) lfirst(trial);
}

static const char *
column_name(const Table *table, int column)
{
	return quote_identifier(get_attname(table->oid, (AttrNumber) column, false));
}

static char *
count_of(double count, const char *one, const char *many)
{
	return psprintf("%.0f %s", count, count == 1 ? one : many);
}

static void
note_updates(const Workload *workload, Table *table, const Balance *balance, bool is_kept)
{
	StringInfo note = makeStringInfo();

	appendStringInfo(note, "Column %s is %s: it speeds up %s", column_name(table, balance->column),
					 is_kept ? "included at a price" : "left out",
					 count_of(balance->gaining, "query", "queries"));
	if (workload->is_measured)
		appendStringInfo(note, " by about %.0f ms in all, but %s", ceil(balance->saving),
						 count_of(balance->updated_rows, "update", "updates"));
	else
		appendStringInfo(note, ", but the updates of %s",
						 count_of(balance->updates, "statement", "statements"));
	appendStringInfo(note, " could no longer be HOT, and would write to %s",
					 count_of(table->index_count + 1, "index", "indexes"));
	if (workload->is_measured)
		appendStringInfo(note, ", for about %.0f ms", ceil(balance->loss));
	appendStringInfoChar(note, '.');
	table->notes = lappend(table->notes, note->data);
}

static double
time_of_queries(const Workload *workload, const Table *table)
{
	double time = 0;
	ListCell *cell;

	foreach (cell, workload->jobs)
		if (columns_for_job(lfirst(cell), table))
			time += ((Job *) lfirst(cell))->time;
	return time;
}

static bool
is_worth_having(const Workload *workload, const Table *table, const Balance *balance)
{
	return bms_is_member(balance->column, table->in_policy) ||
		   balance->saving > balance->loss + time_of_queries(workload, table) * SAVING_SHARE_MIN;
}

/*
 * Returns the balances of the chosen columns.  A withdrawal changes plans, and so what the other
 * columns are worth: the rounds go on until one withdraws nothing.
 */
static List *
withdraw_unworthy(Workload *workload, Table *table)
{
	for (;;)
	{
		Bitmapset *columns = chosen_columns(workload, table);
		List *kept = NIL;

		for (int i = -1; (i = bms_next_member(columns, i)) >= 0;)
		{
			Balance balance = weigh_column(workload, table, i);

			if (is_worth_having(workload, table, &balance))
			{
				kept = lappend(kept, COPY_OF(&balance));
				continue;
			}
			withdraw_column(table, &balance);
			if (balance.gaining > 0 && balance.updates > 0)
				note_updates(workload, table, &balance, false);
		}
		if (list_length(kept) == bms_num_members(columns))
			return kept;
	}
}

static const Balance *
least_worthy(List *balances, const Table *table)
{
	const Balance *least = NULL;
	ListCell *cell;

	foreach (cell, balances)
	{
		const Balance *balance = lfirst(cell);

		if (!bms_is_member(balance->column, table->in_policy) &&
			(!least || balance->saving - balance->loss <= least->saving - least->loss))
			least = balance;
	}
	return least ? least : llast(balances);
}

void
choose_columns(Workload *workload, Table *table)
{
	List *kept;
	ListCell *cell;

	while (list_length(kept = withdraw_unworthy(workload, table)) > COLUMNS_MAX)
	{
		const Balance *least = least_worthy(kept, table);

		withdraw_column(table, least);
		table->notes =
			lappend(table->notes, psprintf("Column %s is left out: an index has at most %d.",
										   column_name(table, least->column), COLUMNS_MAX));
	}
	foreach (cell, kept)
		if (((Balance *) lfirst(cell))->updates > 0)
			note_updates(workload, table, lfirst(cell), true);
}
