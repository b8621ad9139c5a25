/*
 * cuckoo.c
 *		Making, validating, probing and describing cuckoo filters.
 */
#include <math.h>

#include "filter/cuckoo_format.h"

Blob
cuckoo_new(double capacity, double fpp)
{
	Fault fault;

	if (!cuckoo_check_parameters(capacity, fpp, &fault))
		host_raise(&fault);

	CuckooHeader header = {.tag = TAG_CUCKOO, .fpp = fpp, .capacity = (uint64_t) ceil(capacity)};

	return value_copy((const uint8_t *) &header, sizeof(header));
}

/* Why a head describes tables that cannot be, or NULL. */
static inline const char *
shape_flaw(const CuckooHeader *header)
{
	const CuckooLayer *directory = cuckoo_directory(header);

	if (header->layers >= CUCKOO_LAYERS_MAX || header->count_bits > COUNT_BITS_MAX ||
		(header->layers > 0 && buckets_before(header, header->layers) - 1 >= VALUE_MAX_SIZE))
		return "it has an impossible shape";
	for (uint32_t layer = 0, least = 1; layer < header->layers; least = directory[layer++].width)
		if (directory[layer].width < least || directory[layer].width > FINGERPRINT_BITS_MAX)
			return "a layer's fingerprints have an impossible width";
	return NULL;
}

/* The same for parts that do not fill the bytes. */
static const char *
frame_flaw(const uint8_t *bytes, size_t size)
{
	const CuckooHeader *header = (const CuckooHeader *) bytes;

	if (size < sizeof(CuckooHeader) || size < cuckoo_head_size(header))
		return "it ends within its header";

	const char *flaw = shape_flaw(header);

	if (flaw || cuckoo_size(header) == size)
		return flaw;
	return cuckoo_size(header) > size ? "it is cut short" : "there are bytes after its end";
}

void
cuckoo_open(Cuckoo *cuckoo, Blob filter)
{
	const char *flaw = frame_flaw(filter.bytes, filter.size);

	if (flaw)
		fail_damaged(flaw);
	cuckoo->header = (CuckooHeader *) filter.bytes;
	cuckoo->directory = cuckoo_directory(cuckoo->header);

	uint8_t *part = filter.bytes + cuckoo_head_size(cuckoo->header);

	for (uint32_t layer = 0; layer < cuckoo->header->layers; layer++)
	{
		cuckoo->tables[layer] = cuckoo_table(cuckoo->header, layer);
		cuckoo->tables[layer].bytes = part;
		part += table_size(&cuckoo->tables[layer]);
	}
	cuckoo->tally = (Tally){(TallyEntry *) part, cuckoo->header->tally_room};
}

uint64_t
cuckoo_slot_of_entry(const Cuckoo *cuckoo, TallyEntry entry, uint32_t *layer, Spot *spot)
{
	for (*layer = 0; *layer < cuckoo->header->layers; ++*layer)
	{
		const Table *table = &cuckoo->tables[*layer];
		uint64_t bucket = entry.bucket - buckets_before(cuckoo->header, *layer);

		if (bucket < table_buckets(table) && entry.fingerprint != 0)
		{
			*spot = spot_in_bucket(table, (uint32_t) bucket, entry.fingerprint);
			return table_find(table, *spot);
		}
	}
	return NO_SLOT;
}

/* Checks a layer's slots against the directory, and adds up their copies. */
static const char *
layer_flaw(const Cuckoo *cuckoo, uint32_t layer, uint64_t *copies)
{
	const Table table = cuckoo->tables[layer];
	uint64_t used = 0;
	uint64_t further = 0;
	bool is_stray = false;

	for (uint64_t slot = 0; slot < table_slots(&table); slot++)
	{
		uint64_t content = slot_get(&table, slot);
		uint64_t base = (content & low_bits(table.width)) >> (table.width - table.base_width);

		if (slot % STEP_SLOTS == 0)
			host_check_cancel();
		used += content != 0;
		further += content >> table.width;
		is_stray |= (content != 0) & (base == 0);
	}
	*copies += used + further;
	if (is_stray)
		return "a slot has an impossible fingerprint";
	if (used * 100 > table_slots(&table) * LOAD_PERCENT)
		return "a layer is overfull";
	return used == cuckoo->directory[layer].used ? NULL
												 : "a layer's slots do not match their count";
}

/* The same for the tally. */
static const char *
tally_flaw(const Cuckoo *cuckoo, uint64_t *copies)
{
	const Tally tally = cuckoo->tally;
	uint32_t used = 0;

	for (uint32_t i = 0; i < tally.room; i++)
	{
		if (i % STEP_SLOTS == 0)
			host_check_cancel();
		used += tally.entries[i].copies > 0;
		*copies += tally.entries[i].copies;
	}
	if (used != cuckoo->header->tally_used || (cuckoo->header->layers > 0 && used == tally.room))
		return "its tally does not match its count";
	for (const TallyEntry *entry = tally.entries; used > 0; entry++)
	{
		uint32_t layer;
		uint32_t bucket;
		Spot spot;

		if (entry->copies == 0)
			continue;
		used--;
		host_check_cancel();

		uint64_t slot = cuckoo_slot_of_entry(cuckoo, *entry, &layer, &spot);

		if (slot == NO_SLOT || tally_entry_of_spot(cuckoo, layer, spot, &bucket) != entry)
			return "an entry of its tally is out of place";

		const Table *table = &cuckoo->tables[layer];

		if (slot_get(table, slot) >> table->width != table_count_limit(table))
			return "an entry of its tally belongs to a slot that is not full";
	}
	return NULL;
}

static const char *
content_flaw(const uint8_t *bytes, size_t size)
{
	const CuckooHeader *header = (const CuckooHeader *) bytes;
	const char *flaw = NULL;
	uint64_t copies = 0;
	Cuckoo cuckoo;
	Fault unused;

	if (header->reserved != 0 ||
		(header->layers == 0 && (header->count_bits | header->base_buckets | header->tally_room)))
		return "a reserved byte is not zero";
	if (header->capacity - 1 >= INT64_MAX || !cuckoo_check_parameters(1, header->fpp, &unused))
		return "its capacity or its rate is out of range";
	cuckoo_open(&cuckoo, (Blob){(uint8_t *) bytes, size});
	for (uint32_t layer = 0; layer < header->layers && !flaw; layer++)
		flaw = layer_flaw(&cuckoo, layer, &copies);
	if (!flaw)
		flaw = tally_flaw(&cuckoo, &copies);
	if (!flaw && copies != header->copies)
		return "its keys do not match their count";
	return flaw;
}

bool
cuckoo_validate(const uint8_t *bytes, size_t size, Fault *fault)
{
	if (!value_check_tag(bytes, size, TAG_CUCKOO, fault))
		return false;

	const char *flaw = frame_flaw(bytes, size);

	if (!flaw)
		flaw = content_flaw(bytes, size);
	return !flaw || fault_set(fault, FAULT_BYTES, "invalid cuckoo of %zu bytes: %s", size, flaw);
}

static inline const CuckooHeader *
read_head(Source *filter)
{
	const CuckooHeader *header = (const CuckooHeader *) source_read(filter, 0, sizeof(*header));

	header = (const CuckooHeader *) source_read(filter, 0, cuckoo_head_size(header));

	const char *flaw = shape_flaw(header);

	if (UNLIKELY(flaw))
		fail_damaged(flaw);
	return header;
}

static inline unsigned
probe_bucket(Source *filter, size_t offset, const Table *table, uint32_t bucket,
			 uint64_t fingerprint)
{
	uint64_t bit = bucket_bit(table, bucket);
	size_t length = (bit % 8 + (BUCKET_SLOTS - 1) * table->slot_bits) / 8 + sizeof(Word);

	return match_at(table, source_read(filter, offset + bit / 8, length), bit % 8, fingerprint);
}

bool
cuckoo_contains(Source *filter, Key key)
{
	KeyHash hash = key_hash(key);
	const CuckooHeader *header = read_head(filter);
	size_t offset = cuckoo_head_size(header);
	unsigned matches = 0;

	for (uint32_t layer = 0; layer < header->layers && !matches; layer++)
	{
		Table table = cuckoo_table(header, layer);
		Spot spot = spot_of_hash(&table, hash);

		/* In memory it is faster to wait for both buckets at once than to branch on the first. */
		matches = probe_bucket(filter, offset, &table, spot.buckets[0], spot.fingerprint);
		if (filter->bytes || !matches)
			matches |= probe_bucket(filter, offset, &table, spot.buckets[1], spot.fingerprint);
		offset += table_size(&table);
	}
	return matches != 0;
}

void
cuckoo_prefetch(Source *filter, Key key)
{
	KeyHash hash = key_hash(key);
	const CuckooHeader *header = read_head(filter);
	size_t offset = cuckoo_head_size(header);

	for (uint32_t layer = 0; layer < header->layers; layer++)
	{
		Table table = cuckoo_table(header, layer);

		table.bytes = (uint8_t *) source_read(filter, offset, table_size(&table));
		spot_prefetch(&table, spot_of_hash(&table, hash));
		offset += table_size(&table);
	}
}

FilterInfo
cuckoo_info(Source *filter)
{
	const CuckooHeader *header = read_head(filter);
	FilterInfo info = {.capacity = header->capacity,
					   .fpp = header->fpp,
					   .keys = (int64_t) header->copies,
					   .layers = header->layers,
					   .bytes = filter->size};

	for (uint32_t layer = 0; layer < header->layers; layer++)
	{
		Table table = cuckoo_table(header, layer);
		double compared = 2.0 * cuckoo_directory(header)[layer].used / table_buckets(&table);

		info.current_fpp += (1 - info.current_fpp) * ldexp(compared, -(int) table.width);
	}
	return info;
}
