/*
 * match.c
 *		Gathers the sets of a formula's tags, and works out the ids that satisfy it.
 *
 * Nothing is evaluated until every set is in, because a tag may have several rows, in any order
 * and in any process.  No complement is ever built: a term that an untagged id satisfies stands
 * for the ids that do not.  By De Morgan's laws every "and" and "or" is then the intersection of
 * some parts less the union of the others, or just that union.
 *
 * The flat form is TAG_STATE and then pieces, each a 32-bit size and that many bytes: the
 * formula's text, and a set for each of its tags.
 */
#include "core/formula.h"

#include <string.h>

typedef struct Piece
{
	const uint8_t *bytes;
	size_t size;
} Piece;

/* A term's set: its tag's, or one made for it. */
typedef struct Partial
{
	Blob set;
	bool is_owned;
} Partial;

bool
match_start(Match *match, const char *text, size_t length, Fault *fault)
{
	if (!formula_parse(text, length, &match->formula, fault))
		return false;
	match->builders = host_alloc(match->formula.tag_count * sizeof(SetBuilder));
	for (uint32_t i = 0; i < match->formula.tag_count; i++)
		builder_start(&match->builders[i], BIT_OR);
	return true;
}

void
match_require_formula(const Match *match, const char *text, size_t length)
{
	const Formula *own = &match->formula;

	if (length != own->length || memcmp(text, own->text, length) != 0)
		fail(FAULT_PARAMETER,
			 "the formula differs between the rows of a group: \"%.*s\" and \"%.*s\"",
			 host_clip_text(own->text, own->length, FAULT_QUOTE_BYTES), own->text,
			 host_clip_text(text, length, FAULT_QUOTE_BYTES), text);
}

void
match_settle(Match *match)
{
	for (uint32_t i = 0; i < match->formula.tag_count; i++)
	{
		host_check_cancel();
		builder_result(&match->builders[i]);
	}
}

static void
release(Partial partial)
{
	if (partial.is_owned)
		value_free(partial.set);
}

/* Uses up both operands.  Not inlined, so that its sets take no room in the recursion. */
static __attribute__((noinline)) Partial
combine(BitOp op, Partial left, Partial right)
{
	Set a;
	Set b;
	Blob result = set_combine(op, set_of_value(&a, left.set), set_of_value(&b, right.set));

	release(left);
	release(right);
	return (Partial){result, true};
}

static Partial evaluate(Match *match, const Term *term);

/* In an "and" these are the plain parts, and in an "or" the complemented ones. */
static bool
narrows(const Term *term, const Term *part)
{
	return part->holds_untagged == term->is_or;
}

/* The union of the "count" parts that do not narrow the term. */
static Partial
unite_others(Match *match, const Term *term, size_t count)
{
	SetBuilder builder;

	builder_start(&builder, BIT_OR);
	for (const Term *part = term->first_part; part; part = part->next_part)
	{
		if (narrows(term, part))
			continue;

		Partial partial = evaluate(match, part);
		Set set;

		if (count == 1)
			return partial;
		builder_add_set(&builder, set_of_value(&set, partial.set));
		release(partial);
	}
	return (Partial){builder_finish(&builder), true};
}

static Partial
evaluate(Match *match, const Term *term)
{
	Partial common = {0};
	size_t others = 0;

	host_check_cancel();
	if (!term->first_part)
		return (Partial){builder_result(&match->builders[term->tag]), false};
	for (const Term *part = term->first_part; part; part = part->next_part)
	{
		if (!narrows(term, part))
			others++;
		else if (!common.set.bytes)
			common = evaluate(match, part);
		else
			common = combine(BIT_AND, common, evaluate(match, part));
	}
	if (others == 0)
		return common;

	Partial united = unite_others(match, term, others);

	return common.set.bytes ? combine(BIT_ANDNOT, common, united) : united;
}

Blob
match_result(Match *match)
{
	Partial result = evaluate(match, match->formula.root);

	return result.is_owned ? result.set : value_copy(result.set.bytes, result.set.size);
}

static uint8_t *
write_piece(uint8_t *at, const void *bytes, size_t size)
{
	*(Stored32 *) at = (uint32_t) size;
	bulk_copy(at + sizeof(uint32_t), bytes, size);
	return at + sizeof(uint32_t) + size;
}

Blob
match_flatten(Match *match)
{
	const Formula *formula = &match->formula;
	size_t size = 1 + sizeof(uint32_t) + formula->length;

	match_settle(match);
	for (uint32_t i = 0; i < formula->tag_count; i++)
		size += sizeof(uint32_t) + builder_result(&match->builders[i]).size;

	Blob flat = value_alloc(size);
	uint8_t *at = write_piece(flat.bytes + 1, formula->text, formula->length);

	flat.bytes[0] = TAG_STATE;
	for (uint32_t i = 0; i < formula->tag_count; i++)
	{
		Blob set = builder_result(&match->builders[i]);

		at = write_piece(at, set.bytes, set.size);
	}
	return flat;
}

/* Cuts the next piece off the front of "rest". */
static bool
read_piece(Piece *rest, Piece *piece, Fault *fault)
{
	host_check_cancel();
	if (rest->size < sizeof(uint32_t) ||
		*(const Stored32 *) rest->bytes > rest->size - sizeof(uint32_t))
		return fault_set(fault, FAULT_BYTES, "invalid formula state: it is cut short");
	*piece = (Piece){rest->bytes + sizeof(uint32_t), *(const Stored32 *) rest->bytes};
	*rest = (Piece){piece->bytes + piece->size, rest->size - sizeof(uint32_t) - piece->size};
	return true;
}

static bool
add_flat(Match *match, Piece rest, bool is_trusted, Fault *fault)
{
	Piece piece = {0};

	if (rest.size == 0 || rest.bytes[0] != TAG_STATE)
		return fault_set(fault, FAULT_BYTES, "invalid formula state: its first byte is wrong");
	rest = (Piece){rest.bytes + 1, rest.size - 1};
	if (!read_piece(&rest, &piece, fault))
		return false;
	if (match->builders)
		match_require_formula(match, (const char *) piece.bytes, piece.size);
	else if (!match_start(match, (const char *) piece.bytes, piece.size, fault))
		return false;
	for (uint32_t i = 0; i < match->formula.tag_count; i++)
	{
		Blob accepted;
		Set set;

		if (!read_piece(&rest, &piece, fault))
			return false;
		if (is_trusted)
			set_open_bytes(&set, piece.bytes, piece.size);
		else if (set_accept(piece.bytes, piece.size, &accepted, fault))
			set_of_value(&set, accepted);
		else
			return false;
		builder_add_set(&match->builders[i], &set);
	}
	return rest.size == 0 ||
		   fault_set(fault, FAULT_BYTES, "invalid formula state: bytes follow its end");
}

bool
match_accept(const uint8_t *bytes, size_t size, Blob *result, Fault *fault)
{
	Match match = {0};

	if (!value_check_size(size, fault) || !add_flat(&match, (Piece){bytes, size}, false, fault))
		return false;
	*result = match_flatten(&match);
	return true;
}

void
match_add_flat(Match *match, const uint8_t *bytes, size_t size)
{
	Fault fault;

	if (!add_flat(match, (Piece){bytes, size}, true, &fault))
		host_raise(&fault);
}
