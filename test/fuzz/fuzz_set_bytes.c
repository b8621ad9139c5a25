/*
 * fuzz_set_bytes.c
 *		The binary form of a bitmap, which is also that of its aggregates' state.
 */
#include "fuzz.h"

const unsigned fuzz_variants = 1;

void
fuzz_seed(Input *input)
{
	seed_sets(input);
}

bool
fuzz_run(const Input *input)
{
	Blob value;
	Blob other;
	Fault fault;

	if (!set_accept(input->first.bytes, input->first.size, &value, &fault))
		return refused(&fault);
	if (!set_accept(input->second.bytes, input->second.size, &other, &fault))
		other = value;

	/* What came in may be less compact than what is stored, but has the same members. */
	Set *given = open_somehow(input->first);
	Set *stored = open_somehow(value);

	REQUIRE(set_equal(given, stored) && set_compare(given, stored) == 0);
	REQUIRE(set_hash(given, 1) == set_hash(stored, 1));
	exercise_set(value, other);
	return true;
}
