/*
 * workload.h
 *		The queries that advice is asked for, each with its plan without the index and with it.
 */
#ifndef BITMAP_PG_WORKLOAD_H
#define BITMAP_PG_WORKLOAD_H

#include "pg/index/advice/trial.h"

typedef struct Job
{
	const char *name; /* for notes, such as "query 3" */
	double time;      /* of all its runs, in any unit that the workload shares */
	double rows;      /* that all its runs returned or changed */
	double runs;      /* 0 if that is not known, like the rows */
	Statement *statement;
	Trial without;
	Trial with; /* the indexes of the columns that are still offered */
} Job;

/* Start one as all zeros. */
typedef struct Workload
{
	bool is_measured; /* times are in milliseconds; otherwise they are all equal */
	List *jobs;
	List *tables;
	List *notes; /* on the queries that are skipped */
} Workload;

/* A text may have several statements, each of which becomes a job. */
extern void add_queries(Workload *workload, const char *text, Job model);

/* Those of this database in pg_stat_statements. */
extern void add_recorded_queries(Workload *workload);

/* Is the first cheaper by more than the planner's estimates can be trusted to? */
extern bool is_clearly_cheaper(const Trial *trial, const Trial *other);

/* The columns that the job takes from the table's index.  NULL if it gains nothing by that. */
extern const Bitmapset *columns_for_job(const Job *job, const Table *table);

#endif
