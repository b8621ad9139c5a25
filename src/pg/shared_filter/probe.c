/*
 * probe.c
 *		Probing a shared filter, which may track columns.
 *
 * Where "column = key" holds for a row that the snapshot sees, the answer must not be false.  The
 * filter's rows alone do not ensure that.  The README lists what else is asked here, and why.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/pending.h"
#include "pg/shared_filter/probe.h"
#include "pg/shared_filter/sources.h"

static void
require_equality_of_bytes(const SharedTable *table, const FilterSources *sources, Oid collation)
{
	const char *name = RelationGetRelationName(table->rel);

	if (OidIsValid(sources->inexact_table))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shared filter \"%s\" tracks column \"%s\" of \"%s\", whose equal values "
					   "can have different bytes",
					   name, get_attname(sources->inexact_table, sources->inexact_column, false),
					   get_rel_name(sources->inexact_table)),
				errhint("Untrack it. Track a generated text column with one spelling of each "
						"value, such as lower(), and probe with that spelling."));
	if (sources->key_types && OidIsValid(collation) && collation != DEFAULT_COLLATION_OID &&
		!get_collation_isdeterministic(collation))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("shared filter \"%s\" tracks a column, and cannot be probed under "
					   "nondeterministic collation \"%s\"",
					   name, get_collation_name(collation)),
				errhint("To look for the key's own bytes, add COLLATE \"C\"."));
}

static void
probe_stored_and_pending(SharedTable *table, const KeyBatch *batch)
{
	const PendingKeys *pending = pending_keys_of(RelationGetRelid(table->rel), GetActiveSnapshot());

	shared_probe(table, batch);
	for (size_t i = 0; pending && i < batch->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		batch->reported[i] |= pending_may_contain(pending, batch->keys[i].hash);
	}
}

/* An untyped literal or parameter comes to us as text, but to "=" as a value of the column's type.
 */
static void
probe_as_literals(SharedTable *table, const KeyBatch *batch, const Datum *texts, Oid type)
{
	SharedKey *keys = NULL;
	size_t *positions = NULL;
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++)
	{
		Key key;

		CHECK_FOR_INTERRUPTS();
		if (batch->reported[i] || !key_of_literal(texts[i], type, &key))
			continue;
		if (count == 0)
		{
			keys = host_alloc(batch->count * sizeof(SharedKey));
			positions = host_alloc(batch->count * sizeof(size_t));
		}
		keys[count] = shared_key(key);
		positions[count++] = i;
	}
	if (count == 0)
		return;

	bool *reported = palloc(count);

	probe_stored_and_pending(table,
							 &(KeyBatch){.keys = keys, .count = count, .reported = reported});
	for (size_t n = 0; n < count; n++)
		batch->reported[positions[n]] = reported[n];
}

void
probe_filter(SharedTable *table, SharedTarget filter, const KeyBatch *batch, const Datum *texts,
			 Oid collation)
{
	bool is_complete;
	const FilterSources *sources = sources_for_probe(filter, GetActiveSnapshot(), &is_complete);
	ListCell *cell;

	require_equality_of_bytes(table, sources, collation);
	if (sources->tracks && (!is_complete || pending_keys_were_missed(GetActiveSnapshot())))
	{
		memset(batch->reported, true, batch->count);
		return;
	}
	probe_stored_and_pending(table, batch);
	foreach (cell, sources->key_types)
		if (texts && lfirst_oid(cell) != TEXTOID)
			probe_as_literals(table, batch, texts, lfirst_oid(cell));
}
