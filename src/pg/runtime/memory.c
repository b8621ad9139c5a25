/*
 * memory.c
 *		host.h's allocation: palloc, with huge pages for large values.
 *
 * A set of many megabytes is written once and then probed at random.  On 4 kB pages the page
 * faults cost more than the writing, and the TLB misses more than the probes.  Linux commonly
 * gives huge pages only on request, and ignores the request where they are switched off.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "host.h"
#include "pg/runtime/memory.h"

#define HUGE_PAGE_SIZE ((uintptr_t) 2 << 20)

/* glibc's threshold for mapping a block by itself moves between these two. */
#define MAPPED_SIZE_MIN ((size_t) 128 << 10)
#define MAPPED_SIZE_MAX ((size_t) 31 << 20)

/*
 * Pre-faults the parts at a block's two ends that huge pages do not cover.  One call costs far less
 * than their page faults.  It makes under 4 MB resident, whether or not that is ever written.
 */
static inline void
map_small_pages(char *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	size_t tail = (uintptr_t) (start + size) % HUGE_PAGE_SIZE;

	(void) madvise(start, -(uintptr_t) start % HUGE_PAGE_SIZE, MADV_POPULATE_WRITE);
	(void) madvise(start + size - tail, tail, MADV_POPULATE_WRITE);
#endif
}

void *
prefer_huge_pages(void *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
	/* Twice the size of a huge page is sure to contain one. */
	if (unlikely(size >= 2 * HUGE_PAGE_SIZE))
	{
		/* All of the mapping, or it would be split in two, which realloc cannot move cheaply. */
		size_t before = (uintptr_t) memory % 4096;

		(void) madvise((char *) memory - before, before + size, MADV_HUGEPAGE);
		map_small_pages((char *) memory - before, before + size);
	}
#endif
	return memory;
}

/* A fault for writing maps one page, but one for reading also maps its neighbours, writable too. */
void
map_shared_memory(void *start, size_t size)
{
#ifdef MADV_POPULATE_READ
	size_t before = (uintptr_t) start % 4096;

	(void) madvise((char *) start - before, before + size, MADV_POPULATE_READ);
#endif
}

void *
host_alloc(size_t size)
{
	return prefer_huge_pages(MemoryContextAllocHuge(CurrentMemoryContext, size), size);
}

void *
host_realloc(void *memory, size_t size)
{
	return prefer_huge_pages(repalloc_huge(memory, size), size);
}

void
host_free(void *memory)
{
	pfree(memory);
}

/*
 * glibc maps a block separately if it is larger than any that it has freed so far, and returns free
 * memory to the kernel once there is twice that much.  Values that grow from row to row would thus
 * always be written to fresh pages, which takes five times as long.  Allocating and freeing one
 * larger block, without touching it, raises both thresholds.
 */
void
expect_values_of_size(size_t size)
{
	static size_t largest_freed = MAPPED_SIZE_MIN;

	if (3 * size <= largest_freed || largest_freed == MAPPED_SIZE_MAX)
		return;
	largest_freed = Min(4 * size, MAPPED_SIZE_MAX);

	void *block = palloc_extended(largest_freed, MCXT_ALLOC_NO_OOM);

	if (block)
		pfree(block);
}
