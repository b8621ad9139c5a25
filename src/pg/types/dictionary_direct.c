/*
 * dictionary_direct.c
 *		Reads and writes a plain dictionary through its table and index, without the executor.
 *
 * The caller has locked the table and checked its rights on it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/dependency.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "commands/sequence.h"
#include "executor/executor.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "pg/types/dictionary.h"

/*
 * A foreign key that points at the table has triggers on updates and deletes only, which do not
 * matter here.  One on TRUNCATE is how Citus marks a table whose rows are elsewhere.
 */
static bool
has_triggers_that_matter(const TriggerDesc *triggers)
{
	return triggers &&
		   (triggers->trig_insert_before_row || triggers->trig_insert_after_row ||
			triggers->trig_insert_before_statement || triggers->trig_insert_after_statement ||
			triggers->trig_truncate_before_statement || triggers->trig_truncate_after_statement);
}

/* Is it as bitmap_dictionary() made it, in all that a SELECT or an INSERT heeds? */
static bool
is_plain(Relation table)
{
	Form_pg_class class = table->rd_rel;
	TupleDesc columns = RelationGetDescr(table);

	return class->relkind == RELKIND_RELATION && class->relam == HEAP_TABLE_AM_OID &&
		   !class->relispartition && !class->relhassubclass && !class->relrowsecurity &&
		   !class->relhasrules && class->relchecks == 0 && !RELATION_IS_OTHER_TEMP(table) &&
		   (RelationIsPermanent(table) || !RecoveryInProgress()) &&
		   !has_triggers_that_matter(table->trigdesc) && columns->natts == 2 &&
		   TupleDescAttr(columns, DICTIONARY_ID - 1)->attidentity &&
		   strcmp(NameStr(TupleDescAttr(columns, DICTIONARY_ID - 1)->attname), "id") == 0 &&
		   !TupleDescAttr(columns, DICTIONARY_KEY - 1)->attgenerated;
}

/* Does it make the keys unique, by their column's own "=", and for every snapshot? */
static bool
is_key_index(Relation index, Form_pg_attribute key, const TypeCacheEntry *type)
{
	Form_pg_index form = index->rd_index;

	return form->indisunique && form->indimmediate && form->indisvalid && !form->indcheckxmin &&
		   form->indnatts == 1 && form->indkey.values[0] == DICTIONARY_KEY &&
		   index->rd_opfamily[0] == type->btree_opf &&
		   index->rd_indcollation[0] == key->attcollation &&
		   RelationGetIndexPredicate(index) == NIL;
}

void
direct_prepare(DirectAccess *direct, Relation table)
{
	ListCell *cell;

	direct->key_index = InvalidOid;
	if (!is_plain(table))
		return;

	Form_pg_attribute key = TupleDescAttr(RelationGetDescr(table), DICTIONARY_KEY - 1);
	TypeCacheEntry *type =
		lookup_type_cache(key->atttypid, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_EQ_OPR_FINFO);

#if PG_VERSION_NUM >= 170000
	direct->id_sequence = getIdentitySequence(table, DICTIONARY_ID, false);
#else
	direct->id_sequence = getIdentitySequence(RelationGetRelid(table), DICTIONARY_ID, false);
#endif
	direct->condition = (ScanKeyData){.sk_attno = DICTIONARY_KEY,
									  .sk_strategy = BTEqualStrategyNumber,
									  .sk_collation = key->attcollation,
									  .sk_func = type->eq_opr_finfo};
	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (is_key_index(index, key, type))
			direct->key_index = lfirst_oid(cell);
		index_close(index, NoLock);
	}
}

bool
direct_lookup(const DirectAccess *direct, Relation table, Snapshot snapshot, Datum key, int64 *id)
{
	ScanKeyData condition = direct->condition;
	bool is_null = true;

	condition.sk_argument = key;

	SysScanDesc scan = systable_beginscan(table, direct->key_index, true, snapshot, 1, &condition);
	HeapTuple row = systable_getnext(scan);

	if (row)
		*id = DatumGetInt64(heap_getattr(row, DICTIONARY_ID, RelationGetDescr(table), &is_null));
	systable_endscan(scan);
	return !is_null;
}

/* The speculative insertion of ON CONFLICT DO NOTHING: a row that loses a race is taken back. */
bool
direct_insert(const DirectAccess *direct, Relation table, Datum key, int64 *id)
{
	EState *executor = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);
	ResultRelInfo *target = makeNode(ResultRelInfo);
	TupleTableSlot *row = table_slot_create(table, NULL);
	bool has_lost = false;

	/* It refuses a read-only transaction, unless the table is temporary. */
	*id = nextval_internal(direct->id_sequence, false);
	row->tts_values[DICTIONARY_ID - 1] = Int64GetDatum(*id);
	row->tts_values[DICTIONARY_KEY - 1] = key;
	row->tts_isnull[DICTIONARY_ID - 1] = row->tts_isnull[DICTIONARY_KEY - 1] = false;
	ExecStoreVirtualTuple(row);
	InitResultRelInfo(target, table, 0, NULL, 0);
	ExecOpenIndices(target, false);

	TransactionId transaction = GetCurrentTransactionId();
	uint32 token = SpeculativeInsertionLockAcquire(transaction);

	table_tuple_insert_speculative(table, row, GetCurrentCommandId(true), 0, NULL, token);
#if PG_VERSION_NUM >= 160000
	ExecInsertIndexTuples(target, row, executor, false, true, &has_lost,
						  list_make1_oid(direct->key_index), false);
#else
	ExecInsertIndexTuples(target, row, executor, false, true, &has_lost,
						  list_make1_oid(direct->key_index));
#endif
	table_tuple_complete_speculative(table, row, token, !has_lost);
	SpeculativeInsertionLockRelease(transaction);

	ExecCloseIndices(target);
	ExecDropSingleTupleTableSlot(row);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(executor);
	CommandCounterIncrement();
	return !has_lost;
}
