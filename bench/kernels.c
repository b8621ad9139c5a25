/*
 * kernels.c
 *		Times the set core against CRoaring, in memory, on one collection of sets.
 *
 *	kernels LIBRARY [LEVEL] < COLLECTION
 *
 * LIBRARY is CRoaring's shared library; it is loaded at run time, so building needs none of its
 * files.  COLLECTION has a line for each set: a number, a tab, and an array literal.  For each job
 * the output has a line with its name, our milliseconds and CRoaring's.  The two take turns, each
 * figure is a median, and both sides allocate and free every result.  Our results are in their most
 * compact form; CRoaring's are left as they come, though its inputs are run-optimized.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bits/simd.h"
#include "core/builder.h"

#define SETS_MAX 1024
#define TURNS 5

/* Each set is paired with this many that follow it: too many pairs to predict by heart. */
#define PARTNERS 10

/* A turn repeats its job for this long, which is a million ticks of the clock or more. */
#define TURN_MS 30

typedef struct Roaring Roaring;

static struct
{
	Roaring *(*of_ptr)(size_t, const uint32_t *);
	bool (*run_optimize)(Roaring *);
	size_t (*shrink_to_fit)(Roaring *);
	Roaring *(*and)(const Roaring *, const Roaring *);
	Roaring *(* or)(const Roaring *, const Roaring *);
	Roaring *(*or_many)(size_t, Roaring **);
	uint64_t (*and_cardinality)(const Roaring *, const Roaring *);
	uint64_t (*get_cardinality)(const Roaring *);
	void (*to_uint32_array)(const Roaring *, uint32_t *);
	void (*free)(const Roaring *);
} roaring;

typedef enum Job
{
	JOB_AND,
	JOB_OR,
	JOB_AND_COUNT,
	JOB_UNION,
	JOBS
} Job;

static const char *const job_names[JOBS] = {"and", "or", "and-count", "union"};

static Set *our_sets[SETS_MAX];
static Roaring *their_sets[SETS_MAX];
static size_t set_count;
static uint16_t partners[SETS_MAX * PARTNERS];

static void *
find_function(void *library, const char *name)
{
	void *function = dlsym(library, name);

	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

#define LOAD(name) (*(void **) &roaring.name = find_function(library, "roaring_bitmap_" #name))

static void
load_roaring(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	LOAD(of_ptr);
	LOAD(run_optimize);
	LOAD(shrink_to_fit);
	LOAD(and);
	LOAD(or);
	LOAD(or_many);
	LOAD(and_cardinality);
	LOAD(get_cardinality);
	LOAD(to_uint32_array);
	LOAD(free);
}

static Blob
set_from_members(const uint32_t *members, size_t count)
{
	int64_t *ids = host_alloc(count * sizeof(int64_t));

	for (size_t i = 0; i < count; i++)
		ids[i] = members[i];

	Blob set = set_from_ids(ids, count);

	host_free(ids);
	return set;
}

static void
read_collection(void)
{
	char *line = NULL;
	size_t room = 0;

	for (; getline(&line, &room, stdin) > 0; set_count++)
	{
		uint32_t *members = host_alloc(room * sizeof(uint32_t));
		char *at = strchr(line, '{');
		size_t count = 0;

		if (!at || set_count == SETS_MAX)
			errx(1, "line %zu: expected at most %d array literals", set_count + 1, SETS_MAX);
		while ((*at == '{' || *at == ',') && at[1] != '}')
			members[count++] = (uint32_t) strtoul(at + 1, &at, 10);
		their_sets[set_count] = roaring.of_ptr(count, members);
		roaring.run_optimize(their_sets[set_count]);
		roaring.shrink_to_fit(their_sets[set_count]);
		our_sets[set_count] =
			set_of_value(host_alloc(sizeof(Set)), set_from_members(members, count));
		host_free(members);
	}
	free(line);
	if (set_count < 2)
		errx(1, "the collection has fewer than two sets");
	for (size_t step = 0; step < set_count * PARTNERS; step++)
		partners[step] = (step / PARTNERS + 1 + step % PARTNERS) % set_count;
}

/* What a step of a job gives: a count, or else a set. */
typedef struct Answer
{
	uint64_t count;
	Blob ours;
	Roaring *theirs;
} Answer;

static size_t
step_count(Job job)
{
	return job == JOB_UNION ? 1 : set_count * PARTNERS;
}

ALWAYS_INLINE Answer
run_step(Job job, bool ours, size_t step)
{
	size_t i = step / PARTNERS;
	size_t j = partners[step];
	SetBuilder builder;

	if (!ours)
	{
		if (job == JOB_AND_COUNT)
			return (Answer){.count = roaring.and_cardinality(their_sets[i], their_sets[j])};
		if (job == JOB_UNION)
			return (Answer){.theirs = roaring.or_many(set_count, their_sets)};
		return (Answer){
			.theirs = (job == JOB_AND ? roaring.and : roaring.or)(their_sets[i], their_sets[j])};
	}
	if (job == JOB_UNION)
	{
		builder_start(&builder, BIT_OR);
		for (size_t n = 0; n < set_count; n++)
			builder_add_set(&builder, our_sets[n]);
		return (Answer){.ours = builder_finish(&builder)};
	}
	if (job == JOB_AND_COUNT)
		return (Answer){.count = (uint64_t) set_count_combined(BIT_AND, our_sets[i], our_sets[j])};
	return (Answer){.ours =
						set_combine(job == JOB_AND ? BIT_AND : BIT_OR, our_sets[i], our_sets[j])};
}

ALWAYS_INLINE void
free_answer(Answer answer)
{
	if (answer.ours.bytes)
		value_free(answer.ours);
	if (answer.theirs)
		roaring.free(answer.theirs);
}

/* Our bytes depend on the members alone, so equal bytes mean equal sets. */
static bool
same_members(Blob ours, const Roaring *theirs)
{
	size_t count = roaring.get_cardinality(theirs);
	uint32_t *members = host_alloc(count * sizeof(uint32_t));

	roaring.to_uint32_array(theirs, members);

	Blob rebuilt = set_from_members(members, count);
	bool same = rebuilt.size == ours.size && memcmp(rebuilt.bytes, ours.bytes, ours.size) == 0;

	value_free(rebuilt);
	host_free(members);
	return same;
}

static void
check_answers(Job job)
{
	for (size_t step = 0; step < step_count(job); step++)
	{
		Answer ours = run_step(job, true, step);
		Answer theirs = run_step(job, false, step);

		if (job == JOB_AND_COUNT ? ours.count != theirs.count
								 : !same_members(ours.ours, theirs.theirs))
			errx(1, "%s: the answers differ at step %zu", job_names[job], step);
		free_answer(ours);
		free_answer(theirs);
	}
}

static double
clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static double
time_turn(Job job, bool ours)
{
	double start = clock_ms();

	for (int passes = 1;; passes++)
	{
		for (size_t step = 0; step < step_count(job); step++)
			free_answer(run_step(job, ours, step));

		double elapsed = clock_ms() - start;

		if (elapsed >= TURN_MS)
			return elapsed / passes;
	}
}

static int
compare_times(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

static double
median(double *times)
{
	qsort(times, TURNS, sizeof(double), compare_times);
	return times[TURNS / 2];
}

static SimdLevel
level_named(const char *name)
{
	for (SimdLevel level = SIMD_PORTABLE; level < SIMD_LEVELS; level++)
		if (strcmp(name, simd_name(level)) == 0 && simd_supported(level))
			return level;
	errx(1, "this processor has no level \"%s\"", name);
}

int
main(int argc, char **argv)
{
	if (argc < 2 || argc > 3)
		errx(2, "usage: kernels LIBRARY [LEVEL] < COLLECTION");
	load_roaring(argv[1]);
	simd_use(argc == 3 ? level_named(argv[2]) : simd_best());
	read_collection();
	for (Job job = JOB_AND; job < JOBS; job++)
	{
		double ours[TURNS];
		double theirs[TURNS];

		check_answers(job);
		for (int turn = 0; turn < TURNS; turn++)
		{
			ours[turn] = time_turn(job, true);
			theirs[turn] = time_turn(job, false);
		}
		printf("%s %g %g\n", job_names[job], median(ours), median(theirs));
	}
	return 0;
}
