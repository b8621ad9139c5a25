/*
 * key.c
 *		Spelling and hashing keys.
 */
#include "filter/key.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* "pgbitmap" in ASCII. */
#define FILTER_SEED UINT64_C(0x70676269746D6170)

/* Where a uuid's text has its hyphens: 8, 13, 18 and 23. */
#define UUID_HYPHENS (1U << 8 | 1U << 13 | 1U << 18 | 1U << 23)

static inline bool
is_hyphen_position(int position)
{
	return ((uint64_t) UUID_HYPHENS >> position) & 1;
}

static inline Key
key_of_bytes(const uint8_t *bytes, size_t length)
{
	return (Key){.kind = KEY_BYTES, .length = (uint32_t) length, .bytes = bytes};
}

/* The eight digits of a number below 10^8, the first in the lowest byte, by halves in parallel. */
static inline uint64_t
eight_digits(uint64_t number)
{
	uint64_t fours = number / 10000 | (number % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F; /* 10486 / 2^20 = 1/100 */
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F; /* 103 / 2^10 = 1/10 */

	return tens | (twos - 10 * tens) << 8;
}

static inline Key
spell_integer(int64_t integer, uint8_t *space)
{
	const uint64_t zeros = 0x3030303030303030;
	uint64_t rest = integer < 0 ? -(uint64_t) integer : (uint64_t) integer;
	uint8_t *end = space + KEY_SPELLING_MAX;
	uint8_t *start = end - 8;

	for (; rest >= 100000000; rest /= 100000000, start -= 8)
		*(Stored64 *) start = eight_digits(rest % 100000000) | zeros;

	uint64_t leading = eight_digits(rest);

	*(Stored64 *) start = leading | zeros;
	start += __builtin_ctzll(leading | UINT64_C(1) << 56) / 8;
	if (integer < 0)
		*--start = '-';
	return key_of_bytes(start, end - start);
}

static Key
spell_uuid(const uint8_t *uuid, uint8_t *space)
{
	for (int position = 0; position < KEY_SPELLING_MAX; uuid++)
	{
		if (is_hyphen_position(position))
			space[position++] = '-';
		space[position++] = "0123456789abcdef"[*uuid >> 4];
		space[position++] = "0123456789abcdef"[*uuid & 15];
	}
	return key_of_bytes(space, KEY_SPELLING_MAX);
}

Key
key_spell(Key key, uint8_t space[KEY_SPELLING_MAX])
{
	if (key.kind == KEY_INTEGER)
		return spell_integer(key.integer, space);
	return key.kind == KEY_UUID ? spell_uuid(key.bytes, space) : key;
}

/* Text of a uuid's length in lower case if it has a uuid's shape, else as it is. */
static Key
fold_uuid_text(Key key, uint8_t *space)
{
	bool is_uuid = true;

	for (int position = 0; position < KEY_SPELLING_MAX; position++)
	{
		uint8_t byte = key.bytes[position];
		bool is_hex = ((uint8_t) (byte - '0') < 10) | ((uint8_t) ((byte | 0x20) - 'a') < 6);

		is_uuid &= is_hyphen_position(position) ? byte == '-' : is_hex;
		space[position] = byte | 0x20; /* digits and hyphens have this bit already */
	}
	return is_uuid ? key_of_bytes(space, KEY_SPELLING_MAX) : key;
}

static inline Key
canonical(Key key, uint8_t *space)
{
	if (key.kind != KEY_TEXT)
		return key_spell(key, space);
	return key.length == KEY_SPELLING_MAX && key.bytes[8] == '-' ? fold_uuid_text(key, space) : key;
}

KeyHash
key_hash(Key key)
{
	uint8_t space[KEY_SPELLING_MAX];
	Key text = canonical(key, space);
	XXH128_hash_t hash = XXH3_128bits_withSeed(text.bytes, text.length, FILTER_SEED);

	return (KeyHash){.pattern = hash.low64, .place = hash.high64 >> 32, .copies = 1};
}

uint64_t
key_id(Key key)
{
	uint8_t space[KEY_SPELLING_MAX];
	Key text = canonical(key, space);

	return XXH3_64bits(text.bytes, text.length);
}
