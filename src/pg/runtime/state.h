/*
 * state.h
 *		Aggregate states that are a C structure while they work and a varlena when they travel.
 *
 * Citus pushes an aggregate to its workers only if the state has a real type.  So each state has
 * a type of its own, whose flat form is what parallel workers and Citus send, and is held as an
 * expanded object in between.
 */
#ifndef BITMAP_PG_STATE_H
#define BITMAP_PG_STATE_H

#include "utils/expandeddatum.h"

#include "pg/runtime/arg.h"

typedef struct StateType
{
	/* An empty working structure.  Without this, a new state's is NULL, for the caller to make. */
	void *(*start)(void);

	/* A working structure from the flat form, which the type's input function has validated. */
	void *(*revive)(const uint8_t *bytes, size_t size);

	/* A new flat form.  It may tidy the structure, which must remain usable. */
	Blob (*flatten)(void *working);
} StateType;

typedef struct State
{
	ExpandedObjectHeader header;
	const StateType *type;
	void *working;
	Blob flat;            /* kept between the server asking for the size and asking for the bytes */
	MemoryContext caller; /* the context that state_leave() returns to */
} State;

/* The context of the aggregate that made this call.  Fails if none did, or a moving one. */
extern MemoryContext aggregation_context(FunctionCallInfo fcinfo);

/*
 * Opens argument 0 of a transition or combine function, to be changed, and switches to the memory
 * context in which its working structure lives.  Fails outside an aggregate.
 */
extern State *state_enter(FunctionCallInfo fcinfo, const StateType *type);

/*
 * The same for a state that is only read, as by a final function, though its working structure may
 * be tidied.  A flat one is revived in the current context.
 */
extern State *state_enter_to_read(Datum datum, const StateType *type);

/* Switches back, and gives what a transition or combine function returns. */
static inline Datum
state_leave(State *state)
{
	MemoryContextSwitchTo(state->caller);
	return EOHPGetRWDatum(&state->header);
}

/*
 * A short cut for changes that allocate nothing: the working structure, or NULL to state_enter().
 */
static inline void *
state_ready_for_update(FunctionCallInfo fcinfo)
{
	varatt_expanded pointer;

	if (PG_ARGISNULL(0) || !VARATT_IS_EXTERNAL_EXPANDED_RW(PG_GETARG_POINTER(0)))
		return NULL;
	memcpy(&pointer, VARDATA_EXTERNAL(PG_GETARG_POINTER(0)), sizeof(pointer));

	const State *state = (const State *) pointer.eohptr;

	return state->flat.bytes ? NULL : state->working;
}

#endif
