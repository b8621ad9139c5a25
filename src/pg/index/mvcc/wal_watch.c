/*
 * wal_watch.c
 *		Reads the WAL's references to blocks, and doubts the notes on those.
 *
 * This process has read every record from "start" to "position".  A visit stamps the page's note
 * with "position", and a record that names the page clears the stamp.  A note whose stamp is at
 * least "start" then gives a snapshot the answer that a visit would:
 *
 * - A change holds the page's lock until its record is inserted.  So a change that the visit did
 *   not see has a record that begins after the stamp, and after "start".
 * - Such a change alters what the snapshot sees only if its transaction committed before the
 *   snapshot was taken, or is our own.  Pruning and VACUUM remove only rows that it does not see,
 *   and a row that takes their place is newer than the snapshot.
 * - A commit is flushed before any snapshot sees it, unless it is asynchronous, and then the commit
 *   log has its LSN.  We see to it that those and our own records are flushed, and only then read
 *   up to the end of the flushed WAL.  So the change's record was read, and cleared the stamp.
 *
 * Some changes name no page.  A table that is rewritten, moved or emptied gets a new file, which
 * has no notes.  A page that is cut off the end has no rows until a record names it again.
 *
 * To "start over" is to move both ends to the end of the WAL.  That is always safe, since it leaves
 * only the stamps of visits after which nothing was written, and of those that are yet to come.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"
#include "storage/lwlock.h"

#include "pg/index/mvcc/wal_watch.h"
#include "pg/index/storage/page.h"

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif
#if PG_VERSION_NUM < 160000
#define RelFileLocator RelFileNode
#define dbOid dbNode
#define relNumber relNode
#endif
#if PG_VERSION_NUM < 150000
#define GetFlushRecPtr(timeline) GetFlushRecPtr()
#define GetWALInsertionTimeLine() ThisTimeLineID
#define XLogRecMaxBlockId(reader) ((reader)->max_block_id)
#endif

/* Other work, as the bytes of WAL that take as long to read. */
#define COST_OF_VISIT 64
#define COST_OF_READ 1792 /* of a page, from the kernel */
#define COST_OF_OPENING 8192
#define COST_OF_TRANSACTION 32
#define COST_OF_FLUSH (4 << 20)

/*
 * A query may spend on the WAL what it is about to be spared, and this part of what it could have
 * been spared so far.  That bounds its loss if it turns out to have no more pages.
 */
#define WORTH_PER_STAKE 5

/* Up to this part of shared buffers, pages that were visited each time would stay in them. */
#define BUFFERS_PER_STAYING_PAGE 4

#define MAX_RUNNING 256

static struct
{
	XLogRecPtr start;
	XLogRecPtr position;
} watch;

/* The transactions that may commit after "position": those listed, and all from "xmax" on. */
static struct
{
	TransactionId xmin; /* none is older */
	TransactionId xmax;
	uint32 count;
	TransactionId running[MAX_RUNNING];
} open_ended;

/* What unspared visits were worth.  A query's scans, as of its partitions, count together. */
static struct
{
	TimestampTz statement;
	TransactionId xmax;
	int64 visits;
	uint64 of_query;
	bool falls_short;  /* of the cost of reading, so far */
	uint64 of_earlier; /* queries that fell short, since the last reading */
} worth;

typedef struct WalFile
{
	XLogRecPtr end;
	XLogSegNo number;
	int descriptor;
	bool is_at_end;
} WalFile;

bool
wal_vouches_for(const PageNote *note)
{
	return note->seen_at >= watch.start;
}

void
wal_watch_page(PageNote *note)
{
	note->seen_at = watch.position;
}

/*
 * Every commit that the snapshot sees comes before "position".  A snapshot does not list its own
 * transaction as running, and a standby's lists none.
 */
static void
note_commits_passed(Snapshot snapshot)
{
	open_ended.xmin = open_ended.xmax = snapshot->xmin;
	open_ended.count = 0;
	if (snapshot->takenDuringRecovery || snapshot->xcnt >= MAX_RUNNING)
		return;
	open_ended.xmax = snapshot->xmax;
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		open_ended.running[open_ended.count++] = snapshot->xip[i];
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
		open_ended.running[open_ended.count++] = GetTopTransactionIdIfAny();
}

static void
start_over(Snapshot snapshot)
{
	watch.start = watch.position = GetXLogInsertRecPtr();
	note_commits_passed(snapshot);
	worth.of_earlier = 0;
}

static inline void
extend_to_commit(XLogRecPtr *end, TransactionId xid)
{
	XLogRecPtr commit = TransactionIdGetCommitLSN(xid);

	*end = Max(*end, commit);
}

/* The end of the last record that the snapshot may depend on and that no commit has waited for. */
static bool
find_unawaited_end(Snapshot snapshot, XLogRecPtr *end)
{
	*end = TransactionIdIsValid(GetTopTransactionIdIfAny()) ? XactLastRecEnd : InvalidXLogRecPtr;

	/* Our snapshot does not keep the commit log of older transactions from being truncated. */
	LWLockAcquire(XactTruncationLock, LW_SHARED);

	bool is_known = !TransactionIdPrecedes(open_ended.xmin, TransamVariables->oldestClogXid);

	if (is_known)
	{
		for (uint32 i = 0; i < open_ended.count; i++)
			extend_to_commit(end, open_ended.running[i]);
		for (TransactionId xid = open_ended.xmax; TransactionIdPrecedes(xid, snapshot->xmax);)
		{
			extend_to_commit(end, xid);
			TransactionIdAdvance(xid);
		}
	}
	LWLockRelease(XactTruncationLock);
	return is_known;
}

/* The server's own reader raises an error for a file that is gone, and waits at the end. */
static int
read_wal_page(XLogReaderState *reader, XLogRecPtr page, int wanted, XLogRecPtr record, char *out)
{
	WalFile *file = reader->private_data;
	XLogSegNo number;

	file->is_at_end = page + wanted > file->end;
	if (file->is_at_end)
		return -1;
	XLByteToSeg(page, number, wal_segment_size);
	if (number != file->number)
	{
		char path[MAXPGPATH];

		if (file->descriptor >= 0)
			CloseTransientFile(file->descriptor);
		XLogFilePath(path, GetWALInsertionTimeLine(), number, wal_segment_size);
		file->descriptor = OpenTransientFile(path, O_RDONLY | PG_BINARY);
		file->number = number;
	}
	if (file->descriptor < 0)
		return -1;
	pgstat_report_wait_start(WAIT_EVENT_WAL_READ);

	ssize_t size =
		pg_pread(file->descriptor, out, XLOG_BLCKSZ, XLogSegmentOffset(page, wal_segment_size));

	pgstat_report_wait_end();
	return size == XLOG_BLCKSZ ? (int) Min(file->end - page, XLOG_BLCKSZ) : -1;
}

static void
doubt_named_pages(XLogReaderState *reader)
{
	for (int id = 0; id <= XLogRecMaxBlockId(reader); id++)
	{
		RelFileLocator file;
		ForkNumber fork;
		BlockNumber block;

		if (!XLogRecHasBlockRef(reader, id))
			continue;
		XLogRecGetBlockTag(reader, id, &file, &fork, &block);
		if (file.dbOid == MyDatabaseId && fork == MAIN_FORKNUM)
			page_note_doubt(file.relNumber, block);
	}
}

/* A record that would begin with a page begins after its header. */
static XLogRecPtr
start_of_record_at(XLogRecPtr place)
{
	if (XLogSegmentOffset(place, wal_segment_size) == 0)
		return place + SizeOfXLogLongPHD;
	return place % XLOG_BLCKSZ == 0 ? place + SizeOfXLogShortPHD : place;
}

/*
 * Reads the records that end by "end".  False if a file is gone, or was recycled while it was open,
 * which the reader notices by its pages' addresses and its records' checksums.
 */
static bool
read_records(XLogRecPtr end)
{
	if (watch.position >= end)
		return true;

	WalFile file = {.end = end, .descriptor = -1};
	XLogReaderState *reader =
		XLogReaderAllocate(wal_segment_size, NULL, XL_ROUTINE(.page_read = read_wal_page), &file);
	char *flaw;

	if (!reader)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	XLogBeginRead(reader, watch.position);
	while (watch.position < end && XLogReadRecord(reader, &flaw))
	{
		doubt_named_pages(reader);
		watch.position = start_of_record_at(reader->EndRecPtr);
		pause_point("wal-record-read");
		CHECK_FOR_INTERRUPTS();
	}
	if (file.descriptor >= 0)
		CloseTransientFile(file.descriptor);
	XLogReaderFree(reader);
	return watch.position >= end || file.is_at_end;
}

/*
 * A standby's WAL need not be in its folder.  A parallel worker does not know how far its leader
 * has written.  A serializable reader must meet the changes that it does not see, to report them.
 */
static bool
may_use_wal(void)
{
	return !RecoveryInProgress() && !IsParallelWorker() && !IsolationIsSerializable();
}

static uint64
backlog_in_bytes(void)
{
	XLogRecPtr flushed = GetFlushRecPtr(NULL);

	return flushed > watch.position ? flushed - watch.position + COST_OF_OPENING : 0;
}

/* Each transaction writes a record, so ids cannot wrap around within a backlog that is read. */
static bool
is_hopeless(uint64 backlog)
{
	return XLogRecPtrIsInvalid(watch.start) ||
		   backlog > (uint64) page_note_count() * (COST_OF_VISIT + COST_OF_READ) + COST_OF_OPENING;
}

/* False if some of it must first be flushed, and that costs more than there is to "spare". */
static bool
read_for_snapshot(WalRequest *request, Snapshot snapshot, uint64 spare)
{
	XLogRecPtr needed;

	if (!find_unawaited_end(snapshot, &needed))
	{
		start_over(snapshot);
		return true;
	}

	XLogRecPtr at_hand = GetFlushRecPtr(NULL);

	at_hand = Max(at_hand, watch.position);
	if (needed > at_hand)
	{
		request->flush_cost = COST_OF_FLUSH + needed - at_hand;
		if (request->flush_cost > spare)
			return false;
		XLogFlush(needed);
	}

	/* The commit log forgets an LSN once it is flushed, so the end must be found afterwards. */
	if (!read_records(GetFlushRecPtr(NULL)))
		start_over(snapshot);
	else if (TransactionIdFollowsOrEquals(snapshot->xmax, open_ended.xmax))
		note_commits_passed(snapshot);
	worth.of_earlier = 0;
	return true;
}

static void
notice_new_query(Snapshot snapshot)
{
	if (worth.statement == GetCurrentStatementStartTimestamp() && worth.xmax == snapshot->xmax)
		return;
	worth.statement = GetCurrentStatementStartTimestamp();
	worth.xmax = snapshot->xmax;
	worth.of_earlier += worth.falls_short ? worth.of_query : 0;
	worth.of_query = 0;
	worth.visits = 0;
}

static uint64
worth_of_visits(uint32 visits, uint32 reads)
{
	worth.visits += visits;

	int64 overflow = Max(worth.visits - NBuffers / BUFFERS_PER_STAYING_PAGE, 0);

	return (uint64) visits * COST_OF_VISIT + Min(reads, overflow) * COST_OF_READ;
}

bool
wal_catch_up(WalRequest *request, Snapshot snapshot, uint32 visits, uint32 reads)
{
	if (!may_use_wal())
		return false;
	notice_new_query(snapshot);

	uint64 backlog = backlog_in_bytes();
	int32 transactions = (int32) (snapshot->xmax - open_ended.xmax);
	uint64 cost = backlog + (uint64) Max(transactions, 0) * COST_OF_TRANSACTION;
	uint64 at_stake = worth_of_visits(visits, reads);
	uint64 budget = at_stake + worth.of_query / WORTH_PER_STAKE;
	bool gives_up = is_hopeless(backlog);

	worth.falls_short = budget < cost;
	if (!gives_up && budget >= cost + request->flush_cost)
		request->is_met = read_for_snapshot(request, snapshot, budget - cost);
	else if (gives_up || (request->flush_cost == 0 && worth.of_earlier >= cost))
	{
		/* No one query finds the backlog worth reading, and it must not stay in the way of all. */
		start_over(snapshot);
		request->is_met = true;
	}
	worth.of_query = request->is_met ? 0 : worth.of_query + at_stake;
	return request->is_met;
}

bool
wal_may_catch_up(void)
{
	return may_use_wal() && !is_hopeless(backlog_in_bytes());
}
