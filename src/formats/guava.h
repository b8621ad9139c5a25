/*
 * guava.h
 *		The bytes of Guava's BloomFilter.writeTo and readFrom.
 */
#ifndef BITMAP_FORMATS_GUAVA_H
#define BITMAP_FORMATS_GUAVA_H

#include "filter/bloom.h"

/* The bytes do not say which funnel the keys went through, so "layout" must. */
extern bool guava_import(const uint8_t *bytes, size_t size, BloomLayout layout, Blob *result,
						 Fault *fault);
extern Blob guava_export(Source *filter);

#endif
