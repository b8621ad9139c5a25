/*
 * bitmap_agg.c
 *		bitmap_agg, bitmap_or_agg and bitmap_xor_agg.
 *
 * Their state, of type bitmap_state, is one of three things:
 *
 * - A few ids in a flat buffer, changed in place, so that many small groups take little memory.
 * - A SetBuilder in an expanded object.
 * - A stored set, which is what a builder becomes when it travels.
 *
 * Text and binary I/O know the last form alone: a buffer cannot be forged, nor its spare room
 * be seen.
 */
#include "postgres.h"

#include "core/builder.h"
#include "pg/runtime/memory.h"
#include "pg/runtime/set_arg.h"
#include "pg/runtime/state.h"
#include "pg/types/bitmap_io.h"

/* Sizes are powers of two, which palloc does not round up.  Past the last a builder is smaller. */
#define FEW_IDS_SIZE_MIN 32
#define FEW_IDS_SIZE_MAX 2048

/* With a bit array of up to this size, a union leaves its memory mapped for the next one. */
#define REUSED_BIT_ARRAY_MAX ((size_t) 16 << 20)

typedef struct __attribute__((packed, may_alias)) FewIds
{
	uint8 tag;
	uint8 width; /* 4 until an id needs 8 */
	uint16 count;
	uint8 ids[FLEXIBLE_ARRAY_MEMBER];
} FewIds;

static inline size_t
few_ids_size(size_t count, size_t width)
{
	return VARHDRSZ + sizeof(FewIds) + count * width;
}

static inline int64
few_ids_get(const FewIds *few, int index)
{
	return few->width == sizeof(int32) ? (int32) ((const Stored32 *) few->ids)[index]
									   : (int64) ((const Stored64 *) few->ids)[index];
}

static inline void
few_ids_append(FewIds *few, int64 id)
{
	if (few->width == sizeof(int32))
		((Stored32 *) few->ids)[few->count++] = (uint32) id;
	else
		((Stored64 *) few->ids)[few->count++] = id;
}

/* NULL for a state of another form. */
static inline FewIds *
as_few_ids(Datum state)
{
	struct varlena *datum = (struct varlena *) DatumGetPointer(state);
	FewIds *few = (FewIds *) VARDATA(datum);

	return VARATT_IS_4B_U(datum) && few->tag == TAG_STATE ? few : NULL;
}

/* Where groups are many and small, starting a builder would take longer than the rest of each. */
static Blob
set_of_few_ids(const FewIds *few)
{
	int64_t ids[FEW_IDS_SIZE_MAX / sizeof(int32)];

	Assert(few->count <= lengthof(ids));
	for (int i = 0; i < few->count; i++)
		ids[i] = few_ids_get(few, i);
	return set_from_ids(ids, few->count);
}

/* The executor copies the new buffer to the aggregate's context, and frees the old one. */
static Datum
few_ids_grow(const FewIds *old, uint8 width, int64 id)
{
	size_t size = FEW_IDS_SIZE_MIN;

	while (size < few_ids_size(old->count + 1, width))
		size *= 2;

	struct varlena *datum = palloc0(size);
	FewIds *few = (FewIds *) VARDATA(datum);

	SET_VARSIZE(datum, size);
	few->tag = TAG_STATE;
	few->width = width;
	for (int i = 0; i < old->count; i++)
		few_ids_append(few, few_ids_get(old, i));
	few_ids_append(few, id);
	return PointerGetDatum(datum);
}

static SetBuilder *
add_flat_state(SetBuilder *builder, const uint8_t *bytes, size_t size)
{
	const FewIds *few = (const FewIds *) bytes;
	Set set;

	if (few->tag == TAG_STATE)
	{
		for (int i = 0; i < few->count; i++)
			builder_add_id(builder, few_ids_get(few, i));
		return builder;
	}
	set_open_bytes(&set, bytes, size);
	builder_add_set(builder, &set);
	return builder;
}

static void
add_state_datum(SetBuilder *builder, Datum datum)
{
	struct varlena *flat = PG_DETOAST_DATUM_PACKED(datum);

	add_flat_state(builder, (const uint8_t *) VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat));
	if (PointerGetDatum(flat) != datum)
		pfree(flat);
}

static SetBuilder *
new_builder(BitOp op)
{
	SetBuilder *builder = palloc(sizeof(SetBuilder));

	builder_start(builder, op);
	return builder;
}

static void *
start_union(void)
{
	return new_builder(BIT_OR);
}

static void *
start_xor(void)
{
	return new_builder(BIT_XOR);
}

static void *
revive_union(const uint8_t *bytes, size_t size)
{
	return add_flat_state(start_union(), bytes, size);
}

static void *
revive_xor(const uint8_t *bytes, size_t size)
{
	return add_flat_state(start_xor(), bytes, size);
}

static Blob
flatten(void *builder)
{
	Blob set = builder_result(builder);

	return value_copy(set.bytes, set.size);
}

static const StateType union_state = {start_union, revive_union, flatten};
static const StateType xor_state = {start_xor, revive_xor, flatten};

static pg_noinline Datum
add_id_slowly(FunctionCallInfo fcinfo, int64 id)
{
	static const FewIds none = {TAG_STATE, sizeof(int32), 0};
	struct varlena *datum = PG_GETARG_RAW_VARLENA_P(0);
	uint8 width = id == (int32) id ? sizeof(int32) : sizeof(int64);

	aggregation_context(fcinfo);
	if (PG_ARGISNULL(0))
		return few_ids_grow(&none, width, id);

	FewIds *few = as_few_ids(PG_GETARG_DATUM(0));

	if (few)
	{
		size_t needed = few_ids_size(few->count + 1, Max(width, few->width));

		if (width <= few->width && needed <= VARSIZE(datum))
		{
			few_ids_append(few, id);
			return PointerGetDatum(datum);
		}
		if (needed <= FEW_IDS_SIZE_MAX)
			return few_ids_grow(few, Max(width, few->width), id);
	}

	State *state = state_enter(fcinfo, &union_state);

	builder_add_id(state->working, id);
	return state_leave(state);
}

static inline Datum
add_id(FunctionCallInfo fcinfo, int64 id)
{
	SetBuilder *builder = state_ready_for_update(fcinfo);

	if (PG_ARGISNULL(1))
		return first_argument(fcinfo);
	if (!builder || !builder_has_room(builder))
		return add_id_slowly(fcinfo, id);
	builder_add_id(builder, id);
	return PG_GETARG_DATUM(0);
}

SQL_FUNCTION(bitmap_agg_int2)
{
	return add_id(fcinfo, PG_GETARG_INT16(1));
}

SQL_FUNCTION(bitmap_agg_int4)
{
	return add_id(fcinfo, PG_GETARG_INT32(1));
}

SQL_FUNCTION(bitmap_agg_int8)
{
	return add_id(fcinfo, PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1));
}

/* Adds argument 1, a set or another state. */
static Datum
add_argument(FunctionCallInfo fcinfo, const StateType *type, void (*add)(SetBuilder *, Datum))
{
	if (PG_ARGISNULL(1))
		return first_argument(fcinfo);

	State *state = state_enter(fcinfo, type);

	add(state->working, PG_GETARG_DATUM(1));
	return state_leave(state);
}

SQL_FUNCTION(bitmap_or_agg_add)
{
	return add_argument(fcinfo, &union_state, builder_add_datum);
}

SQL_FUNCTION(bitmap_or_agg_combine)
{
	return add_argument(fcinfo, &union_state, add_state_datum);
}

SQL_FUNCTION(bitmap_xor_agg_add)
{
	return add_argument(fcinfo, &xor_state, builder_add_datum);
}

SQL_FUNCTION(bitmap_xor_agg_combine)
{
	return add_argument(fcinfo, &xor_state, add_state_datum);
}

/*
 * The result points into the state.  The executor allows that of a final function, and copies it.
 */
static Blob
set_of_state(Datum datum)
{
	State *state = state_enter_to_read(datum, &union_state);
	Blob set = builder_result(state->working);

	state_leave(state);
	return set;
}

/*
 * A snapshot lets a window go on with the same working form.  Before PostgreSQL 16 it also replaces
 * the executor's copy, which would be made in small pages.
 */
SQL_FUNCTION(bitmap_agg_final)
{
	if (PG_ARGISNULL(0))
		return value_datum(set_empty());

	const FewIds *few = as_few_ids(PG_GETARG_DATUM(0));

	if (few)
		return value_datum(set_of_few_ids(few));

	State *state = state_enter_to_read(PG_GETARG_DATUM(0), &union_state);
	bool is_window = AggCheckCallContext(fcinfo, NULL) == AGG_CONTEXT_WINDOW;
	size_t dense_size = builder_dense_size(state->working);
	bool is_snapshot =
		(is_window || PG_VERSION_NUM < 160000) && builder_prepare_snapshot(state->working);
	Blob set = is_snapshot ? (Blob){0} : builder_result(state->working);

	state_leave(state);
	if (is_snapshot)
		set = builder_snapshot(state->working);
	if (is_window)
		expect_values_of_size(set.size);
	else if (dense_size <= REUSED_BIT_ARRAY_MAX)
		expect_values_of_size(dense_size / 2);
	return value_datum(set);
}

SQL_FUNCTION(bitmap_state_out)
{
	Source set = source_of_value(set_of_state(PG_GETARG_DATUM(0)));

	return io_out(&set, &bitmap_io);
}

SQL_FUNCTION(bitmap_state_send)
{
	Source set = source_of_value(set_of_state(PG_GETARG_DATUM(0)));

	return io_send(&set);
}
