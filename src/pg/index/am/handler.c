/*
 * handler.c
 *		Describes the access method "bitmap" to the server, with its options.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "commands/vacuum.h"

#include "pg/index/am/am.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/page.h"

static relopt_kind option_kind;

void
define_index_options(void)
{
	option_kind = add_reloption_kind();
	add_int_reloption(option_kind, "segment_rows", "Most rows in a segment", SEGMENT_ROWS_MAX, 16,
					  SEGMENT_ROWS_MAX, ShareUpdateExclusiveLock);
	add_int_reloption(option_kind, "pending_rows", "Rows at which the log becomes a segment",
					  DEFAULT_PENDING_ROWS, 1, 65536, ShareUpdateExclusiveLock);
}

static bytea *
parse_options(Datum options, bool validate)
{
	static const relopt_parse_elt fields[] = {{.optname = "segment_rows",
											   .opttype = RELOPT_TYPE_INT,
											   .offset = offsetof(IndexOptions, segment_rows)},
											  {.optname = "pending_rows",
											   .opttype = RELOPT_TYPE_INT,
											   .offset = offsetof(IndexOptions, pending_rows)}};

	return build_reloptions(options, validate, option_kind, sizeof(IndexOptions), fields,
							lengthof(fields));
}

/* A class has no support functions to get wrong: columns use their types' B-tree classes. */
static bool
validate_class(Oid class)
{
	return true;
}

SQL_FUNCTION(bitmap_index_handler)
{
	IndexAmRoutine *am = makeNode(IndexAmRoutine);

	am->amcanmulticol = true;
	am->amoptionalkey = true;
	am->amsearcharray = true;
	am->amsearchnulls = true;
#if PG_VERSION_NUM >= 170000
	am->amcanbuildparallel = true;
#endif
	am->amusemaintenanceworkmem = true;
	am->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;

	am->ambuild = bitmap_am_build;
	am->ambuildempty = bitmap_am_build_empty;
	am->aminsert = bitmap_am_insert;
	am->ambulkdelete = bitmap_am_bulk_delete;
	am->amvacuumcleanup = bitmap_am_vacuum_cleanup;
	am->amcostestimate = bitmap_am_cost;
	am->amoptions = parse_options;
	am->amvalidate = validate_class;
	am->ambeginscan = bitmap_am_begin_scan;
	am->amrescan = bitmap_am_rescan;
	am->amgetbitmap = bitmap_am_get_bitmap;
	am->amendscan = bitmap_am_end_scan;
	PG_RETURN_POINTER(am);
}
