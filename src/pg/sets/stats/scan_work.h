/*
 * scan_work.h
 *		Estimates the work of a scan.  The unit is one row of a sequential scan in memory.
 */
#ifndef BITMAP_PG_SCAN_WORK_H
#define BITMAP_PG_SCAN_WORK_H

#include "nodes/pathnodes.h"

/* A descent of an index, and fetching a row from a page other than the last. */
#define DESCENT_WORK 35
#define FETCH_WORK 15

/* A bitmap heap scan sorts the rows by page, which halves the work of scattered ones. */
#define SORTED_FETCH_WORK 8

/* Adding a set to a union, and each of its bytes. */
#define SET_WORK 20
#define BYTE_WORK 0.01

/* About a millisecond. */
#define NEGLIGIBLE_WORK 20000

/* PostgreSQL assumes this many elements for an array that it cannot see. */
#define ASSUMED_IDS 10

/*
 * An ordered scan is slower than estimated if the set turns out large.  This factor is just above
 * add_path()'s tolerance, so that an ordered path wins only where its order is of use.
 */
#define ORDER_SURCHARGE 1.02

/* What ANALYZE has found of a key. */
typedef struct KeyShape
{
	double rows_per_id;
	double fetch_work; /* for a row that follows another in the key's order */
} KeyShape;

/* The work of a path that looks up each id of a set. */
typedef struct LookupWork
{
	double fixed;
	double per_id;
} LookupWork;

extern KeyShape key_shape(PlannerInfo *root, const RelOptInfo *rel, Node *key);

/* The work of one id in an id scan. */
extern double id_scan_work(KeyShape shape);

/* How many of the table's rows a path looks at. */
extern double rows_visited(const Path *path);

/* The work of running a scan of a table to its end. */
extern double path_work(PlannerInfo *root, const Path *path);

extern Cost cost_of_work(double work);

/* Lowers a path's costs to those of another, which is known to do at least as much work. */
static inline void
cap_costs(Path *path, const Path *other)
{
	path->startup_cost = Min(path->startup_cost, other->startup_cost);
	path->total_cost = Min(path->total_cost, other->total_cost);
}

/* How many of the table's rows the query will probably stop after, or 0 if it takes them all. */
extern double first_rows_wanted(PlannerInfo *root, const RelOptInfo *rel, List *pathkeys);

#endif
