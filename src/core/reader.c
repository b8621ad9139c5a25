/*
 * reader.c
 *		Opens a stored set and finds its blocks.
 *
 * Opening reads the header alone.  A set that is read in slices then finds a block by the page
 * marks and one page of the directory, so the cost hardly depends on the size of the set.
 */
#include "core/reader.h"

/* Past the tag, the form, and a key of 48 bits at 7 bits to the byte. */
#define SMALL_KEY_END 9

static const char *
read_directory_header(Set *set, const SetHeader *header)
{
	if (set->size < sizeof(SetHeader))
		return "the header is cut short";
	if (header->block_count == 0 ||
		directory_size(header->block_count) > set->size - sizeof(SetHeader))
		return "the directory does not fit";
	if (header->cardinality < header->block_count)
		return "it has fewer members than blocks";
	set->cardinality = header->cardinality;
	set->block_count = header->block_count;
	set->blocks_start = sizeof(SetHeader);
	set->blocks_end = set->size - directory_size(set->block_count);
	set->entries_count = set->bytes ? set->block_count : 0;
	set->entries = set->bytes ? (const Entry *) (set->bytes + set->blocks_end) : NULL;
	return NULL;
}

static const char *
read_small_header(Set *set, const uint8_t *header)
{
	uint32_t width = header[1];
	uint32_t at = 2;
	uint64_t zigzag = 0;

	for (int shift = 0;; shift += 7)
	{
		if (at == set->size || at == SMALL_KEY_END)
			return "the header is cut short";
		zigzag |= (uint64_t) (header[at] & 0x7F) << shift;
		if (header[at++] < 0x80)
			break;
	}

	/* The count is stored so that a value that lost its tail is not a valid smaller set. */
	if (at == set->size || zigzag >> (64 - CHUNK_BITS) != 0)
		return "the header is cut short or its key is out of range";

	uint32_t count = header[at++] + 1U;

	if (set->size != at + (size_t) count * width)
		return "its size does not match its count";
	set->only_entry =
		entry_make((int64_t) ((zigzag >> 1) ^ -(zigzag & 1)), count, set->size, CONTAINER_ARRAY);
	set->cardinality = count;
	set->entries = &set->only_entry;
	set->block_count = set->entries_count = 1;
	set->blocks_start = at;
	set->blocks_end = set->size;
	return NULL;
}

const char *
set_read_header(Set *set)
{
	if (set->size < EMPTY_SET_SIZE)
		return "the header is cut short";

	const uint8_t *header = set_read(set, 0, LESSER(set->size, sizeof(SetHeader)));

	set->entries_first = 0;
	if (header[0] != TAG_BITMAP)
		return "it is not a bitmap of a known version";
	if (header[1] == FORM_DIRECTORY)
		return read_directory_header(set, (const SetHeader *) header);
	if (header[1] > sizeof(int64_t))
		return "its form is unknown";
	if (header[1] != FORM_EMPTY)
		return read_small_header(set, header);
	set->cardinality = 0;
	set->entries = NULL;
	set->block_count = set->entries_count = set->blocks_start = set->blocks_end = 0;
	return set->size == EMPTY_SET_SIZE ? NULL : "bytes follow an empty set";
}

static inline void
open_set(Set *set, const uint8_t *bytes, size_t size)
{
	set->bytes = bytes;
	set->size = size;

	const char *flaw = set_read_header(set);

	if (UNLIKELY(flaw))
		fail_damaged(flaw);
}

void
set_open_bytes(Set *set, const uint8_t *bytes, size_t size)
{
	open_set(set, bytes, size);
}

void
set_open_within(Set *set, Source *source, size_t start, size_t size)
{
	set->source = source;
	set->start = start;
	open_set(set, source->bytes ? source_read(source, start, size) : NULL, size);
}

const uint8_t *
set_load(Set *set)
{
	if (!set->bytes)
		open_set(set, source_read(set->source, set->start, set->size), set->size);
	return set->bytes;
}

void
set_load_page(Set *set, uint32_t page)
{
	/* The source may have fetched everything by now. */
	if (set->source->bytes)
	{
		set_load(set);
		return;
	}

	uint32_t first = page * PAGE_ENTRIES;
	uint32_t count = LESSER(PAGE_ENTRIES, set->block_count - first);
	uint32_t before = first > 0;

	set->entries = (const Entry *) set_read(set, set->blocks_end + (first - before) * sizeof(Entry),
											(count + before) * sizeof(Entry)) +
				   before;
	set->entries_first = first;
	set->entries_count = count;
}

const PageMark *
set_page_mark(Set *set, uint32_t page)
{
	size_t marks = set->blocks_end + set->block_count * sizeof(Entry);

	return (const PageMark *) set_read(set, marks + (page - 1) * sizeof(PageMark),
									   sizeof(PageMark));
}

/* Makes the page that the key belongs in, or a later one that holds "from", the one at hand. */
static void
turn_to_page(Set *set, int64_t key, uint32_t from)
{
	uint32_t page = from / PAGE_ENTRIES;

	for (uint32_t pages = page_mark_count(set->block_count) + 1 - page; pages > 1;)
	{
		uint32_t half = pages / 2;

		if (set_page_mark(set, page + half)->first_key <= key)
			page += half;
		pages -= half;
	}
	set_entry(set, page * PAGE_ENTRIES);
}

uint32_t
set_search_blocks(Set *set, int64_t key, uint32_t from)
{
	if (!set->bytes)
		turn_to_page(set, key, from);

	uint32_t first = GREATER(from, set->entries_first);
	const Entry *found = &set->entries[first - set->entries_first];
	uint32_t count = set->entries_first + set->entries_count - first;

	if (key <= entry_key(found))
		return first;

	/* No block lies more entries away than it does keys. */
	count = LESSER(count, (uint64_t) key - (uint64_t) entry_key(found) + 1);
	while (count > 1)
	{
		uint32_t half = count / 2;

		found = entry_key(found + half) <= key ? found + half : found;
		count -= half;
	}
	return set->entries_first + (uint32_t) (found - set->entries);
}

ALWAYS_INLINE void
decode_list(const uint8_t *list, uint32_t count, unsigned width, uint64_t base, int64_t *ids)
{
	/* The bytes before the first offset may not have been fetched. */
	ids[0] = (int64_t) (base + list_offset(list, 0, width));
	for (uint32_t i = 1; i < count; i++)
		ids[i] = (int64_t) (base + list_offset_by_end(list, i, width));
}

void
block_list_ids(Set *set, const SetBlock *block, int64_t *ids)
{
	const uint8_t *list = set_read(set, block->start, block->size);
	uint64_t base = key_first_id(block->key);
	unsigned width = block->size / block->count;

	/* A loop of their own for the widths of 32-bit ids, where shifts become constants. */
	if (width == 3)
		decode_list(list, block->count, 3, base, ids);
	else if (width == 4)
		decode_list(list, block->count, 4, base, ids);
	else
		decode_list(list, block->count, width, base, ids);
}

uint32_t
block_list_rank(Set *set, const SetBlock *block, int64_t id, bool *is_member)
{
	const uint8_t *list = set_read(set, block->start, block->size);
	unsigned width = block->size / block->count;
	uint64_t offset = (uint64_t) id - (uint64_t) key_first_id(block->key);
	uint32_t at = 0;

	for (uint32_t count = block->count; count > 1;)
	{
		uint32_t half = count / 2;

		at += list_offset(list, at + half, width) <= offset ? half : 0;
		count -= half;
	}

	uint64_t found = list_offset(list, at, width);

	*is_member = found == offset;
	return at + (found <= offset);
}
