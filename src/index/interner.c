/*
 * interner.c
 *		A hash table with linear probing, which is at most half full.
 */
#include "index/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A string of up to eight bytes is told by its slot alone, which spares two cache misses. */
typedef struct InternerSlot
{
	uint64_t head;
	uint32_t hash;      /* with the size, up to SHORT_SIZE + 1, in its top bits */
	uint32_t successor; /* the string's number plus one; 0 in an empty slot */
} InternerSlot;

/* A small table is kept emptier still, since a second probe is a mispredicted branch. */
#define SPARSE_SLOTS_MAX 8192

#define FIRST_SLOTS 64
#define SHORT_SIZE 8
#define HASH_BITS 28

static __attribute__((noinline)) void
grow_slots(Interner *interner)
{
	uint32_t factor = interner->slot_mask < SPARSE_SLOTS_MAX / 4 ? 4 : 2;
	uint32_t mask = interner->slots ? (interner->slot_mask + 1) * factor - 1 : FIRST_SLOTS - 1;
	InternerSlot *slots = alloc_zeroed(((size_t) mask + 1) * sizeof(InternerSlot));

	for (size_t first = 0; interner->slots && first <= interner->slot_mask; first += FIRST_SLOTS)
	{
		uint64_t used = 0;

		if (first % 65536 == 0)
			host_check_cancel();

		/* A branch on each slot would often be mispredicted. */
		for (uint32_t i = 0; i < FIRST_SLOTS; i++)
			used |= (uint64_t) (interner->slots[first + i].successor != 0) << i;
		for (; used != 0; used &= used - 1)
		{
			InternerSlot old = interner->slots[first + __builtin_ctzll(used)];
			uint32_t place = old.hash & mask;

			while (slots[place].successor != 0)
				place = (place + 1) & mask;
			slots[place] = old;
		}
	}
	if (interner->slots)
		host_free(interner->slots);
	interner->slots = slots;
	interner->slot_mask = mask;
}

static __attribute__((noinline)) uint32_t
add_string(Interner *interner, InternerSlot *slot, InternerSlot key, Span string)
{
	size_t start = interner->count > 0 ? interner->ends[interner->count] : 0;

	HOST_ASSERT(start + string.size <= UINT32_MAX);
	MAKE_ROOM(interner->ends, interner->ends_room, (size_t) interner->count + 2);
	MAKE_ROOM(interner->bytes, interner->bytes_room, start + string.size);
	memcpy(interner->bytes + start, string.bytes, string.size);
	interner->ends[interner->count++] = (uint32_t) start;
	interner->ends[interner->count] = (uint32_t) (start + string.size);
	*slot = (InternerSlot){key.head, key.hash, interner->count};
	if (interner->count > interner->slot_mask / (interner->slot_mask < SPARSE_SLOTS_MAX ? 4 : 2))
		grow_slots(interner);
	return interner->count - 1;
}

/* The first eight bytes.  Of fewer, reads that overlap take in all of them. */
static inline uint64_t
head_of(Span string)
{
	const uint8_t *bytes = string.bytes;
	uint32_t size = LESSER(string.size, SHORT_SIZE);

	if (size >= 4)
		return *(const Stored32 *) bytes | (uint64_t) * (const Stored32 *) (bytes + size - 4) << 32;
	return size == 0 ? 0 : bytes[0] | bytes[size / 2] << 8 | bytes[size - 1] << 16;
}

static inline uint64_t
tail_of(Span string)
{
	return *(const Stored64 *) (string.bytes + string.size - sizeof(uint64_t));
}

static inline InternerSlot
key_of(Span string)
{
	uint64_t head = head_of(string);
	uint64_t hash = string.size <= SHORT_SIZE
						? XXH3_64bits_withSeed(&head, sizeof(head), string.size)
						: XXH3_64bits(string.bytes, string.size);

	return (InternerSlot){head,
						  (uint32_t) (hash >> (64 - HASH_BITS)) |
							  LESSER(string.size, SHORT_SIZE + 1) << HASH_BITS,
						  0};
}

/* For strings that are not short, and have the same head. */
static inline bool
same_rest(Span a, Span b)
{
	return a.size == b.size && tail_of(a) == tail_of(b) &&
		   (a.size <= 2 * SHORT_SIZE || memcmp(a.bytes, b.bytes, a.size) == 0);
}

__attribute__((flatten)) uint32_t
intern(Interner *interner, Span string)
{
	InternerSlot key = key_of(string);

	if (UNLIKELY(!interner->slots))
		grow_slots(interner);
	for (uint32_t place = key.hash;; place++)
	{
		InternerSlot *slot = &interner->slots[place & interner->slot_mask];

		if (slot->successor == 0)
			return add_string(interner, slot, key, string);
		if (slot->hash == key.hash && slot->head == key.head &&
			(string.size <= SHORT_SIZE ||
			 same_rest(interned(interner, slot->successor - 1), string)))
			return slot->successor - 1;
	}
}

size_t
interner_memory(const Interner *interner)
{
	return interner->bytes_room + interner->ends_room * sizeof(uint32_t) +
		   (size_t) interner->slot_mask * sizeof(InternerSlot);
}

void
interner_free(Interner *interner)
{
	if (interner->slots)
		host_free(interner->slots);
	if (interner->ends)
		host_free(interner->ends);
	if (interner->bytes)
		host_free(interner->bytes);
	*interner = (Interner){0};
}
