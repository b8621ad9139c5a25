/*
 * event_switch.h
 *		Enabling the event trigger for tables only while a filter tracks something.
 */
#ifndef BITMAP_PG_SHARED_EVENT_SWITCH_H
#define BITMAP_PG_SHARED_EVENT_SWITCH_H

/* False while the extension's catalog is at version 1.1, which also lacks NOTE_FUNCTION. */
extern bool has_setup_trigger(void);

/* For a transaction that creates a tracking's trigger. */
extern void enable_table_events(void);
extern bool table_events_are_off(void);

extern void disable_table_events_if_unused(Oid schema);

#endif
