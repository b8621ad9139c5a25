/*
 * validate.c
 *		Checks every byte of a set that comes from outside.
 *
 * Any choice of containers is valid, so that other programs can write the format simply.  What
 * is accepted is rewritten, which makes it compact.
 */
#include "core/writer.h"

typedef struct Progress
{
	int64_t last_key;
	uint64_t members;
} Progress;

static const char *
list_flaw(Set *set, const SetBlock *block, Progress *progress)
{
	int64_t ids[LIST_MAX];

	/* An offset that passes the largest bigint wraps to below the first chunk. */
	block_list_ids(set, block, ids);
	if (id_key(ids[0]) != block->key)
		return "a list does not begin in its own chunk";
	for (uint32_t i = 1; i < block->count; i++)
		if (ids[i] <= ids[i - 1])
			return "a list does not ascend";
	progress->last_key = id_key(ids[block->count - 1]);
	return NULL;
}

static const char *
block_flaw(Set *set, uint32_t index, Progress *progress)
{
	SetBlock block;
	const char *flaw = set_read_block(set, index, &block);

	if (flaw)
		return flaw;
	if (block.key <= progress->last_key)
		return "the blocks do not ascend";
	if (index % PAGE_ENTRIES == 0 && index > 0)
	{
		const PageMark *mark = set_page_mark(set, index / PAGE_ENTRIES);

		if (mark->first_key != block.key || mark->members_before != progress->members)
			return "a page mark disagrees with the directory";
	}
	if (index == set->block_count - 1 && block.start + block.size != set->blocks_end)
		return "the last block does not end at the directory";
	progress->members += block.count;
	if (block.kind == BLOCK_LIST)
		return list_flaw(set, &block, progress);
	progress->last_key = block.key;

	Container container = block_container(set, &block);

	return container_flaw(&container);
}

bool
set_validate(const uint8_t *bytes, size_t size, Fault *fault)
{
	Set set = {.bytes = bytes, .size = size};
	Progress progress = {.last_key = INT64_MIN};

	if (!value_check_tag(bytes, size, TAG_BITMAP, fault))
		return false;

	const char *flaw = set_read_header(&set);

	if (flaw)
		return fault_set(fault, FAULT_BYTES, "invalid bitmap of %zu bytes: %s", size, flaw);
	for (uint32_t index = 0; index < set.block_count; index++)
	{
		host_check_cancel();
		flaw = block_flaw(&set, index, &progress);
		if (flaw)
			return fault_set(fault, FAULT_BYTES, "invalid bitmap of %zu bytes, in block %u: %s",
							 size, index, flaw);
	}
	if (progress.members != (uint64_t) set.cardinality)
		return fault_set(
			fault, FAULT_BYTES,
			"invalid bitmap of %zu bytes: the header's count is not that of the blocks", size);
	return true;
}

bool
set_accept(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	SetWriter writer;
	SetCursor cursor;
	Set set;

	if (!set_validate(bytes, size, fault))
		return false;
	set_open_bytes(&set, bytes, size);
	writer_start(&writer, size);
	for (cursor_start(&cursor, &set); !cursor_done(&cursor); cursor_next(&cursor))
	{
		Container container = cursor_container(&cursor);

		container.is_compact = false;
		writer_add_container(&writer, cursor.key, &container);
	}
	*result = writer_finish(&writer);
	return true;
}
