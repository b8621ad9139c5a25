/*
 * buckets.c
 *		Finds the edges of buckets by bisection.
 */
#include "index/buckets.h"

#include "index/batch.h"

typedef struct Search
{
	Buckets *buckets;
	CodesAlike *alike;
	void *context;
	uint32_t budget;
	Column *column;
	const Word *marks;
	Word *present; /* the marked rows' codes, once they are needed */
} Search;

static void
add_edge(Buckets *buckets, uint32_t code)
{
	MAKE_ROOM(buckets->edges, buckets->room, (size_t) buckets->count + 2);
	buckets->edges[buckets->count++] = code;
	buckets->edges[buckets->count] = UINT32_MAX;
}

/* A code of a marked row, near the middle between two others; "last" if there is none. */
static uint32_t
marked_middle(Search *search, uint32_t first, uint32_t last)
{
	if (!search->present)
		search->present = marked_codes(search->column, search->marks);

	uint32_t middle = last;

	for (uint32_t step = last - first; middle >= last && step > 1;)
	{
		step /= 2;
		middle = marks_next(search->present, first + step, last);
	}
	return LESSER(middle, last);
}

/* Adds the edges after "first", up to "last"; false if the budget ran out. */
static bool
find_edges(Search *search, uint32_t first, uint32_t last)
{
	if (first == last)
		return true;
	if (search->budget-- == 0)
		return false;
	host_check_cancel();

	Likeness likeness = search->alike(search->context, first, last);

	if (likeness == CODES_ALIKE)
		return true;

	uint32_t middle = likeness == CODES_UNSAFE ? marked_middle(search, first, last)
											   : first + (last - first + 1) / 2;

	if (middle < last)
		return find_edges(search, first, middle) && find_edges(search, middle, last);

	/* Any codes in between get a bucket that has no marked row, so none stands for another. */
	if (first + 1 < last)
		add_edge(search->buckets, first + 1);
	add_edge(search->buckets, last);
	return true;
}

static void
make_guesses(Buckets *buckets, uint32_t code_width)
{
	uint32_t bits = LESSER(code_width, BUCKET_GUESS_BITS);

	buckets->shift = code_width - bits;
	buckets->guesses = host_alloc(sizeof(uint32_t) << bits);
	for (uint32_t top = 0, bucket = 0; top < UINT32_C(1) << bits; top++)
	{
		while (top << buckets->shift >= buckets->edges[bucket + 1])
			bucket++;
		buckets->guesses[top] = bucket;
	}
}

Buckets *
buckets_find(Column *column, const Word *marks, CodesAlike *alike, void *context, uint32_t budget)
{
	Buckets *buckets = alloc_zeroed(sizeof(Buckets));
	Search search = {buckets, alike, context, budget, column, marks, NULL};

	add_edge(buckets, 0);
	if (marked_code_bounds(column, marks, &buckets->least, &buckets->greatest))
	{
		if (!find_edges(&search, buckets->least, buckets->greatest))
			return NULL;
		if (column->stored.has_null)
			add_edge(buckets, column->stored.value_count);
	}
	else
		buckets->greatest = buckets->least;
	make_guesses(buckets, column->codes.width);
	return buckets;
}
