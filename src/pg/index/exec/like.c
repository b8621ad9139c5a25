/*
 * like.c
 *		Looks for each piece of the pattern with memmem(), where the server tries every character.
 *
 * In UTF-8, and where each character is a byte, one text's bytes are in another's only as whole
 * characters.  Taking the first place for each piece leaves the most room for the next.
 */
#include "postgres.h"

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "pg/index/exec/like.h"

#define PIECES_MAX 8

typedef struct Piece
{
	const char *bytes;
	size_t size;
} Piece;

/* The first piece begins the text, and the last ends it.  Either may be empty. */
typedef struct Pattern
{
	int count;
	Piece pieces[PIECES_MAX];
} Pattern;

static Piece
piece_of_datum(Datum datum)
{
	text *value = DatumGetTextPP(datum);

	return (Piece){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static bool
split_pattern(Piece whole, Pattern *pattern)
{
	if (memchr(whole.bytes, '_', whole.size) || memchr(whole.bytes, '\\', whole.size))
		return false;
	for (pattern->count = 0; pattern->count < PIECES_MAX;)
	{
		const char *percent = memchr(whole.bytes, '%', whole.size);
		size_t size = percent ? (size_t) (percent - whole.bytes) : whole.size;

		pattern->pieces[pattern->count++] = (Piece){whole.bytes, size};
		if (!percent)
			return pattern->count > 1;
		whole = (Piece){percent + 1, whole.size - size - 1};
	}
	return false;
}

static inline bool
matches(const Pattern *pattern, Piece value)
{
	Piece first = pattern->pieces[0];
	Piece last = pattern->pieces[pattern->count - 1];

	if (value.size < first.size + last.size ||
		(first.size > 0 && memcmp(value.bytes, first.bytes, first.size) != 0) ||
		(last.size > 0 && memcmp(value.bytes + value.size - last.size, last.bytes, last.size) != 0))
		return false;

	const char *at = value.bytes + first.size;
	const char *end = value.bytes + value.size - last.size;

	for (const Piece *piece = pattern->pieces + 1; piece < pattern->pieces + pattern->count - 1;
		 piece++)
	{
		at = memmem(at, end - at, piece->bytes, piece->size);
		if (!at)
			return false;
		at += piece->size;
	}
	return true;
}

bool
match_pattern(const Kernel *kernel, Operands operands, Datum *out)
{
	Pattern pattern = {0};
	Datum source = 0;

	if ((GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1) ||
		!OidIsValid(operands.collation) || !get_collation_isdeterministic(operands.collation))
		return false;
	for (uint32 i = 0; i < operands.count; i++)
	{
		if (operands.nulls && operands.nulls[i])
			continue;
		if (pattern.count == 0 || operands.right[i] != source)
		{
			source = operands.right[i];
			if (!split_pattern(piece_of_datum(source), &pattern))
				return false;
		}
		CHECK_FOR_INTERRUPTS();
		out[i] = BoolGetDatum(matches(&pattern, piece_of_datum(operands.left[i])) == kernel->what);
	}
	return true;
}
