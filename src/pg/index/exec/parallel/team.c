/*
 * team.c
 *		A barrier, a place in shared memory for each member's bytes, and a set of files.
 */
#include "postgres.h"

#include <fcntl.h>

#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/barrier.h"
#include "storage/sharedfileset.h"
#include "utils/dsa.h"

#include "pg/index/exec/parallel/team.h"

#if PG_VERSION_NUM < 150000
#define BufFileCreateFileSet BufFileCreateShared
#define BufFileExportFileSet BufFileExportShared
#define BufFileOpenFileSet(files, name, mode, missing_ok) BufFileOpenShared(files, name, mode)
#define FILES_OF(team) (&(team)->shared->files)
#else
#define FILES_OF(team) (&(team)->shared->files.fs)
#endif

typedef struct Post
{
	dsa_pointer bytes;
	uint32 size;
} Post;

typedef struct Agreement
{
	uint32 size;
	uint8 bytes[FLEXIBLE_ARRAY_MEMBER];
} Agreement;

typedef struct SharedTeam
{
	Barrier barrier;
	int planned_workers;
	pg_atomic_uint32 members;
	pg_atomic_uint32 draws;
	dsa_pointer_atomic agreement;
	dsm_handle segment; /* that all this is in */
	SharedFileSet files;
	Post posts[FLEXIBLE_ARRAY_MEMBER];
} SharedTeam;

Size
team_estimate(CustomScanState *node, ParallelContext *context)
{
	return offsetof(SharedTeam, posts) + (context->nworkers + 1) * sizeof(Post);
}

static void
take_up(CustomScanState *node, SharedTeam *shared, const ParallelContext *context)
{
	((TeamScan *) node)->team =
		(Team){.shared = shared, .estate = node->ss.ps.state, .context = context};
}

/* If the server has no segment of shared memory to give, it starts no worker either. */
void
team_initialize(CustomScanState *node, ParallelContext *context, void *memory)
{
	SharedTeam *shared = memset(memory, 0, node->pscan_len);

	if (!context->seg)
		return;
	BarrierInit(&shared->barrier, 0);
	shared->planned_workers = context->nworkers;
	pg_atomic_init_u32(&shared->members, 0);
	pg_atomic_init_u32(&shared->draws, 0);
	dsa_pointer_atomic_init(&shared->agreement, InvalidDsaPointer);
	shared->segment = dsm_segment_handle(context->seg);
	SharedFileSetInit(&shared->files, context->seg);
	take_up(node, shared, context);
}

static void
withdraw(dsa_area *area, Post *post)
{
	if (DsaPointerIsValid(post->bytes))
		dsa_free(area, post->bytes);
	*post = (Post){InvalidDsaPointer, 0};
}

void
team_reinitialize(CustomScanState *node, ParallelContext *context, void *memory)
{
	SharedTeam *shared = memory;

	if (!context->seg)
		return;

	dsa_area *area = node->ss.ps.state->es_query_dsa;
	dsa_pointer agreement = dsa_pointer_atomic_read(&shared->agreement);

	if (DsaPointerIsValid(agreement))
		dsa_free(area, agreement);
	for (int rank = 0; rank <= context->nworkers; rank++)
		withdraw(area, &shared->posts[rank]);
	BarrierInit(&shared->barrier, 0);
	pg_atomic_write_u32(&shared->members, 0);
	pg_atomic_write_u32(&shared->draws, 0);
	dsa_pointer_atomic_write(&shared->agreement, InvalidDsaPointer);
	SharedFileSetDeleteAll(&shared->files);
	take_up(node, shared, context);
}

void
team_attach(CustomScanState *node, shm_toc *contents, void *memory)
{
	SharedTeam *shared = memory;

	SharedFileSetAttach(&shared->files, dsm_find_mapping(shared->segment));
	take_up(node, shared, NULL);
}

bool
team_leave(TeamScan *scan)
{
	bool had_team = scan->team.shared != NULL;

	scan->team.shared = NULL;
	return had_team;
}

bool
team_join(Team *team)
{
	if (BarrierAttach(&team->shared->barrier) > 0)
	{
		BarrierDetach(&team->shared->barrier);
		return false;
	}
	team->rank = (int) pg_atomic_fetch_add_u32(&team->shared->members, 1);
	return true;
}

int
processes_with(int workers)
{
	return workers + (parallel_leader_participation || workers == 0);
}

/* Only the leader knows how many workers it got, and it runs the plan after asking for them. */
int
team_expected_size(const Team *team)
{
	return processes_with(team->context ? team->context->nworkers_launched
										: team->shared->planned_workers);
}

Span
team_agree(Team *team, Span (*propose)(void *context), void *context)
{
	dsa_area *area = team->estate->es_query_dsa;
	dsa_pointer agreed = dsa_pointer_atomic_read(&team->shared->agreement);

	if (!DsaPointerIsValid(agreed))
	{
		Span own = propose(context);
		dsa_pointer offer = dsa_allocate(area, offsetof(Agreement, bytes) + own.size);
		Agreement *proposal = dsa_get_address(area, offer);

		proposal->size = own.size;
		memcpy(proposal->bytes, own.bytes, own.size);
		if (dsa_pointer_atomic_compare_exchange(&team->shared->agreement, &agreed, offer))
			agreed = offer;
		else
			dsa_free(area, offer);
	}
	pg_read_barrier();

	const Agreement *agreement = dsa_get_address(area, agreed);

	return (Span){agreement->bytes, agreement->size};
}

int
team_draw(Team *team)
{
	return (int) pg_atomic_fetch_add_u32(&team->shared->draws, 1);
}

Span *
team_exchange(Team *team, Span own)
{
	SharedTeam *shared = team->shared;
	dsa_area *area = team->estate->es_query_dsa;
	Post *post = &shared->posts[team->rank];

	/* The others may still be reading the last one. */
	if (team->size > 0)
		BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
	withdraw(area, post);
	*post = (Post){dsa_allocate(area, own.size), own.size};
	memcpy(dsa_get_address(area, post->bytes), own.bytes, own.size);
	BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
	team->size = (int) pg_atomic_read_u32(&shared->members);

	Span *all = palloc(team->size * sizeof(Span));

	for (int rank = 0; rank < team->size; rank++)
		all[rank] =
			(Span){dsa_get_address(area, shared->posts[rank].bytes), shared->posts[rank].size};
	return all;
}

int64
team_sum(Team *team, int64 own)
{
	Span *all = team_exchange(team, (Span){(const uint8 *) &own, sizeof(own)});
	int64 sum = 0;

	for (int rank = 0; rank < team->size; rank++)
		sum += *(const int64 *) all[rank].bytes;
	pfree(all);
	return sum;
}

static char *
spelt(TeamFile name)
{
	return psprintf("%d.%d", name.rank, name.number);
}

BufFile *
team_create_file(Team *team, TeamFile *name)
{
	*name = (TeamFile){team->rank, team->file_count++};
	return BufFileCreateFileSet(FILES_OF(team), spelt(*name));
}

void
team_export_file(BufFile *file)
{
	BufFileExportFileSet(file);
}

BufFile *
team_open_file(const Team *team, TeamFile name)
{
	return BufFileOpenFileSet(FILES_OF(team), spelt(name), O_RDONLY, false);
}
