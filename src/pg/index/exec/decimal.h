/*
 * decimal.h
 *		A numeric as an integer and a scale, which can be calculated with in registers.
 */
#ifndef BITMAP_PG_DECIMAL_H
#define BITMAP_PG_DECIMAL_H

#include "index/lanes.h"
#include "index/stream.h"

#define DECIMAL_SCALE_MAX 63
#define DECIMAL_POWER_MAX 18

/* The value is "units" / 10^"scale", and it shows "scale" digits after the point. */
typedef struct Decimal
{
	int64 units;
	int scale;
} Decimal;

extern const int64 powers_of_ten[DECIMAL_POWER_MAX + 1];

/* From a numeric's stored bytes.  False if it is not finite or does not fit. */
extern bool decimal_of_bytes(Span bytes, Decimal *decimal);

extern Datum numeric_of_units(WideSum units, int scale);

/*
 * A "packed" numeric is one word.  If it is odd, it is a decimal: the units, above a byte that has
 * the scale.  If it is even, it points to a numeric that has no such form.
 */
#define PACKED_TAG(scale) ((uint8) ((scale) << 1 | 1))

static inline bool
packed_is_decimal(Datum packed)
{
	return (packed & 1) != 0;
}

static inline int64
packed_units(Datum packed)
{
	return (int64) packed >> 8;
}

static inline int
packed_scale(Datum packed)
{
	return (uint8) packed >> 1;
}

/* False if the units need more than 56 bits. */
static inline bool
pack_decimal(int64 units, int scale, Datum *packed)
{
	*packed = (Datum) units << 8 | PACKED_TAG(scale);
	return packed_units(*packed) == units;
}

/* They allocate in the current context if they must. */
extern Datum pack_numeric_bytes(Span bytes);
extern Datum pack_numeric(Datum numeric);

static inline Datum
unpack_numeric(Datum packed)
{
	return packed_is_decimal(packed) ? numeric_of_units(packed_units(packed), packed_scale(packed))
									 : packed;
}

#endif
