/*
 * not_null.c
 *		Looks at the age of a constraint's rows in the catalog.
 *
 * Adding or validating a constraint checks only the rows that are current then.  An older snapshot
 * may see others, such as the NULLs that were filled in just before.  But if the snapshot sees
 * the catalog row that declares the constraint, it was taken after that check, and each row that it
 * sees has either passed the check or been written under the constraint.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_constraint.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/index/mvcc/not_null.h"

/* This transaction's own check may have used a newer snapshot than its queries do. */
static bool
is_older(HeapTuple tuple, Snapshot snapshot)
{
	TransactionId writer = HeapTupleHeaderGetXmin(tuple->t_data);

	return !snapshot ||
		   (!TransactionIdIsCurrentTransactionId(writer) && !XidInMVCCSnapshot(writer, snapshot));
}

bool
column_is_never_null(Relation table, AttrNumber column, Snapshot snapshot)
{
	if (column <= 0 || !TupleDescAttr(RelationGetDescr(table), column - 1)->attnotnull)
		return false;

	HeapTuple attribute = SearchSysCacheAttNum(RelationGetRelid(table), column);
	bool holds = HeapTupleIsValid(attribute) && is_older(attribute, snapshot);

	if (HeapTupleIsValid(attribute))
		ReleaseSysCache(attribute);
#if PG_VERSION_NUM >= 180000
	if (holds)
	{
		HeapTuple constraint = findNotNullConstraintAttnum(RelationGetRelid(table), column);

		holds = HeapTupleIsValid(constraint) &&
				((Form_pg_constraint) GETSTRUCT(constraint))->convalidated &&
				is_older(constraint, snapshot);
	}
#endif
	return holds;
}
