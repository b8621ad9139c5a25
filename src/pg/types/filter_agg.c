/*
 * filter_agg.c
 *		bf_agg and cf_agg.
 *
 * The state is a Gatherer.  A transition function takes the key, then perhaps the capacity, then
 * perhaps the rate.  Nothing is kept in fn_extra, which on Citus does not last.
 */
#include "postgres.h"

#include "filter/bloom.h"
#include "filter/cuckoo.h"
#include "filter/gather.h"
#include "pg/runtime/io.h"
#include "pg/runtime/state.h"
#include "pg/types/filter.h"

static void *
revive_gatherer(const uint8_t *bytes, size_t size)
{
	return gather_absorb(NULL, bytes, size);
}

static Blob
flatten_gatherer(void *gatherer)
{
	return gather_flatten(gatherer);
}

static const StateType gatherer_state = {.revive = revive_gatherer, .flatten = flatten_gatherer};

static bool
accept_state(ValueTag type, const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	if (!gather_validate(bytes, size, type, fault))
		return false;
	*result = value_copy(bytes, size);
	return true;
}

static bool
accept_bloom_state(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	return accept_state(TAG_BLOOM, bytes, size, result, fault);
}

static bool
accept_cuckoo_state(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	return accept_state(TAG_CUCKOO, bytes, size, result, fault);
}

static const TypeIo bloom_state_io = {.name = "bloom_state", .accept = accept_bloom_state};
static const TypeIo cuckoo_state_io = {.name = "cuckoo_state", .accept = accept_cuckoo_state};

SQL_FUNCTION(bloom_state_in)
{
	return io_in(fcinfo, &bloom_state_io);
}

SQL_FUNCTION(bloom_state_recv)
{
	return io_recv(fcinfo, &bloom_state_io);
}

SQL_FUNCTION(cuckoo_state_in)
{
	return io_in(fcinfo, &cuckoo_state_io);
}

SQL_FUNCTION(cuckoo_state_recv)
{
	return io_recv(fcinfo, &cuckoo_state_io);
}

ALWAYS_INLINE Datum
gather_key(FunctionCallInfo fcinfo, KeyKind kind, ValueTag type)
{
	if (PG_ARGISNULL(1))
		return first_argument(fcinfo);
	if (PG_NARGS() > 3 && PG_ARGISNULL(3))
		fail(FAULT_PARAMETER, "fpp must not be NULL");

	bool has_capacity = PG_NARGS() > 2 && !PG_ARGISNULL(2);
	FilterSpec spec = {type, has_capacity, has_capacity ? PG_GETARG_FLOAT8(2) : 1,
					   PG_NARGS() > 3 ? PG_GETARG_FLOAT8(3) : FILTER_DEFAULT_FPP};
	Key key = arg_key(fcinfo, 1, kind);
	State *state = state_enter(fcinfo, &gatherer_state);

	if (!state->working)
		state->working = gather_start(&spec);
	gather_add(state->working, &spec, key);
	return state_leave(state);
}

SQL_KEY_FUNCTIONS(bloom_state_add, gather_key, TAG_BLOOM);
SQL_KEY_FUNCTIONS(cuckoo_state_add, gather_key, TAG_CUCKOO);

SQL_FUNCTION(filter_state_combine)
{
	if (PG_ARGISNULL(1))
		return first_argument(fcinfo);

	Source flat = source_of_varlena(PG_GETARG_VARLENA_PP(1));
	State *state = state_enter(fcinfo, &gatherer_state);

	state->working = gather_absorb(state->working, flat.bytes, flat.size);
	return state_leave(state);
}

static Datum
finish(Datum datum)
{
	State *state = state_enter_to_read(datum, &gatherer_state);

	gather_settle(state->working);
	state_leave(state);

	/* Past its capacity, a Bloom filter that was built in parallel is a union of the parts. */
	Blob filter = gather_finish(state->working);

	return filter.bytes[0] == TAG_BLOOM ? bloom_union_datum(filter) : value_datum(filter);
}

/* Strict: with no rows there is no capacity or rate to make an empty filter from. */
SQL_FUNCTION(filter_state_final)
{
	return finish(PG_GETARG_DATUM(0));
}

SQL_FUNCTION(bloom_state_final_or_empty)
{
	if (PG_ARGISNULL(0))
		return value_datum(bloom_new(1, FILTER_DEFAULT_FPP, LAYOUT_NATIVE));
	return finish(PG_GETARG_DATUM(0));
}

SQL_FUNCTION(cuckoo_state_final_or_empty)
{
	if (PG_ARGISNULL(0))
		return value_datum(cuckoo_new(1, FILTER_DEFAULT_FPP));
	return finish(PG_GETARG_DATUM(0));
}
