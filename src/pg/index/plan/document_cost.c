/*
 * document_cost.c
 *		Finds out how many rows' documents are read, and what reading one takes.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "pg/index/exec/comparison.h"
#include "pg/index/exec/word_search.h"
#include "pg/index/plan/document_cost.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/json_keys.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/view.h"

/* In nanoseconds. */
#define PER_DERIVED_ROW 0.5 /* from postings */
#define PER_ROW_KEY 1.5     /* from the rows */
#define PER_ASSEMBLED_KEY 120.0
#define PER_FETCHED_ROW 60.0
#define DERIVED_BY_POSTINGS_MAX 255

/* A phrase or a path has so many times as many candidates as matches. */
#define CANDIDATES_PER_MATCH 3

typedef struct FieldCount
{
	Relation rel;
	int number;
	const Field *field;
	double scalars;
	double others;
	double rows;
} FieldCount;

/* For each column of a match, the share of the rows for which its value is read. */
typedef struct Shares
{
	const Match *match;
	double of[COLUMNS_MAX];
	double current;
} Shares;

/* The largest segment stands for all. */
static void
count_keys(void *context)
{
	FieldCount *count = context;
	BitmapIndex *index = bitmap_index_of(count->rel);
	const SegmentEntry *largest = NULL;
	PageStream pages;
	Segment segment;
	IndexView view;

	view_open_quietly(&view, index);
	for (size_t i = 0; i < view.directory.segment_count; i++)
		if (!largest || view.directory.segments[i].rows > largest->rows)
			largest = &view.directory.segments[i];
	if (largest)
	{
		page_stream_open(&pages, index, &largest->body);
		segment_open(&segment, &pages.stream, index->columns.shapes, index->columns.count);

		Column *keys = segment_column(&segment, count->number);
		CodeRange all = codes_at_path(keys, count->field->path, "");
		CodeRange scalars = codes_at_path(keys, count->field->path, TAGS(JSON_SCALAR));

		count->scalars = scalars.end - scalars.first;
		count->others = all.end - all.first - count->scalars;
		count->rows = segment.rows;
		page_stream_close(&pages);
	}
	view_close(&view);
}

/* "elements" is how many keys make one value. */
static ColumnCensus
count_field(const Match *match, int column)
{
	int number = match->plan.model.numbers[column];
	const IndexOptInfo *info = match->model->info;
	ColumnCensus census = leaf_census(match->model)->columns[number];
	FieldCount *count = &(FieldCount){NULL, number, match->scope.fields[column]};

	if (count->field->is_members)
		return census;
	count->rel = index_open(info->indexoid, NoLock);
	read_with_retries(count_keys, count);
	index_close(count->rel, NoLock);

	double keys = census.codes;

	census.codes = 1 + count->scalars;
	if (count->others == 0)
	{
		census.elements = 1;
		return census;
	}

	/* There are no more objects or arrays than documents, nor many more than they have keys. */
	double documents = estimate_num_groups(
		match->request.root, list_make1(list_nth_node(TargetEntry, info->indextlist, number)->expr),
		Max(info->tuples, 1), NULL, NULL);

	census.codes += fmin(fmin(fmax(documents, count->others / census.elements), count->rows),
						 count->others * count->others);
	census.elements = fmax(census.elements * fmin(count->others / keys, 1), 2);
	census.bytes *= census.elements;
	return census;
}

const ColumnCensus *
census_of_field(const Match *match, int column)
{
	ColumnCensus *census = &match->field_censuses[column];

	if (census->codes == 0)
		*census = count_field(match, column);
	return census;
}

static double
share_of_candidates(const Match *match, Node *condition, const Comparison *comparison)
{
	PlannerInfo *root = match->request.root;
	Const *query = (Const *) estimate_expression_value(root, comparison->argument);

	if (comparison->spec.kind == SEARCH_MATCHES && !comparison->spec.any && IsA(query, Const) &&
		(query->constisnull || words_decide(query->constvalue)))
		return 0;
	return fmin(1, CANDIDATES_PER_MATCH *
					   clause_selectivity(root,
										  linitial(in_terms_of_query(match, list_make1(condition))),
										  0, JOIN_INNER, NULL));
}

static bool
add_shares(Node *node, void *context)
{
	Shares *shares = context;
	const Scope *scope = &shares->match->scope;
	Comparison comparison;

	if (!node || (!IsA(node, List) && recognize_comparison(scope, node, &comparison)))
		return false;
	if (!IsA(node, List) && recognize_candidates(scope, node, &comparison))
		shares->of[comparison.spec.column] +=
			shares->current * share_of_candidates(shares->match, node, &comparison);
	else if (!IsA(node, Var))
		return expression_tree_walker(node, add_shares, context);
	else if (input_is_document(scope, input_of(scope, node)))
		shares->of[input_of(scope, node)->plan.source] += shares->current;
	return false;
}

/* Pages cost as in a bitmap heap scan, and an indexed expression is worked out again. */
static Cost
cost_of_fetching(const Match *match, int column, double rows, const Reading *reading)
{
	const RelOptInfo *rel = match->model->info->rel;
	double pages = Max(rel->pages, 1) * Max(reading->table_rows / Max(rel->tuples, 1), 1);
	double read = pages * -expm1(-rows / pages);
	QualCost expression;

	cost_qual_eval_node(&expression,
						list_nth(match->model->columns, match->plan.model.numbers[column]),
						match->request.root);
	return read * (random_page_cost - (random_page_cost - seq_page_cost) * sqrt(read / pages)) +
		   rows * (nanoseconds(PER_FETCHED_ROW) + expression.per_tuple);
}

static Cost
cost_of_deriving(const Match *match, int column, double rows, const Reading *reading)
{
	const ColumnCensus *field = census_of_field(match, column);
	double keys = leaf_census(match->model)->columns[match->plan.model.numbers[column]].elements;
	double by_rows = rows * keys * PER_ROW_KEY;

	if (match->scope.fields[column]->is_members)
		return nanoseconds(by_rows);
	if (field->elements > 1)
		return nanoseconds(2 * by_rows + classes_met(field->codes, rows, reading->segments) *
											 field->elements * PER_ASSEMBLED_KEY);
	return nanoseconds(field->codes > DERIVED_BY_POSTINGS_MAX
						   ? by_rows
						   : fmin(by_rows, reading->table_rows * PER_DERIVED_ROW));
}

Cost
cost_of_documents(const Match *match, const Reading *reading)
{
	Shares shares = {match, {0}, 1};
	bool has_documents = false;
	Cost cost = 0;
	ListCell *cell;

	for (int i = 0; i < match->scope.input_count; i++)
		has_documents |= input_is_document(&match->scope, &match->scope.inputs[i]);
	if (!has_documents)
		return 0;
	foreach (cell, match->steps)
	{
		const MatchedStep *step = lfirst(cell);

		add_shares((Node *) step->expressions, &shares);
		shares.current *= step->selectivity;
	}
	add_shares((Node *) match->outputs, &shares);
	for (int i = 0; i < match->plan.column_count; i++)
	{
		double rows = fmin(shares.of[i], 1) * reading->table_rows;

		if (rows > 0)
			cost += match->scope.fields[i] ? cost_of_deriving(match, i, rows, reading)
										   : cost_of_fetching(match, i, rows, reading);
	}
	return cost;
}
