/*
 * cuckoo_format.h
 *		The stored bytes of a cuckoo filter.
 *
 * They are a header, a directory, a table for each layer, and the tally.  A filter that has never
 * had a key is the header alone.  Layer 1 has as many buckets as layer 0, and each later one twice
 * as many as the one before.
 *
 * A key takes one slot however often it is added.  Slots start with no bits for counting, and the
 * few repeats go to the tally, at 16 bytes each.  Once repeats are so common that it is cheaper,
 * all slots are widened by two, four and then eight bits.
 */
#ifndef BITMAP_FILTER_CUCKOO_FORMAT_H
#define BITMAP_FILTER_CUCKOO_FORMAT_H

#include "filter/cuckoo.h"
#include "filter/cuckoo_tally.h"

/* This many have 2^29 buckets or more, which no value can hold. */
#define CUCKOO_LAYERS_MAX 30

/* Slots visited between chances to cancel: well under a millisecond's worth. */
#define STEP_SLOTS 65536

#define COUNT_BITS_MAX 8
#define FINGERPRINT_BITS_MAX (SLOT_BITS_MAX - COUNT_BITS_MAX)

typedef struct __attribute__((packed, may_alias)) CuckooLayer
{
	uint32_t used; /* slots */
	uint8_t width; /* of a fingerprint */
} CuckooLayer;

typedef struct __attribute__((packed, may_alias)) CuckooHeader
{
	uint8_t tag;
	uint8_t reserved;
	uint8_t layers;
	uint8_t count_bits;
	uint32_t base_buckets;
	double fpp;
	uint64_t capacity;
	uint64_t copies; /* added and not removed */
	uint32_t tally_room;
	uint32_t tally_used;
} CuckooHeader;

/* A header and the longest directory.  Of a stored one, only the layers in use are there. */
typedef struct __attribute__((packed, may_alias)) CuckooHead
{
	CuckooHeader header;
	CuckooLayer directory[CUCKOO_LAYERS_MAX];
} CuckooHead;

/* A filter in memory whose parts are known to lie within its bytes. */
typedef struct Cuckoo
{
	CuckooHeader *header;
	CuckooLayer *directory;
	Tally tally;
	Table tables[CUCKOO_LAYERS_MAX];
} Cuckoo;

static inline size_t
cuckoo_head_size(const CuckooHeader *header)
{
	return sizeof(CuckooHeader) + header->layers * sizeof(CuckooLayer);
}

static inline CuckooLayer *
cuckoo_directory(const CuckooHeader *header)
{
	return (CuckooLayer *) (header + 1);
}

/* A layer's table, but for its bytes. */
static inline Table
cuckoo_table(const CuckooHeader *header, uint32_t layer)
{
	const CuckooLayer *directory = cuckoo_directory(header);

	return (Table){.base_buckets = header->base_buckets,
				   .base_width = directory[0].width,
				   .shift = layer > 0 ? layer - 1 : 0,
				   .width = directory[layer].width,
				   .slot_bits = directory[layer].width + header->count_bits};
}

/* How many buckets the earlier layers have. */
static inline uint64_t
buckets_before(const CuckooHeader *header, uint32_t layer)
{
	return layer > 0 ? (uint64_t) header->base_buckets << (layer - 1) : 0;
}

/* Fuller tables take many more moves for each key, and emptier ones more than 14.4 bits at 0.1%. */
#define LOAD_PERCENT 93

static inline bool
layer_is_full(const Cuckoo *cuckoo, uint32_t layer)
{
	return (cuckoo->directory[layer].used + UINT64_C(1)) * 100 >
		   table_slots(&cuckoo->tables[layer]) * LOAD_PERCENT;
}

/* Linear probing slows down past three quarters. */
static inline bool
tally_is_full(const CuckooHeader *header)
{
	return header->tally_used >= header->tally_room - header->tally_room / 4;
}

static inline TallyEntry *
tally_entry_of_spot(const Cuckoo *cuckoo, uint32_t layer, Spot spot, uint32_t *bucket)
{
	*bucket = buckets_before(cuckoo->header, layer) + LESSER(spot.buckets[0], spot.buckets[1]);
	return tally_find(cuckoo->tally, *bucket, spot.fingerprint);
}

/* cuckoo.c.  Raises an error unless the parts fill the bytes exactly. */
extern void cuckoo_open(Cuckoo *cuckoo, Blob filter);

/* The slot that an entry of the tally belongs to, or NO_SLOT. */
extern uint64_t cuckoo_slot_of_entry(const Cuckoo *cuckoo, TallyEntry entry, uint32_t *layer,
									 Spot *spot);

/* cuckoo_size.c.  The bytes of a filter with this head. */
extern uint64_t cuckoo_size(const CuckooHeader *header);

/* These change a head to that of the filter with another layer, or with more room for repeats. */
extern void cuckoo_plan_layer(CuckooHead *head);
extern void cuckoo_plan_repeats(CuckooHead *head);

#endif
