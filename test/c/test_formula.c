/*
 * test_formula.c
 *		Tag formulas against truth tables, and their flat form against damage.
 */
#include <string.h>

#include "check.h"
#include "core/formula.h"

/* Id i has tag t if bit t of i is set, so a word is a formula's whole truth table. */
#define TAGS 6
#define IDS 64
#define TEXT_MAX 4096

static uint64_t
ids_with_tag(int tag)
{
	uint64_t ids = 0;

	for (int id = 0; id < IDS; id++)
		ids |= (uint64_t) ((id >> tag) & 1) << id;
	return ids;
}

static uint64_t write_list(char **at, int depth, bool is_or);

static uint64_t
write_term(char **at, int depth)
{
	if (random_below(3) == 0)
	{
		*(*at)++ = '!';
		return ~write_term(at, depth);
	}
	if (depth == 0 || random_below(2) == 0)
	{
		int tag = (int) random_below(TAGS);

		*(*at)++ = (char) ('a' + tag);
		return ids_with_tag(tag);
	}
	*(*at)++ = '(';

	uint64_t ids = write_list(at, depth - 1, true);

	*(*at)++ = ')';
	return ids;
}

static uint64_t
write_list(char **at, int depth, bool is_or)
{
	uint64_t ids = is_or ? 0 : UINT64_MAX;

	for (int parts = 1 + (int) random_below(3); parts-- > 0;)
	{
		ids = is_or ? ids | write_list(at, depth, false) : ids & write_term(at, depth);
		if (parts > 0)
			*(*at)++ = is_or ? '|' : '&';
	}
	return ids;
}

/* Gives the match those of each tag's ids that are in "share". */
static void
add_share(Match *match, uint64_t share)
{
	for (uint32_t tag = 0; tag < match->formula.tag_count; tag++)
		for (int id = 0; id < IDS; id++)
			if (((ids_with_tag(match->formula.tags[tag].name[0] - 'a') & share) >> id) & 1)
				builder_add_id(&match->builders[tag], id);
}

static void
agrees_with_truth_table(void)
{
	char text[TEXT_MAX];
	char *end = text;
	uint64_t expected = write_list(&end, 2, true);
	uint64_t share = random_word();
	Match here;
	Match there;
	Fault fault;
	Blob travelled;
	Set result;

	if (!match_start(&here, text, end - text, &fault))
	{
		CHECK((expected & 1) && fault.kind == FAULT_PARAMETER);
		return;
	}
	CHECK(match_start(&there, text, end - text, &fault));
	add_share(&here, share);
	add_share(&there, ~share);

	Blob flat = match_flatten(&there);

	CHECK(match_accept(flat.bytes, flat.size, &travelled, &fault));
	match_add_flat(&here, travelled.bytes, travelled.size);
	set_of_value(&result, match_result(&here));
	CHECK(result.cardinality == __builtin_popcountll(expected));
	for (int id = 0; id < IDS; id++)
		CHECK(set_contains(&result, id) == ((expected >> id) & 1));
}

static void
any_text_parses_or_is_refused(void)
{
	static const char alphabet[] = "ab!&|()'\" ";
	size_t length = random_below(9);
	char *text = host_alloc(length);
	Formula formula;
	Fault fault;

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[random_below(sizeof(alphabet) - 1)];
	if (!formula_parse(text, length, &formula, &fault))
		CHECK(fault.kind == FAULT_PARAMETER || strstr(fault.message, "position"));
	else
		for (uint32_t i = 0; i < formula.tag_count; i++)
			CHECK(formula_find_tag(&formula, formula.tags[i]) == i);
}

static void
damaged_state_is_refused_or_sound(void)
{
	static const char text[] = "a & !(b | c)";
	Match match;
	Match revived = {0};
	Fault fault;
	Blob accepted;

	CHECK(match_start(&match, text, strlen(text), &fault));
	add_share(&match, random_word());

	Blob flat = match_flatten(&match);
	Blob cut = value_copy(flat.bytes, random_below(flat.size));

	CHECK(!match_accept(cut.bytes, cut.size, &accepted, &fault));
	flat.bytes[random_below(flat.size)] ^= 1 << random_below(8);
	if (!match_accept(flat.bytes, flat.size, &accepted, &fault))
		return;
	match_add_flat(&revived, accepted.bytes, accepted.size);

	Blob result = match_result(&revived);

	CHECK(set_validate(result.bytes, result.size, &fault));
}

int
main(void)
{
	check_run("a formula agrees with its truth table", agrees_with_truth_table, 300);
	check_run("any text parses or is refused", any_text_parses_or_is_refused, 3000);
	check_run("a damaged state is refused or sound", damaged_state_is_refused_or_sound, 1000);
	return check_done();
}
