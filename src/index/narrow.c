/*
 * narrow.c
 *		Finds rows by their postings or by a scan of the codes, whichever is less work.
 */
#include "index/narrow.h"

#include "index/batch.h"

/* In a zone with fewer marks than this, testing each marked row beats a vector scan. */
#define SPARSE_ZONE_MARKS 24
#define SPARSE_ZONE_MARKS_FOR_LOOKUPS 256

/* With no more marks than this for each zone, all are tested at once, whatever the zones say. */
#define FEW_MARKS_PER_ZONE 2

_Static_assert(SEGMENT_ROWS_MAX / ZONE_ROWS * FEW_MARKS_PER_ZONE <= ZONE_ROWS, "one batch");

/* Rough costs, in bits of codes that a vector scan gets through in the same time. */
#define COST_OF_POSTED_ROW 400
#define COST_OF_POSTING 8000
#define COST_OF_TESTED_ROW 300
#define COST_OF_LOOKED_UP_ROW 80

/* A set with more ranges than this is not worth listing as ranges. */
#define LISTED_RANGES_MAX 4096

typedef struct Scan
{
	const Packed *codes;
	CodeSet set;
	Word *members; /* the set as a bitset, made when it is first needed */
} Scan;

static const Word *
scan_members(Scan *scan)
{
	if (!scan->members)
	{
		scan->members = marks_none((uint32_t) scan->codes->max + 1);
		for (size_t i = 0; i < scan->set.count; i++)
			marks_add_range(scan->members, scan->set.ranges[i].first, scan->set.ranges[i].end);
	}
	return scan->members;
}

/* Otherwise each code is looked up in a bitset, which takes several times as long. */
static bool
scan_is_in_registers(const Scan *scan)
{
	return scan->set.count == 1 || scan->codes->width <= PACK_SET_WIDTH_MAX;
}

static void
test_each_mark(Scan *scan, uint32_t first, uint32_t end, Word *marks)
{
	const Word *members = scan->set.count == 1 ? NULL : scan_members(scan);
	CodeRange range = scan->set.ranges[0];
	uint32_t rows[ZONE_ROWS];
	uint32_t codes[ZONE_ROWS];
	uint32_t count = 0;

	for (uint32_t word = first / 64; word < marks_words(end); word++)
		for (uint64_t rest = marks[word]; rest != 0; rest &= rest - 1)
			rows[count++] = word * 64 + __builtin_ctzll(rest);
	packed_gather(scan->codes, rows, count, codes);
	for (uint32_t i = 0; i < count; i++)
	{
		bool kept = members ? bit_test(members, codes[i])
							: codes[i] - range.first < range.end - range.first;

		marks[rows[i] / 64] ^= (uint64_t) !kept << rows[i] % 64;
	}
}

static void
scan_by_vectors(Scan *scan, uint32_t first, uint32_t end, Word *marks)
{
	for (uint32_t group = first / 64; first < end && group < marks_words(end);)
	{
		PackedGroups groups = packed_next_groups(scan->codes, group, marks_words(end));

		/* Codes of one bit are marks themselves. */
		if (groups.width == 1 && scan->set.count == 1 && code_range_size(scan->set.ranges[0]) == 1)
			kernels.words_apply(scan->set.ranges[0].first == 1 ? BIT_AND : BIT_ANDNOT,
								marks + group, marks + group, (const Word *) groups.bytes,
								groups.count);
		else if (scan->set.count == 1)
			pack_kernels()->keep_range(groups, scan->set.ranges[0].first,
									   scan->set.ranges[0].end - 1, marks + group);
		else if (groups.width <= PACK_SET_WIDTH_MAX)
			pack_kernels()->keep_set(groups, scan_members(scan)[0], marks + group);
		else
			pack_kernels()->keep_members(groups, scan_members(scan), marks + group);
		group += groups.count;
	}
}

/* False if the zone is left to a vector scan, which takes many zones at once. */
static bool
narrow_sparse_zone(Scan *scan, uint32_t first, uint32_t end, Word *marks)
{
	if (marks_next(marks, first, end) == end)
		return true;
	if (scan_is_in_registers(scan) && scan->codes->width <= 8)
		return false;
	if (marks_count(marks + first / 64, end - first) >=
		(scan_is_in_registers(scan) ? SPARSE_ZONE_MARKS : SPARSE_ZONE_MARKS_FOR_LOOKUPS))
		return false;
	test_each_mark(scan, first, end, marks);
	return true;
}

/* With "zones", a zone whose codes are all in the set, or all outside it, is not read. */
static void
scan_codes(const Packed *codes, const uint32_t *zones, CodeSet set, Word *marks)
{
	Scan scan = {codes, set, NULL};
	uint32_t done = 0;

	for (uint32_t zone = 0; zone < zone_count(codes->count); zone++)
	{
		uint32_t first = zone * ZONE_ROWS;
		uint32_t end = LESSER(first + ZONE_ROWS, codes->count);
		uint32_t least = zones ? zones[2 * zone] : 0;
		uint32_t greatest = zones ? zones[2 * zone + 1] : (uint32_t) codes->max;
		const CodeRange *range = code_set_reaching(set, least);

		if (!range || range->first > greatest)
			marks_clear(marks + first / 64, end - first);
		else if ((range->first > least || range->end <= greatest) &&
				 !narrow_sparse_zone(&scan, first, end, marks))
			continue;
		scan_by_vectors(&scan, done, first, marks);
		done = end;
	}
	scan_by_vectors(&scan, done, codes->count, marks);
	if (scan.members)
		host_free(scan.members);
	host_check_cancel();
}

static void
scan_all_zones(Scan *scan, Word *marks)
{
	for (uint32_t first = 0; first < scan->codes->count; first += ZONE_ROWS)
	{
		uint32_t end = LESSER(first + ZONE_ROWS, scan->codes->count);

		if (!narrow_sparse_zone(scan, first, end, marks))
			scan_by_vectors(scan, first, end, marks);
	}
}

/* marks = marks op the bitset that ends at "end" in the stream. */
static void
apply_dense_posting(Column *column, uint64_t end, BitOp op, Word *marks)
{
	Stream *stream = column->stream;
	uint64_t offset = end - marks_bytes(column->rows);

	stream_check_range(stream, offset, marks_bytes(column->rows));
	if (offset % sizeof(Word) != 0)
		fail_index("a segment has a misplaced bitset");
	while (offset < end)
	{
		uint32_t within = offset % STREAM_PAGE_BYTES;
		uint32_t words = LESSER(end - offset, STREAM_PAGE_BYTES - within) / sizeof(Word);
		const uint8_t *page = stream->fetch(stream, offset / STREAM_PAGE_BYTES);

		stream_read_ahead(stream, offset, words * sizeof(Word));
		kernels.words_apply(op, marks, marks, (const Word *) (page + within), words);
		marks += words;
		offset += words * sizeof(Word);
	}
}

static void
mark_sparse_posting(Column *column, uint64_t start, uint64_t end, Word *marks)
{
	uint32_t rows = column->rows;

	if (end - start > marks_bytes(rows))
		fail_index("a segment's list of rows has an impossible size");
	MAKE_ROOM(column->scratch, column->scratch_room, end - start);
	stream_copy(column->stream, start, end - start, column->scratch);

	const uint8_t *at = column->scratch;
	const uint8_t *last = at + (end - start);

	for (uint64_t row = 0; at < last; row++)
	{
		row += varint_read(&at, last);
		if (UNLIKELY(row >= rows))
			fail_index("a segment lists a row that it does not have");
		bit_set(marks, row);
	}
}

static uint64_t
posting_end(Column *column, uint32_t code)
{
	return column->stored.postings_offset + packed_get(&column->posting_ends, code);
}

static bool
has_dense_posting(Column *column, uint32_t code)
{
	return posting_is_dense((uint32_t) packed_get(&column->counts, code), column->rows);
}

/* marks = marks op the rows that have any of the codes, where "op" is BIT_AND or BIT_ANDNOT. */
static void
apply_postings(Column *column, CodeSet set, BitOp op, Word *marks)
{
	if (set.count == 1 && set.ranges[0].end - set.ranges[0].first == 1 &&
		has_dense_posting(column, set.ranges[0].first))
	{
		apply_dense_posting(column, posting_end(column, set.ranges[0].first), op, marks);
		return;
	}

	Word *posted = marks_none(column->rows);

	for (size_t i = 0; i < set.count; i++)
		for (uint32_t code = set.ranges[i].first; code < set.ranges[i].end; code++)
		{
			host_check_cancel();
			if (has_dense_posting(column, code))
				apply_dense_posting(column, posting_end(column, code), BIT_OR, posted);
			else
				mark_sparse_posting(column,
									code > 0 ? posting_end(column, code - 1)
											 : column->stored.postings_offset,
									posting_end(column, code), posted);
		}
	marks_apply(op, marks, posted, column->rows);
	host_free(posted);
}

/* It stops counting at "limit". */
static uint64_t
cost_of_postings(Column *column, CodeSet set, uint64_t limit)
{
	uint64_t cost = 0;

	for (size_t i = 0; i < set.count && cost < limit; i++)
		cost += (uint64_t) (set.ranges[i].end - set.ranges[i].first) * COST_OF_POSTING;
	for (size_t i = 0; i < set.count && cost < limit; i++)
		for (uint32_t code = set.ranges[i].first; code < set.ranges[i].end && cost < limit; code++)
		{
			uint32_t count = (uint32_t) packed_get(&column->counts, code);

			cost += posting_is_dense(count, column->rows) ? column->rows
														  : (uint64_t) count * COST_OF_POSTED_ROW;
		}
	return cost;
}

static void
test_few_marks(Column *column, CodeSet set, uint32_t marked, Word *marks)
{
	RowList few = list_few_rows(marks, column->rows, marked);
	uint32_t codes[ZONE_ROWS];

	packed_gather(&column->codes, few.rows, few.count, codes);
	for (uint32_t i = 0; i < few.count; i++)
	{
		const CodeRange *range = code_set_reaching(set, codes[i]);

		if (!range || range->first > codes[i])
			marks_remove(marks, few.rows[i]);
	}
	host_free((void *) few.rows);
}

/* Each row of a plain column has one code, so the rows of a set are those not of its complement. */
static void
narrow_plain(Column *column, CodeSet kept, CodeSet dropped, Word *marks)
{
	uint32_t marked = marks_count(marks, column->rows);

	if (column->posting_ends.count > 0)
	{
		uint64_t scan = (uint64_t) marked * COST_OF_TESTED_ROW;

		if (scan_is_in_registers(&(Scan){.codes = &column->codes, .set = kept}))
			scan = LESSER(scan * 4, (uint64_t) column->rows * column->codes.width);
		else
			scan = LESSER(scan, (uint64_t) column->rows * COST_OF_LOOKED_UP_ROW);
		if (cost_of_postings(column, kept, scan) < scan)
		{
			apply_postings(column, kept, BIT_AND, marks);
			return;
		}
		if (cost_of_postings(column, dropped, scan) < scan)
		{
			apply_postings(column, dropped, BIT_ANDNOT, marks);
			return;
		}
	}
	if (marked <= column->rows / ZONE_ROWS * FEW_MARKS_PER_ZONE)
		test_few_marks(column, kept, marked, marks);
	else
		scan_codes(&column->codes, column_zones(column), kept, marks);
}

void
narrow_to_codes(Column *column, CodeSet codes, Word *marks)
{
	if (codes.count == 0)
		marks_clear(marks, column->rows);
	else if (column->stored.multiple)
		apply_postings(column, codes, BIT_AND, marks);
	else
		narrow_plain(column, codes, code_set_complement(codes, column->code_count), marks);
}

/* A code that no row has goes with the one before it, which makes the ranges fewer. */
static void
close_gaps(Column *column, Word *members)
{
	uint32_t *counts = packed_read_all(&column->counts);
	uint64_t is_member = 0;

	for (uint32_t first = 0; first < column->code_count; first += 64)
	{
		uint64_t given = members[first / 64];
		uint64_t word = 0;

		for (uint32_t bit = 0; bit < LESSER(64, column->code_count - first); bit++)
		{
			is_member = counts[first + bit] > 0 ? given >> bit & 1 : is_member;
			word |= is_member << bit;
		}
		members[first / 64] = word;
	}
	host_free(counts);
}

void
narrow_to_marked_codes(Column *column, Word *members, Word *marks)
{
	uint32_t end = column->code_count;
	CodeSet set = {0};

	if (column->stored.form == DICTIONARY_RANGE && column->counts.count > 0 &&
		marks_count(marks, column->rows) > 2 * end)
		close_gaps(column, members);
	for (uint32_t first = marks_next(members, 0, end); first < end;)
	{
		uint32_t after = marks_next_gap(members, first, end);

		code_set_add(&set, first, after);
		first = set.count <= LISTED_RANGES_MAX ? marks_next(members, after, end) : end;
	}
	if (set.count <= LISTED_RANGES_MAX)
		narrow_to_codes(column, set, marks);
	else
		scan_all_zones(&(Scan){&column->codes, set, members}, marks);
}

void
narrow_from_codes(Column *column, CodeSet codes, Word *marks)
{
	if (codes.count == 0)
		return;
	if (column->stored.multiple)
		apply_postings(column, codes, BIT_ANDNOT, marks);
	else
		narrow_plain(column, code_set_complement(codes, column->code_count), codes, marks);
}

static void
narrow_by_length(Column *column, uint32_t first, uint32_t end, Word *marks)
{
	end = LESSER(end, (uint32_t) column->lengths.max + 1);
	scan_codes(&column->lengths, NULL, code_set_of_range(first, end), marks);
}

void
narrow_to_null_lists(Column *column, bool is_null, Word *marks)
{
	narrow_by_length(column, is_null ? 0 : 1, is_null ? 1 : UINT32_MAX, marks);
}

void
narrow_to_empty_lists(Column *column, Word *marks)
{
	narrow_by_length(column, 1, 2, marks);
}
