/*
 * bitmap_selfuncs.h
 *		What the statistics of a bitmap column tell other parts of the planner.
 */
#ifndef BITMAP_PG_BITMAP_SELFUNCS_H
#define BITMAP_PG_BITMAP_SELFUNCS_H

#include "nodes/pathnodes.h"

/* 0 if it is not known. */
extern double mean_set_bytes(PlannerInfo *root, Var *column);

#endif
