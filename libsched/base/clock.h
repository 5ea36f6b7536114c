/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_BASE_CLOCK_H
#define LIBSCHED_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NSEC_PER_SEC 1000000000LL

/* Returns the time on CLOCK_MONOTONIC, which is the driver's clock too. */
static inline int64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
