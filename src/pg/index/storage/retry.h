/*
 * retry.h
 *		Reads again on a standby, if replay has reused a page of the index under the reader.
 */
#ifndef BITMAP_PG_RETRY_H
#define BITMAP_PG_RETRY_H

typedef void IndexRead(void *context);

/*
 * False if "read" met a reused page; the caller then starts again from a new view.  "attempt"
 * counts from 1, and after the last one that is allowed the error goes to the user.
 */
extern bool try_reading(IndexRead *read, void *context, int attempt);

/* The whole loop, for a read that opens and closes its own view.  It frees what that allocates. */
extern void read_with_retries(IndexRead *read, void *context);

#endif
