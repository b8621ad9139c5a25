/*
 * scan_work.h
 *		The work of the ways to a table's rows, counted in rows of a sequential scan.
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

/* The server takes an array that it cannot see to have this many elements. */
#define ASSUMED_IDS 10

/*
 * Keeping an order costs more than is estimated if the set turns out large.  This is just enough
 * for the server to see a difference, and so to take an ordered path only where it wants the order.
 */
#define ORDER_SURCHARGE 1.02

/* What ANALYZE has found of a key. */
typedef struct KeyShape
{
	double rows_per_id;
	double fetch_work; /* for a row that follows another in the key's order */
} KeyShape;

/* The work of a way that looks up each id of a set. */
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

/* What it takes to run a scan or a join to its end. */
extern double path_work(PlannerInfo *root, const Path *path);

/* The scan that a join begins with, and whose end is the join's; else the path itself. */
extern const Path *driving_scan(const Path *path);

extern Cost cost_of_work(double work);

/* For a path that does no more work than another, whatever the two estimates say. */
static inline void
cap_costs(Path *path, const Path *other)
{
	path->startup_cost = Min(path->startup_cost, other->startup_cost);
	path->total_cost = Min(path->total_cost, other->total_cost);
}

/* How many of the table's rows the query will probably stop after, or 0 if it takes them all. */
extern double first_rows_wanted(PlannerInfo *root, const RelOptInfo *rel, List *pathkeys);

#endif
