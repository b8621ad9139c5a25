/*
 * editable.c
 *		Sets and filters that a PL/pgSQL variable holds in a form that can change in place.
 *
 * A loop of "b := b | id" copies the whole set for each id.  From PostgreSQL 18, PL/pgSQL hands
 * such an expression the right to change an expanded object.  A filter is then changed where it
 * lies.  A set notes its changes in a hash table, and is written again when they have come to a
 * fixed part of its size, or when more than its count or one id is asked for.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "core/set.h"
#include "pg/runtime/editable.h"

/* A smaller value is copied in less time than a memory context is made. */
#define EDITABLE_SIZE_MIN 512

/*
 * A function cannot tell whether its result goes back into the variable.  So only one call in this
 * many returns an editable value.  That costs other queries little, and a loop needs just one.
 */
#define OFFER_INTERVAL 16

/* A change takes about 32 bytes of the table, which thus stays as small as the set, or 32 kB. */
#define SET_BYTES_PER_CHANGE 32
#define CHANGES_MIN 1024

typedef struct Change
{
	int64 id;
	bool is_member;
	char status;
} Change;

#define SH_PREFIX changes
#define SH_ELEMENT_TYPE Change
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) &(key), sizeof(int64))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The set with the changes that add ids, or with those that remove them. */
static Blob
apply_changes(Blob value, changes_hash *changes, bool adding)
{
	int64_t *ids = host_alloc(changes->members * sizeof(int64_t));
	size_t count = 0;
	changes_iterator each;
	Set left;
	Set right;

	changes_start_iterate(changes, &each);
	for (const Change *change; (change = changes_iterate(changes, &each));)
		if (change->is_member == adding)
			ids[count++] = change->id;

	Blob changed = set_from_ids(ids, count);
	Blob result = set_combine(adding ? BIT_OR : BIT_ANDNOT, set_of_value(&left, value),
							  set_of_value(&right, changed));

	host_free(ids);
	value_free(changed);
	return result;
}

/* The variable must survive an error here, so it is changed only after all that can fail. */
Blob
editable_value(Editable *editable)
{
	changes_hash *changes = editable->changes;

	if (!changes)
		return editable->value;

	MemoryContext caller = MemoryContextSwitchTo(editable->header.eoh_context);
	Blob value = apply_changes(editable->value, changes, true);

	if (editable->gain != changes->members)
	{
		Blob added = value;

		value = apply_changes(added, changes, false);
		value_free(added);
	}
	MemoryContextSwitchTo(caller);
	value_free(editable->value);
	changes_destroy(changes);
	editable->value = value;
	editable->changes = NULL;
	editable->gain = 0;
	return value;
}

bool
editable_contains(Editable *editable, int64 id)
{
	const Change *change = editable->changes ? changes_lookup(editable->changes, id) : NULL;
	Set set;

	return change ? change->is_member : set_contains(set_of_value(&set, editable->value), id);
}

int64
editable_cardinality(const Editable *editable)
{
	Set set;

	return set_of_value(&set, editable->value)->cardinality + editable->gain;
}

void
editable_put(Editable *editable, int64 id, bool is_member)
{
	bool found;

	if (editable_contains(editable, id) == is_member)
		return;
	if (!editable->changes)
		editable->changes = changes_create(editable->header.eoh_context, 0, NULL);
	changes_insert(editable->changes, id, &found)->is_member = is_member;
	editable->gain += is_member ? 1 : -1;
	if (editable->changes->members > Max(editable->value.size / SET_BYTES_PER_CHANGE, CHANGES_MIN))
		editable_value(editable);
}

static Size
flat_size(ExpandedObjectHeader *header)
{
	return VARHDRSZ + editable_value((Editable *) header).size;
}

static void
flatten_into(ExpandedObjectHeader *header, void *result, Size size)
{
	SET_VARSIZE(result, size);
	bulk_copy(VARDATA(result), editable_value((Editable *) header).bytes, size - VARHDRSZ);
}

/* True also of the parameters of a prepared statement, which look the same. */
static bool
first_argument_is_variable(const FmgrInfo *call_site)
{
	const Node *call = call_site ? call_site->fn_expr : NULL;
	const Param *first = is_opclause(call)     ? linitial(((const OpExpr *) call)->args)
						 : is_funcclause(call) ? linitial(((const FuncExpr *) call)->args)
											   : NULL;

	return first && IsA(first, Param) && first->paramkind == PARAM_EXTERN;
}

Datum
edited_datum(FunctionCallInfo fcinfo, Blob value)
{
	static const ExpandedObjectMethods methods = {flat_size, flatten_into};
	static unsigned chances;

	if (!HAVE_EDITABLE || value.size < EDITABLE_SIZE_MIN ||
		!first_argument_is_variable(fcinfo->flinfo) || ++chances % OFFER_INTERVAL != 0)
		return value_datum(value);

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap variable", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Editable *editable = palloc0(sizeof(Editable));

	EOH_init_header(&editable->header, &methods, context);
	editable->value = value_copy(value.bytes, value.size);
	MemoryContextSwitchTo(caller);
	return EOHPGetRWDatum(&editable->header);
}
