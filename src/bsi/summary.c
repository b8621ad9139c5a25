/*
 * summary.c
 *		Questions about all the values: their sum, their order and their distribution.
 *
 * Each is answered by counting bits in slices, in one or two passes.  Only the rows of a ranking,
 * and the histogram of a wide page, are handled one by one.
 */
#include <inttypes.h>

#include "bsi/builder.h"
#include "bsi/circuits.h"
#include "bsi/pairs.h"
#include "bsi/scan.h"

/* A ranking is sorted in memory, where its ids and values may take what a stored value may. */
#define RANKING_ROWS_MAX ((int64_t) (VALUE_MAX_SIZE / (2 * sizeof(int64_t))))

/* Splitting a page 2^12 ways takes about as long as sorting its values. */
#define SPLIT_WIDTH_MAX 11

/* A histogram of wide values takes about as long as selecting this many of them. */
#define SELECTIONS_MAX 100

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

static void
select_from_histogram(Bsi *bsi, int64_t *indexes, size_t count)
{
	int64_t *places = host_alloc(count * sizeof(int64_t));
	int64_t *sorted = host_alloc(count * sizeof(int64_t));
	Blob stored = bsi_histogram(bsi, 1);
	size_t next = 0;
	int64_t value;
	int64_t times;
	BsiScan scan;
	Bsi histogram;

	for (size_t i = 0; i < count; i++)
		places[i] = (int64_t) i;
	bulk_copy(sorted, indexes, count * sizeof(int64_t));
	sort_pairs(sorted, places, count);
	bsi_scan_start(&scan, bsi_open_wide(&histogram, stored.bytes, stored.size));
	for (int64_t passed = 0; next < count && bsi_scan_next(&scan, &value, &times); passed += times)
		for (; next < count && sorted[next] < passed + times; next++)
			indexes[places[next]] = value;
	bsi_scan_end(&scan);
	value_free(stored);
	host_free(sorted);
	host_free(places);
}

void
bsi_select_each(Bsi *bsi, int64_t *indexes, size_t count)
{
	if (count > SELECTIONS_MAX)
		select_from_histogram(bsi, indexes, count);
	else
		for (size_t i = 0; i < count; i++)
			indexes[i] = bsi_select(bsi, indexes[i]);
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

/*
 * A histogram in the making.  A value is in the bucket whose number is its quotient by the width.
 */
typedef struct Buckets
{
	BsiBuilder counts;
	int64_t width;
	Slices numbers; /* of the entries of one page */
	uint32_t entries;
} Buckets;

static inline void
add_to_bucket(Buckets *buckets, int64_t number, uint32_t count)
{
	int64_t start;

	if (__builtin_mul_overflow(number, buckets->width, &start))
		fail(FAULT_RANGE,
			 "a value rounded down to a multiple of %" PRId64 " is out of range for type bigint",
			 buckets->width);
	bsi_builder_add(&buckets->counts, start, count);
}

/* Counts each number among the "count" entries in "members", which share its bits above "bit". */
static void
count_by_splitting(Buckets *buckets, int bit, int64_t number, const Word *members, uint32_t count)
{
	if (count == 0)
		return;
	if (bit < 0)
	{
		add_to_bucket(buckets, number, count);
		return;
	}

	const Slices *numbers = &buckets->numbers;
	uint64_t part[CHUNK_WORDS];
	uint32_t n = words_for(buckets->entries);
	uint32_t ones = kernels.words_combine(BIT_AND, part, members, slices_bit(numbers, bit), n);
	int64_t weight = bit == numbers->width ? -(INT64_C(1) << bit) : INT64_C(1) << bit;

	count_by_splitting(buckets, bit - 1, number + weight, part, ones);
	if (bit > 0)
		kernels.words_apply(BIT_XOR, part, part, members, n);
	count_by_splitting(buckets, bit - 1, number, part, count - ones);
}

static void
count_one_by_one(Buckets *buckets)
{
	int64_t numbers[VALUE_GROUP];

	for (uint32_t at = 0; at < buckets->entries; at++)
	{
		if (at % VALUE_GROUP == 0)
			slices_get(&buckets->numbers, at, numbers);
		add_to_bucket(buckets, numbers[at % VALUE_GROUP], 1);
	}
}

Blob
bsi_histogram(Bsi *bsi, int64_t width)
{
	Buckets buckets = {.width = width};
	Slices spares[2];

	if (width <= 0)
		fail(FAULT_PARAMETER, "a histogram's width must be positive, but is %" PRId64, width);
	bsi_load(bsi);
	slices_start(&buckets.numbers, bsi->ids.cardinality);
	slices_start(&spares[0], bsi->ids.cardinality);
	slices_start(&spares[1], bsi->ids.cardinality);
	for (uint32_t index = 0; index < bsi->page_count; index++)
	{
		buckets.entries = slices_load(&buckets.numbers, bsi, index);
		if (width > 1)
			slices_divide_down(&buckets.numbers, width, spares, buckets.entries);
		if (buckets.entries > PLAIN_PAGE_MAX && buckets.numbers.width <= SPLIT_WIDTH_MAX)
		{
			uint64_t all[CHUNK_WORDS];

			fill_bits(all, buckets.entries);
			count_by_splitting(&buckets, buckets.numbers.width, 0, all, buckets.entries);
		}
		else
			count_one_by_one(&buckets);
	}
	slices_free(&buckets.numbers);
	slices_free(&spares[0]);
	slices_free(&spares[1]);
	return bsi_builder_result(&buckets.counts);
}
