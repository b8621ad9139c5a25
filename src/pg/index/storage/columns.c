/*
 * columns.c
 *		Describes columns by their types' default B-tree classes, and writes rows as records.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "tsearch/ts_type.h"
#include "utils/array.h"
#include "utils/arrayaccess.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"

#include "index/byte_order.h"
#include "pg/common/recognize.h"
#include "pg/index/storage/columns.h"
#include "pg/index/storage/json_keys.h"
#include "pg/runtime/set_arg.h"

struct RowEncoder
{
	const Columns *columns;
	RecordWriter record;
	MemoryContext row_context; /* for detoasted values */
};

/* An index's rd_amcache. */
typedef struct CachedColumns
{
	uint64 generation;
	Columns columns; /* up to the first that cannot be indexed */
} CachedColumns;

typedef struct SortItem
{
	Datum abbreviation;
	Datum value;
	uint32 number;
} SortItem;

static inline int
compare_items(const SortItem *a, const SortItem *b, SortSupport support)
{
	int order = ApplySortComparator(a->abbreviation, false, b->abbreviation, false, support);

	if (order != 0 || !support->abbrev_converter)
		return order;
	return ApplySortAbbrevFullComparator(a->value, false, b->value, false, support);
}

#define ST_SORT sort_items
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE_ARG_TYPE SortSupportData
#define ST_COMPARE(a, b, support) compare_items(a, b, support)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
sort_by_class(const ColumnType *type, const Interner *strings, uint32_t *order)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index sort", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	SortSupportData support = {
		.ssup_cxt = context, .ssup_collation = type->collation, .abbreviate = true};
	SortItem *items = host_alloc(strings->count * sizeof(SortItem));

	PrepareSortSupportFromOrderingOp(type->less_than, &support);
	for (uint32 i = 0; i < strings->count; i++)
	{
		Datum value = datum_of_span(type->value, interned(strings, i));

		CHECK_FOR_INTERRUPTS();
		items[i] = (SortItem){
			support.abbrev_converter ? support.abbrev_converter(value, &support) : value, value, i};
	}
	sort_items(items, strings->count, &support);
	for (uint32 i = 0; i < strings->count; i++)
		order[i] = items[i].number;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* The keys of documents often share more bytes than an abbreviation has. */
static void
sort_strings(const StringSorter *sorter, uint32_t column, const Interner *strings, uint32_t *order)
{
	const ColumnType *type = &((const Columns *) sorter)->types[column];

	if (kind_is_document(type->kind))
		sort_by_bytes(strings, order);
	else
		sort_by_class(type, strings, order);
}

static bool
type_is_bitmap(Oid type)
{
	Oid input;
	Oid parameter;

	if (type < FirstNormalObjectId)
		return false;
	getTypeInputInfo(type, &input, &parameter);
	return identify_function(input) == OUR_SET_INPUT;
}

bool
type_is_document(Oid type)
{
	return type == TSVECTOROID || type == JSONBOID;
}

bool
type_is_integer(Oid type)
{
	return type == BOOLOID || type == INT2OID || type == INT4OID || type == INT8OID ||
		   type == DATEOID || type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

bool
column_type_of(Oid type, Oid class_type, Oid collation, ColumnType *result)
{
	Oid base = getBaseType(type);
	Oid element = get_element_type(base);

	result->kind = OidIsValid(element) ? COLUMN_ARRAY : COLUMN_PLAIN;
	if (OidIsValid(element))
		base = getBaseType(element);
	else if (type_is_document(class_type))
	{
		result->kind = class_type == JSONBOID ? COLUMN_JSON : COLUMN_WORDS;
		base = BYTEAOID;
	}
	else if (type_is_bitmap(base))
	{
		result->kind = COLUMN_BITMAP;
		base = INT8OID;
	}

	TypeCacheEntry *entry = lookup_type_cache(base, TYPECACHE_LT_OPR | TYPECACHE_BTREE_OPFAMILY);

	result->value = (ValueType){base, entry->typlen, entry->typbyval, entry->typalign};
	result->integers = type_is_integer(base);
	result->collation = collation;
	result->family = entry->btree_opf;
	result->class_type = entry->btree_opintype;
	result->less_than = entry->lt_opr;
	return OidIsValid(entry->lt_opr);
}

bool
columns_add(Columns *columns, Oid type, Oid class_type, Oid collation)
{
	if (columns->count == COLUMNS_MAX ||
		!column_type_of(type, class_type, collation, &columns->types[columns->count]))
		return false;

	const ColumnType *added = &columns->types[columns->count];

	columns->sorter.sort = sort_strings;
	columns->shapes[columns->count++] = (ColumnShape){added->integers, added->kind != COLUMN_PLAIN};
	return true;
}

Order
columns_order(const Columns *columns)
{
	Order order = {ORDER_STANDARD, NIL};

	for (int i = 0; i < columns->count; i++)
		order_add_type(&order, columns->types[i].value.oid);
	return order;
}

bool
try_columns_of_index(Columns *columns, Relation index)
{
	const CachedColumns *cached = index->rd_amcache;
	uint64 generation = order_generation();
	int count = IndexRelationGetNumberOfKeyAttributes(index);

	if (cached && cached->generation == generation)
	{
		*columns = cached->columns;
		return columns->count == count;
	}

	columns->count = 0;
	for (int i = 0; i < count; i++)
		if (!columns_add(columns, TupleDescAttr(RelationGetDescr(index), i)->atttypid,
						 index->rd_opcintype[i], index->rd_indcollation[i]))
			break;
	columns->order = columns_order(columns).hash;

	/* Reading the catalog may have freed the cache, so look at it again. */
	if (!index->rd_amcache)
		index->rd_amcache = MemoryContextAlloc(index->rd_indexcxt, sizeof(CachedColumns));
	*(CachedColumns *) index->rd_amcache = (CachedColumns){generation, *columns};
	return columns->count == count;
}

void
columns_of_index(Columns *columns, Relation index)
{
	if (try_columns_of_index(columns, index))
		return;

	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(index), columns->count);
	bool was_built =
		index->rd_rel->relkind == RELKIND_INDEX && RelationGetNumberOfBlocks(index) > 0;

	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("a bitmap index cannot hold column \"%s\" of type %s",
				   NameStr(attribute->attname), format_type_be(attribute->atttypid)),
			errdetail("It takes types with a default B-tree operator class, arrays of "
					  "those, and bitmaps."),
			was_built ? errhint("Give the type such a class again, or drop index \"%s\".",
								RelationGetRelationName(index))
					  : errhint("Index an expression of the column that has such a type."));
}

bool
dictionary_is_sorted(const ColumnType *type, Column *column)
{
	SortSupportData support = {.ssup_cxt = CurrentMemoryContext, .ssup_collation = type->collation};
	Datum before = 0;

	PrepareSortSupportFromOrderingOp(type->less_than, &support);
	for (uint32 code = 0; !type->integers && code < column->stored.value_count; code++)
	{
		Datum value = datum_of_code(type, column, code);

		CHECK_FOR_INTERRUPTS();
		if (code > 0 && ApplySortComparator(before, false, value, false, &support) > 0)
			return false;
		if (code > 0 && !type->value.by_value)
			pfree(DatumGetPointer(before));
		before = value;
	}
	return true;
}

SegmentBuilder
columns_builder(const Columns *columns)
{
	return (SegmentBuilder){
		.shapes = columns->shapes, .column_count = columns->count, .sorter = &columns->sorter};
}

static void
refuse_size(Relation index, int column, const char *what, int64 size, const char *unit, int limit)
{
	if (!index)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s of %lld %s is too large for a bitmap aggregate", what, (long long) size,
					   unit),
				errhint("Set bitmap.enable_index_aggregate to off."));
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s of %lld %s is too large for column \"%s\" of index \"%s\"", what,
				   (long long) size, unit,
				   NameStr(TupleDescAttr(RelationGetDescr(index), column)->attname),
				   RelationGetRelationName(index)),
			errdetail("The limit is %d %s.", limit, unit));
}

static inline void
check_room(const RecordWriter *record, Relation index, int column, size_t size)
{
	if (unlikely(record->size + size > RECORD_MAX_BYTES))
		refuse_size(index, column, "a row", (int64) (record->size + size), "bytes",
					RECORD_MAX_BYTES);
}

static inline void
add_value(RecordWriter *record, const ColumnType *type, Relation index, int column, Datum value)
{
	if (type->integers)
	{
		record_add_integer(record, integer_of_value(type->value, value));
		return;
	}

	Datum space;
	Span bytes = span_of_datum(type->value, value, &space);

	if (unlikely(bytes.size > COLUMN_VALUE_MAX_BYTES))
		refuse_size(index, column, "a value", bytes.size, "bytes", COLUMN_VALUE_MAX_BYTES);
	check_room(record, index, column, bytes.size);
	record_add_bytes(record, bytes);
}

static void
add_length(RecordWriter *record, Relation index, int column, int64 length)
{
	if (length > ROW_ELEMENTS_MAX)
		refuse_size(index, column, "a value", length, "elements", ROW_ELEMENTS_MAX);
	record_add_length(record, (uint32) length);
}

static void
add_elements(RecordWriter *record, const ColumnType *type, Relation index, int column, Datum value)
{
	AnyArrayType *array = DatumGetAnyArrayP(value);
	int count = ArrayGetNItems(AARR_NDIM(array), AARR_DIMS(array));
	array_iter iterator;

	add_length(record, index, column, count);
	array_iter_setup(&iterator, array);
	for (int i = 0; i < count; i++)
	{
		bool is_null;
		Datum element = array_iter_next(&iterator, &is_null, i, type->value.length,
										type->value.by_value, type->value.align);

		if (is_null)
			record_add_null(record);
		else
			add_value(record, type, index, column, element);
	}
}

static void
add_members(RecordWriter *record, Relation index, int column, Datum value)
{
	Set space;
	Set *set = datum_set(value, &space);

	add_length(record, index, column, set->cardinality);

	int64 *ids = palloc(set->cardinality * sizeof(int64));

	set_to_int64(set, ids);
	for (int64 i = 0; i < set->cardinality; i++)
		record_add_integer(record, ids[i]);
}

static void
add_words(RecordWriter *record, Relation index, int column, Datum value)
{
	TSVector vector = DatumGetTSVector(value);
	const WordEntry *words = ARRPTR(vector);

	if (vector->size > ROW_KEYS_MAX)
		refuse_size(index, column, "a value", vector->size, "lexemes", ROW_KEYS_MAX);
	record_add_length(record, vector->size);
	for (int i = 0; i < vector->size; i++)
		record_add_bytes(record, (Span){(uint8 *) STRPTR(vector) + words[i].pos, words[i].len});
	check_room(record, index, column, 0);
}

static void
add_json_keys(RecordWriter *record, Relation index, int column, Datum value)
{
	RecordWriter keys = {0};

	record_add_length(record, json_to_keys(value, &keys));
	check_room(record, index, column, keys.size);
	MAKE_ROOM(record->bytes, record->room, record->size + keys.size);
	memcpy(record->bytes + record->size, keys.bytes, keys.size);
	record->size += keys.size;
}

void
record_of_row(RecordWriter *record, const Columns *columns, Relation index, Tid tid,
			  const Datum *values, const bool *nulls)
{
	record_start(record, tid);
	for (int i = 0; i < columns->count; i++)
	{
		const ColumnType *type = &columns->types[i];

		if (nulls[i])
			record_add_null(record);
		else if (type->kind == COLUMN_PLAIN)
			add_value(record, type, index, i, values[i]);
		else if (type->kind == COLUMN_ARRAY)
			add_elements(record, type, index, i, values[i]);
		else if (type->kind == COLUMN_BITMAP)
			add_members(record, index, i, values[i]);
		else if (type->kind == COLUMN_WORDS)
			add_words(record, index, i, values[i]);
		else
			add_json_keys(record, index, i, values[i]);
	}
}

RowEncoder *
row_encoder(const Columns *columns)
{
	RowEncoder *encoder = palloc0(sizeof(RowEncoder));

	encoder->columns = columns;
	encoder->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index row", ALLOCSET_DEFAULT_SIZES);

	/* Allocate the record now: repalloc will keep it in this context as it grows. */
	record_start(&encoder->record, 0);
	return encoder;
}

Span
row_encode(RowEncoder *encoder, Relation index, ItemPointer pointer, const Datum *values,
		   const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(encoder->row_context);

	record_of_row(&encoder->record, encoder->columns, index, tid_of_pointer(pointer), values,
				  nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(encoder->row_context);
	return record_span(&encoder->record);
}

Datum
datum_of_code(const ColumnType *type, Column *column, uint32 code)
{
	if (type->integers)
		return Int64GetDatum(column_integer(column, code));
	return datum_of_span(type->value, column_bytes(column, code));
}
