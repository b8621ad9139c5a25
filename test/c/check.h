/*
 * check.h
 *		The frame of a property test, and the standalone host's controls.
 *
 * main() calls check_run() for each property and returns check_done(); the output is TAP.
 */
#ifndef BITMAP_TEST_CHECK_H
#define BITMAP_TEST_CHECK_H

#include "host.h"

#define CHECK(condition) ((condition) ? (void) 0 : check_failed(#condition, __FILE__, __LINE__))

/* Runs a property with seeds 1 to "rounds" at every supported SIMD level. */
extern void check_run(const char *name, void (*property)(void), int rounds);
extern int check_done(void);
extern _Noreturn void check_failed(const char *condition, const char *file, int line);

/* Seeded by check_run(). */
extern void random_seed(uint64_t seed);
extern uint64_t random_word(void);
extern uint64_t random_below(uint64_t bound);

/* Calls "work"; returns the fault it raised, or NULL. */
extern const Fault *host_try(void (*work)(void *), void *argument);

/* Frees every allocation, as the end of a query does.  check_run() calls it after each round. */
extern void host_reset(void);

/* Bytes allocated now, and the most since the last reset. */
extern size_t host_memory_in_use(void);
extern size_t host_memory_peak(void);

/* Makes the allocation after the next "count" raise FAULT_LIMIT; -1 for never. */
extern void host_fail_allocation_after(long count);

/* A source that hands out each slice as an allocation of its own, so that ASan sees overruns. */
extern Source *host_sliced_source(const uint8_t *bytes, size_t size);
extern size_t host_bytes_read(const Source *source);

#endif
