/*
 * roaring_peer.c
 *		CRoaring, speaking the protocol of SetPeer.pm.
 *
 * The linters run where CRoaring is absent, so the few functions used are declared here.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Narrow Narrow;
typedef struct Wide Wide;

extern Narrow *roaring_bitmap_create_with_capacity(uint32_t capacity);
extern void roaring_bitmap_add(Narrow *set, uint32_t id);
extern bool roaring_bitmap_run_optimize(Narrow *set);
extern size_t roaring_bitmap_portable_size_in_bytes(const Narrow *set);
extern size_t roaring_bitmap_portable_serialize(const Narrow *set, char *bytes);
extern Narrow *roaring_bitmap_portable_deserialize_safe(const char *bytes, size_t size);
extern bool roaring_bitmap_internal_validate(const Narrow *set, const char **reason);
extern bool roaring_iterate(const Narrow *set, bool (*visit)(uint32_t, void *), void *argument);

extern Wide *roaring64_bitmap_create(void);
extern void roaring64_bitmap_add(Wide *set, uint64_t id);
extern bool roaring64_bitmap_run_optimize(Wide *set);
extern size_t roaring64_bitmap_portable_size_in_bytes(const Wide *set);
extern size_t roaring64_bitmap_portable_serialize(const Wide *set, char *bytes);
extern Wide *roaring64_bitmap_portable_deserialize_safe(const char *bytes, size_t size);
extern bool roaring64_bitmap_internal_validate(const Wide *set, const char **reason);
extern bool roaring64_bitmap_iterate(const Wide *set, bool (*visit)(uint64_t, void *),
									 void *argument);

/* One of the two is NULL. */
typedef struct Peer
{
	Narrow *narrow;
	Wide *wide;
} Peer;

/* Prints members as runs. */
typedef struct Printer
{
	bool is_signed;
	bool in_run;
	int64_t last;
} Printer;

static bool
print_wide(uint64_t member, void *argument)
{
	Printer *printer = argument;
	int64_t id = (int64_t) member;

	if (!printer->in_run)
		printf("%" PRId64, id);
	else if (printer->last == INT64_MAX || id != printer->last + 1)
		printf("..%" PRId64 ",%" PRId64, printer->last, id);
	printer->in_run = true;
	printer->last = id;
	return true;
}

static bool
print_narrow(uint32_t member, void *argument)
{
	const Printer *printer = argument;

	return print_wide(printer->is_signed ? (int64_t) (int32_t) member : (int64_t) member, argument);
}

static void
answer(const char *label, Peer set, bool is_signed)
{
	Printer printer = {.is_signed = is_signed};
	char *bytes = malloc(set.wide ? roaring64_bitmap_portable_size_in_bytes(set.wide)
								  : roaring_bitmap_portable_size_in_bytes(set.narrow));
	size_t size = set.wide ? roaring64_bitmap_portable_serialize(set.wide, bytes)
						   : roaring_bitmap_portable_serialize(set.narrow, bytes);

	printf("%s\t", label);
	for (size_t i = 0; i < size; i++)
		printf("%02x", (uint8_t) bytes[i]);
	putchar('\t');
	if (set.wide)
		roaring64_bitmap_iterate(set.wide, print_wide, &printer);
	else
		roaring_iterate(set.narrow, print_narrow, &printer);
	if (printer.in_run)
		printf("..%" PRId64, printer.last);
	putchar('\n');
	free(bytes);
}

/* The hex is overwritten. */
static Peer
read_bytes(char *hex, bool is_wide)
{
	size_t size = strlen(hex) / 2;
	const char *reason = "it does not parse";
	Peer set = {0};

	for (size_t i = 0; i < size; i++)
		hex[i] = (char) strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
	if (is_wide)
		set.wide = roaring64_bitmap_portable_deserialize_safe(hex, size);
	else
		set.narrow = roaring_bitmap_portable_deserialize_safe(hex, size);
	if (set.wide ? roaring64_bitmap_internal_validate(set.wide, &reason)
				 : set.narrow && roaring_bitmap_internal_validate(set.narrow, &reason))
		return set;
	fprintf(stderr, "CRoaring refuses a set: %s\n", reason);
	exit(EXIT_FAILURE);
}

static Peer
read_members(char *ranges, bool is_wide)
{
	Peer set = {is_wide ? NULL : roaring_bitmap_create_with_capacity(0),
				is_wide ? roaring64_bitmap_create() : NULL};

	while (*ranges != '\n')
	{
		uint64_t id = strtoll(ranges + (*ranges == ','), &ranges, 10);
		uint64_t last = strtoll(ranges + strlen(".."), &ranges, 10);

		do
			if (is_wide)
				roaring64_bitmap_add(set.wide, id);
			else
				roaring_bitmap_add(set.narrow, (uint32_t) id);
		while (id++ != last);
	}
	return set;
}

int
main(void)
{
	char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, stdin) > 0)
	{
		char *rest = line;
		const char *format = strsep(&rest, "\t");
		bool is_wide = strcmp(format, "roaring64") == 0;
		bool is_signed = strcmp(format, "roaring_signed") == 0;

		answer("read", read_bytes(strsep(&rest, "\t"), is_wide), is_signed);

		Peer optimized = read_members(rest, is_wide);

		if (is_wide)
			roaring64_bitmap_run_optimize(optimized.wide);
		else
			roaring_bitmap_run_optimize(optimized.narrow);
		answer("optimized", optimized, is_signed);
		answer("without runs", read_members(rest, is_wide), is_signed);
		putchar('\n');
	}
	free(line);
	return EXIT_SUCCESS;
}
