/*
 * bloom.c
 *		The type bloom and its functions.
 */
#include "postgres.h"

#include "filter/bloom.h"
#include "formats/guava.h"
#include "pg/runtime/io.h"
#include "pg/types/filter.h"

static bool
accept_bloom(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	if (!bloom_validate(bytes, size, fault))
		return false;
	*result = value_copy(bytes, size);
	return true;
}

static const TypeIo bloom_io = {.name = "bloom", .accept = accept_bloom};

SQL_FUNCTION(bloom_in)
{
	return io_in(fcinfo, &bloom_io);
}

SQL_FUNCTION(bloom_recv)
{
	return io_recv(fcinfo, &bloom_io);
}

static BloomLayout
layout_argument(FunctionCallInfo fcinfo, int argno)
{
	text *name = PG_GETARG_TEXT_PP(argno);
	BloomLayout layout;
	Fault fault;

	if (!bloom_parse_layout(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name), &layout, &fault))
		host_raise(&fault);
	return layout;
}

SQL_FUNCTION(bf_new)
{
	return value_datum(
		bloom_new(PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1), layout_argument(fcinfo, 2)));
}

static const FilterChange adding = {
	.edit = bloom_add, .probe = bloom_contains, .needless = true, .constructor = "bf_new"};

SQL_KEY_FUNCTIONS(bf_contains, filter_contains, bloom_contains);
SQL_KEY_FUNCTIONS(bf_add, filter_edit_key, &adding);

SQL_FUNCTION(bf_add_all)
{
	return filter_edit_array(fcinfo, &adding);
}

SQL_FUNCTION(bf_info)
{
	return filter_info_row(fcinfo, bloom_info);
}

SQL_FUNCTION(bf_import)
{
	Source data = source_of_varlena(PG_GETARG_BYTEA_PP(0));
	Blob filter;
	Fault fault;

	if (!guava_import(data.bytes, data.size, layout_argument(fcinfo, 1), &filter, &fault))
		host_raise(&fault);
	return value_datum(filter);
}

SQL_FUNCTION(bf_export)
{
	return value_datum(guava_export(datum_source(PG_GETARG_DATUM(0))));
}

SQL_FUNCTION(bf_or)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(0) && PG_ARGISNULL(1);
		return PG_GETARG_DATUM(PG_ARGISNULL(0) ? 1 : 0);
	}

	Blob filter = filter_copy(PG_GETARG_DATUM(0));
	Source space;

	bloom_unite(&filter, arg_source(fcinfo, 1, &space));
	return bloom_union_datum(filter);
}
