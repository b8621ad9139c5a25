/*
 * lookup_table.c
 *		Holds keys as a set of integers while that will do, and otherwise in a hash table.
 */
#include "postgres.h"

#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "index/lanes.h"
#include "pg/index/exec/lookup_table.h"

/* How far apart keys may lie, on average, in a set and in an array; and in any case. */
#define SET_SPARSITY_MAX 4096
#define ARRAY_SPARSITY_MAX 64
#define DENSE_ANYWAY 4096

/* Finding an integer in a sorted dictionary costs as much as looking so many up here. */
#define RANK_COST 64

/* A part takes about so much more room in memory than on disk. */
#define GROWTH_IN_MEMORY 3

static KeyLayout
layout_of_column(LookupColumn *column)
{
	return (KeyLayout){1, &column->field};
}

void
lookup_table_init(LookupTable *table)
{
	table->lasting = CurrentMemoryContext;
	table->memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap lookup", ALLOCSET_DEFAULT_SIZES);
}

static void
add_classes(LookupTable *table, LookupColumn *column, const HashedKey *values, uint32 count,
			uint32 first_entry)
{
	uint32 known = column->distinct.count;

	MAKE_ROOM(column->classes, column->class_room, (size_t) first_entry + count);
	key_table_add(&column->distinct, values, count, column->classes + first_entry);
	MAKE_ROOM(column->values, column->value_room, column->distinct.count);
	for (uint32 i = 0; i < count && known < column->distinct.count; i++)
		if (column->classes[first_entry + i] == known)
		{
			const uint8 *at = values[i].bytes;

			column->values[known++] = key_read_value(&column->field, &at).value;
			table->value_bytes += column->field.type.by_value ? 0 : 2 * values[i].size + 16;
		}
}

static void
forget_part(LookupTable *table)
{
	static const uint8 null_field[VARINT_MAX_BYTES];
	MemoryContext caller = MemoryContextSwitchTo(table->memory);
	HashedKey nulls[FIRST_ENTRY] = {{null_field, 1, 0}, {null_field, 1, 0}};

	MemoryContextReset(table->memory);
	memset(&table->value_bytes, 0,
		   offsetof(LookupTable, spill) - offsetof(LookupTable, value_bytes));
	table->entry_count = FIRST_ENTRY;
	keys_hash(nulls, FIRST_ENTRY);
	for (LookupColumn *column = table->columns; column < table->columns + table->column_count;
		 column++)
	{
		*column = (LookupColumn){.field = column->field, .batch = column->batch};
		add_classes(table, column, nulls, FIRST_ENTRY, 0);
	}
	MemoryContextSwitchTo(caller);
}

void
lookup_table_reset(LookupTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->lasting);

	if (table->spill)
		spill_end(table->spill);
	table->spill = NULL;
	if (!table->batch)
	{
		for (int i = 0; i < table->column_count; i++)
			table->columns[i].batch = key_batch_make();
		table->batch = key_batch_make();
	}
	MemoryContextSwitchTo(caller);
	forget_part(table);
	table->is_set = table->of_integers && table->column_count == 0 && !table->needs_entries;
}

static size_t
memory_used(const LookupTable *table)
{
	size_t size = key_table_memory(&table->keys) + table->value_bytes +
				  (size_t) table->entry_count * (2 + table->column_count) * sizeof(uint32);

	for (int i = 0; i < table->column_count; i++)
		size += key_table_memory(&table->columns[i].distinct) +
				table->columns[i].distinct.count * sizeof(Datum);
	return size;
}

/* The values of the columns are in their batches. */
static void
add_entries(LookupTable *table, const HashedKey *keys, uint32 count)
{
	MemoryContext caller = MemoryContextSwitchTo(table->memory);
	uint32 known = table->keys.count;
	uint32 numbers[BATCH_ITEMS];

	key_table_add(&table->keys, keys, count, numbers);
	table->key_count = table->keys.count;
	MAKE_ROOM(table->first_entries, table->first_room, table->keys.count);
	MAKE_ROOM(table->next_entries, table->next_room, (size_t) table->entry_count + count);
	memset(table->first_entries + known, 0, (table->keys.count - known) * sizeof(uint32));
	for (int i = 0; i < table->column_count; i++)
		add_classes(table, &table->columns[i], table->columns[i].batch->keys, count,
					table->entry_count);
	for (uint32 i = 0; i < count; i++)
	{
		uint32 *first = &table->first_entries[numbers[i]];

		Assert(table->needs_repeats || table->column_count == 0);
		if (*first != NO_ENTRY && !table->needs_repeats)
			continue;
		table->has_repeats |= *first != NO_ENTRY;
		table->next_entries[table->entry_count] = *first;
		*first = table->entry_count++;
	}
	MemoryContextSwitchTo(caller);
}

static void
append_key(RecordWriter *out, HashedKey key)
{
	MAKE_ROOM(out->bytes, out->room, out->size + key.size);
	memcpy(out->bytes + out->size, key.bytes, key.size);
	out->size += key.size;
}

static HashedKey *
list_keys(const KeyTable *table)
{
	HashedKey *keys = host_alloc(table->count * sizeof(HashedKey));
	size_t place = 0;

	for (uint32 i = 0; i < table->count; i++)
		keys[i] = key_table_next(table, &place);
	return keys;
}

static void
start_spilling(LookupTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->lasting);
	RecordWriter payload = {0};
	size_t place = 0;

	table->spill = spill_start(get_hash_memory_limit() / 2, 0, NULL);
	MemoryContextSwitchTo(table->memory);

	HashedKey **values = palloc(table->column_count * sizeof(HashedKey *));

	for (int i = 0; i < table->column_count; i++)
		values[i] = list_keys(&table->columns[i].distinct);
	for (uint32 number = 0; number < table->keys.count; number++)
	{
		HashedKey key = key_table_next(&table->keys, &place);

		for (uint32 entry = table->first_entries[number]; entry != NO_ENTRY;
			 entry = table->next_entries[entry])
		{
			CHECK_FOR_INTERRUPTS();
			payload.size = 0;
			for (int i = 0; i < table->column_count; i++)
				append_key(&payload, values[i][table->columns[i].classes[entry]]);
			spill_add(table->spill, key, record_span(&payload));
		}
	}
	MemoryContextSwitchTo(caller);
	forget_part(table);
}

static void
spill_rows(LookupTable *table, uint32 count)
{
	RecordWriter payload = {0};

	for (uint32 row = 0; row < count; row++)
	{
		payload.size = 0;
		for (int i = 0; i < table->column_count; i++)
			append_key(&payload, table->columns[i].batch->keys[row]);
		spill_add(table->spill, table->batch->keys[row], record_span(&payload));
	}
}

static inline bool
has_null_key(const FieldValues *keys, int key_count, uint32 i)
{
	for (const FieldValues *key = keys; key < keys + key_count; key++)
		if (key->column ? code_is_null(key->column, key->codes[i]) : vector_is_null(key->vector, i))
			return true;
	return false;
}

static void
add_hashed_rows(LookupTable *table, const Vector *vectors, uint32 count)
{
	int key_count = table->layout.count;
	FieldValues *values = palloc0((key_count + table->column_count) * sizeof(FieldValues));
	uint32 kept = 0;

	for (int i = 0; i < key_count + table->column_count; i++)
		values[i].vector = vectors[i];
	keys_encode(&table->layout, values, count, table->batch);
	for (int i = 0; i < table->column_count; i++)
	{
		KeyLayout layout = layout_of_column(&table->columns[i]);

		keys_encode(&layout, &values[key_count + i], count, table->columns[i].batch);
	}
	for (uint32 row = 0; row < count; row++)
	{
		table->batch->keys[kept] = table->batch->keys[row];
		for (int i = 0; i < table->column_count; i++)
			table->columns[i].batch->keys[kept] = table->columns[i].batch->keys[row];
		kept += table->needs_entries || !has_null_key(values, key_count, row);
	}
	if (table->spill)
	{
		spill_rows(table, kept);
		return;
	}
	add_entries(table, table->batch->keys, kept);
	if (memory_used(table) > get_hash_memory_limit())
		start_spilling(table);
}

/* Makes the set cover a batch's keys, with room for more; false if it would be too sparse. */
static bool
widen_set(LookupTable *table, Vector keys, uint32 count)
{
	IntegerRange old = table->range;
	WideSum least = old.count > 0 ? old.first : PG_INT64_MAX;
	WideSum greatest = old.count > 0 ? (WideSum) old.first + old.count - 1 : PG_INT64_MIN;
	int64 low = (int64) least;
	int64 high = (int64) greatest;

	for (uint32 i = 0; i < count; i++)
		if (!vector_is_null(keys, i))
		{
			low = Min(low, DatumGetInt64(keys.values[i]));
			high = Max(high, DatumGetInt64(keys.values[i]));
		}
	if (low > high || (old.count > 0 && low == least && high == greatest))
		return true;
	least = (low < least ? (WideSum) low - old.count / 2 : low) & ~63;
	greatest = (high > greatest ? (WideSum) high + old.count / 2 : high) | 63;
	if (least < PG_INT64_MIN || greatest > PG_INT64_MAX ||
		greatest - least > Min((table->key_count + count) * SET_SPARSITY_MAX + DENSE_ANYWAY,
							   Min(get_hash_memory_limit() * BITS_PER_BYTE, PG_INT32_MAX)))
		return false;

	IntegerRange range = {(int64) least, (uint64) (greatest - least + 1)};
	Word *members = MemoryContextAllocZero(table->memory, range.count / BITS_PER_BYTE);

	if (old.count > 0)
	{
		memcpy(members + (old.first - range.first) / 64, table->members, old.count / BITS_PER_BYTE);
		pfree(table->members);
	}
	table->members = members;
	table->range = range;
	return true;
}

/* Returns how many of the keys it took, which is all of them unless a set will not do. */
static uint32
add_members(LookupTable *table, Vector keys, uint32 count)
{
	if (!widen_set(table, keys, count))
		return 0;

	Word *members = table->members;
	uint64 first = table->range.first;
	bool stops_at_repeat = table->needs_repeats;
	uint32 added = 0;
	uint32 i = 0;

	for (; i < count; i++)
	{
		uint64 place = keys.values[i] - first;

		if (vector_is_null(keys, i))
			continue;
		if (stops_at_repeat && unlikely(bit_test(members, place)))
			break;
		added += !bit_test(members, place);
		bit_set(members, place);
	}
	table->key_count += added;
	return i;
}

static void
hash_members(LookupTable *table)
{
	IntegerRange range = table->range;
	Word *members = range.count > 0 ? marks_copy(table->members, range.count) : NULL;
	Datum keys[BATCH_ITEMS];

	forget_part(table);
	for (uint32 place = 0; place < range.count;)
	{
		uint32 count = 0;

		CHECK_FOR_INTERRUPTS();
		while (count < BATCH_ITEMS &&
			   (place = marks_next(members, place, range.count)) < range.count)
			keys[count++] = Int64GetDatum(range.first + place++);
		add_hashed_rows(table, &(Vector){keys, NULL}, count);
	}
}

void
lookup_table_add(LookupTable *table, const Vector *vectors, uint32 count)
{
	if (!table->is_set)
	{
		add_hashed_rows(table, vectors, count);
		return;
	}

	uint32 taken = add_members(table, vectors[0], count);
	Vector rest = {vectors->values + taken, vectors->nulls ? vectors->nulls + taken : NULL};

	if (taken == count)
		return;
	hash_members(table);
	add_hashed_rows(table, &rest, count - taken);
}

/* False for NULL. */
static inline bool
read_integer(HashedKey key, int64 *integer)
{
	if (key.size == 1)
		return false;
	*integer = (int64) * (const Stored64 *) (key.bytes + 1);
	return true;
}

static void
make_integer_array(LookupTable *table)
{
	int64 low = PG_INT64_MAX;
	int64 high = PG_INT64_MIN;
	int64 integer;

	for (size_t place = 0; place < table->keys.entries_used;)
		if (read_integer(key_table_next(&table->keys, &place), &integer))
		{
			low = Min(low, integer);
			high = Max(high, integer);
		}
	low &= ~INT64CONST(63);
	if (low > high ||
		(uint64) high - (uint64) low > Min(table->key_count * ARRAY_SPARSITY_MAX + DENSE_ANYWAY,
										   get_hash_memory_limit() / 2 / sizeof(uint32)))
		return;
	table->range = (IntegerRange){low, (uint64) high - (uint64) low + 1};
	table->integer_entries = MemoryContextAllocExtended(
		table->memory, table->range.count * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (size_t place = 0, number = 0; place < table->keys.entries_used; number++)
		if (read_integer(key_table_next(&table->keys, &place), &integer))
			table->integer_entries[integer - low] = table->first_entries[number];
}

static void
add_spilled_rows(void *context, const SpilledBatch *batch)
{
	LookupTable *table = context;

	for (uint32 row = 0; table->column_count > 0 && row < batch->count; row++)
	{
		const uint8 *at = batch->payloads[row].bytes;

		for (int i = 0; i < table->column_count; i++)
		{
			const uint8 *start = at;

			key_read_bytes(&at);
			table->columns[i].batch->keys[row] = (HashedKey){start, (uint32) (at - start), 0};
		}
	}
	for (int i = 0; i < table->column_count; i++)
		keys_hash(table->columns[i].batch->keys, batch->count);
	add_entries(table, batch->keys, batch->count);
}

/* Takes as many of the spill's parts as fit, and at least one. */
static void
hold_parts(LookupTable *table, int first)
{
	forget_part(table);
	table->first_part = table->end_part = first;
	do
		spill_read(table->spill, table->end_part++, add_spilled_rows, table);
	while (table->end_part < spill_part_count(table->spill) &&
		   memory_used(table) +
				   GROWTH_IN_MEMORY * spill_part_bytes(table->spill, table->end_part) <=
			   get_hash_memory_limit());
}

void
lookup_table_finish(LookupTable *table)
{
	if (table->spill)
		hold_parts(table, 0);
	else if (table->of_integers && !table->is_set)
		make_integer_array(table);
}

bool
lookup_table_advance(LookupTable *table)
{
	if (!table->spill || table->end_part == spill_part_count(table->spill))
		return false;
	hold_parts(table, table->end_part);
	return true;
}

void
lookup_table_rewind(LookupTable *table)
{
	if (table->spill && table->first_part > 0)
		hold_parts(table, 0);
}

static void
find_integers(const LookupTable *table, Vector keys, uint32 count, uint32 *restrict entries)
{
	IntegerRange range = table->range;

	for (uint32 i = 0; i < count; i++)
	{
		uint64 place = keys.values[i] - (uint64) range.first;

		if (place >= range.count || vector_is_null(keys, i))
			entries[i] = NO_ENTRY;
		else if (table->is_set)
			entries[i] = bit_test(table->members, place) * FIRST_ENTRY;
		else
			entries[i] = table->integer_entries[place];
	}
}

static inline bool
is_held(const LookupTable *table, HashedKey key)
{
	return !table->spill || (uint32) (spill_part_of(table->spill, key.hash) - table->first_part) <
								(uint32) (table->end_part - table->first_part);
}

void
lookup_table_find(LookupTable *table, const FieldValues *keys, uint32 count, uint32 *entries)
{
	if (table->is_set || table->integer_entries)
	{
		find_integers(table, keys->vector, count, entries);
		return;
	}

	HashedKey *hashed = table->batch->keys;
	uint32 picks[BATCH_ITEMS];
	uint32 numbers[BATCH_ITEMS];
	uint32 held = 0;

	keys_encode(&table->layout, keys, count, table->batch);
	for (uint32 i = 0; i < count; i++)
	{
		entries[i] = ENTRY_ELSEWHERE;
		hashed[held] = hashed[i];
		picks[held] = i;
		held += is_held(table, hashed[i]);
	}
	key_table_find(&table->keys, hashed, held, numbers);
	for (uint32 i = 0; i < held; i++)
		entries[picks[i]] =
			numbers[i] == NO_KEY || has_null_key(keys, table->layout.count, picks[i])
				? NO_ENTRY
				: table->first_entries[numbers[i]];
}

static inline void
mark_code(Column *column, int64 key, Word *codes)
{
	uint32 code = column_integer_rank(column, key);

	if (code < column->stored.value_count && column_integer(column, code) == key)
		bit_set(codes, code);
}

/* The set and a dictionary that is a range are the same bits, but for a shift. */
static void
copy_members(const LookupTable *table, const Column *column, Word *codes)
{
	uint32 count = column->stored.value_count;
	int64 words = (int64) table->range.count / 64;

	for (uint32 word = 0; word < marks_words(count); word++)
	{
		WideSum place = (WideSum) column->stored.base + word * 64 - table->range.first;
		WideSum at = place >> 6;
		uint64 low = at >= 0 && at < words ? table->members[at] : 0;
		uint64 high = at >= -1 && at + 1 < words ? table->members[at + 1] : 0;

		codes[word] = (uint64) (((unsigned __int128) high << 64 | low) >> (place & 63));
	}
	if (count % 64 > 0)
		codes[count / 64] &= (UINT64_C(1) << count % 64) - 1;
}

Word *
lookup_table_codes(const LookupTable *table, Column *column, uint32 rows)
{
	bool is_range = column->stored.form == DICTIONARY_RANGE;
	int64 integer;

	if (!table->of_integers || table->spill ||
		(!(is_range && table->is_set) &&
		 table->key_count * (is_range ? 1 : RANK_COST) > Min(rows, column->code_count)))
		return NULL;

	Word *codes = marks_none(column->code_count);

	if (is_range && table->is_set)
		copy_members(table, column, codes);
	else if (table->is_set)
		FOR_EACH_MARK (place, table->members, 0, table->range.count)
			mark_code(column, table->range.first + place, codes);
	else
		for (size_t place = 0; place < table->keys.entries_used;)
			if (read_integer(key_table_next(&table->keys, &place), &integer))
				mark_code(column, integer, codes);
	return codes;
}

Datum
lookup_table_key_array(const LookupTable *table)
{
	const KeyField *field = table->layout.fields;
	Datum *values = palloc(table->keys.count * sizeof(Datum));
	int count = 0;

	for (size_t place = 0; place < table->keys.entries_used;)
	{
		const uint8 *at = key_table_next(&table->keys, &place).bytes;
		NullableDatum key = key_read_value(field, &at);

		values[count] = key.value;
		count += !key.isnull;
	}
	return PointerGetDatum(construct_array(values, count, field->type.oid, field->type.length,
										   field->type.by_value, field->type.align));
}
