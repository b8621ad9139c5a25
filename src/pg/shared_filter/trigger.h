/*
 * trigger.h
 *		What the trigger function has yet to pass to a filter.
 */
#ifndef BITMAP_PG_SHARED_TRIGGER_H
#define BITMAP_PG_SHARED_TRIGGER_H

/* Whether the filter may still lose the keys of rows that this transaction has deleted. */
extern bool has_unwritten_removals(Oid filter);

#endif
