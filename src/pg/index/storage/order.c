/*
 * order.c
 *		Follows a type as its comparison does, and hashes what a user may have changed.
 *
 * The hash must survive pg_upgrade, which keeps the OIDs of types but not those of classes, so it
 * takes a class by name.  A rename therefore looks like a change, until VACUUM finds it harmless.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pg/index/storage/order.h"

static uint64 generation;

static void
add_to_hash(Order *order, Oid type, uint32 detail)
{
	uint32 hash = hash_combine(order->hash, hash_combine(hash_bytes_uint32(type), detail));

	order->hash = hash == ORDER_STANDARD || hash == ORDER_MIXED ? 1 : hash;
}

static uint32
hash_of_class(Oid class, Oid comparison)
{
	HeapTuple tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(class));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator class %u", class);

	char *names = psprintf("%s %s", NameStr(((Form_pg_opclass) GETSTRUCT(tuple))->opcname),
						   OidIsValid(comparison) ? get_func_name(comparison) : "");

	ReleaseSysCache(tuple);
	return hash_bytes((const unsigned char *) names, (int) strlen(names));
}

/* A class that came in one extension with its base type, as citext's did, stays as long as that. */
static void
add_class(Order *order, const TypeCacheEntry *type)
{
	Oid class = GetDefaultOpClass(type->type_id, BTREE_AM_OID);
	Oid extension = getExtensionOfObject(OperatorClassRelationId, class);

	if (type->typtype == TYPTYPE_BASE && OidIsValid(extension) &&
		extension == getExtensionOfObject(TypeRelationId, type->type_id))
		return;
	add_to_hash(order, type->type_id, hash_of_class(class, type->cmp_proc));
	order->classes = list_append_unique_oid(order->classes, class);
}

/* A field that is dropped no longer counts.  One that is added is NULL in old values, and last. */
static void
add_fields(Order *order, Oid type)
{
	TupleDesc fields = lookup_rowtype_tupdesc(type, -1);

	for (int i = 0; i < fields->natts; i++)
		if (TupleDescAttr(fields, i)->attisdropped)
			add_to_hash(order, type, i);
		else
			order_add_type(order, TupleDescAttr(fields, i)->atttypid);
	ReleaseTupleDesc(fields);
}

void
order_add_type(Order *order, Oid type)
{
	const TypeCacheEntry *entry =
		lookup_type_cache(getBaseType(type), TYPECACHE_LT_OPR | TYPECACHE_CMP_PROC);

	check_stack_depth();
	if (entry->btree_opf >= FirstNormalObjectId || entry->lt_opr >= FirstNormalObjectId)
		add_class(order, entry);
	else if (entry->typtype == TYPTYPE_COMPOSITE)
		add_fields(order, entry->type_id);
	else if (entry->typtype == TYPTYPE_RANGE)
		order_add_type(order, get_range_subtype(entry->type_id));
	else if (entry->typtype == TYPTYPE_MULTIRANGE)
		order_add_type(order, get_multirange_range(entry->type_id));
	else if (IsTrueArrayType(entry))
		order_add_type(order, entry->typelem);
}

void
order_record_dependencies(const Order *order, Oid index)
{
	ObjectAddress dependent = {RelationRelationId, index, 0};
	ListCell *cell;

	foreach (cell, order->classes)
	{
		ObjectAddress class = {OperatorClassRelationId, lfirst_oid(cell), 0};

		/* REINDEX and TRUNCATE come here again. */
		deleteDependencyRecordsForSpecific(dependent.classId, index, DEPENDENCY_NORMAL,
										   class.classId, class.objectId);
		recordDependencyOn(&dependent, &class, DEPENDENCY_NORMAL);
	}
}

static void
class_changed(Datum argument, int cache, uint32 hash)
{
	generation++;
}

/* The fields of a composite type are those of a relation. */
static void
relation_changed(Datum argument, Oid relation)
{
	generation++;
}

uint64
order_generation(void)
{
	if (generation == 0)
	{
		CacheRegisterSyscacheCallback(CLAOID, class_changed, 0);
		CacheRegisterRelcacheCallback(relation_changed, 0);
		generation = 1;
	}
	return generation;
}
