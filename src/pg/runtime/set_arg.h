/*
 * set_arg.h
 *		Sets, integer arrays and integer ranges as arguments.
 */
#ifndef BITMAP_PG_SET_ARG_H
#define BITMAP_PG_SET_ARG_H

#include "utils/rangetypes.h"

#include "core/builder.h"
#include "pg/runtime/arg.h"

/* The type of an operator's other operand. */
typedef enum OperandType
{
	OPERAND_IS_SET,
	OPERAND_IS_ARRAY,
	OPERAND_IS_RANGE,
	OPERAND_IS_ID
} OperandType;

/* Opens a bitmap argument in "space" and returns that.  See arg_source() for the limits. */
static inline Set *
arg_set(FunctionCallInfo fcinfo, int argno, Set *space)
{
	struct varlena *datum = PG_GETARG_RAW_VARLENA_P(argno);

	if (varlena_is_plain(datum))
		set_open_bytes(space, (const uint8_t *) VARDATA_ANY(datum), VARSIZE_ANY_EXHDR(datum));
	else
		set_open(space, toasted_arg_source(fcinfo, argno));
	return space;
}

/* The same without the cache.  See datum_source(). */
static inline Set *
datum_set(Datum datum, Set *space)
{
	set_open(space, datum_source(datum));
	return space;
}

/* Adds a bitmap datum.  Nothing stays allocated but what the builder holds. */
extern void builder_add_datum(SetBuilder *builder, Datum datum);

/* Arrays and ranges are declared polymorphic, so these refuse what is not of integers. */
extern Blob set_of_array(Datum datum);
extern IdRange ids_of_range(TypeCacheEntry *type, const RangeType *range);

/* An empty range comes out with its first id above its last. */
extern IdRange datum_id_range(Datum datum);

/* An array argument as a set, converted once for as long as the same array keeps coming. */
static inline Set *
arg_array_set(FunctionCallInfo fcinfo, int argno, Set *space)
{
	return set_of_value(space, arg_converted(fcinfo, argno, set_of_array));
}

#endif
