/*
 * cancel_watch.c
 *		A server module that finds the longest time for which a statement could not be cancelled.
 *
 * A timer keeps raising InterruptPending with nothing to ask for, and the next check for
 * interrupts lowers it.  So one run tries every phase of the work.  Time is the process's CPU
 * time, which other programs on the machine hardly change.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

/* A stretch with no check, in milliseconds. */
typedef struct Gap
{
	double extension;
	double server;
	const char *routine; /* the server's, at the latest tick that fell in it */
} Gap;

static Gap current;
static Gap longest_in_extension;
static Gap longest_in_server;
static double last_tick;
static void *server_base;

static double
cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

/* Time in the C library and the kernel goes to whoever called them. */
static void
account_for(double elapsed)
{
	void *frames[12];
	int count = backtrace(frames, lengthof(frames));
	bool in_server = false;
	Dl_info frame;

	for (int i = 0; i < count && dladdr(frames[i], &frame); i++)
	{
		if (strstr(frame.dli_fname, "/bitmap.so"))
			break;
		in_server |= frame.dli_fbase == server_base;
		if (in_server && frame.dli_sname)
		{
			current.routine = frame.dli_sname;
			break;
		}
	}

	/* GIN calls us from loops of its own, in which it holds a page and puts interrupts off. */
	in_server |= InterruptHoldoffCount > 0;
	*(in_server ? &current.server : &current.extension) += elapsed;
}

static void
tick(int signal_number)
{
	double now = cpu_milliseconds();

	if (!InterruptPending)
		current = (Gap){.routine = "none"};

	/* Also after a check: a long system call may have followed it, and delayed this tick. */
	account_for(now - last_tick);
	if (current.extension > longest_in_extension.extension)
		longest_in_extension = current;
	if (current.server > longest_in_server.server)
		longest_in_server = current;
	last_tick = now;
	InterruptPending = true;
}

static void
tick_every(int microseconds)
{
	struct timeval period = {.tv_usec = microseconds};

	setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

/* Runs SQL, once in a connection.  Returns "extension's ms|server's ms|server's routine". */
PG_FUNCTION_INFO_V1(cancel_watch);
Datum
cancel_watch(PG_FUNCTION_ARGS)
{
	Dl_info server;

	dladdr(ProcessInterrupts, &server);
	server_base = server.dli_fbase;

	/* The first backtrace loads a library, which a signal handler must not. */
	account_for(0);
	current.routine = longest_in_server.routine = "none";

	/* Not pqsignal(), whose wrapper would put a frame of the server's into every backtrace. */
	sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
	SPI_connect();
	last_tick = cpu_milliseconds();
	tick_every(2000);
	SPI_execute(text_to_cstring(PG_GETARG_TEXT_PP(0)), false, 0);
	tick_every(0);
	SPI_finish();
	PG_RETURN_TEXT_P(
		cstring_to_text(psprintf("%.0f|%.0f|%s", longest_in_extension.extension,
								 longest_in_server.server, longest_in_server.routine)));
}
