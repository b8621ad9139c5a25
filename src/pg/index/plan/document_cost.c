/*
 * document_cost.c
 *		Finds out how many rows' documents are read, and what reading one takes.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/index/exec/comparison.h"
#include "pg/index/exec/json_search.h"
#include "pg/index/exec/word_search.h"
#include "pg/index/plan/document_cost.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/json_keys.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/view.h"

/* In nanoseconds. */
#define PER_DERIVED_ROW 0.5 /* from postings */
#define PER_ROW_KEY 1.5     /* from the rows */
#define PER_ASSEMBLED_KEY 200.0
#define PER_PAGE_TURN 1000.0
#define PER_COPIED_BYTE 1.0
#define PER_FETCHED_ROW 60.0
#define DERIVED_BY_POSTINGS_MAX 255
#define PER_TESTED_ELEMENT 100.0

/* A search is tried on every so many'th row of the first zones of one segment. */
#define SAMPLE_STRIDE 17
#define SAMPLE_SPAN (2 * ZONE_ROWS)

/* Beside a plan that reads fewer rows, trying a search or counting a path's keys takes too long. */
#define ROWS_WORTH_A_TRIAL 2000
#define ROWS_WORTH_A_COUNT 100

typedef void KeysVisitor(void *context, const Columns *columns, Column *keys);

typedef struct Inspection
{
	Relation rel;
	int number;
	KeysVisitor *visit;
	void *context;
} Inspection;

typedef struct FieldCount
{
	const Field *field;
	double scalars;
	double others;
	double rows;
} FieldCount;

/* What a search of documents takes beside its postings. */
typedef struct Effort
{
	SearchSpec spec; /* its column is the index's */
	Datum argument;
	double checked;  /* the share of the rows that are in doubt */
	double elements; /* that are tested one by one, for each row */
} Effort;

/* For each column of a match, the share of the rows for which its value is read. */
typedef struct Shares
{
	const Match *match;
	double of[COLUMNS_MAX];
	double current;
	double elements; /* as in Effort */
} Shares;

/* The largest segment stands for all. */
static void
inspect_largest_segment(void *context)
{
	const Inspection *inspection = context;
	BitmapIndex *index = bitmap_index_of(inspection->rel);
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
		inspection->visit(inspection->context, &index->columns,
						  segment_column(&segment, inspection->number));
		page_stream_close(&pages);
	}
	view_close(&view);
}

static void
inspect(const IndexOptInfo *info, int number, KeysVisitor *visit, void *context)
{
	if (info->hypothetical)
		return;

	Relation rel = index_open(info->indexoid, NoLock);

	read_with_retries(inspect_largest_segment, &(Inspection){rel, number, visit, context});
	index_close(rel, NoLock);
}

static bool
is_search_of_column(IndexOptInfo *info, int column, Expr *condition)
{
	const ScalarArrayOpExpr *list = IsA(condition, ScalarArrayOpExpr) ? (void *) condition : NULL;

	if (!list && !IsA(condition, OpExpr))
		return false;

	List *sides = list ? list->args : ((OpExpr *) condition)->args;
	Oid operator_oid = list ? list->opno : ((OpExpr *) condition)->opno;

	return (match_index_to_operand(linitial(sides), column, info) &&
			op_in_opfamily(operator_oid, info->opfamily[column])) ||
		   (!list && match_index_to_operand(llast(sides), column, info) &&
			op_in_opfamily(get_commutator(operator_oid), info->opfamily[column]));
}

/* About how many rows a scan of the index finds.  A B-tree needs each column before the next. */
static double
rows_by_index(PlannerInfo *root, IndexOptInfo *info)
{
	List *searches = NIL;
	ListCell *cell;

	for (int column = 0; column < info->nkeycolumns; column++)
	{
		int earlier = list_length(searches);

		foreach (cell, info->indrestrictinfo)
			if (is_search_of_column(info, column, lfirst_node(RestrictInfo, cell)->clause))
				searches = lappend(searches, lfirst(cell));
		if (info->relam == BTREE_AM_OID && list_length(searches) == earlier)
			break;
	}
	return info->rel->tuples * clauselist_selectivity(root,
													  add_predicate_to_index_quals(info, searches),
													  (int) info->rel->relid, JOIN_INNER, NULL);
}

/* Is there a plan that reads fewer rows than these?  Its path may not have been made yet. */
static bool
has_quick_rival(PlannerInfo *root, const IndexOptInfo *info, double rows)
{
	ListCell *cell;

	foreach (cell, info->rel->indexlist)
	{
		IndexOptInfo *other = lfirst(cell);

		if ((other->amhasgettuple || other->relam == GIN_AM_OID) &&
			(!other->indpred || other->predOK) && rows_by_index(root, other) < rows)
			return true;
	}
	return info->rel->tuples < rows;
}

static void
count_keys(void *context, const Columns *columns, Column *keys)
{
	FieldCount *count = context;

	count->scalars = code_range_size(codes_at_path(keys, count->field->path, TAGS(JSON_SCALAR)));
	count->others = code_range_size(codes_at_path(keys, count->field->path, "")) - count->scalars;
	count->rows = keys->rows;
}

/* "elements" is how many keys make one value. */
static ColumnCensus
count_field(const Match *match, int column)
{
	int number = (uint8) match->plan.model.numbers[column];
	const IndexOptInfo *info = match->model->info;
	ColumnCensus census = leaf_census(match->model)->columns[number];
	FieldCount *count = &(FieldCount){.field = match->scope.fields[column]};
	double worth = count->field->path.size > 0 ? ROWS_WORTH_A_COUNT : ROWS_WORTH_A_TRIAL;

	/* At worst, a field has all the column's keys. */
	if (count->field->is_members || has_quick_rival(match->request.root, info, worth))
		return census;
	inspect(info, number, count_keys, count);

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

static Span
path_of(SearchSpec spec)
{
	return spec.field ? spec.field->path : (Span){(const uint8 *) "", 0};
}

static void
sample_candidates(void *context, const Columns *columns, Column *keys)
{
	Effort *effort = context;
	Word *sample = marks_none(keys->rows);

	for (uint32 row = 0; row < Min(keys->rows, SAMPLE_SPAN); row += SAMPLE_STRIDE)
		bit_set(sample, row);

	double size = marks_count(sample, keys->rows);

	search_narrow(search_prepare(columns, effort->spec, (NullableDatum){effort->argument, false}),
				  keys, true, sample);
	effort->checked = marks_count(sample, keys->rows) / size;
}

static void
count_elements(void *context, const Columns *columns, Column *keys)
{
	Effort *effort = context;

	effort->elements =
		json_elements_to_test(keys, path_of(effort->spec), effort->argument) / keys->rows;
}

/*
 * Statistics tell how many rows match, but not how many are candidates, so the index is asked; or
 * if there is a quick plan without it, all are taken for candidates.  An argument that is not yet
 * known is taken for one of the usual kind, which its keys answer.
 */
static Effort
effort_of_search(PlannerInfo *root, const IndexOptInfo *info, SearchSpec spec, Node *argument)
{
	const Const *value = (Const *) estimate_expression_value(root, argument);
	ColumnKind kind = info->opcintype[spec.column] == JSONBOID ? COLUMN_JSON : COLUMN_WORDS;
	Effort effort = {spec, 0, spec.kind <= SEARCH_GREATER && spec.kind != SEARCH_EQUAL, 0};
	KeysVisitor *question = NULL;

	if (!IsA(value, Const) || value->constisnull || effort.checked > 0)
		return effort;
	effort.argument = value->constvalue;
	if (search_only_narrows(kind, spec.kind) ||
		(spec.kind == SEARCH_MATCHES && (spec.any || !words_decide(effort.argument))))
		question = sample_candidates;
	else if (getBaseType(value->consttype) == JSONBOID &&
			 json_elements_to_test(NULL, path_of(spec), effort.argument) > 0)
		question = count_elements;
	if (question && has_quick_rival(root, info, ROWS_WORTH_A_TRIAL))
		effort.checked = 1;
	else if (question)
		inspect(info, spec.column, question, &effort);
	return effort;
}

Cost
cost_of_document_scan(PlannerInfo *root, const IndexPath *path, Selectivity *selectivity)
{
	const IndexOptInfo *info = path->indexinfo;
	Cost cost = 0;
	ListCell *cell;

	foreach (cell, path->indexclauses)
	{
		const IndexClause *clause = lfirst(cell);
		Oid type = info->opcintype[clause->indexcol];
		Node *condition = (Node *) linitial_node(RestrictInfo, clause->indexquals)->clause;
		const ScalarArrayOpExpr *list =
			IsA(condition, ScalarArrayOpExpr) ? (void *) condition : NULL;

		if (!type_is_document(type) || (!list && !IsA(condition, OpExpr)))
			continue;

		int strategy = get_op_opfamily_strategy(list ? list->opno : ((OpExpr *) condition)->opno,
												info->opfamily[clause->indexcol]);
		Effort effort = effort_of_search(root, info,
										 (SearchSpec){.column = clause->indexcol,
													  .kind = strategy,
													  .argument_type = InvalidOid,
													  .any = list != NULL},
										 lsecond(list ? list->args : ((OpExpr *) condition)->args));
		Selectivity own = clause_selectivity(root, (Node *) clause->rinfo, (int) info->rel->relid,
											 JOIN_INNER, NULL);

		if (effort.checked > own)
			*selectivity = fmin(own > 0 ? *selectivity / own * effort.checked : effort.checked, 1);
		cost += nanoseconds(effort.elements * info->tuples * PER_TESTED_ELEMENT);
	}
	return cost;
}

static void
add_search(Shares *shares, Comparison comparison)
{
	const Match *match = shares->match;
	int column = comparison.spec.column;

	if (!kind_is_document(match->scope.types.types[column].kind))
		return;
	comparison.spec.column = (uint8) match->plan.model.numbers[column];

	Effort effort = effort_of_search(match->request.root, match->model->info, comparison.spec,
									 comparison.argument);

	shares->of[column] += shares->current * effort.checked;
	shares->elements += effort.elements * fmin(shares->current * ELEMENTS_PER_TESTED_ROW, 1);
}

/* Candidates help with words anywhere.  For the rest they do only where true rows are asked for. */
static bool
add_shares(Node *node, void *context)
{
	Shares *shares = context;
	const Scope *scope = &shares->match->scope;
	Comparison comparison;

	if (!node)
		return false;
	if (recognize_comparison(scope, node, &comparison) ||
		(recognize_candidates(scope, node, &comparison) && comparison.spec.kind == SEARCH_MATCHES))
		add_search(shares, comparison);
	else if (!IsA(node, Var))
		return expression_tree_walker(node, add_shares, context);
	else if (input_is_document(scope, input_of(scope, node)))
		shares->of[input_of(scope, node)->plan.source] += shares->current;
	return false;
}

/* Pages cost as in a bitmap heap scan.  A row is fetched once for each column. */
static Cost
cost_of_fetching(const Match *match, List *columns, double rows, const Reading *reading)
{
	const RelOptInfo *rel = match->model->info->rel;
	double pages = Max(rel->pages, 1) * Max(reading->table_rows / Max(rel->tuples, 1), 1);
	double read = pages * -expm1(-rows / pages);
	QualCost expressions;

	cost_qual_eval_node(&expressions, (Node *) columns, match->request.root);
	return read * (random_page_cost - (random_page_cost - seq_page_cost) * sqrt(read / pages)) +
		   rows * (nanoseconds(PER_FETCHED_ROW * list_length(columns)) + expressions.per_tuple);
}

Cost
cost_of_table_columns(const Match *match, const Reading *reading)
{
	return cost_of_fetching(match, match->table_columns, reading->rows, reading);
}

static Cost
cost_of_deriving(const Match *match, int column, double rows, const Reading *reading)
{
	const ColumnCensus *field = census_of_field(match, column);
	const ColumnCensus *keys =
		&leaf_census(match->model)->columns[match->plan.model.numbers[column]];
	double by_rows = rows * keys->elements * PER_ROW_KEY;

	if (match->scope.fields[column]->is_members)
		return nanoseconds(by_rows);
	if (field->elements == 1)
		return nanoseconds(field->codes > DERIVED_BY_POSTINGS_MAX
							   ? by_rows
							   : fmin(by_rows, reading->table_rows * PER_DERIVED_ROW));

	/* A value's keys lie all over the dictionary, which is copied once that is less work. */
	double assembled = classes_met(field->codes, rows, reading->segments) * field->elements;
	double copying = reading->segments * keys->codes * keys->bytes * PER_COPIED_BYTE;

	return nanoseconds(2 * by_rows + assembled * PER_ASSEMBLED_KEY +
					   fmin(assembled * PER_PAGE_TURN, copying));
}

Cost
cost_of_documents(const Match *match, const Reading *reading)
{
	Shares shares = {.match = match, .of = {0}, .current = 1};
	bool has_documents = false;
	ListCell *cell;

	for (int i = 0; i < match->scope.input_count; i++)
		has_documents |= input_is_document(&match->scope, &match->scope.inputs[i]);
	if (!has_documents)
		return 0;
	foreach (cell, match->steps)
	{
		const MatchedStep *step = lfirst(cell);
		Comparison comparison;

		if (step->plan.kind == STEP_CONDITION &&
			recognize_candidates(&match->scope, linitial(step->expressions), &comparison))
			add_search(&shares, comparison);
		else
			add_shares((Node *) step->expressions, &shares);
		shares.current *= step->selectivity;
	}
	add_shares((Node *) match->outputs, &shares);

	Cost cost = nanoseconds(shares.elements * reading->table_rows * PER_TESTED_ELEMENT);

	for (int i = 0; i < match->plan.column_count; i++)
	{
		double rows = fmin(shares.of[i], 1) * reading->table_rows;
		Node *column = list_nth(match->model->columns, match->plan.model.numbers[i]);

		if (rows > 0)
			cost += match->scope.fields[i]
						? cost_of_deriving(match, i, rows, reading)
						: cost_of_fetching(match, list_make1(column), rows, reading);
	}
	return cost;
}
