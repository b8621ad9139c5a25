/*
 * value_type.c
 *		Datums from bytes.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "pg/index/storage/value_type.h"

ValueType
value_type_of(Oid type)
{
	ValueType result = {.oid = type};

	get_typlenbyvalalign(type, &result.length, &result.by_value, &result.align);
	return result;
}

Datum
datum_of_span(ValueType type, Span span)
{
	if (type.length < 0)
	{
		struct varlena *datum = palloc(VARHDRSZ + span.size);

		SET_VARSIZE(datum, VARHDRSZ + span.size);
		memcpy(VARDATA(datum), span.bytes, span.size);
		return PointerGetDatum(datum);
	}
	if (span.size != (uint32) type.length)
		fail_index("a value has the wrong size for its type");
	if (!type.by_value)
		return PointerGetDatum(memcpy(palloc(span.size), span.bytes, span.size));

	Datum aligned = 0;

	memcpy(&aligned, span.bytes, span.size);
	return fetch_att(&aligned, true, type.length);
}
