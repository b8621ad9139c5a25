/*
 * key.h
 *		The keys of filters, and their hashes.
 *
 * A key is its text: an integer is its decimal digits, a uuid its lower-case hyphenated form, text
 * its UTF-8 bytes.  So a key is found whatever type a driver sends it as.  Stored filters and ids
 * depend on these hashes, which can therefore never change.
 */
#ifndef BITMAP_FILTER_KEY_H
#define BITMAP_FILTER_KEY_H

#include "bits/words.h"

typedef enum KeyKind
{
	KEY_INTEGER,
	KEY_TEXT, /* UTF-8 */
	KEY_UUID, /* 16 bytes */
	KEY_BYTES
} KeyKind;

typedef struct Key
{
	KeyKind kind;
	uint32_t length;
	union
	{
		int64_t integer;
		const uint8_t *bytes;
	};
} Key;

/* The 96 bits of a key's hash that filters use, and how often the key came. */
typedef struct __attribute__((packed, may_alias)) KeyHash
{
	uint64_t pattern; /* the bits in a block, or the fingerprint */
	uint32_t place;   /* the block or the bucket, as a fraction of 2^32 */
	uint32_t copies;
} KeyHash;

/* A uuid's text, which is longer than any integer's. */
#define KEY_SPELLING_MAX 36

/* Turns an integer or a uuid into bytes, in "space"; other keys come back as they are. */
extern Key key_spell(Key key, uint8_t space[KEY_SPELLING_MAX]);

extern KeyHash key_hash(Key key);

/* A hash that is independent of key_hash(), so that a shard's keys spread over all its filter. */
extern uint64_t key_id(Key key);

/* Scales a fraction of 2^32 to 0..count-1. */
static inline uint32_t
place_among(uint32_t place, uint64_t count)
{
	return (uint32_t) ((place * count) >> 32);
}

/* A count of copies sticks at its largest value, so that overflow cannot lose a key. */
#define COPIES_UNCOUNTED UINT32_MAX

static inline uint32_t
copies_sum(uint32_t a, uint32_t b)
{
	return a > COPIES_UNCOUNTED - b ? COPIES_UNCOUNTED : a + b;
}

#endif
