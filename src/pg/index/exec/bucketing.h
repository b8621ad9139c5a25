/*
 * bucketing.h
 *		Finds, in one segment, the buckets of a column in which some expressions do not change.
 */
#ifndef BITMAP_PG_BUCKETING_H
#define BITMAP_PG_BUCKETING_H

#include "index/buckets.h"
#include "pg/index/exec/scope.h"

typedef struct Bucketing Bucketing;

/* Each expression must be one that is evaluated for every marked row. */
extern Bucketing *bucketing_make(List *expressions, int column);

/* Do the expressions have such a form at all? */
extern bool bucketing_applies(Bucketing *bucketing, Scope *scope);

/* NULL if they do not, or if there would be nearly a bucket for each value. */
extern Buckets *bucketing_find(Bucketing *bucketing, Scope *scope, const Word *marks);

#endif
