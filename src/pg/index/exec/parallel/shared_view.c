/*
 * shared_view.c
 *		Hands out the log, then whole segments, and towards the end parts of segments.
 */
#include "postgres.h"

#include "pg/index/exec/parallel/shared_view.h"
#include "pg/runtime/memory.h"

/* Each piece repeats the work on its segment's dictionaries, so it should not be too small. */
#define PIECES_PER_PROCESS_MAX 8

typedef struct Piece
{
	bool is_of_log;
	int segment; /* among the log's, or the directory's */
	uint32 first;
	uint32 end;
} Piece;

Size
shared_view_size(const Visibility *visibility)
{
	return offsetof(SharedView, map) + visibility_map_size(visibility->blocks);
}

void
shared_view_init(SharedView *shared, const IndexView *view, const Visibility *visibility,
				 int processes)
{
	shared->meta = view->meta;
	shared->blocks = visibility->blocks;
	shared->processes = processes;
	pg_atomic_init_flag(&shared->log_is_claimed);
	pg_atomic_init_u64(&shared->claimed_rows, 0);
	pg_atomic_init_u64(&shared->segments_read, 0);
	pg_atomic_init_u64(&shared->pages_checked, 0);
	memcpy(shared->map, visibility->map, visibility_map_size(visibility->blocks));
}

void
shared_view_rewind(SharedView *shared)
{
	pg_atomic_clear_flag(&shared->log_is_claimed);
	pg_atomic_write_u64(&shared->claimed_rows, 0);
}

void
shared_view_join(SharedView *shared, Visibility *visibility, IndexView *view, BitmapIndex *index,
				 Relation heap, Snapshot snapshot)
{
	view_join(view, index, &shared->meta);
	*visibility = (Visibility){
		.heap = heap, .snapshot = snapshot, .blocks = shared->blocks, .map = shared->map};
}

static void
add_piece(ViewShare *share, Piece piece)
{
	share->pieces = lappend(share->pieces, COPY_OF(&piece));
}

static bool
claim_log(ViewShare *share, IndexView *view, uint32 columns)
{
	if (!pg_atomic_test_set_flag(&share->shared->log_is_claimed))
		return false;
	view_read_log(view, columns);
	for (int i = 0; i < list_length(view->log); i++)
		add_piece(share, (Piece){true, i, 0, SEGMENT_ROWS_MAX});
	return view->log != NIL;
}

/*
 * A process takes whole segments until it has its fair share of all the rows, and after that a fair
 * share of what the others have left.  So they end at about the same time, and few segments are
 * cut.
 */
static Piece
piece_after(const ViewShare *share, const Directory *directory, uint64 claimed)
{
	int processes = share->shared->processes;
	uint64 fair = share->all_rows / processes;
	uint64 least = fair / PIECES_PER_PROCESS_MAX + 1;
	uint64 own = share->earlier_rows + share->rows;
	uint64 left = share->later_rows;
	int segment = 0;

	for (; segment < (int) directory->segment_count; segment++)
	{
		if (claimed < directory->segments[segment].rows)
			break;
		claimed -= directory->segments[segment].rows;
	}
	if (segment == (int) directory->segment_count)
		return (Piece){0};
	for (size_t later = segment; later < directory->segment_count; later++)
		left += directory->segments[later].rows;

	uint32 rows = directory->segments[segment].rows;
	uint64 end = claimed + Max(own < fair ? fair - own : (left - claimed) / processes, least);

	return (Piece){false, segment, (uint32) claimed, end + least > rows ? rows : (uint32) end};
}

bool
share_claim(ViewShare *share, IndexView *view, uint32 columns)
{
	pg_atomic_uint64 *counter = &share->shared->claimed_rows;
	uint64 claimed = pg_atomic_read_u64(counter);
	Piece piece;

	if (claim_log(share, view, columns))
		return true;
	do
	{
		piece = piece_after(share, &view->directory, claimed);
		if (piece.end == 0)
			return false;
	} while (!pg_atomic_compare_exchange_u64(counter, &claimed, claimed + piece.end - piece.first));
	add_piece(share, piece);
	share->rows += piece.end - piece.first;
	return true;
}

Word *
share_open_piece(const ViewShare *share, IndexView *view, int number, OpenSegment *open)
{
	const Piece *piece = list_nth(share->pieces, number);
	Word *live = view_open_segment(
		view, piece->segment + (piece->is_of_log ? 0 : list_length(view->log)), open);
	uint32 rows = open->segment.rows;

	if (piece->first == 0)
		pg_atomic_fetch_add_u64(&share->shared->segments_read, 1);
	if (piece->first > 0 || piece->end < rows)
	{
		Word *range = marks_none(rows);

		marks_add_range(range, piece->first, Min(piece->end, rows));
		marks_apply(BIT_AND, live, range, rows);
		pfree(range);
	}
	return live;
}
