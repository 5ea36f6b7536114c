/* SPDX-License-Identifier: MIT */
/* Bytes into other bytes, through a table for each channel. */
#ifndef LIBSCHED_LOOKUP_H
#define LIBSCHED_LOOKUP_H

#include <stddef.h>
#include <stdint.h>

#define LOOKUP_SIZE 256

/*
 * Byte i goes through @tables[i % @channels]. There are 1 to 4 @channels, and @n is 1 or a multiple
 * of them. The arrays must not overlap.
 */
void look_up(const uint8_t tables[][LOOKUP_SIZE], unsigned int channels, uint8_t *to,
	     const uint8_t *from, size_t n);

#endif
