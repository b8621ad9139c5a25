/*
 * event_switch.c
 *		Enabling the event trigger for tables only while a filter tracks something.
 *
 * An event trigger loads the library, with its hooks, into each session that runs one of its
 * commands.  So the one for CREATE TABLE and ALTER TABLE starts disabled.  A dump does not record
 * its state, and restores a tracking by CREATE TRIGGER alone.  A second event trigger, which is
 * always enabled, sees that command.
 *
 * Whoever creates a tracking holds a weak lock on the event trigger, so that it is not disabled
 * before the tracking commits.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_event_trigger.h"
#include "catalog/pg_proc.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "pg/shared_filter/event_switch.h"
#include "pg/shared_filter/tracking.h"

#define TABLE_TRIGGER "bitmap_track_ddl"
#define SETUP_TRIGGER "bitmap_track_setup"

bool
has_setup_trigger(void)
{
	return OidIsValid(get_event_trigger_oid(SETUP_TRIGGER, true));
}

static FormData_pg_event_trigger
read_table_trigger(void)
{
	HeapTuple row = SearchSysCache1(EVENTTRIGGERNAME, CStringGetDatum(TABLE_TRIGGER));

	if (!row)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("event trigger \"%s\" does not exist", TABLE_TRIGGER));

	Form_pg_event_trigger form = (Form_pg_event_trigger) GETSTRUCT(row);
	FormData_pg_event_trigger copy = {
		.oid = form->oid, .evtowner = form->evtowner, .evtenabled = form->evtenabled};

	ReleaseSysCache(row);
	return copy;
}

/* Only its owner may alter an event trigger, and an error restores the user by itself. */
static void
set_state(char state)
{
	FormData_pg_event_trigger trigger = read_table_trigger();
	AlterEventTrigStmt *statement = makeNode(AlterEventTrigStmt);
	Oid user;
	int security;

	if (trigger.evtenabled == state)
		return;
	statement->trigname = TABLE_TRIGGER;
	statement->tgenabled = state;
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(trigger.evtowner, security | SECURITY_LOCAL_USERID_CHANGE);
	AlterEventTrigger(statement);
	SetUserIdAndSecContext(user, security);
	CommandCounterIncrement();
}

/* Two transactions that would both update the row take turns, under the second lock. */
void
enable_table_events(void)
{
	Oid trigger = read_table_trigger().oid;

	LockDatabaseObject(EventTriggerRelationId, trigger, 0, RowShareLock);
	if (read_table_trigger().evtenabled == TRIGGER_FIRES_ALWAYS)
		return;
	LockDatabaseObject(EventTriggerRelationId, trigger, 0, ShareUpdateExclusiveLock);
	set_state(TRIGGER_FIRES_ALWAYS);
}

bool
table_events_are_off(void)
{
	char state = read_table_trigger().evtenabled;

	return state == TRIGGER_DISABLED || state == TRIGGER_FIRES_ON_REPLICA;
}

static bool
is_anything_tracked(Oid schema)
{
	return dependent_triggers(ProcedureRelationId, track_function(schema), 1) != NIL;
}

/* This never waits: a later command will try again. */
void
disable_table_events_if_unused(Oid schema)
{
	LOCKTAG tag;

	if (!has_setup_trigger() || read_table_trigger().evtenabled == TRIGGER_DISABLED ||
		is_anything_tracked(schema))
		return;
	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, EventTriggerRelationId, read_table_trigger().oid, 0);
	if (LockAcquire(&tag, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return;
	AcceptInvalidationMessages();
	if (!is_anything_tracked(schema))
		set_state(TRIGGER_DISABLED);
}
