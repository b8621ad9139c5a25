/*
 * summary.c
 *		Questions about all the values: their sum, their order and their distribution.
 *
 * Each is answered by counting bits in slices, in one or two passes.  Only the rows of a ranking,
 * and the histogram of a wide page, are handled one by one.
 */
#include <inttypes.h>

#include "bsi/builder.h"
#include "bsi/pairs.h"
#include "bsi/scan.h"

/* A ranking is sorted in memory, where its ids and values may take what a stored value may. */
#define RANKING_ROWS_MAX ((int64_t) (VALUE_MAX_SIZE / (2 * sizeof(int64_t))))

/* Splitting a page 2^12 ways takes about as long as sorting its values. */
#define SPLIT_WIDTH_MAX 11

/*
 * The entries of one page that agree with all the bits chosen so far.  A page of long runs is
 * stored in a few bytes, and 8 kB of marks for each could take gigabytes.  So a page that is
 * smaller than its marks works them out afresh for each bit.
 */
typedef struct Candidates
{
	uint64_t *marks; /* NULL while they are the whole page, and in such a small one */
	uint32_t count;
	uint32_t ones;   /* how many have the bit being chosen */
	int first_split; /* the highest bit that ruled some of the page out */
} Candidates;

Sum
bsi_sum(Bsi *bsi)
{
	uint64_t buffer[CHUNK_WORDS];
	Sum sum = 0;

	/* Sparse ids can be most of the value, and are not needed. */
	if (bsi->ids.size < bsi->source->size / 2)
		bsi_load(bsi);
	for (uint32_t index = 0; index < bsi->page_count; index++)
	{
		BsiPage page;

		page_open(&page, bsi, index);
		for (int bit = 0; bit < page.slice_count; bit++)
		{
			Sum ones = kernels.words_count(page_slice(&page, bit, buffer), words_for(page.count));

			sum += bit < page.width ? ones << bit : -(ones << bit);
		}
	}
	return sum;
}

/* Keeps the marks of the entries that agree with "value" in one bit. */
static void
keep_agreeing(const BsiPage *page, int bit, uint64_t value, Word *marks)
{
	uint64_t buffer[CHUNK_WORDS];

	kernels.words_apply((value >> bit) & 1 ? BIT_AND : BIT_ANDNOT, marks, marks,
						page_slice(page, bit, buffer), words_for(page->count));
}

/* How many candidates have the bit.  "value" has the bits chosen above it. */
static int64_t
count_ones(Bsi *bsi, Candidates *pages, int bit, uint64_t value)
{
	uint64_t buffer[CHUNK_WORDS];
	uint64_t fresh[CHUNK_WORDS];
	int64_t ones = 0;

	for (uint32_t index = 0; index < bsi->page_count; index++)
	{
		Candidates *candidates = &pages[index];
		BsiPage page;

		candidates->ones = 0;
		if (candidates->count == 0)
			continue;
		page_open(&page, bsi, index);

		const Word *slice = page_slice(&page, bit, buffer);
		const Word *marks = candidates->count == page.count ? slice : candidates->marks;

		if (slice == empty_slice)
			continue;
		if (!marks)
		{
			fill_bits(fresh, page.count);
			for (int above = candidates->first_split; above > bit; above--)
				keep_agreeing(&page, above, value, fresh);
			marks = fresh;
		}
		candidates->ones = kernels.words_count_common(slice, marks, words_for(page.count));
		ones += candidates->ones;
	}
	return ones;
}

static void
split_page(Candidates *candidates, const BsiPage *page, int bit)
{
	candidates->first_split = bit;
	if (page->starts[page->slice_count] - page->starts[0] < bytes_for(page->count))
		return;
	candidates->marks = host_alloc(words_for(page->count) * sizeof(Word));
	fill_bits(candidates->marks, page->count);
}

/* After count_ones(): keeps the candidates whose bit is that of "value". */
static void
keep_chosen(Bsi *bsi, Candidates *pages, int bit, uint64_t value)
{
	bool chosen = (value >> bit) & 1;

	for (uint32_t index = 0; index < bsi->page_count; index++)
	{
		Candidates *candidates = &pages[index];
		uint32_t kept = chosen ? candidates->ones : candidates->count - candidates->ones;
		BsiPage page;

		if (kept > 0 && kept < candidates->count)
		{
			page_open(&page, bsi, index);
			if (candidates->count == page.count)
				split_page(candidates, &page, bit);
			if (candidates->marks)
				keep_agreeing(&page, bit, value, candidates->marks);
		}
		candidates->count = kept;
	}
}

/* Chooses the value's bits from the sign down, as a radix sort would find its bucket. */
int64_t
bsi_select(Bsi *bsi, int64_t index)
{
	Candidates *pages = host_alloc(bsi->page_count * sizeof(Candidates));
	int64_t count = bsi->ids.cardinality;
	uint64_t value = 0;
	int width = 0;

	bsi_load(bsi);
	for (uint32_t i = 0; i < bsi->page_count; i++)
	{
		BsiPage page;

		page_open(&page, bsi, i);
		pages[i] = (Candidates){.count = page.count};
		width = GREATER(width, page.width);
	}
	for (int bit = width; bit >= 0; bit--)
	{
		bool is_sign = bit == width;
		int64_t ones = count_ones(bsi, pages, bit, value);
		int64_t lesser = is_sign ? ones : count - ones;
		bool chosen = (index < lesser) == is_sign;

		index -= index < lesser ? 0 : lesser;
		count = chosen ? ones : count - ones;
		value |= (is_sign ? -(uint64_t) chosen : chosen) << bit;
		keep_chosen(bsi, pages, bit, value);
	}
	for (uint32_t i = 0; i < bsi->page_count; i++)
		if (pages[i].marks)
			host_free(pages[i].marks);
	host_free(pages);
	return (int64_t) value;
}

/* All the positions beyond the k-th value, and as many of those that tie with it as make "k". */
static Blob
ranked_positions(Bsi *bsi, int64_t k, bool largest)
{
	int64_t last = bsi_select(bsi, largest ? bsi->ids.cardinality - k : k - 1);
	ValueRange range = largest ? (ValueRange){last, INT64_MAX} : (ValueRange){INT64_MIN, last};
	Set reached;
	Set ties;

	set_of_value(&reached, bsi_positions_between(bsi, range));
	set_of_value(&ties, bsi_positions_between(bsi, (ValueRange){last, last}));

	int64_t final_tie = set_select(&ties, ties.cardinality - (reached.cardinality - k) - 1);

	set_of_value(&ties, set_combine_range(BIT_ANDNOT, &ties, (IdRange){0, final_tie}));
	return set_combine(BIT_ANDNOT, &reached, &ties);
}

Ranking
bsi_ranking(Bsi *bsi, int64_t k, bool largest)
{
	if (k < 0)
		fail(FAULT_PARAMETER, "k must not be negative, but is %" PRId64, k);
	k = LESSER(k, bsi->ids.cardinality);
	if (k > RANKING_ROWS_MAX)
		fail(FAULT_LIMIT, "a ranking of %" PRId64 " rows exceeds the limit of %" PRId64, k,
			 RANKING_ROWS_MAX);
	if (k == 0)
		return (Ranking){0};

	Set positions;
	Source source = source_of_value(
		bsi_at_positions(bsi, set_of_value(&positions, ranked_positions(bsi, k, largest))));
	Ranking ranking = {host_alloc(k * sizeof(int64_t)), host_alloc(k * sizeof(int64_t)), 0};
	int64_t flip = largest ? -1 : 0; /* the complement reverses the order, and cannot overflow */
	int64_t value;
	BsiScan scan;
	Bsi ranked;

	bsi_scan_start(&scan, bsi_open(&ranked, &source));
	while (ranking.count < (size_t) k && bsi_scan_next(&scan, &ranking.ids[ranking.count], &value))
		ranking.values[ranking.count++] = value ^ flip;
	bsi_scan_end(&scan);
	sort_pairs(ranking.values, ranking.ids, ranking.count);
	for (size_t i = 0; i < ranking.count; i++)
		ranking.values[i] ^= flip;
	return ranking;
}

/* Counts each value among the "count" entries in "members", which share its bits above "bit". */
static void
count_by_splitting(BsiBuilder *counts, const Slices *slices, int bit, int64_t value,
				   const Word *members, uint32_t count)
{
	if (count == 0)
		return;
	if (bit < 0)
	{
		bsi_builder_add(counts, value, count);
		return;
	}

	uint64_t part[CHUNK_WORDS];
	uint32_t n = slices->stride - 1;
	uint32_t ones = kernels.words_combine(BIT_AND, part, members, slices_bit(slices, bit), n);
	int64_t weight = bit == slices->width ? -(INT64_C(1) << bit) : INT64_C(1) << bit;

	count_by_splitting(counts, slices, bit - 1, value + weight, part, ones);
	if (bit > 0)
		kernels.words_apply(BIT_XOR, part, part, members, n);
	count_by_splitting(counts, slices, bit - 1, value, part, count - ones);
}

static void
count_one_by_one(BsiBuilder *counts, const Slices *slices, uint32_t count)
{
	int64_t values[VALUE_GROUP];

	for (uint32_t at = 0; at < count; at++)
	{
		if (at % VALUE_GROUP == 0)
			slices_get(slices, at, values);
		bsi_builder_add(counts, values[at % VALUE_GROUP], 1);
	}
}

Blob
bsi_histogram(Bsi *bsi)
{
	BsiBuilder counts = {0};
	Slices slices;

	bsi_load(bsi);
	slices_start(&slices, bsi->ids.cardinality);
	for (uint32_t index = 0; index < bsi->page_count; index++)
	{
		BsiPage page;

		page_open(&page, bsi, index);
		slices_load(&slices, &page);
		if (page.count > PLAIN_PAGE_MAX && page.width <= SPLIT_WIDTH_MAX)
		{
			uint64_t all[CHUNK_WORDS] = {0};

			fill_bits(all, page.count);
			count_by_splitting(&counts, &slices, page.width, 0, all, page.count);
		}
		else
			count_one_by_one(&counts, &slices, page.count);
	}
	slices_free(&slices);
	return bsi_builder_result(&counts);
}
