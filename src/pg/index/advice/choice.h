/*
 * choice.h
 *		Decides which columns each table's index is to have.
 */
#ifndef BITMAP_PG_CHOICE_H
#define BITMAP_PG_CHOICE_H

#include "pg/index/advice/workload.h"

/* Withdraws the table's columns that are not worth having, and notes why where that is news. */
extern void choose_columns(Workload *workload, Table *table);

/* Those that the workload's plans take, as they are now. */
extern Bitmapset *chosen_columns(const Workload *workload, const Table *table);

#endif
