/*
 * hypothetical.h
 *		An index that does not exist, for the planner to weigh.  A plan that has one cannot be run.
 */
#ifndef BITMAP_PG_HYPOTHETICAL_H
#define BITMAP_PG_HYPOTHETICAL_H

#include "catalog/pg_attribute.h"

#include "pg/index/plan/census.h"

/* Rows of a usual width fill the memory of a build before they fill a segment. */
#define USUAL_SEGMENT_ROWS (SEGMENT_ROWS_MAX / 2.0)

/* In the table, of one element, lexeme or key. */
#define USUAL_ELEMENT_BYTES 16.0

extern bool can_index_column(Form_pg_attribute column, Oid access_method);

/* "columns" are attribute numbers of "table".  The index's OID is still to be set. */
extern IndexOptInfo *make_hypothetical_index(RelOptInfo *rel, Relation table, List *columns,
											 Oid access_method);

/* In place of try_columns_of_index() and census_of_index(). */
extern bool columns_of_hypothetical(Columns *columns, const IndexOptInfo *info);
extern const Census *census_of_hypothetical(PlannerInfo *root, const IndexOptInfo *info,
											const Columns *columns);

#endif
