/*
 * word_search.h
 *		Answers "tsvector @@ tsquery" from a column that has the lexemes, without their positions.
 *
 * So phrases and weights leave a doubt: some rows match for certain, and more of them possibly.
 */
#ifndef BITMAP_PG_WORD_SEARCH_H
#define BITMAP_PG_WORD_SEARCH_H

#include "index/segment.h"

/* Are the certain rows all the possible ones? */
extern bool words_decide(Datum query);

/* Keeps the rows that match certainly, or possibly.  A NULL counts as having no words. */
extern void narrow_to_words(Column *words, Datum query, bool certainly, Word *marks);

/* Keeps the rows that have every lexeme of a tsvector. */
extern void narrow_to_all_words(Column *words, Datum vector, Word *marks);

#endif
