/*
 * shard_kind.h
 *		The few operations in which the shards of a shared Bloom and cuckoo filter differ.
 *
 * A shard is an ordinary value of its type with exactly one layer.  It never takes another: when it
 * is full, its keys go to a shard one level down (see shard_tree.h).
 */
#ifndef BITMAP_FILTER_SHARD_KIND_H
#define BITMAP_FILTER_SHARD_KIND_H

#include "filter/filter.h"

/* Two rows of this size fill a page of 8 kB: a shard, and its next version. */
#define SHARD_BYTES 3968

/* Levels count from 0.  With up to 2^33 top shards, the numbers of these levels' shards fit a
 * bigint. */
#define SHARD_LEVELS 29

/* "top" is the level 0 shard above "shard", or that shard itself. */
typedef struct ShardKind
{
	const char *type_name;
	const char *prefix; /* of its SQL functions */

	bool (*check_parameters)(double capacity, double fpp, Fault *fault);

	/* An empty shard with its level's share of the rate.  "top" is unused at level 0. */
	Blob (*create)(double fpp, uint32_t level, Blob top);

	/* Raises an error unless stored bytes are safe to pass to the functions below. */
	void (*require_frame)(Blob shard);

	void (*prefetch)(Blob top, KeyHash hash);
	bool (*contains)(Blob shard, Blob top, KeyHash hash);

	/* False if there is no room for the key. */
	bool (*add)(Blob *shard, Blob top, KeyHash hash);

	/* NULL for a kind that neither counts copies nor removes them. */
	void (*remove)(Blob *shard, Blob top, KeyHash hash);

	FilterInfo (*info)(Source *shard);
} ShardKind;

extern const ShardKind bloom_shards;
extern const ShardKind cuckoo_shards;

#endif
