/*
 * rows_path.h
 *		Makes the path of a BitmapRows node, with those of its scans and lookups under it.
 */
#ifndef BITMAP_PG_ROWS_PATH_H
#define BITMAP_PG_ROWS_PATH_H

#include "pg/index/plan/cost.h"

/*
 * The path by the cheapest index that serves, or NULL.  Its cost is that of handing items to
 * another of our nodes.
 */
extern RowsPath *make_rows_path(const Request *request, RelOptInfo *parent, Refusal *refusal);

/* Offers the planner the rows of a route as tuples, with the target that they must have. */
extern void add_rows_path(PlannerInfo *root, const Route *route, RelOptInfo *rel,
						  PathTarget *target);

/* NULL if it is another kind of path. */
extern RowsPath *as_rows_path(Path *path);

/* A path for one of our nodes, above others.  Its costs are still to be set. */
extern void init_custom_path(CustomPath *path, const CustomPathMethods *methods, RelOptInfo *parent,
							 PathTarget *target, List *children);

extern List *make_scan_tlist(List *expressions);

/* Of two paths, either of which may be NULL. */
extern bool is_cheaper(Path *path, Path *other);

/* Adds the path, and returns whether it is the relation's cheapest. */
extern bool add_path_and_win(RelOptInfo *rel, Path *path);

#endif
