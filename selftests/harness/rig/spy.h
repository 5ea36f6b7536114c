/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What this process has asked of the driver, seen by standing in for the C library's ioctl(). So
 * tests know the library's calls and stubs without repeating how it cuts.
 */
#ifndef KSELFTEST_SPY_H
#define KSELFTEST_SPY_H

#include <stdatomic.h>

#include "selftests/harness/rig/rig.h"

struct spy {
	struct program program; /* the last one loaded; calls past RIG_MAX_CALLS are only counted */
	atomic_uint submits; /* through the ioctl door */
};

extern struct spy spy;

#endif
