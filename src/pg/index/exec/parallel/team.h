/*
 * team.h
 *		The processes that run one parallel-aware node, and hand one another what they have found.
 *
 * Each member reads some of the rows, and then all go through the same series of exchanges.  A node
 * must finish those before it returns a tuple: a worker with a tuple may have to wait for the
 * leader, which would be waiting for it.
 */
#ifndef BITMAP_PG_TEAM_H
#define BITMAP_PG_TEAM_H

#include "nodes/extensible.h"
#include "storage/buffile.h"

#include "index/stream.h"

typedef struct Team
{
	struct SharedTeam *shared; /* NULL unless the plan is running under a Gather with its memory */
	EState *estate;
	const ParallelContext *context; /* in the leader */
	int rank;                       /* from 0, in the order of joining */
	int size;                       /* known after the first exchange */
	int file_count;
} Team;

/* The state of a node that has TEAM_METHODS begins with this. */
typedef struct TeamScan
{
	CustomScanState node;
	Team team;
} TeamScan;

typedef struct TeamFile
{
	int rank;
	int number;
} TeamFile;

#define TEAM_METHODS                                                                               \
	.EstimateDSMCustomScan = team_estimate, .InitializeDSMCustomScan = team_initialize,            \
	.ReInitializeDSMCustomScan = team_reinitialize, .InitializeWorkerCustomScan = team_attach

extern Size team_estimate(CustomScanState *node, ParallelContext *context);
extern void team_initialize(CustomScanState *node, ParallelContext *context, void *memory);
extern void team_reinitialize(CustomScanState *node, ParallelContext *context, void *memory);
extern void team_attach(CustomScanState *node, shm_toc *contents, void *memory);

/* NULL if the node runs alone. */
static inline Team *
team_of(TeamScan *scan)
{
	return scan->team.shared ? &scan->team : NULL;
}

/* For the node's shutdown, after which the shared memory goes.  False if it ran alone. */
extern bool team_leave(TeamScan *scan);

/* Before any row is read.  False if the others have read them all, and go on without this one. */
extern bool team_join(Team *team);

/* How many processes run a plan that has so many workers: the leader may be one. */
extern int processes_with(int workers);

/* How many will probably join. */
extern int team_expected_size(const Team *team);

/*
 * The bytes of the member that is first to have proposed some.  None waits: each is asked for its
 * own unless those are there already.  It serves once in each run of the node.
 */
extern Span team_agree(Team *team, Span (*propose)(void *context), void *context);

/* Each call, by whichever member, gets the next number from 0. */
extern int team_draw(Team *team);

/* Waits for every member's bytes, and returns them by rank.  They last until the next exchange. */
extern Span *team_exchange(Team *team, Span own);

extern int64 team_sum(Team *team, int64 own);

/* A temporary file that others can open, once it is exported.  It goes with the shared memory. */
extern BufFile *team_create_file(Team *team, TeamFile *name);
extern void team_export_file(BufFile *file);
extern BufFile *team_open_file(const Team *team, TeamFile name);

#endif
