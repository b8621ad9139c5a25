/*
 * shard_tree.c
 *		Finding, adding and removing keys in a root's list and along their path through its shards.
 *
 * The shards on a key's path play the part of an ordinary filter's layers, under the same rules.  A
 * key goes to the first that has room, and a copy is removed from the last that matches.
 */
#include "filter/shard_tree.h"

#include <math.h>
#include <string.h>

#define CAPACITY_MAX 1e12

/* Writers to one root take turns, so even a small filter has this many. */
#define ROOTS_MIN 64

/* Up to this many, more roots are better than more shards below each. */
#define ROOTS_AMPLE 256

/* A full list then moves about twenty keys to a shard at a time. */
#define FAN_OUT_USUAL 12

/* At the capacity, about one top shard in 700 has overflowed by chance. */
#define SPARE_DEVIATIONS 3

SharedParameters
shared_parameters(const ShardKind *kind, double capacity, double fpp)
{
	Fault fault;

	/* Check a valid capacity as 1, since the size limit of one value does not apply here. */
	if (!kind->check_parameters(capacity >= 1 && isfinite(capacity) ? 1 : capacity, fpp, &fault))
		host_raise(&fault);
	if (capacity > CAPACITY_MAX)
		fail(FAULT_LIMIT, "capacity of a shared filter must be at most %g, not %.15g", CAPACITY_MAX,
			 capacity);

	Source top = source_of_value(kind->create(fpp, 0, (Blob){0}));
	double room = (double) kind->info(&top).capacity;
	double tops = ceil(capacity / (room - SPARE_DEVIATIONS * sqrt(room)));
	double fan_out = fmin(ceil(tops / ROOTS_AMPLE), FAN_OUT_USUAL);

	return (SharedParameters){.kind = kind,
							  .capacity = (uint64_t) ceil(capacity),
							  .fpp = fpp,
							  .roots = (uint64_t) fmax(ceil(tops / fan_out), ROOTS_MIN),
							  .fan_out = (uint64_t) fan_out};
}

/* Each level has twice as many shards as the one above, and follows it. */
static uint64_t
child_number(const SharedParameters *parameters, uint64_t parent, int side)
{
	return 2 * parent - parameters->roots + parameters->roots * parameters->fan_out + side;
}

double
shard_share(const SharedParameters *parameters, uint64_t number)
{
	uint64_t tops = parameters->roots * parameters->fan_out;
	int level = 63 - __builtin_clzll(((number - parameters->roots) / tops + 1) | 1);

	return ldexp(1.0 / (double) tops, -level);
}

uint64_t
shared_hash(Key key)
{
	uint64_t hash = key_hash(key).pattern;

	return hash + (hash == 0);
}

SharedKey
shared_key(Key key)
{
	return (SharedKey){key_id(key), shared_hash(key)};
}

/* SplitMix64's finalizer. */
static uint64_t
scramble(uint64_t word)
{
	word = (word ^ word >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
	word = (word ^ word >> 27) * UINT64_C(0x94D049BB133111EB);
	return word ^ word >> 31;
}

/* The keys of one shard share the hash bits that chose it, so its filter needs a fresh hash. */
static KeyHash
filter_hash(uint64_t hash)
{
	uint64_t pattern = scramble(hash);

	return (KeyHash){.pattern = pattern, .place = scramble(pattern) >> 32, .copies = 1};
}

Shard *
shard_new(uint64_t number)
{
	Shard *shard = host_alloc(sizeof(Shard));

	*shard = (Shard){.number = number};
	return shard;
}

/* A shard can have a row only if its parent has overflowed, or its root has a version for it. */
static Shard *
open_shard(ShardTree *tree, uint64_t number, bool may_be_stored)
{
	Shard *shard = shard_new(number);

	if (may_be_stored)
		tree->load(tree->context, shard);
	return shard;
}

static Shard *
top_shard(ShardTree *tree, uint64_t hash)
{
	const SharedParameters *parameters = tree->parameters;
	uint32_t top = top_of(parameters, hash);

	if (!tree->tops[top])
		tree->tops[top] =
			open_shard(tree, top_number(parameters, tree->root, top), tree->versions[top] != 0);
	return tree->tops[top];
}

/* The next shard on a key's path, below one of "level". */
static Shard *
child_shard(ShardTree *tree, Shard *parent, uint32_t level, uint64_t hash)
{
	int side = (int) (hash >> level & 1);

	if (level + 1 == SHARD_LEVELS)
		fail(FAULT_LIMIT, "a shared filter cannot grow past %d levels", SHARD_LEVELS);
	if (!parent->children[side])
		parent->children[side] = open_shard(
			tree, child_number(tree->parameters, parent->number, side), parent->overflows);
	return parent->children[side];
}

static Stored64 *
find_in_list(HashList list, uint64_t hash)
{
	for (size_t i = 0; i < list.count; i++)
		if (list.hashes[i] == hash)
			return &list.hashes[i];
	return NULL;
}

static Stored64 *
find_in_root(ShardTree *tree, uint64_t hash)
{
	return find_in_list((HashList){tree->list, tree->listed}, hash);
}

/* The last shard on the key's path that reports it, or NULL.  With "any", the first will do. */
static Shard *
find_shard(ShardTree *tree, uint64_t hash, bool any)
{
	Shard *top = top_shard(tree, hash);
	Shard *shard = top;
	Shard *found = NULL;

	for (uint32_t level = 0; shard->filter.bytes; shard = child_shard(tree, shard, level++, hash))
	{
		if (tree->parameters->kind->contains(shard->filter, top->filter, filter_hash(hash)))
			found = shard;
		if ((found && any) || !shard->overflows)
			return found;
	}
	return find_in_list(shard->list, hash) ? shard : found;
}

void
shard_tree_prefetch(ShardTree *tree, uint64_t hash)
{
	const Shard *top = top_shard(tree, hash);

	if (top->filter.bytes)
		tree->parameters->kind->prefetch(top->filter, filter_hash(hash));
}

bool
shards_contain(ShardTree *tree, uint64_t hash)
{
	return find_shard(tree, hash, true) != NULL;
}

bool
shard_tree_contains(ShardTree *tree, uint64_t hash)
{
	return find_in_root(tree, hash) || shards_contain(tree, hash);
}

void
shard_make_copy(Shard *shard)
{
	if (shard->is_copy)
		return;
	if (shard->filter.bytes)
		shard->filter = value_copy(shard->filter.bytes, shard->filter.size);
	else
	{
		Stored64 *hashes = host_alloc(SHARD_LIST_MAX * sizeof(uint64_t));

		if (shard->list.count > 0)
			memcpy(hashes, shard->list.hashes, shard->list.count * sizeof(uint64_t));
		shard->list.hashes = hashes;
	}
	shard->is_copy = true;
}

static void
note_change(ShardTree *tree, Shard *shard, uint64_t hash)
{
	uint32_t *version = &tree->versions[top_of(tree->parameters, hash)];

	*version = *version % UINT32_MAX + 1;
	shard->changed = true;
	tree->has_changed_shard = true;
}

static void add_to_shards(ShardTree *tree, uint64_t hash);

static void
turn_into_filter(ShardTree *tree, Shard *shard, Blob top, uint32_t level)
{
	HashList list = shard->list;

	shard->list = (HashList){0};
	shard->filter = tree->parameters->kind->create(tree->parameters->fpp, level, top);
	for (size_t i = 0; i < list.count; i++)
		add_to_shards(tree, list.hashes[i]);
}

static void
add_to_shards(ShardTree *tree, uint64_t hash)
{
	const ShardKind *kind = tree->parameters->kind;
	Shard *top = top_shard(tree, hash);
	Shard *shard = top;
	uint32_t level = 0;

	if (!kind->remove && shards_contain(tree, hash))
		return;
	for (;; shard = child_shard(tree, shard, level++, hash))
	{
		shard_make_copy(shard);
		if (!shard->filter.bytes || kind->add(&shard->filter, top->filter, filter_hash(hash)))
			break;
		shard->changed |= !shard->overflows;
		shard->overflows = true;
	}
	note_change(tree, shard, hash);
	if (shard->filter.bytes)
		return;
	shard->list.hashes[shard->list.count++] = hash;
	if (shard->list.count == SHARD_LIST_MAX)
		turn_into_filter(tree, shard, top->filter, level);
}

/* Moves down the keys of the top shard that has the most of them. */
static void
make_room_in_root(ShardTree *tree)
{
	uint32_t counts[FAN_OUT_MAX] = {0};
	uint32_t fullest = 0;
	size_t kept = 0;

	for (size_t i = 0; i < tree->listed; i++)
		counts[top_of(tree->parameters, tree->list[i])]++;
	for (uint32_t top = 1; top < FAN_OUT_MAX; top++)
		if (counts[top] > counts[fullest])
			fullest = top;
	for (size_t i = 0; i < tree->listed; i++)
		if (top_of(tree->parameters, tree->list[i]) == fullest)
			add_to_shards(tree, tree->list[i]);
		else
			tree->list[kept++] = tree->list[i];
	tree->listed = kept;
}

static void
add_to_root(ShardTree *tree, uint64_t hash)
{
	if (tree->listed == ROOT_LIST_MAX)
		make_room_in_root(tree);
	tree->list[tree->listed++] = hash;
}

bool
shard_tree_add(ShardTree *tree, uint64_t hash, bool shards_lack_it)
{
	bool was_reported = find_in_root(tree, hash) || (!shards_lack_it && shards_contain(tree, hash));

	if (!was_reported || tree->parameters->kind->remove)
		add_to_root(tree, hash);
	return was_reported;
}

bool
shard_tree_remove(ShardTree *tree, uint64_t hash)
{
	Stored64 *entry = find_in_root(tree, hash);

	if (entry)
	{
		*entry = tree->list[--tree->listed];
		return true;
	}

	Shard *shard = find_shard(tree, hash, false);

	if (!shard)
		return false;
	shard_make_copy(shard);
	if (shard->filter.bytes)
		tree->parameters->kind->remove(&shard->filter, top_shard(tree, hash)->filter,
									   filter_hash(hash));
	else
	{
		entry = find_in_list(shard->list, hash);
		*entry = shard->list.hashes[--shard->list.count];
	}
	note_change(tree, shard, hash);
	return true;
}

void
shard_tree_replay(ShardTree *tree, HashList added, HashList removed)
{
	if (removed.count > 0 && !tree->parameters->kind->remove)
		fail_damaged("a Bloom filter has a list of removals");
	for (size_t i = 0; i < added.count; i++)
	{
		host_check_cancel();
		add_to_root(tree, added.hashes[i]);
	}
	for (size_t i = 0; i < removed.count; i++)
	{
		host_check_cancel();
		shard_tree_remove(tree, removed.hashes[i]);
	}
}
