/*
 * block_shares.c
 *		Each process begins with an equal range, and one that has finished takes over half of the
 *		longest that is left.
 */
#include "postgres.h"

#include "storage/spin.h"

#include "pg/index/am/block_shares.h"

/*
 * A step cannot be taken over, so steps shrink towards a range's end.  They begin long, since each
 * is a scan of its own, which reads ahead anew and takes a new ring of buffers.
 */
#define STEP_SHARE 4
#define STEP_BLOCKS_MIN 32

/* To finish fewer blocks sooner is not worth scattering a segment's rows. */
#define SPLIT_BLOCKS_MIN 256

struct BlockShares
{
	slock_t mutex;
	int count;
	BlockRange left[FLEXIBLE_ARRAY_MEMBER]; /* for each process */
};

static BlockNumber
length_of(const BlockRange *range)
{
	return range->end - range->first;
}

Size
block_shares_size(int processes)
{
	return offsetof(BlockShares, left) + processes * sizeof(BlockRange);
}

void
block_shares_deal(BlockShares *shares, BlockNumber blocks, int processes)
{
	SpinLockInit(&shares->mutex);
	shares->count = processes;
	for (int i = 0; i < processes; i++)
		shares->left[i] =
			(BlockRange){(uint64) blocks * i / processes, (uint64) blocks * (i + 1) / processes};
}

static void
split_longest(BlockShares *shares, BlockRange *own)
{
	BlockRange *longest = own;

	for (int i = 0; i < shares->count; i++)
		if (length_of(&shares->left[i]) > length_of(longest))
			longest = &shares->left[i];
	if (length_of(longest) < SPLIT_BLOCKS_MIN)
		return;
	*own = (BlockRange){longest->first + length_of(longest) / 2, longest->end};
	longest->end = own->first;
}

bool
block_shares_next(BlockShares *shares, int process, BlockRange *step)
{
	BlockRange *own = &shares->left[process];

	SpinLockAcquire(&shares->mutex);
	if (length_of(own) == 0)
		split_longest(shares, own);
	step->first = own->first;
	own->first += Min(Max(length_of(own) / STEP_SHARE, STEP_BLOCKS_MIN), length_of(own));
	step->end = own->first;
	SpinLockRelease(&shares->mutex);
	return length_of(step) > 0;
}
