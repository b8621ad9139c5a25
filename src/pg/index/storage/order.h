/*
 * order.h
 *		What decides the order of a type's values, as a number that an index can record.
 *
 * Dictionaries are sorted by each type's default B-tree class, and that can change under an index:
 * a class made for a composite type takes the place of record_ops, for example.  So the metapage
 * has a hash of the classes that its segments were sorted by.  The README has the protocol.
 */
#ifndef BITMAP_PG_ORDER_H
#define BITMAP_PG_ORDER_H

#include "nodes/pg_list.h"

/* The hash when each type has the order that it came with.  Release 1.1 always wrote this. */
#define ORDER_STANDARD PG_UINT32_MAX

/* Equals no hash.  An index has it once its segments may be sorted in different ways. */
#define ORDER_MIXED 0

/* Start one as {ORDER_STANDARD, NIL}. */
typedef struct Order
{
	uint32 hash;
	List *classes; /* the OIDs of those that went into the hash */
} Order;

/* Takes in a type, and the types within it. */
extern void order_add_type(Order *order, Oid type);

/* Keeps the classes from being dropped without the index. */
extern void order_record_dependencies(const Order *order, Oid index);

/* This changes whenever the order of some type may have. */
extern uint64 order_generation(void);

#endif
