/*
 * route.h
 *		Ways to a relation that begin at an indexed table, and look the other tables up.
 *
 * The server offers each legal pair of relations to a join hook, with the join's type and clauses.
 * If one side has a route, the join has one too, with the other side as one more lookup.  So which
 * orders are legal, and where a clause belongs, stay the server's business.  For each relation and
 * indexed table only the route that looks cheapest is kept, and it is examined only when a path is
 * wanted.
 */
#ifndef BITMAP_PG_ROUTE_H
#define BITMAP_PG_ROUTE_H

#include "nodes/pathnodes.h"

typedef struct Route
{
	RelOptInfo *table;
	RelOptInfo *rel; /* where it leads */

	/* The last step, unless "rel" is the table. */
	const struct Route *before;
	RelOptInfo *other;
	FuncExpr *unnest; /* if "other" is an unnest() of the table's rows; otherwise a lookup */
	int gives;        /* JoinOutputs */
	List *clauses;    /* the join's RestrictInfos */

	int lookups;
	bool gives_entries; /* in any step, so that the table's columns can be NULL */
	Cost score;
} Route;

/* For a table or partition that has a bitmap index.  Its topmost parent gets a route. */
extern void note_indexed_table(PlannerInfo *root, RelOptInfo *rel);

/* The first table of this query level that has been noted, or NULL. */
extern RelOptInfo *first_indexed_table(PlannerInfo *root);

/* has_storage_call(), which is worked out once, when the first table is noted. */
extern bool query_sees_storage(const PlannerInfo *root);

extern List *routes_to(PlannerInfo *root, const RelOptInfo *rel);

/* For set_join_pathlist_hook.  Returns the routes to "join" that are new. */
extern List *extend_routes(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
						   RelOptInfo *inner, JoinType type, List *clauses);

/* Does the clause decide which rows match, and not which of the joined rows are kept? */
extern bool clause_decides_match(const Route *route, const RestrictInfo *clause);

/* If the clause can be hashed and compares the two sides: the table's side, and then the other. */
extern List *sides_of_key(const Route *route, const RestrictInfo *clause);

extern bool is_unnest(Node *node);

/* Is it jsonb_each() or jsonb_each_text()?  In FROM, those count as an unnest. */
extern bool gives_members(Node *node);

#endif
