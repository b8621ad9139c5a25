/*
 * scan_explain.h
 *		What the custom scans need for EXPLAIN.
 */
#ifndef BITMAP_PG_SCAN_EXPLAIN_H
#define BITMAP_PG_SCAN_EXPLAIN_H

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "utils/ruleutils.h"

/* Shows an expression of the node's plan, or a list of them. */
static inline void
explain_expression(const char *label, Node *expression, const CustomScanState *node,
				   List *ancestors, ExplainState *explain)
{
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
	bool qualify = explain->verbose || list_length(explain->rtable) > 1;

	ExplainPropertyText(label, deparse_expression(expression, context, qualify, false), explain);
}

#endif
