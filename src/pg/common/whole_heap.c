/*
 * whole_heap.c
 *		Says whether a custom scan may read a table's heap and indexes by itself.
 *
 * Another extension may keep some of a table's rows elsewhere, as TimescaleDB does with compressed
 * chunks, and replace the table's paths with its own.  If its hook runs after ours, our paths go
 * with the rest.  If it has run already, only its paths tell of it, so we stand back from a
 * relation that has any path which we do not know.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "pg/common/whole_heap.h"

/* The name of each of this extension's nodes begins with "Bitmap". */
static bool
is_ours(const CustomPath *path)
{
	return strncmp(path->methods->CustomName, "Bitmap", strlen("Bitmap")) == 0;
}

/* By the time of the upper hooks, the server has put other nodes on top of the scans. */
static bool
reads_heap(const Path *path)
{
	switch (nodeTag(path))
	{
		case T_Path:
			return path->pathtype == T_SeqScan;
		case T_IndexPath:
		case T_BitmapHeapPath:
		case T_TidPath:
		case T_TidRangePath:
			return true;
		case T_CustomPath:
			return is_ours((const CustomPath *) path);
		case T_ProjectionPath:
			return reads_heap(((const ProjectionPath *) path)->subpath);
		case T_ProjectSetPath:
			return reads_heap(((const ProjectSetPath *) path)->subpath);
		case T_SortPath:
		case T_IncrementalSortPath:
			return reads_heap(((const SortPath *) path)->subpath);
		case T_WindowAggPath:
			return reads_heap(((const WindowAggPath *) path)->subpath);
		case T_LimitPath:
			return reads_heap(((const LimitPath *) path)->subpath);
		case T_GatherPath:
			return reads_heap(((const GatherPath *) path)->subpath);
		case T_GatherMergePath:
			return reads_heap(((const GatherMergePath *) path)->subpath);
		default:
			return false;
	}
}

static bool
all_read_heap(List *paths)
{
	ListCell *cell;

	foreach (cell, paths)
		if (!reads_heap(lfirst(cell)))
			return false;
	return true;
}

/*
 * The paths of a query's only table go on to its final relation as they are, where add_path() may
 * free them.  From then on, only that relation's lists are safe to read.
 */
static const RelOptInfo *
owner_of_paths(const PlannerInfo *root, const RelOptInfo *rel)
{
	List *final = root->upper_rels[UPPERREL_FINAL];

	return final && ((RelOptInfo *) linitial(final))->pathlist &&
				   bms_equal(rel->relids, root->all_baserels)
			   ? linitial(final)
			   : rel;
}

bool
heap_is_whole_table(PlannerInfo *root, const RelOptInfo *rel)
{
	if (!IS_SIMPLE_REL(rel) || rel->rtekind != RTE_RELATION)
		return false;

	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	const RelOptInfo *owner = owner_of_paths(root, rel);

	if (entry->inh || entry->tablesample || owner->pathlist == NIL ||
		!all_read_heap(owner->pathlist) || !all_read_heap(owner->partial_pathlist))
		return false;

	Relation table = table_open(entry->relid, NoLock);
	bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine();

	table_close(table, NoLock);
	return is_heap;
}
