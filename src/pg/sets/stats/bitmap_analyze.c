/*
 * bitmap_analyze.c
 *		ANALYZE for bitmap columns: the commonest members, and a histogram of the sets' sizes.
 *
 * They go into the slots that arrays use, so pg_stats shows them as most_common_elems and
 * elem_count_histogram, beside the standard statistics for "=" and "<".
 *
 * The work is bounded whatever the sets hold.  Of the toasted values in the sample only a share
 * is read, and counts for the rest.  In a first pass each set nominates a few of its members; in
 * a second the most nominated are counted exactly, by intersection.
 */
#include "postgres.h"

#include <math.h>

#include "access/detoast.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "commands/vacuum.h"
#include "common/hashfn.h"
#include "utils/memutils.h"

#include "core/sort.h"
#include "pg/runtime/set_arg.h"

#if PG_VERSION_NUM >= 170000
#define statistics_target(stats) ((stats)->attstattarget)
#else
#define statistics_target(stats) ((stats)->attr->attstattarget)
#endif

#if PG_VERSION_NUM >= 180000
#define analyze_delay_point() vacuum_delay_point(true)
#else
#define analyze_delay_point() vacuum_delay_point()
#endif

/* pg_operator.dat gives "bigint = bigint" no symbol. */
#define INT8_EQUAL_OPERATOR 410

/* As many as ANALYZE keeps for an array. */
#define MEMBERS_PER_TARGET 10

/* Toasted bytes read in each pass: about 0.1 s.  A value costs a page more, to find it. */
#define TOAST_BUDGET ((double) (64 << 20))

/* 8 MB in all, which is 34 from each row of the default sample. */
#define NOMINEES_MAX (1 << 20)
#define ROW_NOMINEES_MIN 8
#define ROW_NOMINEES_MAX 4096

/* What std_typanalyze() chose: it gathers the statistics for "=" and "<". */
typedef struct ScalarAnalyzer
{
	AnalyzeAttrComputeStatsFunc compute;
	void *extra_data;
} ScalarAnalyzer;

typedef struct Row
{
	Datum set;
	double weight; /* how many rows of the sample it stands for */
	int64 cardinality;
} Row;

typedef struct Sample
{
	Row *rows;
	int count;
	double weight;
	MemoryContext scratch; /* holds one row's set */
} Sample;

static double
reading_cost(Datum set)
{
	if (varlena_is_plain((struct varlena *) DatumGetPointer(set)))
		return 0;
	return (double) toast_raw_datum_size(set) + BLCKSZ;
}

/* Keeps every plain value, and toasted ones at even steps. */
static Sample
choose_rows(VacAttrStats *stats, AnalyzeAttrFetchFunc fetch, int row_count)
{
	Sample sample = {.rows = palloc(row_count * sizeof(Row))};
	Datum *toasted = palloc(row_count * sizeof(Datum));
	int toasted_count = 0;
	double cost = 0;

	for (int i = 0; i < row_count; i++)
	{
		bool is_null;
		Datum set = fetch(stats, i, &is_null);

		analyze_delay_point();
		if (is_null)
			continue;
		if (reading_cost(set) > 0)
			toasted[toasted_count++] = set;
		else
			sample.rows[sample.count++] = (Row){.set = set, .weight = 1};
		cost += reading_cost(set);
		sample.weight++;
	}

	int step = (int) Min(ceil(cost / TOAST_BUDGET), toasted_count);
	int plain_count = sample.count;

	/* The limit matters only where the steps happen to fall on the largest values. */
	cost = 0;
	for (int i = step / 2; i < toasted_count && cost < 4 * TOAST_BUDGET; i += step)
	{
		sample.rows[sample.count++].set = toasted[i];
		cost += reading_cost(toasted[i]);
	}
	for (int i = plain_count; i < sample.count; i++)
		sample.rows[i].weight = (double) toasted_count / (sample.count - plain_count);
	return sample;
}

/* Leaves the scratch context current. */
static void
open_row(const Sample *sample, int index, Set *set)
{
	analyze_delay_point();
	MemoryContextReset(sample->scratch);
	MemoryContextSwitchTo(sample->scratch);
	datum_set(sample->rows[index].set, set);
}

/* Also notes each row's cardinality. */
static size_t
nominate(Sample *sample, int64_t **nominees)
{
	MemoryContext caller = CurrentMemoryContext;
	int quota = Max(ROW_NOMINEES_MIN, Min(NOMINEES_MAX / sample->count, ROW_NOMINEES_MAX));
	size_t count = 0;

	*nominees = host_alloc((size_t) sample->count * quota * sizeof(int64_t));
	for (int i = 0; i < sample->count; i++)
	{
		Set set;

		open_row(sample, i, &set);
		sample->rows[i].cardinality = set.cardinality;

		/* Evenly spaced, from an offset that differs from row to row. */
		int64 taken = Min(set.cardinality, quota);
		int64 offset = (int64) (hash_bytes_uint32_extended(i, 0) % Max(set.cardinality, 1));

		for (int64 n = 0; n < taken; n++)
			(*nominees)[count++] = set_select(&set, (n * set.cardinality + offset) / taken);
	}
	MemoryContextSwitchTo(caller);
	return count;
}

/* Moves the "limit" most frequent of the sorted nominees to the front, in order. */
static size_t
shortlist(int64_t *nominees, size_t count, int row_count, size_t limit)
{
	size_t *having_votes = palloc0((row_count + 1) * sizeof(size_t));
	int least = row_count;
	size_t kept = 0;

	for (size_t start = 0, end = 0; start < count; start = end)
	{
		while (end < count && nominees[end] == nominees[start])
			end++;
		having_votes[Min(end - start, (size_t) row_count)]++;
	}

	/* Find the fewest votes that still get a nominee in, and how many places are left for those. */
	while (least > 1 && having_votes[least] < limit)
		limit -= having_votes[least--];
	for (size_t start = 0, end = 0; start < count; start = end)
	{
		while (end < count && nominees[end] == nominees[start])
			end++;

		int votes = (int) Min(end - start, (size_t) row_count);

		if (votes > least || (votes == least && limit > 0))
		{
			nominees[kept++] = nominees[start];
			limit -= votes == least;
		}
	}
	return kept;
}

static float4 *
new_slot(VacAttrStats *stats, int slot, int16 kind, int number_count)
{
	stats->stakind[slot] = kind;
	stats->staop[slot] = INT8_EQUAL_OPERATOR;
	stats->numnumbers[slot] = number_count;
	stats->stanumbers[slot] = MemoryContextAlloc(stats->anl_context, number_count * sizeof(float4));
	return stats->stanumbers[slot];
}

/* For each of the ascending ids, the weight of the rows that hold it. */
static double *
count_members(const Sample *sample, int64_t *ids, size_t count)
{
	MemoryContext caller = CurrentMemoryContext;
	double *weights = palloc0(count * sizeof(double));
	int64_t *found = palloc(count * sizeof(int64_t));
	Set listed;

	set_of_value(&listed, set_from_ids(ids, count));
	for (int i = 0; i < sample->count; i++)
	{
		Set set;
		Set common;

		open_row(sample, i, &set);
		if (set_of_value(&common, set_combine(BIT_AND, &set, &listed))->cardinality >
			listed.cardinality)
			fail_damaged("its members are out of order");
		set_to_int64(&common, found);
		for (int64 n = 0; n < common.cardinality; n++)
			weights[Max(set_rank(&listed, found[n]), 1) - 1] += sample->rows[i].weight;
	}
	MemoryContextSwitchTo(caller);
	return weights;
}

/* Ascending members; their frequencies among non-NULL rows, then the least and the greatest. */
static void
store_members(VacAttrStats *stats, int slot, const Sample *sample, int64_t *ids, int count)
{
	const double *weights = count_members(sample, ids, count);
	float4 *frequencies = new_slot(stats, slot, STATISTIC_KIND_MCELEM, count + 2);
	MemoryContext caller = MemoryContextSwitchTo(stats->anl_context);
	Datum *values = palloc(count * sizeof(Datum));

	frequencies[count] = 1;
	frequencies[count + 1] = 0;
	for (int i = 0; i < count; i++)
	{
		values[i] = Int64GetDatum(ids[i]);
		frequencies[i] = (float4) Min(weights[i] / sample->weight, 1);
		frequencies[count] = Min(frequencies[count], frequencies[i]);
		frequencies[count + 1] = Max(frequencies[count + 1], frequencies[i]);
	}
	MemoryContextSwitchTo(caller);
	stats->stavalues[slot] = values;
	stats->numvalues[slot] = count;
	stats->statypid[slot] = INT8OID;
	stats->statyplen[slot] = sizeof(int64);
	stats->statypbyval[slot] = FLOAT8PASSBYVAL;
	stats->statypalign[slot] = TYPALIGN_DOUBLE;
}

static int
compare_cardinalities(const void *a, const void *b, void *unused)
{
	int64 left = ((const Row *) a)->cardinality;
	int64 right = ((const Row *) b)->cardinality;

	return (left > right) - (left < right);
}

/* Evenly spaced quantiles from the smallest set to the largest, then the mean. */
static void
store_sizes(VacAttrStats *stats, int slot, Sample *sample)
{
	int count = Max(statistics_target(stats), 2);
	float4 *sizes = new_slot(stats, slot, STATISTIC_KIND_DECHIST, count + 1);
	double weight = 0;
	double members = 0;
	int done = 0;

	qsort_interruptible(sample->rows, sample->count, sizeof(Row), compare_cardinalities, NULL);
	for (int i = 0; i < sample->count; i++)
	{
		const Row *row = &sample->rows[i];

		weight += row->weight;
		members += row->weight * (double) row->cardinality;
		while (done < count &&
			   (i == sample->count - 1 || done * sample->weight <= weight * (count - 1)))
			sizes[done++] = (float4) row->cardinality;
	}
	sizes[count] = (float4) (members / sample->weight);
}

static void
compute_statistics(VacAttrStats *stats, AnalyzeAttrFetchFunc fetch, int row_count,
				   double total_rows)
{
	ScalarAnalyzer *scalar = stats->extra_data;
	int slot = 0;

	stats->extra_data = scalar->extra_data;
	scalar->compute(stats, fetch, row_count, total_rows);
	stats->extra_data = scalar;
	while (slot < STATISTIC_NUM_SLOTS && stats->stakind[slot] != 0)
		slot++;
	if (slot + 2 > STATISTIC_NUM_SLOTS)
		elog(ERROR, "no room in pg_statistic for a bitmap's statistics");

	Sample sample = choose_rows(stats, fetch, row_count);
	int64_t *nominees;

	if (sample.count == 0)
		return;
	sample.scratch =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap statistics", ALLOCSET_DEFAULT_SIZES);

	size_t count = nominate(&sample, &nominees);

	sort_ids(nominees, count);
	count = shortlist(nominees, count, sample.count,
					  (size_t) statistics_target(stats) * MEMBERS_PER_TARGET);
	if (count > 0)
		store_members(stats, slot++, &sample, nominees, (int) count);
	store_sizes(stats, slot, &sample);
	MemoryContextDelete(sample.scratch);
}

SQL_FUNCTION(bitmap_typanalyze)
{
	VacAttrStats *stats = (VacAttrStats *) PG_GETARG_POINTER(0);

	if (!std_typanalyze(stats))
		PG_RETURN_BOOL(false);

	ScalarAnalyzer *scalar = palloc(sizeof(ScalarAnalyzer));

	*scalar = (ScalarAnalyzer){stats->compute_stats, stats->extra_data};
	stats->compute_stats = compute_statistics;
	stats->extra_data = scalar;
	PG_RETURN_BOOL(true);
}
