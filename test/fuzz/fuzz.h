/*
 * fuzz.h
 *		What a fuzz target provides, and what it may use.
 *
 * A target is a fuzz_NAME.c that covers a family of parsers, or one type's stored bytes.  frame.c
 * joins it to libFuzzer, and the host is that of the property tests.
 */
#ifndef BITMAP_TEST_FUZZ_H
#define BITMAP_TEST_FUZZ_H

#include "bsi/bsi.h"
#include "filter/bloom.h"
#include "set_model.h"

/* The two parts of an input.  Each ends where its allocation does, and neither is aligned. */
typedef struct Input
{
	unsigned variant; /* below fuzz_variants: which parser of the family */
	Blob first;
	Blob second; /* the other operand, if the target takes one */
} Input;

extern const unsigned fuzz_variants;

/* Fills in the parts of a random valid input. */
extern void fuzz_seed(Input *input);

/* Whether the input was accepted.  The only error that it may raise is FAULT_LIMIT. */
extern bool fuzz_run(const Input *input);

/* frame.c.  Unlike CHECK(), this aborts, so it cannot pass for an error that damage may cause. */
#define REQUIRE(condition) ((condition) ? (void) 0 : broken(#condition, __FILE__, __LINE__))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ANY_OF(array) ((array)[random_below(COUNT_OF(array))])

extern _Noreturn void broken(const char *condition, const char *file, int line);

/* Checks that a parser's error is fit to report.  Returns false. */
extern bool refused(const Fault *fault);

extern bool same_bytes(Blob a, Blob b);

/* The bytes up to the first zero, terminated, with no room behind them. */
extern char *text_of(Blob value);
extern Blob value_of_text(const char *text);

/* Whole or sliced, at random. */
extern Source *source_somehow(Blob value);

/* Work on stored bytes that nothing has validated. */
typedef void Operation(Source *a, Source *b);

/* Tries each on both parts, in both orders.  False if all of them raised an error. */
extern bool attempt_each(Operation *const *operations, size_t count, const Input *input);

/* Past this many members a check that visits each would slow the search more than it helps. */
#define VISITED_MAX 150000

/*
 * sets.c, bsis.c and filters.c.  The seeds are valid and of every shape.  The exercises take what
 * a parser accepted, use it and send it round through its other forms.
 */
extern Members seed_members(void);
extern void seed_sets(Input *input);
extern void exercise_set(Blob value, Blob other);

extern Blob seed_bsi(Members members, bool is_wide);
extern void seed_bsis(Input *input, bool is_wide);
extern void exercise_bsi(Blob value, Blob other);

extern void seed_blooms(Input *input, BloomLayout layout);
extern void seed_cuckoos(Input *input);
extern void seed_gatherers(Input *input, ValueTag type);
extern void exercise_bloom(Blob value, Blob other);
extern void exercise_cuckoo(Blob value);

/* Filters in seeds hold integers from 0 up, so these keys are a mix of old and new ones. */
#define KEYS_TRIED 40

extern const Key *some_keys(void);

#endif
