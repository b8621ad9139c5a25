/*
 * array_path.h
 *		Gets PostgreSQL's own index paths for "key <@ set", by reading it as "key = ANY
 *		(set::bigint[])".
 */
#ifndef BITMAP_PG_ARRAY_PATH_H
#define BITMAP_PG_ARRAY_PATH_H

#include "pg/sets/stats/scan_work.h"

/* The array of this many ids takes 64 MB. */
#define ARRAY_IDS_MAX (8 * 1024 * 1024)

/*
 * Returns the paths that look up the sets in "condition", which is the clause's own expression or
 * follows from it.  They may take values from the "outer" relations.  They still test the clause
 * itself, and are in no pathlist.
 */
extern List *create_array_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause,
								Node *condition, Relids outer);

/* "Shape" is that of the key; "is_alone" says that the clause is one test, under no OR. */
extern LookupWork array_path_work(PlannerInfo *root, const Path *path, KeyShape shape,
								  bool is_alone);

/* The expression "key = ANY (array)", of an integer and a bigint[]. */
extern Expr *key_is_any(Node *key, Node *array);

/* Call this on the plan of such a path, which may be under a Sort or a Result. */
extern void finish_array_plan(Plan *plan);

#endif
