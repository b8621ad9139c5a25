/*
 * page.h
 *		The stored bytes of a bsi, which docs/format.md describes, and reading its slices.
 *
 * Values are stored in pages of CHUNK_IDS positions.  Each page has its own width, so an outlier
 * widens one page only.  Values are in two's complement: every bit from the width up is the sign.
 */
#ifndef BITMAP_BSI_PAGE_H
#define BITMAP_BSI_PAGE_H

#include "bsi/bsi.h"

typedef struct __attribute__((packed, may_alias)) BsiHeader
{
	uint8_t tag;
	uint32_t ids_size;
} BsiHeader;

/* In a page's first byte, beside the width: a slice of signs follows the others. */
#define PAGE_HAS_SIGN 0x80

/*
 * A page of up to this many entries has plain bits for slices, of at most 512 bytes.  Only a
 * larger one is worth the 8 kB that choosing or decoding a container goes through.
 */
#define PLAIN_PAGE_MAX 4096

/* A larger page describes each slice in 16 bits: its size, above this many of ContainerKind. */
#define FORM_KIND_BITS 2

typedef struct BsiPage
{
	Source *source;
	uint32_t count; /* entries */
	int width;
	int slice_count;
	ContainerKind kinds[SUM_WIDTH_MAX + 1];
	uint32_t starts[SUM_WIDTH_MAX + 2]; /* of each slice, and where the last ends */
} BsiPage;

/* The slice that has no bit set.  Callers may know it by its address. */
extern const uint64_t empty_slice[CHUNK_WORDS];

static inline uint32_t
words_for(uint32_t bits)
{
	return (bits + 63) / 64;
}

static inline uint32_t
bytes_for(uint32_t bits)
{
	return (bits + 7) / 8;
}

static inline int
width_of(int64_t value)
{
	return BSI_WIDTH_MAX - __builtin_clrsbll(value);
}

/* Clears the rest of the word that holds the last of "count" bits. */
static inline void
trim_bits(Word *words, uint32_t count)
{
	if (count % 64 != 0)
		words[count / 64] &= UINT64_MAX >> (64 - count % 64);
}

static inline size_t
bsi_pages_size(const Bsi *bsi)
{
	return bsi->pages_end - bsi->pages_start;
}

extern void fill_bits(Word *words, uint32_t count);

/* These two return a flaw, or NULL, and serve the validator as well as the readers. */
extern const char *bsi_find_pages(Bsi *bsi);
extern const char *page_read_header(BsiPage *page, Bsi *bsi, int64_t index);

extern void page_open(BsiPage *page, Bsi *bsi, int64_t index);

/* A stored slice that is an array or runs. */
extern Container page_container(const BsiPage *page, int slice);

/*
 * Any bit of every value, as words_for(count) words with nothing set past the count.  They lie
 * in the stored value or in "buffer", which has CHUNK_WORDS.
 */
extern const Word *page_slice(const BsiPage *page, int bit, Word *buffer);

#endif
