/*
 * value_share.c
 *		Chooses the bounds of the ranges from one segment, and claims range after range.
 *
 * The team agrees on one list of bounds, and its members share one view.  So they all cut a
 * segment's codes at the same places, and each row falls to one range.  The dictionaries are in one
 * order, so a value falls to the same range in every segment.  NULL is in the last.
 */
#include "postgres.h"

#include <math.h>

#include "access/parallel.h"
#include "port/pg_bitutils.h"

#include "index/narrow.h"
#include "pg/index/exec/groups/value_share.h"
#include "pg/index/exec/search.h"

/* Fewer marked rows say too little.  So many segments are tried for more. */
#define SAMPLE_ROWS_MIN 256
#define SAMPLE_TRIES 3

/* About so many rows are looked at, in every so many batches. */
#define SAMPLE_ROWS 65536

#define BIN_BITS 12

/* A worker starts later, with no page mapped and no checksum checked, so the leader takes more. */
#define LEADER_SHARE 1.25

/* A common value may make a range too large, by at most this much of a fair share. */
#define EXCESS_MAX 0.25

/* As a share of all the codes.  Sorted values drift by 0.5. */
#define DRIFT_MAX 0.15

struct ValueShare
{
	Pipeline *pipeline;
	Team *team;
	RangesPlan plan;
	List *bounds; /* for each range but the last, a Search for the values below its end */
	int range;    /* that this member reads, or is to read next */
};

/* The work that a segment's codes would make, in bins of neighbouring codes. */
typedef struct Histogram
{
	int shift;
	uint64 total;
	uint32 bins[1 << BIN_BITS];

	/* Of the first and the second half of the rows. */
	uint64 code_sums[2];
	uint32 rows[2];
} Histogram;

typedef struct Proposal
{
	const ValueShare *share;
	int tries;
	RecordWriter bounds;
} Proposal;

static void
start_nothing(void *context)
{
}

static Histogram *
weigh_codes(Column *column, const Word *marks, bool repeats_are_free)
{
	Histogram *histogram = palloc0(sizeof(Histogram));
	Word *seen = marks_none(column->code_count);
	Batch *batch = palloc(sizeof(Batch));
	uint32 *codes = palloc(BATCH_ROOM * sizeof(uint32));

	histogram->shift = Max(pg_leftmost_one_pos32(column->code_count) + 1 - BIN_BITS, 0);
	batch_start(batch, column->rows, marks, NULL);
	for (uint32 number = 0, done = 0; batch_next(batch); number++, done += batch->count)
	{
		/* Some of the batches show where the rows lie, but not how many values there are. */
		if (!repeats_are_free && number % (batch->marked / SAMPLE_ROWS + 1) != 0)
			continue;
		batch_codes(batch, column, codes);
		for (uint32 i = 0; i < batch->count; i++)
		{
			uint32 weight = !(repeats_are_free & bit_test(seen, codes[i]));
			bool is_late = done + i >= batch->marked / 2;

			bit_set(seen, codes[i]);
			histogram->bins[codes[i] >> histogram->shift] += weight;
			histogram->total += weight;
			histogram->code_sums[is_late] += codes[i];
			histogram->rows[is_late]++;
		}
	}
	return histogram;
}

/* Values that follow the table's order, as times do, are others in the next segment. */
static bool
drifts(const Histogram *histogram, const Column *column)
{
	double early = (double) histogram->code_sums[0] / Max(histogram->rows[0], 1);
	double late = (double) histogram->code_sums[1] / Max(histogram->rows[1], 1);

	return fabs(late - early) > column->code_count * DRIFT_MAX;
}

/* Writes the first value of each range after the first; false if they would not be fair. */
static bool
write_bounds(const Histogram *histogram, const Team *team, const ColumnType *type, Column *column,
			 RecordWriter *out)
{
	int ranges = team_expected_size(team);
	double first = IsParallelWorker() ? 1 : LEADER_SHARE;
	double unit = (double) histogram->total / (first + ranges - 1);
	uint64 below = 0;
	uint32 bin = 0;

	for (int range = 0; range < ranges - 1; range++)
	{
		double end = unit * (first + range);

		while ((double) below < end)
			below += histogram->bins[bin++];

		uint32 code = bin << histogram->shift;
		Datum space;

		if ((double) below > end + unit * EXCESS_MAX || code >= column->stored.value_count)
			return false;
		record_add_bytes(out,
						 span_of_datum(type->value, datum_of_code(type, column, code), &space));
	}
	return true;
}

static void
propose_by_segment(void *context, Word *marks)
{
	Proposal *proposal = context;
	const ValueShare *share = proposal->share;
	Scope *scope = &share->pipeline->scope;
	Column *column = scope->stored[share->plan.column];

	share->pipeline->is_done =
		scope->marked >= SAMPLE_ROWS_MIN || ++proposal->tries == SAMPLE_TRIES;
	if (scope->marked < SAMPLE_ROWS_MIN)
		return;

	const Histogram *histogram = weigh_codes(column, marks, share->plan.repeats_are_free);

	if (drifts(histogram, column) ||
		!write_bounds(histogram, share->team, &scope->types.types[share->plan.column], column,
					  &proposal->bounds))
		proposal->bounds.size = 0;
}

/* The log has only the latest rows, which need not be like the others. */
static void
leave_out_log(void *context, Word *marks)
{
	const Pipeline *pipeline = ((ValueShare *) context)->pipeline;

	if (!pipeline->source.open.entry)
		marks_clear(marks, pipeline->scope.rows);
}

static void
read_all_segments(ValueShare *share, void (*restriction)(void *share, Word *marks), Sink sink)
{
	Pipeline *pipeline = share->pipeline;

	pipeline->source.reads_all = true;
	pipeline->restriction = restriction;
	pipeline->restriction_context = share;
	pipeline_run(pipeline, sink);
	source_reset(&pipeline->source);
	pipeline->source.reads_all = false;
	pipeline->restriction = NULL;
}

/* The bounds as the fields of a record; no bytes if there are none. */
static Span
propose_bounds(void *context)
{
	ValueShare *share = context;
	Proposal proposal = {.share = share};

	/* Allocated now, the bytes stay in this context as they grow. */
	MAKE_ROOM(proposal.bounds.bytes, proposal.bounds.room, 1);
	if (team_expected_size(share->team) > 1)
		read_all_segments(share, leave_out_log,
						  (Sink){start_nothing, propose_by_segment, &proposal});
	return record_span(&proposal.bounds);
}

ValueShare *
value_share_start(Pipeline *pipeline, Team *team, RangesPlan plan)
{
	const Columns *columns = &pipeline->scope.types;
	const ColumnType *type = &columns->types[plan.column];
	SearchSpec below = {
		.column = plan.column, .kind = SEARCH_LESS, .argument_type = type->class_type};
	ValueShare *share = palloc(sizeof(ValueShare));

	/* Drawn before the sample is read, the first range nearly always falls to the leader. */
	*share = (ValueShare){pipeline, team, plan, .range = team_draw(team)};

	Span bounds = team_agree(team, propose_bounds, share);

	for (const uint8 *at = bounds.bytes, *end = at + bounds.size; at < end;)
	{
		Datum bound = datum_of_span(type->value, key_read_bytes(&at));

		share->bounds =
			lappend(share->bounds, search_prepare(columns, below, (NullableDatum){bound, false}));
	}
	return share->bounds ? share : NULL;
}

int
value_share_range_count(const ValueShare *share)
{
	return list_length(share->bounds) + 1;
}

static void
keep_own_rows(void *context, Word *marks)
{
	const ValueShare *share = context;
	Column *column = share->pipeline->scope.stored[share->plan.column];
	CodeRange own = {0, 0};

	for (int range = 0; range <= share->range; range++)
	{
		CodeSet below = range < list_length(share->bounds)
							? search_codes(list_nth(share->bounds, range), column)
							: code_set_of_range(0, column->code_count);

		own = (CodeRange){own.end, Max(own.end, below.count > 0 ? below.ranges[0].end : 0)};
	}
	narrow_to_codes(column, code_set_of_range(own.first, own.end), marks);
}

/* No run starts again, since a standby has no teams.  So the sink can go on through all of them. */
void
value_share_run(ValueShare *share, Sink sink)
{
	sink.start(sink.context);
	sink.start = start_nothing;
	for (; share->range < value_share_range_count(share); share->range = team_draw(share->team))
		read_all_segments(share, keep_own_rows, sink);
}
