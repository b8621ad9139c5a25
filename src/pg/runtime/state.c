/*
 * state.c
 *		Aggregate states as expanded objects.
 *
 * An expanded object usually has a memory context of its own.  But hash aggregation adds up all
 * the contexts under its own whenever it makes a group, so one for each group would be quadratic.
 * All the states of an aggregation therefore share one child of its context.  The executor
 * deletes an expanded state only when a transition function returns a different one, which ours
 * never do; otherwise it resets the aggregation's context, which takes them all at once.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "nodes/execnodes.h"
#include "utils/memutils.h"

#include "pg/runtime/memory.h"
#include "pg/runtime/state.h"

/*
 * The memory context of one aggregation's states.  This struct lies in that context, and is taken
 * off the list when the context is reset.
 */
typedef struct SharedContext
{
	dlist_node link;
	MemoryContext context;
	MemoryContextCallback on_deletion;
} SharedContext;

/* Newest first.  They are not kept in fn_extra, which on Citus does not last from row to row. */
static dlist_head shared_contexts = DLIST_STATIC_INIT(shared_contexts);

static State *
enter(State *state)
{
	state->caller = MemoryContextSwitchTo(state->header.eoh_context);
	return state;
}

static void
forget_flat(State *state)
{
	if (state->flat.bytes)
		value_free(state->flat);
	state->flat.bytes = NULL;
}

static Size
state_flat_size(ExpandedObjectHeader *header)
{
	State *state = (State *) header;

	if (!state->flat.bytes)
	{
		enter(state);
		state->flat = state->type->flatten(state->working);
		state_leave(state);
	}
	return VARHDRSZ + state->flat.size;
}

static void
state_flatten_into(ExpandedObjectHeader *header, void *result, Size size)
{
	State *state = (State *) header;

	/* The server may ask for the size once and for the bytes twice. */
	state_flat_size(header);
	prefer_huge_pages(result, size);
	SET_VARSIZE(result, size);
	bulk_copy(VARDATA(result), state->flat.bytes, size - VARHDRSZ);
	forget_flat(state);
}

static const ExpandedObjectMethods state_methods = {state_flat_size, state_flatten_into};

static void
forget_shared_context(void *shared)
{
	dlist_delete(&((SharedContext *) shared)->link);
}

static MemoryContext
shared_context(MemoryContext aggregation)
{
	dlist_iter each;

	dlist_foreach(each, &shared_contexts)
	{
		MemoryContext context = dlist_container(SharedContext, link, each.cur)->context;

		if (MemoryContextGetParent(context) == aggregation)
			return context;
	}

	MemoryContext context =
		AllocSetContextCreate(aggregation, "bitmap aggregate states", ALLOCSET_DEFAULT_SIZES);
	SharedContext *shared = MemoryContextAlloc(context, sizeof(SharedContext));

	*shared = (SharedContext){.context = context, .on_deletion = {forget_shared_context, shared}};
	MemoryContextRegisterResetCallback(context, &shared->on_deletion);
	dlist_push_head(&shared_contexts, &shared->link);
	return context;
}

static State *
make_state(MemoryContext context, const StateType *type, NullableDatum flat)
{
	State *state = MemoryContextAllocZero(context, sizeof(State));

	EOH_init_header(&state->header, &state_methods, context);
	state->type = type;
	if (!flat.isnull)
	{
		Source source = source_of_varlena(PG_DETOAST_DATUM_PACKED(flat.value));

		enter(state);
		state->working = type->revive(source.bytes, source.size);
		state_leave(state);
	}
	else if (type->start)
	{
		enter(state);
		state->working = type->start();
		state_leave(state);
	}
	return state;
}

MemoryContext
aggregation_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("aggregate support function called in non-aggregate context"));

	/*
	 * Only a moving aggregate has a context to itself.  Its two transition functions pass the state
	 * between them, and one in PL/pgSQL would free it behind the executor's back.
	 */
	if (IsA(fcinfo->context, WindowAggState) &&
		context != ((WindowAggState *) fcinfo->context)->aggcontext)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("this aggregate support function cannot serve a moving aggregate"));
	return context;
}

State *
state_enter(FunctionCallInfo fcinfo, const StateType *type)
{
	/* Only our functions make these, and only under an aggregate, which then owns them. */
	if (PG_ARGISNULL(0) || !VARATT_IS_EXTERNAL_EXPANDED_RW(PG_GETARG_POINTER(0)))
		return enter(
			make_state(shared_context(aggregation_context(fcinfo)), type, fcinfo->args[0]));

	State *state = (State *) DatumGetEOHP(PG_GETARG_DATUM(0));

	forget_flat(state);
	return enter(state);
}

State *
state_enter_to_read(Datum datum, const StateType *type)
{
	if (VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(datum)))
		return enter((State *) DatumGetEOHP(datum));
	return enter(make_state(CurrentMemoryContext, type, (NullableDatum){.value = datum}));
}
