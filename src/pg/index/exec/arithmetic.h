/*
 * arithmetic.h
 *		Kernels that stand in for the server's own functions of numbers and times, and for LIKE.
 *
 * A kernel gives exactly the function's results for a whole batch, or else gives up.  The caller
 * then calls the function for each item, so every error and every odd case is the server's own.
 */
#ifndef BITMAP_PG_ARITHMETIC_H
#define BITMAP_PG_ARITHMETIC_H

typedef struct Operands
{
	uint32 count;
	const Datum *left;
	const Datum *right; /* NULL for a cast */
	const bool *nulls;  /* the items whose result is NULL; NULL if there are none */
	Oid collation;
} Operands;

typedef struct Kernel
{
	Oid function;
	bool (*run)(const struct Kernel *kernel, Operands operands, Datum *out);
	int what; /* an Operation, or the outcomes of a comparison */
	int bits; /* of an integer result */
} Kernel;

/* NULL if the function has none.  Kernels take and give numerics in their packed form. */
extern const Kernel *kernel_of_function(Oid function);

#endif
