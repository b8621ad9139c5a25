/*
 * spill.c
 *		Gathers each part's records in a buffer, and appends full buffers to one temporary file.
 *
 * A record is its hash, the sizes of its key and payload as varints, and their bytes.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "index/varint.h"
#include "pg/index/exec/spill.h"

#define PARTS_MIN 8
#define PARTS_MAX 256
#define BUFFER_SIZE_MIN BLCKSZ
#define BUFFER_SIZE_MAX (8 * BLCKSZ)

/* So much is handed to a team in shared memory, and not in a file. */
#define POSTED_BYTES_MAX (1 << 20)

#define RECORD_HEAD_MAX (sizeof(uint32) + 2 * VARINT_MAX_BYTES)

/* Whole records, where they lie in the file. */
typedef struct Block
{
	int file_number;
	off_t offset;
	size_t size;
} Block;

typedef struct Part
{
	uint8 *buffer;
	size_t used;
	size_t room;
	Block *blocks;
	size_t block_count;
	size_t block_room;
	uint64 written;
} Part;

struct Spill
{
	MemoryContext memory;
	Team *team;
	BufFile *file;
	TeamFile name;
	uint32 salt;
	int part_bits;
	size_t buffer_size;
	Part parts[FLEXIBLE_ARRAY_MEMBER];
};

static Spill *
make_spill(int part_bits)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap spill", ALLOCSET_DEFAULT_SIZES);
	Spill *spill =
		MemoryContextAllocZero(context, offsetof(Spill, parts) + (sizeof(Part) << part_bits));

	spill->memory = context;
	spill->part_bits = part_bits;
	return spill;
}

Spill *
spill_start(size_t memory, int level, Team *team)
{
	Spill *spill = make_spill(
		pg_leftmost_one_pos64(Min(Max(memory / (2 * BUFFER_SIZE_MIN), PARTS_MIN), PARTS_MAX)));

	spill->team = team;
	spill->salt = 0x9E3779B1U * level;
	spill->buffer_size = Min(Max(memory >> spill->part_bits, BUFFER_SIZE_MIN), BUFFER_SIZE_MAX);
	return spill;
}

void
spill_end(Spill *spill)
{
	if (spill->file)
		BufFileClose(spill->file);
	MemoryContextDelete(spill->memory);
}

int
spill_part_count(const Spill *spill)
{
	return 1 << spill->part_bits;
}

/* The hash is mixed anew for each level, so that the keys of one part go to all the next ones. */
int
spill_part_of(const Spill *spill, uint32 hash)
{
	return (int) (murmurhash32(hash + spill->salt) >> (32 - spill->part_bits));
}

uint64
spill_part_bytes(const Spill *spill, int part)
{
	return spill->parts[part].written + spill->parts[part].used;
}

static void
write_buffer(Spill *spill, Part *part)
{
	Block block = {.size = part->used};

	if (part->used == 0)
		return;
	if (!spill->file)
		spill->file =
			spill->team ? team_create_file(spill->team, &spill->name) : BufFileCreateTemp(false);
	BufFileTell(spill->file, &block.file_number, &block.offset);
	BufFileWrite(spill->file, part->buffer, part->used);
	MAKE_ROOM(part->blocks, part->block_room, part->block_count + 1);
	part->blocks[part->block_count++] = block;
	part->written += part->used;
	part->used = 0;
}

static pg_noinline void
make_room(Spill *spill, Part *part, size_t needed)
{
	MemoryContext caller = MemoryContextSwitchTo(spill->memory);

	write_buffer(spill, part);
	if (part->room != Max(needed, spill->buffer_size))
	{
		if (part->buffer)
			pfree(part->buffer);
		part->room = Max(needed, spill->buffer_size);
		part->buffer = host_alloc(part->room);
	}
	MemoryContextSwitchTo(caller);
}

static inline void
add_record(Spill *spill, Part *part, HashedKey key, Span payload)
{
	size_t needed = RECORD_HEAD_MAX + key.size + payload.size;

	if (unlikely(part->used + needed > part->room))
		make_room(spill, part, needed);

	uint8 *at = part->buffer + part->used;

	/* There are more parts than the processor's own prefetching can follow. */
	__builtin_prefetch(at + 2 * PG_CACHE_LINE_SIZE, 1);
	*(Stored32 *) at = key.hash;
	at = varint_write(varint_write(at + sizeof(uint32), key.size), payload.size);
	key_copy(at, key);
	if (payload.size > 0)
		memcpy(at + key.size, payload.bytes, payload.size);
	part->used = at + key.size + payload.size - part->buffer;

	/* A record that is larger than a buffer must not stay, since every part may get one. */
	if (unlikely(needed > spill->buffer_size))
		make_room(spill, part, 0);
}

void
spill_add(Spill *spill, HashedKey key, Span payload)
{
	add_record(spill, &spill->parts[spill_part_of(spill, key.hash)], key, payload);
}

void
spill_add_to_part(Spill *spill, int part, HashedKey key, Span payload)
{
	add_record(spill, &spill->parts[part], key, payload);
}

/* A post has the file's name, and for each part its Part, its blocks and its buffer's records. */
static Span
write_post(Spill *spill)
{
	int count = spill_part_count(spill);
	size_t buffered = 0;
	StringInfoData post;

	for (int i = 0; i < count; i++)
		buffered += spill->parts[i].used;
	initStringInfo(&post);
	for (Part *part = spill->parts; part < spill->parts + count; part++)
		if (buffered > POSTED_BYTES_MAX)
			write_buffer(spill, part);
	if (spill->file)
		team_export_file(spill->file);
	appendBinaryStringInfo(&post, (char *) &spill->name, sizeof(TeamFile));
	for (Part *part = spill->parts; part < spill->parts + count; part++)
	{
		appendBinaryStringInfo(&post, (char *) part, sizeof(Part));
		if (part->block_count > 0)
			appendBinaryStringInfo(&post, (char *) part->blocks,
								   (int) (part->block_count * sizeof(Block)));
		if (part->used > 0)
			appendBinaryStringInfo(&post, (char *) part->buffer, (int) part->used);
	}
	return (Span){(const uint8 *) post.data, post.len};
}

static void *
take_bytes(void *place, const uint8 **at, size_t size)
{
	*at += size;
	return memcpy(place, *at - size, size);
}

static Spill *
read_post(const Spill *own, const uint8 *at)
{
	Spill *spill = make_spill(own->part_bits);
	MemoryContext caller = MemoryContextSwitchTo(spill->memory);

	take_bytes(&spill->name, &at, sizeof(TeamFile));
	for (Part *part = spill->parts; part < spill->parts + spill_part_count(spill); part++)
	{
		take_bytes(part, &at, sizeof(Part));

		size_t block_bytes = part->block_count * sizeof(Block);

		part->blocks = take_bytes(palloc(block_bytes), &at, block_bytes);
		part->buffer = take_bytes(palloc(part->used), &at, part->used);
		if (part->block_count > 0 && !spill->file)
			spill->file = team_open_file(own->team, spill->name);
	}
	MemoryContextSwitchTo(caller);
	return spill;
}

List *
spill_exchange(Spill *own)
{
	MemoryContext caller = MemoryContextSwitchTo(own->memory);
	const Span *posts = team_exchange(own->team, write_post(own));
	List *spills = NIL;

	MemoryContextSwitchTo(caller);
	for (int rank = 0; rank < own->team->size; rank++)
		spills = lappend(spills, rank == own->team->rank ? own : read_post(own, posts[rank].bytes));
	return spills;
}

static void
visit_records(const uint8 *at, size_t size, SpilledBatch *batch, SpillVisitor *visit, void *context)
{
	for (const uint8 *end = at + size; at < end;)
	{
		CHECK_FOR_INTERRUPTS();
		for (batch->count = 0; at < end && batch->count < BATCH_ITEMS; batch->count++)
		{
			uint32 hash = *(const Stored32 *) at;

			at += sizeof(uint32);

			uint32 key_size = (uint32) varint_read(&at, end);
			uint32 payload_size = (uint32) varint_read(&at, end);

			batch->keys[batch->count] = (HashedKey){at, key_size, hash};
			batch->payloads[batch->count] = (Span){at + key_size, payload_size};
			at += key_size + payload_size;
		}
		visit(context, batch);
	}
}

void
spill_read(Spill *spill, int number, SpillVisitor *visit, void *context)
{
	const Part *part = &spill->parts[number];
	SpilledBatch *batch = MemoryContextAlloc(spill->memory, sizeof(SpilledBatch));

	for (size_t i = 0; i < part->block_count; i++)
	{
		Block block = part->blocks[i];
		uint8 *bytes = MemoryContextAllocHuge(spill->memory, block.size);

		if (BufFileSeek(spill->file, block.file_number, block.offset, SEEK_SET) != 0 ||
			BufFileRead(spill->file, bytes, block.size) != block.size)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read from the temporary file of a bitmap index query"));
		visit_records(bytes, block.size, batch, visit, context);
		pfree(bytes);
	}
	if (part->used > 0)
		visit_records(part->buffer, part->used, batch, visit, context);
	pfree(batch);
}
