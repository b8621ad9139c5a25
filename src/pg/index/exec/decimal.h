/*
 * decimal.h
 *		A numeric as an integer and a scale, which can be summed without a call for each value.
 */
#ifndef BITMAP_PG_DECIMAL_H
#define BITMAP_PG_DECIMAL_H

#include "index/tally.h"

/* The value is "units" / 10^"scale", and it shows "scale" digits after the point. */
typedef struct Decimal
{
	int64 units;
	int scale;
} Decimal;

/* From a numeric's stored bytes.  False if it is not finite or does not fit. */
extern bool decimal_of_bytes(Span bytes, Decimal *decimal);

extern Datum numeric_of_units(WideSum units, int scale);

#endif
