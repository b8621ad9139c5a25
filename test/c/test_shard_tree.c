/*
 * test_shard_tree.c
 *		The tree below one root of a shared filter, against a count of each key's copies.
 */
#include <string.h>

#include "check.h"
#include "filter/cuckoo.h"
#include "filter/shard_tree.h"

/* Enough for four levels below a single top shard. */
#define KEYS 30000
#define STRANGERS 30000

static void
load_nothing(void *context __attribute__((unused)), Shard *shard __attribute__((unused)))
{
}

static uint64_t
hash_of(int64_t key)
{
	return shared_key((Key){.kind = KEY_INTEGER, .integer = key}).hash;
}

static SharedParameters
one_root(const ShardKind *kind, double fpp)
{
	SharedParameters parameters = shared_parameters(kind, 1, fpp);

	parameters.roots = 1;
	parameters.fan_out = 1 + random_below(3);
	return parameters;
}

static void
check_rate(ShardTree *tree)
{
	double expected = tree->parameters->fpp * STRANGERS;
	int found = 0;

	for (int n = 0; n < STRANGERS; n++)
		found += shard_tree_contains(tree, hash_of(-1 - (int64_t) random_below(INT64_MAX)));
	CHECK(found <= 1.15 * expected + 5);
}

static void
bloom_keeps_keys_and_rate(void)
{
	static const double rates[] = {0.5, 0.03, 1e-12};
	SharedParameters parameters = one_root(&bloom_shards, rates[random_below(3)]);
	ShardTree tree = {.parameters = &parameters, .load = load_nothing};
	int64_t first = (int64_t) random_below(INT32_MAX);

	for (int n = 0; n < KEYS; n++)
		shard_tree_add(&tree, hash_of(first + n), false);
	for (int n = 0; n < KEYS; n++)
		CHECK(shard_tree_add(&tree, hash_of(first + n), false));
	check_rate(&tree);
}

/* The copies in a shard and below it, of which each filter must be a valid value of one layer. */
static int64_t
copies_below(const Shard *shard)
{
	Fault fault;

	if (!shard)
		return 0;
	if (!shard->filter.bytes)
		return (int64_t) shard->list.count;

	Source source = source_of_value(shard->filter);

	CHECK(cuckoo_validate(source.bytes, source.size, &fault));
	CHECK(cuckoo_info(&source).layers == 1);
	return cuckoo_info(&source).keys + copies_below(shard->children[0]) +
		   copies_below(shard->children[1]);
}

/* At the highest rate, many keys look alike in one shard and not in another. */
static void
cuckoo_loses_no_key_to_a_removal(void)
{
	static uint8_t copies[KEYS];
	SharedParameters parameters = one_root(&cuckoo_shards, 0.03);
	ShardTree tree = {.parameters = &parameters, .load = load_nothing};
	int64_t first = (int64_t) random_below(INT32_MAX);
	int64_t held = 0;

	memset(copies, 0, sizeof(copies));
	for (int step = 0; step < 5 * KEYS; step++)
	{
		size_t n = random_below(KEYS);
		uint64_t hash = hash_of(first + (int64_t) n);
		int change = copies[n] && random_below(4) ? -1 : 1;

		if (change < 0)
			CHECK(shard_tree_remove(&tree, hash));
		else
			CHECK(shard_tree_add(&tree, hash, false) || copies[n] == 0);
		copies[n] += change;
		held += change;
	}
	check_rate(&tree);
	CHECK(tree.tops[0]->filter.size <= SHARD_BYTES);
	CHECK(tree.tops[0]->children[0]->children[0]->filter.bytes);
	for (int top = 0; top < FAN_OUT_MAX; top++)
		held -= copies_below(tree.tops[top]);
	CHECK(held == (int64_t) tree.listed);
	for (int n = 0; n < KEYS; n++)
		for (; copies[n] > 0; copies[n]--)
			CHECK(shard_tree_remove(&tree, hash_of(first + n)));
	for (int top = 0; top < FAN_OUT_MAX; top++)
		CHECK(copies_below(tree.tops[top]) == 0);
}

static void
replay_adds_before_it_removes(void)
{
	SharedParameters parameters = one_root(&cuckoo_shards, 0.01);
	ShardTree tree = {.parameters = &parameters, .load = load_nothing};
	uint64_t added[] = {hash_of(2), hash_of(1)};
	uint64_t removed[] = {hash_of(1)};

	shard_tree_replay(&tree, (HashList){added, 2}, (HashList){removed, 1});
	CHECK(!shard_tree_contains(&tree, hash_of(1)));
	CHECK(shard_tree_contains(&tree, hash_of(2)));
}

/* A waiting batch relies on this. */
static void
shards_gain_a_key_only_with_a_new_version(void)
{
	SharedParameters parameters = one_root(&bloom_shards, 0.01);
	ShardTree tree = {.parameters = &parameters, .load = load_nothing};

	for (int n = 0; n < KEYS / 100; n++)
	{
		uint64_t hash = hash_of(n);
		uint32_t top = top_of(&parameters, hash);
		uint32_t version = tree.versions[top];

		if (shard_tree_contains(&tree, hash))
			continue;
		shard_tree_add(&tree, hash, true);
		for (uint64_t other = random_below(200); other > 0; other--)
			shard_tree_add(&tree, hash_of(-1 - (int64_t) random_below(INT64_MAX)), false);
		CHECK(shard_tree_add(&tree, hash, tree.versions[top] == version));
	}
}

int
main(void)
{
	check_run("a Bloom tree keeps its keys and its rate", bloom_keeps_keys_and_rate, 4);
	check_run("a cuckoo tree loses no key to a removal", cuckoo_loses_no_key_to_a_removal, 2);
	check_run("a replay adds before it removes", replay_adds_before_it_removes, 1);
	check_run("shards gain a key only with a new version",
			  shards_gain_a_key_only_with_a_new_version, 2);
	return check_done();
}
