/*
 * subscription.c
 *		Shared filters that join or leave a subscription.
 *
 * A publisher's filter need not have the keys of the subscriber's rows: it may track something
 * else, and a publication or a subscription can leave out rows, commands or the first copy.  So a
 * filter that tracks a table here stays out of the subscription, and its own triggers keep it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_subscription_rel.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/subscription.h"
#include "pg/shared_filter/track.h"

/*
 * A subscription skips the changes to a table that it does not list, as it does for any that was
 * published after its last refresh.  No worker can have seen the row, which is not yet committed.
 *
 * A filter from a dump of the schema lacks its parameters, without which its triggers would fail.
 * So that one stays.  An error here would leave the new replication slot behind on the publisher.
 */
static void
join_subscription(SharedTarget filter, const FormData_pg_subscription_rel *row)
{
	const char *name = get_rel_name(filter.relid);
	bool tracks = sources_of(filter)->tracks;

	if (tracks && shared_table_has_parameters(filter))
	{
		RemoveSubscriptionRel(row->srsubid, filter.relid);
		CommandCounterIncrement();
		ereport(NOTICE, errmsg("shared filter \"%s\" tracks a table here, so the subscription "
							   "leaves it out",
							   name));
	}
	else if (tracks)
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("every probe of shared filter \"%s\" will be true, since it tracks a table "
					   "and a subscription writes it",
					   name),
				errhint("Untrack it, to probe the publisher's keys. Or track with a filter whose "
						"name the publisher does not have."));
	/* The first copy's row of parameters would collide with the one from bf_create(). */
	else if (row->srsubstate == SUBREL_STATE_INIT && !shared_table_vacate(filter))
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the subscription cannot copy shared filter \"%s\", which has rows", name),
				errhint("Delete all its rows."));
}

/* Its probes were true for the subscription's sake, and must stay so. */
static void
leave_subscription(SharedTarget filter)
{
	suspend_trackings(filter);
	ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("every probe of shared filter \"%s\" is true, since a subscription wrote it",
				   get_rel_name(filter.relid)),
			errhint("Untrack it, empty it, and track again."));
}

void
follow_subscriptions(Oid schema)
{
	CommandId command = GetActiveSnapshot()->curcid;
	Snapshot before = RegisterSnapshot(GetLatestSnapshot());
	ListCell *cell;

	before->curcid = command;
	foreach (cell, subscribed_tables(before))
	{
		Form_pg_subscription_rel row =
			(Form_pg_subscription_rel) GETSTRUCT((HeapTuple) lfirst(cell));
		SharedTarget table = {.relid = row->srrelid, .schema = schema};
		XLogRecPtr unused;

		if (GetSubscriptionRelState(row->srsubid, row->srrelid, &unused) == SUBREL_STATE_UNKNOWN &&
			sources_of(table)->tracks)
			leave_subscription(table);
	}
	UnregisterSnapshot(before);

	foreach (cell, subscribed_tables(NULL))
	{
		HeapTuple version = lfirst(cell);
		Form_pg_subscription_rel row = (Form_pg_subscription_rel) GETSTRUCT(version);
		SharedTarget table = {.relid = row->srrelid, .schema = schema};

		if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(version->t_data)) &&
			is_shared_table(table))
			join_subscription(table, row);
	}
}
