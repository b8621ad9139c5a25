/*
 * value_type.h
 *		Turns a datum of any type into bytes and back.  Identical values give identical bytes.
 */
#ifndef BITMAP_PG_VALUE_TYPE_H
#define BITMAP_PG_VALUE_TYPE_H

#include "access/tupmacs.h"

#include "index/stream.h"
#include "pg/runtime/arg.h"

typedef struct ValueType
{
	Oid oid;
	int16 length;
	bool by_value;
	char align;
} ValueType;

extern ValueType value_type_of(Oid type);

/* The bytes lie in the datum, in "space", or in a detoasted copy. */
static inline Span
span_of_datum(ValueType type, Datum datum, Datum *space)
{
	if (type.by_value)
	{
		store_att_byval(space, datum, type.length);
		return (Span){(const uint8_t *) space, type.length};
	}
	if (type.length > 0)
		return (Span){(const uint8_t *) DatumGetPointer(datum), type.length};

	struct varlena *plain = (struct varlena *) DatumGetPointer(datum);

	if (!varlena_is_plain(plain))
		plain = pg_detoast_datum_packed(plain);
	return (Span){(const uint8_t *) VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

/* The datum is a copy. */
extern Datum datum_of_span(ValueType type, Span span);

/* For the types whose values are integers. */
static inline int64
integer_of_value(ValueType type, Datum datum)
{
	return type.length == 1 ? DatumGetBool(datum) : integer_of_datum(datum, type.length);
}

#endif
