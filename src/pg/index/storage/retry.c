/*
 * retry.c
 *		Catches the one error after which a read can start again.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/index/storage/page.h"
#include "pg/index/storage/retry.h"

/* A read that lost so many races is slower than the primary's merges, and would go on losing. */
#define READ_ATTEMPTS 20

/*
 * No subtransaction is needed.  page_read() raises the error straight from our own code, with none
 * of the server's between, and on a standby that code holds no pin or lock from one read to the
 * next.
 */
bool
try_reading(IndexRead *read, void *context, int attempt)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile bool done = true;

	PG_TRY();
	{
		read(context);
	}
	PG_CATCH();
	{
		if (!page_was_reused() || attempt == READ_ATTEMPTS)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		done = false;
	}
	PG_END_TRY();
	return done;
}

void
read_with_retries(IndexRead *read, void *context)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index read", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	for (int attempt = 1; !try_reading(read, context, attempt); attempt++)
		MemoryContextReset(memory);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}
