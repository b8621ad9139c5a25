/*
 * array_path.h
 *		The server's own index paths for "key <@ set", read as "key = ANY (set::bigint[])".
 */
#ifndef BITMAP_PG_ARRAY_PATH_H
#define BITMAP_PG_ARRAY_PATH_H

#include "pg/sets/stats/scan_work.h"

/* The array of this many ids takes 64 MB. */
#define ARRAY_IDS_MAX (8 * 1024 * 1024)

/*
 * The paths that look up the sets of one clause, and take values from the "outer" relations.  They
 * still test the clause itself, and belong to no list of the relation's.
 */
extern List *create_array_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause,
								Relids outer);

/* "Shape" is that of the key; "is_alone" says that the clause is one test, under no OR. */
extern LookupWork array_path_work(PlannerInfo *root, const Path *path, KeyShape shape,
								  bool is_alone);

/* The expression "key = ANY (array)", of an integer and a bigint[]. */
extern Expr *key_is_any(Node *key, Node *array);

/* For the plan of such a path, which may be under other nodes. */
extern void finish_array_plan(Plan *plan);

#endif
