/*
 * host.h
 *		What the code outside src/pg needs from the program it runs in.
 *
 * PostgreSQL implements this in pg/runtime/host.c; the property tests and fuzzers have a host of
 * their own.  Any function here may leave by longjmp.  The host then reclaims every allocation, so
 * callers need no clean-up on the way out.
 */
#ifndef BITMAP_HOST_H
#define BITMAP_HOST_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "stored values are little-endian and are read in place"
#endif
#if __SIZEOF_POINTER__ < 8
#error "bitmap needs a 64-bit machine: sizes and sums would not fit a 32-bit one's integers"
#endif

typedef enum FaultKind
{
	FAULT_TEXT,      /* 22P02: malformed text */
	FAULT_BYTES,     /* 22P03: malformed bytes */
	FAULT_RANGE,     /* 22003: a number out of range */
	FAULT_NULL,      /* 22004: a NULL element */
	FAULT_PARAMETER, /* 22023: a bad parameter */
	FAULT_LIMIT,     /* 54000: over a limit */
	FAULT_DAMAGED,   /* XX001: stored bytes that no input function would have let in */
	FAULT_INDEX      /* XX002: the same in an index, which can be built again */
} FaultKind;

/* An error as a value, which parsers and validators return instead of raising. */
typedef struct Fault
{
	FaultKind kind;
	char message[320];
	char hint[200]; /* empty if there is none */
} Fault;

typedef struct Source Source;

/* Fetches a range that lies within the source.  The result lives as long as the source. */
typedef const uint8_t *SourceRead(Source *source, size_t offset, size_t length);

/*
 * The bytes of a stored value, which may still be on disk.  Whatever reads a value in slices embeds
 * this in a struct of its own, and sets "bytes" whenever it decides to hold the whole value.
 */
struct Source
{
	const uint8_t *bytes; /* the whole value, or NULL */
	size_t size;
	SourceRead *read; /* called only while "bytes" is NULL */
};

/*
 * States an invariant of the code, never one of its input or of stored bytes.  It is checked in the
 * C tests, in the fuzzers, and in a build for a server with assertions.
 */
#ifdef BITMAP_ASSERTIONS
#define HOST_ASSERT(condition) assert(condition)
#else
#define HOST_ASSERT(condition) ((void) (false && (condition)))
#endif

extern void *host_alloc(size_t size);
extern void *host_realloc(void *memory, size_t size);
extern void host_free(void *memory);

extern _Noreturn void host_raise(const Fault *fault);

/* Cheap enough to call for each container. */
extern void host_check_cancel(void);

/* Reads a string as the host's bigint input does. */
extern bool host_parse_integer(const char *text, int64_t *result, Fault *fault);

/* Writes at most 20 characters and a terminator, and returns how many characters. */
extern int host_print_integer(int64_t value, char *text);

/* The length of the longest prefix of whole characters within "limit" bytes. */
extern int host_clip_text(const char *text, size_t length, int limit);

#endif
