/*
 * check.c
 *		Runs properties over seeds and SIMD levels, and reports in TAP.
 */
#include "check.h"

#include <stdio.h>

#include "bits/simd.h"
#include "core/fault.h"

static uint64_t random_state;
static int tests_run;
static int tests_failed;

void
random_seed(uint64_t seed)
{
	random_state = seed * UINT64_C(0xD1342543DE82EF95);
}

/* SplitMix64 */
uint64_t
random_word(void)
{
	uint64_t z = random_state += UINT64_C(0x9E3779B97F4A7C15);

	z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
	return z ^ (z >> 31);
}

uint64_t
random_below(uint64_t bound)
{
	return random_word() % bound;
}

/* Kept apart from faults, so that a check inside host_try() cannot pass for an expected error. */
static bool a_check_failed;

void
check_failed(const char *condition, const char *file, int line)
{
	a_check_failed = true;
	printf("# %s:%d: failed: %s\n", file, line, condition);
	fail(FAULT_DAMAGED, "a check failed");
}

static void
call_property(void *property)
{
	(*(void (**)(void)) property)();
}

static bool
holds(void (*property)(void), int rounds)
{
	for (int seed = 1; seed <= rounds; seed++)
	{
		a_check_failed = false;
		random_seed(seed);

		const Fault *fault = host_try(call_property, &property);

		host_reset();
		if (fault || a_check_failed)
		{
			printf("# seed %d: %s\n", seed, fault ? fault->message : "a check failed");
			return false;
		}
	}
	return true;
}

void
check_run(const char *name, void (*property)(void), int rounds)
{
	for (SimdLevel level = 0; level < SIMD_LEVELS; level++)
	{
		if (!simd_supported(level))
			continue;
		simd_use(level);

		bool passed = holds(property, rounds);

		tests_failed += !passed;
		printf("%s %d - %s (%s)\n", passed ? "ok" : "not ok", ++tests_run, name, simd_name(level));
		(void) fflush(stdout);
	}
}

int
check_done(void)
{
	printf("1..%d\n", tests_run);
	return tests_failed != 0;
}
