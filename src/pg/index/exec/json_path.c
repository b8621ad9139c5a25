/*
 * json_path.c
 *		Narrows by the names, filters and equalities of a jsonpath, and passes over all else.
 *
 * An item that a path has reached by some names is the value at those names, or an element of that,
 * or lies inside an element of an array on the way.  Keys do not show the inside of elements, so a
 * row with such an array is always kept.  That holds in both modes: strict only finds less.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/jsonpath.h"

#include "pg/index/exec/json_path.h"

typedef struct PathSearch
{
	JsonCursor *at; /* at "@" */
	int root;       /* the length of the path to "$" */
} PathSearch;

static void keep_true(const PathSearch *search, JsonPathItem *predicate, Word *marks);

static void
gather_unseen_elements(const PathSearch *search)
{
	JsonCursor *at = search->at;
	Span path = span_of_buffer(&at->path);

	for (uint32 end = search->root;; end += key_name_size(path, end))
	{
		cursor_gather(
			at, codes_at_path(at->keys, (Span){path.bytes, end}, TAGS(JSON_ARRAY, JSON_CONTAINER)));
		if (end == path.size)
			break;
	}
}

static bool
read_scalar(JsonPathItem *item, JsonbValue *scalar)
{
	switch (item->type)
	{
		case jpiNull:
			*scalar = (JsonbValue){.type = jbvNull};
			break;
		case jpiBool:
			*scalar = (JsonbValue){.type = jbvBool, .val.boolean = jspGetBool(item)};
			break;
		case jpiNumeric:
			*scalar = (JsonbValue){.type = jbvNumeric, .val.numeric = jspGetNumeric(item)};
			break;
		case jpiString:
			scalar->type = jbvString;
			scalar->val.string.val = jspGetString(item, &scalar->val.string.len);
			break;
		default:
			return false;
	}
	return !jspHasNext(item);
}

/* Moves the cursor along the steps after "item", and applies filters.  False if it stops short. */
static bool
follow_steps(const PathSearch *search, JsonPathItem item, Word *marks)
{
	JsonPathItem next;
	JsonPathItem filter;
	int32 length;

	for (; jspGetNext(&item, &next); item = next)
		if (next.type == jpiKey)
		{
			const char *name = jspGetString(&next, &length);

			key_add_name(&search->at->path, name, length);
		}
		else if (next.type == jpiFilter)
		{
			jspGetArg(&next, &filter);
			keep_true(search, &filter, marks);
		}
		else if (next.type != jpiAnyArray && next.type != jpiIndexArray)
			return false;
	return true;
}

/*
 * Keeps the rows in which the expression may give an item; one equal to "scalar", if there is one.
 * No step makes an item out of none, so what is known before an unknown step still holds.
 */
static void
keep_finding(const PathSearch *outer, JsonPathItem *start, const JsonbValue *scalar, Word *marks)
{
	if (start->type != jpiRoot && start->type != jpiCurrent)
		return;

	Span path = span_of_buffer(&outer->at->path);
	JsonCursor at =
		cursor_at(outer->at->keys,
				  (Span){path.bytes, start->type == jpiRoot ? (uint32) outer->root : path.size});
	PathSearch search = {&at, outer->root};

	if (follow_steps(&search, *start, marks) && scalar)
	{
		cursor_gather(&at, cursor_equal_codes(&at, JSON_SCALAR, scalar));
		cursor_gather(&at, cursor_equal_codes(&at, JSON_ARRAY, scalar));
	}
	else if (at.path.len > 0)
		cursor_gather(&at, cursor_codes(&at, ""));
	else
		return;
	gather_unseen_elements(&search);
	cursor_keep_gathered(&at, marks);
}

/* Adds to "met" the marked rows that any alternative keeps.  Any number take the same memory. */
static void
add_alternatives(const PathSearch *search, JsonPathItem *predicate, const Word *marks, Word *met)
{
	uint32 rows = search->at->keys->rows;
	JsonPathItem side;

	check_stack_depth();
	if (predicate->type == jpiOr && !jspHasNext(predicate))
	{
		jspGetLeftArg(predicate, &side);
		add_alternatives(search, &side, marks, met);
		jspGetRightArg(predicate, &side);
		add_alternatives(search, &side, marks, met);
		return;
	}

	Word *own = marks_copy(marks, rows);

	keep_true(search, predicate, own);
	marks_apply(BIT_OR, met, own, rows);
	pfree(own);
}

static void
keep_true(const PathSearch *search, JsonPathItem *predicate, Word *marks)
{
	uint32 rows = search->at->keys->rows;
	JsonPathItem sides[2];
	JsonbValue scalar;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (jspHasNext(predicate) || !marks_any(marks, rows))
		return;
	if (predicate->type == jpiExists)
	{
		jspGetArg(predicate, &sides[0]);
		keep_finding(search, &sides[0], NULL, marks);
	}
	if (predicate->type == jpiOr)
	{
		Word *met = marks_none(rows);

		add_alternatives(search, predicate, marks, met);
		marks_apply(BIT_AND, marks, met, rows);
		pfree(met);
	}
	if (predicate->type != jpiAnd && predicate->type != jpiEqual)
		return;
	jspGetLeftArg(predicate, &sides[0]);
	jspGetRightArg(predicate, &sides[1]);
	for (int i = 0; i < 2; i++)
		if (predicate->type == jpiAnd)
			keep_true(search, &sides[i], marks);
		else if (read_scalar(&sides[!i], &scalar))
			keep_finding(search, &sides[i], &scalar, marks);
}

void
narrow_by_json_path(JsonCursor *at, Datum path, bool is_predicate, Word *marks)
{
	PathSearch search = {at, at->path.len};
	JsonPathItem top;

	jspInit(&top, DatumGetJsonPathP(path));
	if (is_predicate)
		keep_true(&search, &top, marks);
	else
		keep_finding(&search, &top, NULL, marks);
}
