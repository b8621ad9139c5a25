/*
 * value.c
 *		Allocating stored values, and checking what all types have in common.
 */
#include "core/value.h"

#include <inttypes.h>
#include <string.h>

bool
value_check_size(uint64_t size, Fault *fault)
{
	if (size <= VALUE_MAX_SIZE)
		return true;
	fault_set(fault, FAULT_LIMIT,
			  "value of at least %" PRIu64 " bytes exceeds the limit of %zu MiB", size,
			  VALUE_MAX_SIZE >> 20);
	return fault_hint(fault, "Split the data over several rows, by range of ids or with "
							 "bitmap_shard().");
}

static void
require_size(size_t size)
{
	Fault fault;

	if (!value_check_size(size, &fault))
		host_raise(&fault);
}

Blob
value_alloc(size_t size)
{
	require_size(size);
	return (Blob){(uint8_t *) host_alloc(VALUE_HEADROOM + size) + VALUE_HEADROOM, size};
}

void
value_resize(Blob *value, size_t size)
{
	require_size(size);

	uint8_t *memory = host_realloc(value->bytes - VALUE_HEADROOM, VALUE_HEADROOM + size);

	*value = (Blob){memory + VALUE_HEADROOM, size};
}

void
bulk_copy(void *to, const void *from, size_t size)
{
	/* Fresh memory fills at 1 GB/s or better, so a step takes under 10 ms. */
	const size_t step = (size_t) 8 << 20;

	for (size_t done = 0; done < size; done += step)
	{
		host_check_cancel();
		memcpy((uint8_t *) to + done, (const uint8_t *) from + done, LESSER(step, size - done));
	}
}

Blob
value_copy(const uint8_t *bytes, size_t size)
{
	Blob copy = value_alloc(size);

	bulk_copy(copy.bytes, bytes, size);
	return copy;
}

void
value_free(Blob value)
{
	host_free(value.bytes - VALUE_HEADROOM);
}

static const char *
type_name(uint8_t tag)
{
	static const char *const names[16] = {[TAG_BITMAP >> 4] = "bitmap",
										  [TAG_BLOOM >> 4] = "bloom",
										  [TAG_CUCKOO >> 4] = "cuckoo",
										  [TAG_BSI >> 4] = "bsi",
										  [TAG_STATE >> 4] = "aggregate state"};

	return names[tag >> 4];
}

bool
value_check_tag(const uint8_t *bytes, size_t size, ValueTag tag, Fault *fault)
{
	const char *expected = type_name(tag);

	if (size == 0)
		return fault_set(fault, FAULT_BYTES, "invalid %s: there are no bytes", expected);
	if (bytes[0] == tag)
		return value_check_size(size, fault);
	if (bytes[0] >> 4 == tag >> 4)
		return fault_set(fault, FAULT_BYTES, "invalid %s: format version %d is unknown", expected,
						 bytes[0] & 15);
	if ((bytes[0] & 15) == (tag & 15) && type_name(bytes[0]))
		return fault_set(fault, FAULT_BYTES, "invalid %s: the bytes are those of type %s", expected,
						 type_name(bytes[0]));
	fault_set(fault, FAULT_BYTES, "invalid %s: the first byte is 0x%02x, not 0x%02x", expected,
			  bytes[0], tag);
	return fault_hint(fault, "Other programs' bytes are read by bitmap_import() and bf_import().");
}
