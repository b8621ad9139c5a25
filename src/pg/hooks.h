/*
 * hooks.h
 *		The planner's entry into this library, and its settings.
 */
#ifndef BITMAP_PG_HOOKS_H
#define BITMAP_PG_HOOKS_H

extern bool enable_id_scan;
extern bool rewrite_count_distinct;

extern void install_planner_hooks(void);

#endif
