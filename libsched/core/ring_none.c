// SPDX-License-Identifier: MIT
/* This replaces ring.c where liburing predates IORING_OP_URING_CMD, so jobs use the ioctl. */
#include "libsched/core/internal.h"

#define UNUSED __attribute__((unused))

const bool ring_built;

int ring_open(UNUSED struct ring **out)
{
	return -EOPNOTSUPP;
}

void ring_forget(void)
{
}

void ring_prep(UNUSED struct run *run, UNUSED struct io_uring_sqe *sqe, UNUSED unsigned int flags)
{
}

unsigned int ring_submit(UNUSED struct run *const *runs, UNUSED unsigned int count,
			 UNUSED bool wait)
{
	return 0;
}
