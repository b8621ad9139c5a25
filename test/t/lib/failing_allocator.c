/*
 * failing_allocator.c
 *		A server module that makes one allocation fail, of those made by or for the extension.
 *
 * It wraps the methods that all ordinary memory contexts share, in this backend alone.
 */
#include "postgres.h"

#include <execinfo.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fmgr.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC;

/* The arguments differ between versions, but are at most three words. */
typedef void *(*Method)(void *, void *, void *);

#define FRAMES 16

static Method real_alloc;
static Method real_realloc;
static int allocations_until_failure = -1;

/* Whether a loaded object is the extension's library, and holds one of the return addresses. */
static int
is_extension_on_stack(struct dl_phdr_info *object, size_t size, void *context)
{
	void **frames = context;

	if (!strstr(object->dlpi_name, "/bitmap.so"))
		return false;
	for (int i = 0; i < object->dlpi_phnum; i++)
	{
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		for (int j = 0; j < FRAMES; j++)
			if (segment->p_type == PT_LOAD && (uintptr_t) frames[j] - start < segment->p_memsz)
				return true;
	}
	return false;
}

static bool
extension_is_running(void)
{
	void *frames[FRAMES] = {0};

	backtrace(frames, FRAMES);
	return dl_iterate_phdr(is_extension_on_stack, frames);
}

static void
count_allocation(void)
{
	if (allocations_until_failure >= 0 && extension_is_running() &&
		allocations_until_failure-- == 0)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
}

static void *
failing_alloc(void *context, void *second, void *third)
{
	/* The server's table of locks lives there, and crashes after a failure. */
	if (context != TopMemoryContext)
		count_allocation();
	return real_alloc(context, second, third);
}

static void *
failing_realloc(void *first, void *second, void *third)
{
	count_allocation();
	return real_realloc(first, second, third);
}

static Method
replace_method(const void *place, Method method)
{
	Method old = *(const Method *) place;
	char *page = (char *) place - (uintptr_t) place % getpagesize();

	if (mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0)
		elog(ERROR, "could not make the allocator's methods writable: %m");
	*(Method *) place = method;
	return old;
}

/* Makes the allocation after the next so many fail; -1 for none. */
PG_FUNCTION_INFO_V1(fail_allocation_after);
Datum
fail_allocation_after(PG_FUNCTION_ARGS)
{
	if (!real_alloc)
	{
		real_alloc = replace_method(&TopMemoryContext->methods->alloc, failing_alloc);
		real_realloc = replace_method(&TopMemoryContext->methods->realloc, failing_realloc);
	}
	allocations_until_failure = PG_GETARG_INT32(0);
	PG_RETURN_VOID();
}

/* Calls a function of two arguments from a call site that outlives errors, as a cached one can. */
PG_FUNCTION_INFO_V1(lasting_call);
Datum
lasting_call(PG_FUNCTION_ARGS)
{
	static FmgrInfo call_site;

	if (call_site.fn_oid != PG_GETARG_OID(0))
		fmgr_info_cxt(PG_GETARG_OID(0), &call_site, TopMemoryContext);
	return FunctionCall2(&call_site, PG_GETARG_DATUM(1), PG_GETARG_DATUM(2));
}
