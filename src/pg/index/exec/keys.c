/*
 * keys.c
 *		Writes, hashes and compares keys.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "pg/index/exec/keys.h"

#define WORD_FIELD_SIZE (1 + sizeof(uint64))

/* Short values are copied by whole vectors, which may reach so far past them. */
#define SHORT_VALUE_MAX 32

/* B-tree classes have a function to say this, but it is wrong for char(n), and was for interval. */
bool
equality_is_of_bytes(Oid equals, Oid collation)
{
	Oid left;
	Oid right;

	op_input_types(equals, &left, &right);
	if (equals >= FirstNormalObjectId)
		return false;
	if (left != right)
		return (left == INT2OID || left == INT4OID || left == INT8OID) &&
			   (right == INT2OID || right == INT4OID || right == INT8OID);
	return type_is_integer(left) || left == UUIDOID || left == ANYENUMOID || left == BYTEAOID ||
		   left == OIDOID || left == MONEYOID || left == CHAROID ||
		   (left == TEXTOID && OidIsValid(collation) && get_collation_isdeterministic(collation));
}

KeyField
key_field(Oid type, Oid equals, Oid collation)
{
	KeyField field = {.type = value_type_of(type),
					  .is_loose = OidIsValid(equals) && !equality_is_of_bytes(equals, collation),
					  .collation = collation};
	RegProcedure hash;

	if (!field.is_loose)
		return field;
	if (!get_op_hash_functions(equals, &hash, NULL))
		elog(ERROR, "could not find hash function for operator %u", equals);
	fmgr_info(hash, &field.hash);
	fmgr_info(get_opcode(equals), &field.equal);
	return field;
}

static bool
has_loose_field(const KeyLayout *layout)
{
	for (int i = 0; i < layout->count; i++)
		if (layout->fields[i].is_loose)
			return true;
	return false;
}

static bool
loose_values_equal(KeyField *field, const uint8 *a, const uint8 *b)
{
	Datum left = key_read_value(field, &a).value;
	Datum right = key_read_value(field, &b).value;
	bool equal = DatumGetBool(FunctionCall2Coll(&field->equal, field->collation, left, right));

	if (!field->type.by_value)
	{
		pfree(DatumGetPointer(left));
		pfree(DatumGetPointer(right));
	}
	return equal;
}

static bool
keys_equal(const void *context, HashedKey a, HashedKey b)
{
	const KeyLayout *layout = context;

	for (KeyField *field = layout->fields; field < layout->fields + layout->count; field++)
	{
		const uint8 *starts[] = {a.bytes, b.bytes};
		Span left = key_read_bytes(&a.bytes);
		Span right = key_read_bytes(&b.bytes);

		if (!left.bytes || !right.bytes)
		{
			if (left.bytes != right.bytes)
				return false;
		}
		else if ((left.size != right.size || memcmp(left.bytes, right.bytes, left.size) != 0) &&
				 (!field->is_loose || !loose_values_equal(field, starts[0], starts[1])))
			return false;
	}
	return true;
}

KeyTable
key_table_for(const KeyLayout *layout)
{
	return (KeyTable){.equal = has_loose_field(layout) ? keys_equal : NULL, .context = layout};
}

static uint32
hash_loosely(const KeyLayout *layout, const uint8 *at)
{
	uint32 hash = 0;

	CHECK_FOR_INTERRUPTS();
	for (KeyField *field = layout->fields; field < layout->fields + layout->count; field++)
	{
		const uint8 *start = at;
		Span bytes = key_read_bytes(&at);
		uint32 own = 0;

		if (bytes.bytes && field->is_loose)
			own = DatumGetUInt32(FunctionCall1Coll(&field->hash, field->collation,
												   key_read_value(field, &start).value));
		else if (bytes.bytes)
			own = hash_bytes(bytes.bytes, (int) bytes.size);
		hash = murmurhash32(hash_combine(hash, own));
	}
	return hash;
}

void
keys_set_hashes(const KeyLayout *layout, HashedKey *keys, uint32 count)
{
	if (!has_loose_field(layout))
		keys_hash(keys, count);
	else
		for (uint32 i = 0; i < count; i++)
			keys[i].hash = hash_loosely(layout, keys[i].bytes);
}

KeyBatch *
key_batch_make(void)
{
	KeyBatch *batch = palloc(sizeof(KeyBatch));

	/* Allocated now, the bytes stay in this context as they grow. */
	batch->bytes = (RecordWriter){0};
	record_start(&batch->bytes, 0);
	return batch;
}

static inline void
add_word(RecordWriter *out, Datum value, int length)
{
	MAKE_ROOM(out->bytes, out->room, out->size + WORD_FIELD_SIZE);
	out->bytes[out->size] = 1 + sizeof(uint64);
	*(Stored64 *) (out->bytes + out->size + 1) = sign_extended(value, length);
	out->size += WORD_FIELD_SIZE;
}

/* A dictionary's bytes have room to spare after them, on a page and in memory. */
static inline void
add_stored_bytes(RecordWriter *out, Span value)
{
	if (value.size > SHORT_VALUE_MAX)
	{
		record_add_bytes(out, value);
		return;
	}
	MAKE_ROOM(out->bytes, out->room, out->size + 1 + SHORT_VALUE_MAX);
	out->bytes[out->size] = (uint8) (value.size + 1);
	memcpy(out->bytes + out->size + 1, value.bytes, SHORT_VALUE_MAX);
	out->size += 1 + value.size;
}

static inline void
add_field(RecordWriter *out, const KeyField *field, const FieldValues *values, const Span *spans,
		  uint32 i)
{
	Datum space;

	if (values->column ? code_is_null(values->column, values->codes[i])
					   : vector_is_null(values->vector, i))
		record_add_null(out);
	else if (spans)
		add_stored_bytes(out, spans[i]);
	else if (values->column)
		add_stored_bytes(out, column_bytes(values->column, values->codes[i]));
	else if (field->type.by_value)
		add_word(out, values->vector.values[i], field->type.length);
	else
		record_add_bytes(out, span_of_datum(field->type, values->vector.values[i], &space));
}

/* The room that any one key needs, if all its fields are words or short spans; otherwise 0. */
static size_t
room_for_short_key(const KeyLayout *layout, const FieldValues *values, Span *const *spans,
				   uint32 count)
{
	size_t room = 0;

	for (int field = 0; field < layout->count; field++)
	{
		uint32 longest = 0;

		if (!spans[field] && (values[field].column || !layout->fields[field].type.by_value))
			return 0;
		for (uint32 i = 0; spans[field] && i < count; i++)
			longest = Max(longest, spans[field][i].size);
		if (longest > SHORT_VALUE_MAX)
			return 0;
		room += spans[field] ? 1 + SHORT_VALUE_MAX : WORD_FIELD_SIZE;
	}
	return room;
}

static void
append_words(Vector vector, int length, uint32 count, HashedKey *restrict keys)
{
	for (uint32 i = 0; i < count; i++)
	{
		uint8 *at = (uint8 *) keys[i].bytes + keys[i].size;
		bool is_null = vector_is_null(vector, i);

		at[0] = is_null ? 0 : 1 + sizeof(uint64);
		*(Stored64 *) (at + 1) = sign_extended(vector.values[i], length);
		keys[i].size += is_null ? 1 : WORD_FIELD_SIZE;
	}
}

/* The span of a NULL is empty. */
static void
append_spans(FieldValues values, const Span *spans, uint32 count, HashedKey *restrict keys)
{
	uint32 null = values.column->stored.value_count;

	for (uint32 i = 0; i < count; i++)
	{
		uint8 *at = (uint8 *) keys[i].bytes + keys[i].size;
		Span value = spans[i];

		at[0] = (uint8) (value.size + (values.codes[i] != null));
		memcpy(at + 1, value.bytes, SHORT_VALUE_MAX);
		keys[i].size += 1 + value.size;
	}
}

/* Each key has room of its own, so a field is written for all of them in one plain loop. */
static void
encode_by_fields(const KeyLayout *layout, const FieldValues *values, Span *const *spans,
				 uint32 count, size_t room, KeyBatch *batch)
{
	MAKE_ROOM(batch->bytes.bytes, batch->bytes.room, count * room);
	for (uint32 i = 0; i < count; i++)
		batch->keys[i] = (HashedKey){batch->bytes.bytes + i * room, 0, 0};
	for (int field = 0; field < layout->count; field++)
		if (spans[field])
			append_spans(values[field], spans[field], count, batch->keys);
		else
			append_words(values[field].vector, layout->fields[field].type.length, count,
						 batch->keys);
}

static void
encode_by_keys(const KeyLayout *layout, const FieldValues *values, Span *const *spans, uint32 count,
			   KeyBatch *batch)
{
	RecordWriter *out = &batch->bytes;
	int field_count = layout->count;

	out->size = 0;
	for (uint32 i = 0; i < count; i++)
	{
		size_t start = out->size;

		for (int field = 0; field < field_count; field++)
			add_field(out, &layout->fields[field], &values[field], spans[field], i);
		batch->keys[i].size = (uint32) (out->size - start);
	}

	const uint8 *at = out->bytes;

	for (uint32 i = 0; i < count; at += batch->keys[i++].size)
		batch->keys[i].bytes = at;
}

void
keys_encode(const KeyLayout *layout, const FieldValues *values, uint32 count, KeyBatch *batch)
{
	Span **spans = palloc0(layout->count * sizeof(Span *));

	for (int field = 0; field < layout->count; field++)
		if (values[field].column && values[field].column->has_bytes)
			column_spans(values[field].column, values[field].codes, count,
						 spans[field] = palloc(count * sizeof(Span)));

	size_t room = room_for_short_key(layout, values, spans, count);

	if (room > 0)
		encode_by_fields(layout, values, spans, count, room, batch);
	else
		encode_by_keys(layout, values, spans, count, batch);
	keys_set_hashes(layout, batch->keys, count);
}
