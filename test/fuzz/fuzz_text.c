/*
 * fuzz_text.c
 *		The text of a bitmap and of a bsi.
 *
 * Besides the round trips, a literal in the plain form that output has is read a second time with
 * strtoll(), so that a parser which reads the wrong numbers cannot agree with itself.
 */
#include "fuzz.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum
{
	BITMAP_TEXT,
	BSI_TEXT
};

const unsigned fuzz_variants = BSI_TEXT + 1;

void
fuzz_seed(Input *input)
{
	static const char *const by_hand[][6] = {
		[BITMAP_TEXT] = {" -42 ", "{ 9 , +3..5, 4..70000,9 }", "[-1:1]={1,\"2\",\\3}",
						 "[2]={\" 7 \",\"1..4\"}", "{-9223372036854775808,9223372036854775807}",
						 "{65535..131072,0000000000000000000001}"},
		[BSI_TEXT] = {"{}", " { 2 : -7 , 1:+3 } ", "{9223372036854775807:-9223372036854775808}",
					  "{-9223372036854775808:9223372036854775807}", "{3:0,2:0,1:0}", "{01:002}"}};
	const char *text = ANY_OF(by_hand[input->variant]);

	if (random_below(2))
	{
		Members members = members_random(random_below(4) ? 12 : 400);

		text = input->variant == BITMAP_TEXT ? set_print(source_somehow(members_store(members)))
											 : bsi_print(source_somehow(seed_bsi(members, false)));
	}
	input->first = value_of_text(text);
}

static bool
take_integer(char **at, int64_t *integer)
{
	char *start = *at;

	errno = 0;
	*integer = strtoll(start, at, 10);
	return *at > start && errno == 0;
}

/* Reads "{a,b..c}" or "{a:b}" as pairs.  Returns how many, or 0 for anything else. */
static size_t
read_plainly(char *at, const char *joint, IdRange *pairs)
{
	size_t count = 0;

	for (char lead = '{'; *at == lead; lead = ',')
	{
		IdRange *pair = &pairs[count++];

		at++;
		if (!take_integer(&at, &pair->first))
			return 0;
		pair->last = pair->first;
		if (strncmp(at, joint, strlen(joint)) != 0)
			continue;
		at += strlen(joint);
		if (!take_integer(&at, &pair->last))
			return 0;
	}
	return strcmp(at, "}") == 0 ? count : 0;
}

bool
fuzz_run(const Input *input)
{
	char *text = text_of(input->first);
	Blob value;
	Fault fault;

	if (!(input->variant == BITMAP_TEXT ? set_parse : bsi_parse)(text, &value, &fault))
		return refused(&fault);

	IdRange *pairs = host_alloc(strlen(text) * sizeof(IdRange));
	size_t count = read_plainly(text, input->variant == BITMAP_TEXT ? ".." : ":", pairs);

	if (input->variant == BITMAP_TEXT)
	{
		Blob plain;

		REQUIRE(count == 0 ||
				(set_from_ranges(pairs, count, &plain, &fault) && same_bytes(plain, value)));
		exercise_set(value, value);
		return true;
	}

	Bsi bsi;
	int64_t found;

	bsi_open(&bsi, source_somehow(value));
	REQUIRE(count == 0 || bsi.ids.cardinality == (int64_t) count);
	for (size_t i = 0; i < count; i++)
		REQUIRE(bsi_get(&bsi, pairs[i].first, &found) && found == pairs[i].last);
	exercise_bsi(value, value);
	return true;
}
