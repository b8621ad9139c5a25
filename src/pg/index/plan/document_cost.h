/*
 * document_cost.h
 *		What a query pays for the tsvector and jsonb values that it does not merely search.
 */
#ifndef BITMAP_PG_DOCUMENT_COST_H
#define BITMAP_PG_DOCUMENT_COST_H

#include "pg/index/plan/cost.h"

/* For a column of the match that has a Field: as the derived column will be. */
extern const ColumnCensus *census_of_field(const Match *match, int column);

/* Of deriving fields, and of reading tsvectors from the table. */
extern Cost cost_of_documents(const Match *match, const Reading *reading);

/* Of reading all of the match's "table_columns", for each row that meets its conditions. */
extern Cost cost_of_table_columns(const Match *match, const Reading *reading);

/* What a bitmap index scan pays beside postings.  It raises the selectivity to the candidates'. */
extern Cost cost_of_document_scan(PlannerInfo *root, const IndexPath *path,
								  Selectivity *selectivity);

#endif
