/*
 * cuckoo.c
 *		The type cuckoo and its functions.
 */
#include "postgres.h"

#include "filter/cuckoo.h"
#include "pg/runtime/io.h"
#include "pg/types/filter.h"

static bool
accept_cuckoo(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	if (!cuckoo_validate(bytes, size, fault))
		return false;
	*result = value_copy(bytes, size);
	return true;
}

static const TypeIo cuckoo_io = {.name = "cuckoo", .accept = accept_cuckoo};

SQL_FUNCTION(cuckoo_in)
{
	return io_in(fcinfo, &cuckoo_io);
}

SQL_FUNCTION(cuckoo_recv)
{
	return io_recv(fcinfo, &cuckoo_io);
}

SQL_FUNCTION(cf_new)
{
	return value_datum(cuckoo_new(PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1)));
}

static const FilterChange adding = {.edit = cuckoo_add, .constructor = "cf_new"};
static const FilterChange removing = {
	.edit = cuckoo_remove, .probe = cuckoo_contains, .needless = false};

SQL_KEY_FUNCTIONS(cf_contains, filter_contains, cuckoo_contains);
SQL_KEY_FUNCTIONS(cf_add, filter_edit_key, &adding);
SQL_KEY_FUNCTIONS(cf_remove, filter_edit_key, &removing);

SQL_FUNCTION(cf_add_all)
{
	return filter_edit_array(fcinfo, &adding);
}

SQL_FUNCTION(cf_remove_all)
{
	return filter_edit_array(fcinfo, &removing);
}

SQL_FUNCTION(cf_info)
{
	return filter_info_row(fcinfo, cuckoo_info);
}
