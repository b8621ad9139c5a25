/*
 * subscription.h
 *		Shared filters that join or leave a subscription.
 */
#ifndef BITMAP_PG_SHARED_SUBSCRIPTION_H
#define BITMAP_PG_SHARED_SUBSCRIPTION_H

/* For the end of CREATE, ALTER and DROP SUBSCRIPTION. */
extern void follow_subscriptions(Oid schema);

#endif
