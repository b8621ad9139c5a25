/*
 * pipeline.h
 *		The work of a BitmapRows node: from segments, through conditions and joins, to items.
 *
 * Steps run in the planner's order.  While each row gives at most one item, a step clears the marks
 * of rows, a whole segment at a time.  Those at the start that are blind come even before the check
 * of visibility, which then has fewer rows to look at.  From the first step that can give several
 * items for a row, an unnest or a join with repeated keys, the rest work on batches of items.
 *
 * A node above can take segments and items straight from the pipeline, with no tuple in between.
 */
#ifndef BITMAP_PG_PIPELINE_H
#define BITMAP_PG_PIPELINE_H

#include "pg/index/exec/join.h"
#include "pg/index/exec/source.h"

typedef struct Step
{
	StepKind kind;
	List *expressions;
	Term *condition;
	LookupJoin *join;
	PlanState *child; /* that gives the join's entries */
	struct Pipeline *child_pipeline;
	List *child_terms;
	bool is_filled;
} Step;

typedef struct Pipeline
{
	Scope scope;
	RowsPlan plan;
	RowSource source;
	Step *steps;
	int unnest; /* the column, or NO_COLUMN */

	/* These depend on the entries that the joins hold. */
	int blind_steps;
	int row_steps;

	/*
	 * Set by a sink that wants few of the rows.  While the pipeline gives rows, it then takes only
	 * its blind steps, and the sink calls pipeline_check_rows() on the rows that it picks.
	 */
	bool defers_checks;

	/* If set, it rules out more rows after the blind steps, and must be blind itself. */
	void (*restriction)(void *context, Word *marks);
	void *restriction_context;

	int owing_step; /* the join that is giving its entries, or -1 */
	bool is_done;
	double items_given;
} Pipeline;

/* The pipeline of a child, if it is a BitmapRows node; otherwise NULL. */
typedef Pipeline *PipelineOfNode(PlanState *node);

/* What takes a whole run.  On a standby, a run may have to start again. */
typedef struct Sink
{
	void (*start)(void *context);
	void (*add_segment)(void *context, Word *marks);
	void *context;
} Sink;

/* The node's children have been initialized. */
extern void pipeline_init(Pipeline *pipeline, CustomScanState *node, PipelineOfNode *pipeline_of);
extern void pipeline_end(Pipeline *pipeline);

/* For a rescan.  A join is filled again only if a parameter of its plan has changed. */
extern void pipeline_stop(Pipeline *pipeline);

/* The expression at a position of the node's target list. */
extern Node *pipeline_output(const Pipeline *pipeline, int position);

/*
 * Runs it in place of ExecProcNode() on its node.  A sink that has seen enough may set "is_done";
 * the segment then stays open until the next run, or a source_reset().
 */
extern void pipeline_run(Pipeline *pipeline, Sink sink);

/* The parts of that, for a caller that takes one segment at a time. */
extern void pipeline_start(Pipeline *pipeline);
extern Word *pipeline_next_segment(Pipeline *pipeline);

/* Are the items of the segment at hand just its marked rows? */
extern bool pipeline_gives_rows(const Pipeline *pipeline);

/* Keeps the rows that are visible and pass the steps that are not blind; false if none do. */
extern bool pipeline_check_rows(Pipeline *pipeline, Word *marks);

/* What the steps that work on items need of them. */
extern Needs pipeline_item_needs(const Pipeline *pipeline);

/* Takes items of the marked rows, unnested if the pipeline is, through the remaining steps. */
extern void pipeline_push(Pipeline *pipeline, Items *items, ItemsVisitor *visit, void *context);

/* The same for all the marked rows. */
extern void pipeline_push_rows(Pipeline *pipeline, const Word *marks, ItemsVisitor *visit,
							   void *context);

#endif
