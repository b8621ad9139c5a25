/*
 * shard_tree.h
 *		The part of a shared filter that lies below one root, in memory.
 *
 * A key's id chooses a root, and below that the key is a hash of 64 bits.  A new key goes to the
 * root's list of hashes.  When that is full, the keys of one of its top shards move down together,
 * so a shard is written once for about twenty keys.  A shard too is a list, until a filter is the
 * smaller.
 *
 * A full shard overflows into two shards of the next level, of which one more bit of the hash
 * chooses one.  So a shard keeps its size however far the filter grows, and a probe of a filter at
 * n times its capacity reads about log2(n) + 1 of them.
 */
#ifndef BITMAP_FILTER_SHARD_TREE_H
#define BITMAP_FILTER_SHARD_TREE_H

#include "filter/shard_kind.h"

#define SHARED_ROOTS_MAX (UINT64_C(1) << 29)
#define FAN_OUT_MAX 16

/*
 * Six versions of a root's row must fit its page, since the snapshots of waiting writers keep old
 * versions from being pruned.
 */
#define ROOT_LIST_MAX 144

#define SHARD_LIST_MAX (SHARD_BYTES / sizeof(uint64_t))

/* What a shared filter is given when it is created, and keeps for good. */
typedef struct SharedParameters
{
	const ShardKind *kind;
	uint64_t capacity;
	double fpp;
	uint64_t roots;
	uint64_t fan_out; /* top shards below each root */
} SharedParameters;

/* All that a shared filter needs of a key. */
typedef struct SharedKey
{
	uint64_t id;
	uint64_t hash; /* never 0, which pads a stored list */
} SharedKey;

typedef struct HashList
{
	Stored64 *hashes;
	size_t count;
} HashList;

typedef struct Shard
{
	uint64_t number;
	HashList list;
	Blob filter; /* without bytes while the list has the keys */
	bool overflows;
	bool is_copy; /* else the list or filter is on loan from the host, and only to be read */
	bool changed;
	void *row; /* the host's note of where it is stored, or NULL */
	struct Shard *children[2];
} Shard;

typedef struct ShardTree
{
	const SharedParameters *parameters;
	uint64_t root;
	uint64_t list[ROOT_LIST_MAX];
	size_t listed;
	uint32_t versions[FAN_OUT_MAX]; /* rises with a change in or below a top shard; 0 if none */
	bool has_changed_shard;
	Shard *tops[FAN_OUT_MAX];

	/* Fills in a shard that has only its number, if it is stored.  Called once for each. */
	void (*load)(void *context, Shard *shard);
	void *context;
} ShardTree;

/* Raises an error for a bad capacity or rate. */
extern SharedParameters shared_parameters(const ShardKind *kind, double capacity, double fpp);

/* Which of its root's top shards a key belongs to. */
static inline uint32_t
top_of(const SharedParameters *parameters, uint64_t hash)
{
	return place_among(hash >> 32, parameters->fan_out);
}

/* Rows are numbered from the roots on. */
static inline uint64_t
top_number(const SharedParameters *parameters, uint64_t root, uint32_t top)
{
	return parameters->roots + root * parameters->fan_out + top;
}

/* A shard with no key and no row. */
extern Shard *shard_new(uint64_t number);

/* Copies a shard's bytes out of the host's buffer, so that they can be changed. */
extern void shard_make_copy(Shard *shard);

/* The share of all keys whose probes can meet a shard. */
extern double shard_share(const SharedParameters *parameters, uint64_t number);

extern SharedKey shared_key(Key key);

/* Its "hash" alone. */
extern uint64_t shared_hash(Key key);

/* Starts to fetch the bytes that a probe of the key's top shard will read. */
extern void shard_tree_prefetch(ShardTree *tree, uint64_t hash);

extern bool shard_tree_contains(ShardTree *tree, uint64_t hash);

/* The same, but for the root's list. */
extern bool shards_contain(ShardTree *tree, uint64_t hash);

/*
 * These return whether the tree reported the key before.  A caller who knows that no shard reports
 * it says so, and then none is read.
 */
extern bool shard_tree_add(ShardTree *tree, uint64_t hash, bool shards_lack_it);
extern bool shard_tree_remove(ShardTree *tree, uint64_t hash);

/* Makes changes whose order is unknown, such that no removal comes before its addition. */
extern void shard_tree_replay(ShardTree *tree, HashList added, HashList removed);

#endif
