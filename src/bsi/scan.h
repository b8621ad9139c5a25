/*
 * scan.h
 *		Walks the entries of a bsi, ascending by id.
 */
#ifndef BITMAP_BSI_SCAN_H
#define BITMAP_BSI_SCAN_H

#include "bsi/slices.h"
#include "core/cursor.h"

typedef struct BsiScan
{
	Bsi *bsi;
	int64_t position;

	SetCursor cursor;
	int64_t *ids; /* of the current block */
	uint32_t id_at;
	uint32_t id_count;

	Slices page;
	int64_t values[VALUE_GROUP];
} BsiScan;

extern void bsi_scan_start(BsiScan *scan, Bsi *bsi);
extern bool bsi_scan_next(BsiScan *scan, int64_t *id, int64_t *value);
extern void bsi_scan_end(BsiScan *scan);

#endif
