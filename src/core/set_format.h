/*
 * set_format.h
 *		The stored bytes of a set.  docs/format.md describes them and says why they are so.
 */
#ifndef BITMAP_CORE_SET_FORMAT_H
#define BITMAP_CORE_SET_FORMAT_H

#include "core/container.h"

/* The second byte.  2 to 8 mean the small form, and are the width of its offsets. */
#define FORM_EMPTY 0
#define FORM_DIRECTORY 1

#define EMPTY_SET_SIZE 2

typedef struct __attribute__((packed, may_alias)) SetHeader
{
	uint64_t tag : 8;
	uint64_t form : 8;
	uint64_t cardinality : 48;
	uint32_t block_count;
} SetHeader;

typedef struct __attribute__((packed, may_alias)) Entry
{
	int64_t key_and_count; /* the first chunk's key, above 16 bits of count - 1 */
	uint32_t end_and_kind; /* where the block ends, above 2 bits of ContainerKind */
} Entry;

#define ENTRY_KIND_BITS 2

/* 1,536 bytes, so that a page lies in at most two TOAST chunks. */
#define PAGE_ENTRIES 128

/* One for each page but the first. */
typedef struct __attribute__((packed, may_alias)) PageMark
{
	int64_t first_key;
	uint64_t members_before;
} PageMark;

/*
 * A chunk with no more members than this joins a list.  An entry costs 12 bytes and a list 1 to 6
 * more for each id than an array, so they break even between 12 ids and 2.
 */
#define LIST_CHUNK_MAX 8

/* Enough for an entry to be under 1% of a list of 8-byte offsets. */
#define LIST_MAX 256

/* A key is an id without its low bits.  This is above them all. */
#define KEY_END INT64_MAX

static inline int64_t
id_key(int64_t id)
{
	return id >> CHUNK_BITS;
}

static inline int64_t
key_first_id(int64_t key)
{
	return (int64_t) ((uint64_t) key << CHUNK_BITS);
}

static inline int64_t
entry_key(const Entry *entry)
{
	return id_key(entry->key_and_count);
}

static inline uint32_t
entry_count(const Entry *entry)
{
	return (uint16_t) entry->key_and_count + 1U;
}

static inline uint32_t
entry_end(const Entry *entry)
{
	return entry->end_and_kind >> ENTRY_KIND_BITS;
}

static inline unsigned
entry_kind(const Entry *entry)
{
	return entry->end_and_kind & ((1U << ENTRY_KIND_BITS) - 1);
}

static inline Entry
entry_make(int64_t key, uint32_t count, size_t end, ContainerKind kind)
{
	return (Entry){key_first_id(key) | (uint16_t) (count - 1),
				   (uint32_t) end << ENTRY_KIND_BITS | kind};
}

static inline size_t
page_mark_count(size_t block_count)
{
	return (block_count - 1) / PAGE_ENTRIES;
}

/* The entries and page marks of a set with at least one block. */
static inline size_t
directory_size(size_t block_count)
{
	return block_count * sizeof(Entry) + page_mark_count(block_count) * sizeof(PageMark);
}

/* An offset of 2 to 8 bytes, as two loads that overlap and never pass its end. */
ALWAYS_INLINE uint64_t
list_offset(const uint8_t *list, size_t index, unsigned width)
{
	const uint8_t *at = list + index * width;

	if (width >= 4)
		return *(const Stored32 *) at | (uint64_t) * (const Stored32 *) (at + width - 4)
											<< 8 * (width - 4);
	return *(const Stored16 *) at | (uint64_t) * (const Stored16 *) (at + width - 2)
										<< 8 * (width - 2);
}

/* The same as one load that ends with the offset, and so reads up to three bytes before it. */
ALWAYS_INLINE uint64_t
list_offset_by_end(const uint8_t *list, size_t index, unsigned width)
{
	const uint8_t *end = list + (index + 1) * width;

	if (width <= 4)
		return *(const Stored32 *) (end - 4) >> (32 - 8 * width);
	return *(const Stored64 *) (end - 8) >> (64 - 8 * width);
}

#endif
