/*
 * parallel_build.c
 *		The leader and each worker scan blocks of their own, and make whole segments of them.
 *
 * Only the leader writes pages: the change lock would not keep the processes of one lock group
 * apart.  A worker leaves each segment in a temporary file, which the leader copies and deletes
 * when it next comes to a new block.  So no worker waits, and a segment's pages are consecutive.
 *
 * In a concurrent build each step of the scan has a snapshot of its own.  Any will do that is taken
 * once all writers know the index: a block is scanned once, and the validation adds the rows that
 * are missing.  Two versions of a row may be found, which matters only to a unique index.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "commands/progress.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/buffile.h"
#include "storage/condition_variable.h"
#include "storage/sharedfileset.h"
#include "tcop/tcopprot.h"

#include "pg/index/am/block_shares.h"
#include "pg/index/am/parallel_build.h"
#include "pg/index/storage/upkeep.h"
#include "pg/runtime/arg.h"

#if PG_VERSION_NUM >= 150000
#define create_file(files, name) BufFileCreateFileSet(&(files)->fs, name)
#define open_file(files, name) BufFileOpenFileSet(&(files)->fs, name, O_RDONLY, false)
#define delete_file(files, name) BufFileDeleteFileSet(&(files)->fs, name, false)
#else
#define create_file(files, name) BufFileCreateShared(files, name)
#define open_file(files, name) BufFileOpenShared(files, name, O_RDONLY)
#define delete_file(files, name) BufFileDeleteShared(files, name)
#endif

#define KEY_SHARED 1
#define KEY_BLOCKS 2
#define KEY_QUERY 3

/* With less memory, in kB, a process would make segments so small that queries lose by it. */
#define PROCESS_MEMORY_MIN (32 * 1024)

#define PROGRESS_INTERVAL_MS 100

/* What a worker tells the leader. */
typedef struct WorkerReport
{
	pg_atomic_uint32 segments; /* whose files are complete */

	/* These are read once it has exited. */
	double heap_tuples;
	bool broken_hot_chain;
	BufferUsage buffer_usage;
	WalUsage wal_usage;
} WorkerReport;

typedef struct SharedBuild
{
	Oid heap;
	Oid index;
	bool concurrent;
	uint64 query_id;
	SharedFileSet files;

	ConditionVariable changed;  /* for "processes", "finished" and each worker's "segments" */
	pg_atomic_uint32 processes; /* with the leader; 0 until the blocks have been dealt */
	pg_atomic_uint32 finished;  /* workers */
	pg_atomic_uint32 blocks_done;
	pg_atomic_uint64 rows_done;
	WorkerReport reports[FLEXIBLE_ARRAY_MEMBER];
} SharedBuild;

/* A segment's file has this, and then its stream. */
typedef struct FileHeader
{
	uint32 rows;
	uint32 memory;
} FileHeader;

typedef struct Leader
{
	ParallelContext *context;
	SharedBuild *shared;
	Change *change;
	uint32 *copied; /* how many segments of each worker */
} Leader;

/* One process's scan. */
typedef struct ShareScan
{
	SharedBuild *shared;
	Leader *leader; /* NULL in a worker */
	SegmentBuilder *builder;
	RowEncoder *encoder;
	BlockNumber block; /* the first that is not yet counted as done */
	uint64 rows;       /* that are not yet counted */
} ShareScan;

/* A builder whose segments go to files. */
typedef struct FileOutput
{
	SegmentBuilder builder;
	SharedBuild *shared;
} FileOutput;

typedef struct FileWriter
{
	StreamWriter stream;
	BufFile *file;
} FileWriter;

typedef struct PlacedSegment
{
	BlockNumber first_block;
	SegmentEntry entry;
} PlacedSegment;

PGDLLEXPORT void pgbitmap_build_worker(dsm_segment *segment, shm_toc *toc);

static void
name_file(char *name, int worker, uint32 segment)
{
	snprintf(name, NAMEDATALEN, "%d-%u", worker, segment);
}

static void
emit_to_file(StreamWriter *stream, const uint8_t *bytes, uint32_t size)
{
	BufFileWrite(((FileWriter *) stream)->file, unconstify(uint8_t *, bytes), size);
}

static void
write_file(SegmentBuilder *builder)
{
	SharedBuild *shared = ((FileOutput *) builder)->shared;
	FileHeader header = {builder->tids.count, segment_builder_memory(builder)};
	FileWriter writer = {.stream.emit = emit_to_file};
	char name[NAMEDATALEN];

	name_file(name, ParallelWorkerNumber, builder->segments_written);
	writer.file = create_file(&shared->files, name);
	BufFileWrite(writer.file, &header, sizeof(header));
	segment_builder_write(builder, &writer.stream);
	BufFileClose(writer.file);
	pg_atomic_fetch_add_u32(&shared->reports[ParallelWorkerNumber].segments, 1);
	ConditionVariableBroadcast(&shared->changed);
}

static void
copy_file(Leader *leader, int worker, uint32 segment)
{
	char name[NAMEDATALEN];
	uint8 page[STREAM_PAGE_BYTES];
	FileHeader header;

	name_file(name, worker, segment);

	BufFile *file = open_file(&leader->shared->files, name);

	if (BufFileRead(file, &header, sizeof(header)) != sizeof(header))
		elog(ERROR, "could not read a segment from a parallel worker's temporary file");

	SegmentEntry entry = {.rows = header.rows, .memory = header.memory};

	for (uint32 size; (size = BufFileRead(file, page, sizeof(page))) > 0;)
	{
		CHECK_FOR_INTERRUPTS();
		change_extend_stream(leader->change, &entry.body, (Span){page, size});
	}
	change_add_segment(leader->change, entry);
	BufFileClose(file);
	delete_file(&leader->shared->files, name);
}

/* Reports everyone's progress, and copies the segments that are ready. */
static void
attend_to_workers(Leader *leader)
{
	SharedBuild *shared = leader->shared;
	const int fields[] = {PROGRESS_SCAN_BLOCKS_DONE, PROGRESS_CREATEIDX_TUPLES_DONE};
	const int64 values[] = {pg_atomic_read_u32(&shared->blocks_done),
							(int64) pg_atomic_read_u64(&shared->rows_done)};

	pgstat_progress_update_multi_param(lengthof(fields), fields, values);
	for (int i = 0; i < leader->context->nworkers_launched; i++)
		for (uint32 ready = pg_atomic_read_u32(&shared->reports[i].segments);
			 leader->copied[i] < ready;)
			copy_file(leader, i, leader->copied[i]++);
}

static void
reach_block(ShareScan *scan, BlockNumber block)
{
	pg_atomic_fetch_add_u32(&scan->shared->blocks_done, (int32) (block - scan->block));
	pg_atomic_fetch_add_u64(&scan->shared->rows_done, (int64) scan->rows);
	scan->block = block;
	scan->rows = 0;
	if (scan->leader)
		attend_to_workers(scan->leader);
}

static void
add_row(Relation rel, ItemPointer pointer, Datum *values, bool *nulls, bool alive, void *state)
{
	ShareScan *scan = state;

	if (ItemPointerGetBlockNumber(pointer) != scan->block)
		reach_block(scan, ItemPointerGetBlockNumber(pointer));
	segment_builder_add_record(scan->builder,
							   row_encode(scan->encoder, rel, pointer, values, nulls));
	scan->rows++;
}

/*
 * Makes segments of this process's share of the table, and returns its number of live rows.
 *
 * The leader has the last share.  It has more to do than a worker, which thus as a rule takes over
 * blocks that come after its own, and need not sort its rows.
 */
static double
scan_share(ShareScan *scan, BlockShares *shares, Relation heap, const BitmapIndex *index,
		   IndexInfo *info)
{
	int processes = (int) pg_atomic_read_u32(&scan->shared->processes);
	int process = scan->leader ? processes - 1 : ParallelWorkerNumber;
	double heap_tuples = 0;
	BlockRange step;

	scan->encoder = row_encoder(&index->columns);
	scan->builder->memory_limit = (size_t) maintenance_work_mem * 1024 / processes;
	while (block_shares_next(shares, process, &step))
	{
		scan->block = step.first;
		heap_tuples +=
			table_index_build_range_scan(heap, index->rel, info, false, false, false, step.first,
										 step.end - step.first, add_row, scan, NULL);
		reach_block(scan, step.end);
	}
	segment_builder_finish(scan->builder);
	return heap_tuples;
}

void
pgbitmap_build_worker(dsm_segment *segment, shm_toc *toc)
{
	SharedBuild *shared = shm_toc_lookup(toc, KEY_SHARED, false);
	WorkerReport *report = &shared->reports[ParallelWorkerNumber];

	debug_query_string = shm_toc_lookup(toc, KEY_QUERY, false);
	pgstat_report_activity(STATE_RUNNING, debug_query_string);
	pgstat_report_query_id(shared->query_id, false);
	SharedFileSetAttach(&shared->files, segment);

	/* The leader holds these locks. */
	LOCKMODE heap_lock = shared->concurrent ? ShareUpdateExclusiveLock : ShareLock;
	LOCKMODE index_lock = shared->concurrent ? RowExclusiveLock : AccessExclusiveLock;
	Relation heap = table_open(shared->heap, heap_lock);
	BitmapIndex *index = bitmap_index_of(index_open(shared->index, index_lock));
	IndexInfo *info = BuildIndexInfo(index->rel);
	FileOutput output = {limited_builder(index, write_file), shared};
	ShareScan scan = {.shared = shared, .builder = &output.builder};

	while (pg_atomic_read_u32(&shared->processes) == 0)
		ConditionVariableSleep(&shared->changed, PG_WAIT_EXTENSION);
	ConditionVariableCancelSleep();
	pg_read_barrier();

	info->ii_Concurrent = shared->concurrent;
	InstrStartParallelQuery();
	report->heap_tuples =
		scan_share(&scan, shm_toc_lookup(toc, KEY_BLOCKS, false), heap, index, info);
	report->broken_hot_chain = info->ii_BrokenHotChain;
	InstrEndParallelQuery(&report->buffer_usage, &report->wal_usage);
	pg_atomic_fetch_add_u32(&shared->finished, 1);
	ConditionVariableBroadcast(&shared->changed);

	index_close(index->rel, index_lock);
	table_close(heap, heap_lock);
}

static int
workers_wanted(Relation heap, const BitmapIndex *index, const IndexInfo *info, BlockNumber blocks)
{
	/* Another kind of table need not be able to scan a range of blocks. */
	if (blocks < 2 || heap->rd_tableam != GetHeapamTableAmRoutine())
		return 0;

	/* The server checks that expressions are parallel safe, but not a user's comparison. */
	if (columns_order(&index->columns).classes != NIL)
		return 0;

#if PG_VERSION_NUM >= 170000
	int workers = info->ii_ParallelWorkers;
#else
	/* The server plans workers only for a B-tree. */
	int workers = plan_create_index_workers(RelationGetRelid(heap), RelationGetRelid(index->rel));
#endif

	/* The server disregards memory if the table has the option parallel_workers. */
	return Min(workers, maintenance_work_mem / PROCESS_MEMORY_MIN - 1);
}

static void *
add_chunk(ParallelContext *context, uint64 key, Size size)
{
	void *chunk = shm_toc_allocate(context->toc, size);

	shm_toc_insert(context->toc, key, chunk);
	return chunk;
}

/* Returns NULL if there is no shared memory to be had. */
static SharedBuild *
share_build(ParallelContext *context, Relation heap, Relation rel, bool concurrent)
{
	const char *query = debug_query_string ? debug_query_string : "";
	Size size = offsetof(SharedBuild, reports) + context->nworkers * sizeof(WorkerReport);

	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_chunk(&context->estimator, block_shares_size(context->nworkers + 1));
	shm_toc_estimate_chunk(&context->estimator, strlen(query) + 1);
	shm_toc_estimate_keys(&context->estimator, 3);
	InitializeParallelDSM(context);
	if (!context->seg)
		return NULL;

	SharedBuild *shared = add_chunk(context, KEY_SHARED, size);

	add_chunk(context, KEY_BLOCKS, block_shares_size(context->nworkers + 1));
	strlcpy(add_chunk(context, KEY_QUERY, strlen(query) + 1), query, strlen(query) + 1);
	shared->heap = RelationGetRelid(heap);
	shared->index = RelationGetRelid(rel);
	shared->concurrent = concurrent;
	shared->query_id = pgstat_get_my_query_id();
	SharedFileSetInit(&shared->files, context->seg);
	ConditionVariableInit(&shared->changed);
	pg_atomic_init_u32(&shared->processes, 0);
	pg_atomic_init_u32(&shared->finished, 0);
	pg_atomic_init_u32(&shared->blocks_done, 0);
	pg_atomic_init_u64(&shared->rows_done, 0);
	for (int i = 0; i < context->nworkers; i++)
		pg_atomic_init_u32(&shared->reports[i].segments, 0);
	return shared;
}

/* A worker that fails, or never starts, raises an error here. */
static void
wait_for_workers(Leader *leader)
{
	SharedBuild *shared = leader->shared;

	WaitForParallelWorkersToAttach(leader->context);
	ConditionVariablePrepareToSleep(&shared->changed);
	while ((int) pg_atomic_read_u32(&shared->finished) < leader->context->nworkers_launched)
	{
		attend_to_workers(leader);
		ConditionVariableTimedSleep(&shared->changed, PROGRESS_INTERVAL_MS, PG_WAIT_EXTENSION);
	}
	ConditionVariableCancelSleep();
	pg_read_barrier();
	attend_to_workers(leader);
	WaitForParallelWorkersToFinish(leader->context);
}

static int
compare_first_blocks(const void *a, const void *b)
{
	BlockNumber left = ((const PlacedSegment *) a)->first_block;
	BlockNumber right = ((const PlacedSegment *) b)->first_block;

	return (left > right) - (left < right);
}

/* The processes' segments came in turns.  In the table's order, a query meets a day's rows once. */
static void
list_in_table_order(Change *change)
{
	Directory *directory = &change->directory;
	PlacedSegment *placed = palloc(directory->segment_count * sizeof(PlacedSegment));

	for (size_t i = 0; i < directory->segment_count; i++)
	{
		PageStream pages;
		Segment segment;

		CHECK_FOR_INTERRUPTS();
		pfree(segment_entry_open(change->index, &directory->segments[i], &pages, &segment));
		page_stream_close(&pages);
		placed[i] = (PlacedSegment){segment.stored.first_block, directory->segments[i]};
	}
	qsort(placed, directory->segment_count, sizeof(PlacedSegment), compare_first_blocks);
	for (size_t i = 0; i < directory->segment_count; i++)
		directory->segments[i] = placed[i].entry;
}

static void
lead(Leader *leader, Relation heap, IndexInfo *info, BlockNumber blocks, IndexBuildResult *result)
{
	SharedBuild *shared = leader->shared;
	BlockShares *shares = shm_toc_lookup(leader->context->toc, KEY_BLOCKS, false);
	int workers = leader->context->nworkers_launched;
	const BitmapIndex *index = leader->change->index;
	ShareScan scan = {
		.shared = shared, .leader = leader, .builder = &segment_output(leader->change)->builder};

	elog(DEBUG1, "bitmap index \"%s\" is built by %d processes",
		 RelationGetRelationName(index->rel), workers + 1);
	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, blocks);
	block_shares_deal(shares, blocks, workers + 1);
	pg_atomic_fetch_add_u32(&shared->processes, workers + 1);
	ConditionVariableBroadcast(&shared->changed);

	result->heap_tuples = scan_share(&scan, shares, heap, index, info);
	wait_for_workers(leader);
	list_in_table_order(leader->change);
	result->index_tuples = (double) pg_atomic_read_u64(&shared->rows_done);
	for (int i = 0; i < workers; i++)
	{
		WorkerReport *report = &shared->reports[i];

		result->heap_tuples += report->heap_tuples;
		info->ii_BrokenHotChain |= report->broken_hot_chain;
		InstrAccumParallelQuery(&report->buffer_usage, &report->wal_usage);
	}
}

bool
build_in_parallel(Relation heap, IndexInfo *info, Change *change, IndexBuildResult *result)
{
	Relation rel = change->index->rel;
	BlockNumber blocks = RelationGetNumberOfBlocks(heap);
	int workers = workers_wanted(heap, change->index, info, blocks);

	if (workers <= 0)
		return false;
	EnterParallelMode();

	ParallelContext *context =
		CreateParallelContext("$libdir/bitmap", "pgbitmap_build_worker", workers);
	Leader leader = {context, share_build(context, heap, rel, info->ii_Concurrent), change,
					 palloc0(workers * sizeof(uint32))};

	if (leader.shared)
		LaunchParallelWorkers(context);

	bool launched = leader.shared && context->nworkers_launched > 0;

	if (launched)
		lead(&leader, heap, info, blocks, result);
	DestroyParallelContext(context);
	ExitParallelMode();
	return launched;
}
