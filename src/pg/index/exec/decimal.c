/*
 * decimal.c
 *		Reads the short form of a stored numeric, which pg_upgrade keeps from ever changing.
 *
 * It is a header of 16 bits and then digits in base 10,000.  The server has no call that gives the
 * digits, and going through its arithmetic would cost forty times as much.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "pg/index/exec/decimal.h"

#define FORM_MASK 0xC000
#define SHORT_FORM 0x8000
#define NEGATIVE 0x2000
#define SCALE_OF(header) ((header) >> 7 & 0x3F)
#define WEIGHT_OF(header) (((header) &0x3F) - ((header) &0x40))

/* So many digits, shifted by so many places, stay well within 128 bits. */
#define DIGITS_MAX 5
#define SHIFT_MAX 17

bool
decimal_of_bytes(Span bytes, Decimal *decimal)
{
	const Stored16 *words = (const Stored16 *) bytes.bytes;
	int digits = (int) (bytes.size / sizeof(uint16)) - 1;
	WideSum units = 0;

	if (digits < 0 || digits > DIGITS_MAX || (words[0] & FORM_MASK) != SHORT_FORM)
		return false;

	int shift = digits == 0 ? 0 : 4 * (WEIGHT_OF(words[0]) + 1 - digits) + SCALE_OF(words[0]);

	if (shift > SHIFT_MAX || shift <= -4)
		return false;

	/* The last digit's places past the scale are zeros. */
	static const int dropped[] = {1, 10, 100, 1000};
	int divisor = dropped[shift < 0 ? -shift : 0];

	for (int i = 1; i < digits; i++)
		units = units * 10000 + words[i];
	if (digits > 0)
		units = units * (10000 / divisor) + words[digits] / divisor;
	for (; shift > 0; shift--)
		units *= 10;
	*decimal = (Decimal){(int64) (words[0] & NEGATIVE ? -units : units), SCALE_OF(words[0])};
	return units <= PG_INT64_MAX;
}

Datum
numeric_of_units(WideSum units, int scale)
{
	const int64 half = INT64CONST(1000000000000000000);

	if (scale == 0 && units == (int64) units)
		return NumericGetDatum(int64_to_numeric((int64) units));

	WideSum size = units < 0 ? -units : units;
	char *text =
		psprintf("%s%lld%018lld%018llde-%d", units < 0 ? "-" : "", (long long) (size / half / half),
				 (long long) (size / half % half), (long long) (size % half), scale);

	return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}
