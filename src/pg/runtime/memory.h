/*
 * memory.h
 *		Copying a structure; and advice to the kernel and to malloc, to avoid page faults.
 */
#ifndef BITMAP_PG_MEMORY_H
#define BITMAP_PG_MEMORY_H

/* A flat copy of what the pointer points to, by its type. */
#define COPY_OF(pointer) memcpy(palloc(sizeof(*(pointer))), pointer, sizeof(*(pointer)))

/* For memory that is about to be written whole.  Returns it. */
extern void *prefer_huge_pages(void *memory, size_t size);

/* For shared memory that this process is about to touch for the first time. */
extern void map_shared_memory(void *start, size_t size);

/* Says that several values of about this size will be made and freed, again and again. */
extern void expect_values_of_size(size_t size);

#endif
