/*
 * prune.c
 *		Lets a constant set prune a table's partitions.
 *
 * PostgreSQL prunes partitions for a list of values, and has no hook for other conditions.  So on a
 * partition key, "id <@ set" becomes "id = ANY (array)" where that pays.  It saves planning the
 * partitions that have no member, but each of the others then plans and looks up the whole list.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/array.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/common/recognize.h"
#include "pg/runtime/set_arg.h"
#include "pg/sets/plan/array_path.h"
#include "pg/sets/plan/prune.h"

/* Planning a partition takes as long as planning and looking up this many ids of a list. */
#define IDS_PER_PARTITION 64

/* At most how many partitions have members. */
static int64
partitions_hit(PartitionKey key, PartitionDesc partitions, Set *set)
{
	const PartitionBoundInfoData *bounds = partitions->boundinfo;
	int64 before = 0;
	int64 hit = 0;

	if (key->strategy != PARTITION_STRATEGY_RANGE || key->partopfamily[0] != INTEGER_BTREE_FAM_OID)
		return set->cardinality;
	for (int i = 0; i < bounds->ndatums; i++)
	{
		if (bounds->kind[i][0] != PARTITION_RANGE_DATUM_VALUE)
			continue;

		int64 bound = integer_of_datum(bounds->datums[i][0], key->parttyplen[0]);
		int64 rank = bound > PG_INT64_MIN ? set_rank(set, bound - 1) : 0;

		hit += rank > before;
		before = rank;
	}
	return hit + (set->cardinality > before);
}

static bool
pruning_pays(Oid table_oid, AttrNumber column, const Const *value)
{
	Relation table = table_open(table_oid, NoLock);
	PartitionKey key = RelationGetPartitionKey(table);
	PartitionDesc partitions = RelationGetPartitionDesc(table, true);
	int64 budget = (int64) partitions->nparts * IDS_PER_PARTITION;
	bool pays = false;
	Set set;

	/* For a NULL id, "= ANY" of an empty array is false where the test of a set is NULL. */
	if (key->partattrs[0] == column && datum_set(value->constvalue, &set)->cardinality > 0 &&
		set.cardinality <= budget)
	{
		int64 hit = partitions_hit(key, partitions, &set);

		pays = 2 * hit <= partitions->nparts && hit * set.cardinality <= budget;
	}
	table_close(table, NoLock);
	return pays;
}

Expr *
rewrite_for_pruning(const PlannerInfo *root, FuncExpr *call)
{
	Probe probe;

	/* ON CONFLICT must find its condition in an index's predicate, which is never rewritten. */
	if (!root || !root->parse || root->parse->onConflict ||
		!recognize_probe((Node *) call, &probe) || probe.type != PROBED_SET ||
		!IsA(probe.value, Const) || ((Const *) probe.value)->constisnull)
		return NULL;

	const Const *value = (const Const *) probe.value;
	int number = (int) probe.key->varno;

	if (probe.key->varlevelsup > 0 || number <= 0 || number > list_length(root->parse->rtable))
		return NULL;

	const RangeTblEntry *entry = rt_fetch(number, root->parse->rtable);

	if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_PARTITIONED_TABLE ||
		!pruning_pays(entry->relid, probe.key->varattno, value) || !may_execute(call->funcid))
		return NULL;

	Datum ids = DirectFunctionCall1(pgbitmap_bitmap_to_int8_array, value->constvalue);

	return key_is_any((Node *) probe.key,
					  (Node *) makeConst(INT8ARRAYOID, -1, InvalidOid, -1, ids, false, false));
}
