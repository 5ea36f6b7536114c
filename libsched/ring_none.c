// SPDX-License-Identifier: MIT
/* In place of ring.c where liburing predates IORING_OP_URING_CMD: jobs take the ioctl door. */
#include "libsched/private.h"

#define UNUSED __attribute__((unused))

const bool ring_built;

int ring_open(UNUSED struct ring **out)
{
	return -EOPNOTSUPP;
}

void ring_close(UNUSED struct ring *ring)
{
}

void ring_prep(UNUSED struct accelq_job *job, UNUSED struct io_uring_sqe *sqe,
	       UNUSED unsigned int flags)
{
}

unsigned int ring_submit(UNUSED struct accelq_job *const *jobs, UNUSED unsigned int count,
			 UNUSED bool wait)
{
	return 0;
}

bool ring_wait(UNUSED struct accelq_job *job, UNUSED int *err)
{
	return false;
}
