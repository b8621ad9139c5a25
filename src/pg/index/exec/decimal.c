/*
 * decimal.c
 *		Reads and writes the short form of a stored numeric, which pg_upgrade keeps fixed.
 *
 * It is a header of 16 bits and then digits in base 10,000.  The server has no call that gives the
 * digits, and going through its arithmetic would cost forty times as much.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/storage/value_type.h"

#define FORM_MASK 0xC000
#define SHORT_FORM 0x8000
#define NEGATIVE 0x2000
#define SCALE_OF(header) ((header) >> 7 & 0x3F)
#define WEIGHT_OF(header) (((header) &0x3F) - ((header) &0x40))

/* All but the last of so many digits fit 64 bits. */
#define DIGITS_MAX 5

/* Of 128 bits, with up to three more places to fill the last digit. */
#define WIDE_DIGITS_MAX 11

const int64 powers_of_ten[DECIMAL_POWER_MAX + 1] = {1,
													10,
													100,
													1000,
													10000,
													100000,
													1000000,
													10000000,
													100000000,
													1000000000,
													10000000000,
													100000000000,
													1000000000000,
													10000000000000,
													100000000000000,
													1000000000000000,
													10000000000000000,
													100000000000000000,
													1000000000000000000};

static const ValueType numeric_type = {NUMERICOID, -1, false, TYPALIGN_INT};

/* The last digit's places past the scale are zeros, so dividing by a constant is exact. */
static inline uint32
without_places(uint32 digit, int places)
{
	return places == 0   ? digit
		   : places == 1 ? digit / 10
		   : places == 2 ? digit / 100
						 : digit / 1000;
}

bool
decimal_of_bytes(Span bytes, Decimal *decimal)
{
	const Stored16 *words = (const Stored16 *) bytes.bytes;
	int digits = (int) (bytes.size / sizeof(uint16)) - 1;
	int64 units = 0;

	if (digits < 0 || digits > DIGITS_MAX || (words[0] & FORM_MASK) != SHORT_FORM)
		return false;

	int shift = digits == 0 ? 0 : 4 * (WEIGHT_OF(words[0]) + 1 - digits) + SCALE_OF(words[0]);
	int dropped = shift < 0 ? -shift : 0;

	if (shift > DECIMAL_POWER_MAX || dropped >= 4)
		return false;
	for (int i = 1; i < digits; i++)
		units = units * 10000 + words[i];
	if (pg_mul_s64_overflow(units, powers_of_ten[4 - dropped], &units) ||
		pg_add_s64_overflow(units, digits > 0 ? without_places(words[digits], dropped) : 0,
							&units) ||
		pg_mul_s64_overflow(units, powers_of_ten[shift + dropped], &units))
		return false;
	*decimal = (Decimal){words[0] & NEGATIVE ? -units : units, SCALE_OF(words[0])};
	return true;
}

/* Dividing 128 bits is slow, so it is done only while they are needed. */
static inline uint16
take_digits(unsigned __int128 *size, uint32 divisor)
{
	unsigned __int128 rest = *size >> 64 ? *size / divisor : (uint64) *size / divisor;
	uint16 digits = (uint16) (*size - rest * divisor);

	*size = rest;
	return digits;
}

Datum
numeric_of_units(WideSum units, int scale)
{
	unsigned __int128 size = units < 0 ? -(unsigned __int128) units : (unsigned __int128) units;
	uint16 digits[WIDE_DIGITS_MAX]; /* the least significant first */
	int padding = -scale & 3;
	int count = 0;
	int zeros = 0;

	Assert(scale >= 0 && scale <= DECIMAL_SCALE_MAX);
	if (size != 0)
		digits[count++] = take_digits(&size, powers_of_ten[4 - padding]) * powers_of_ten[padding];
	while (size != 0)
		digits[count++] = take_digits(&size, 10000);
	while (zeros < count && digits[zeros] == 0)
		zeros++;

	int weight = count == 0 ? 0 : count - 1 - (scale + padding) / 4;
	size_t bytes = VARHDRSZ + (1 + count - zeros) * sizeof(uint16);
	struct varlena *numeric = palloc(bytes);
	uint16 *words = (uint16 *) VARDATA(numeric);

	SET_VARSIZE(numeric, bytes);
	*words++ = SHORT_FORM | (units < 0 ? NEGATIVE : 0) | scale << 7 | (weight & 0x7F);
	while (count > zeros)
		*words++ = digits[--count];
	return PointerGetDatum(numeric);
}

Datum
pack_numeric_bytes(Span bytes)
{
	Decimal decimal;
	Datum packed;

	if (decimal_of_bytes(bytes, &decimal) && pack_decimal(decimal.units, decimal.scale, &packed))
		return packed;
	return datum_of_span(numeric_type, bytes);
}

Datum
pack_numeric(Datum numeric)
{
	Datum space;

	return pack_numeric_bytes(span_of_datum(numeric_type, numeric, &space));
}
