/*
 * pending.h
 *		The keys of rows that a running statement has written, and that are not yet in their filter.
 */
#ifndef BITMAP_PG_SHARED_PENDING_H
#define BITMAP_PG_SHARED_PENDING_H

#include "utils/snapshot.h"

/* A row has been written, and its trigger queued.  "hash" is its key's, as in a SharedKey. */
extern void pending_note(Oid filter, uint64 hash, size_t limit);

/* The trigger of such a row has fired. */
extern void pending_trigger_fired(void);

/* Every key that a trigger has passed on is in its filter. */
extern void pending_keys_written(void);

/* "has_undone_all": it has rolled back, and no outer statement is running on a tracked table. */
extern void pending_end_subtransaction(SubTransactionId own, bool has_undone_all);
extern void pending_end_transaction(void);

/* Whether the snapshot may see rows whose keys it finds neither here nor in their filter. */
extern bool pending_keys_were_missed(Snapshot snapshot);

/* The filter's keys whose rows the snapshot may see, or NULL if there is none. */
typedef struct PendingKeys PendingKeys;
extern PendingKeys *pending_keys_of(Oid filter, Snapshot snapshot);
extern bool pending_may_contain(const PendingKeys *pending, uint64 hash);

#endif
