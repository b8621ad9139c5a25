/*
 * lasting.c
 *		Keeps a stored value readable while a cursor pauses between rows.
 *
 * Between two rows of a cursor, the session may truncate or drop a table.  PostgreSQL refuses that
 * for the tables that the cursor's query has open, so their values can safely be read in slices.
 * A value from anywhere else, such as a function's result, is fetched whole at once, as an array
 * would be.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "utils/rel.h"

#include "pg/runtime/lasting.h"

static bool
query_holds_table(const EState *query, const struct varlena *external)
{
	struct varatt_external pointer;

	VARATT_EXTERNAL_GET_POINTER(pointer, external);
	for (Index i = 0; query && i < query->es_range_table_size; i++)
	{
		Relation table = query->es_relations[i];

		if (table && table->rd_rel->reltoastrelid == pointer.va_toastrelid)
			return true;
	}
	return false;
}

Source *
make_lasting(Source *source, Datum datum, const EState *query)
{
	if (!source->bytes && !query_holds_table(query, (struct varlena *) DatumGetPointer(datum)))
		source_load(source);
	return source;
}
