/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/dpu-peer: the schedulers that accelq is measured against. Like AMD's driver, they
 * run any address that they are given, so they are for the emulated board only.
 */
#ifndef PEERS_ABI_H
#define PEERS_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PEER_REGIONS 8
#define PEER_MAX_JOBS 64

/* Zeroed memory that lasts as long as the file. @data, unless 0, is copied in. */
struct peer_alloc {
	__u64 size;
	__u64 data;
	__u64 address; /* out */
};

struct peer_bases {
	__u64 address[PEER_REGIONS];
	__u64 used; /* mask */
};

/* stock: one start, and the wait for it. */
struct peer_run {
	__u64 code;
	struct peer_bases bases;
};

/* The addresses of a call's code; 0 for a stub that has nothing to do. */
struct peer_call {
	__u64 restore;
	__u64 run;
	__u64 save;
};

/* drm_sched: a job that can be submitted again and again. The ioctl returns its number. */
struct peer_job {
	__u64 calls;
	__u64 num_calls;
	struct peer_bases bases;
};

/* drm_sched: queues @count jobs, numbered from @first, and with @wait waits for them. */
struct peer_submit {
	__u32 first;
	__u32 count;
	__u32 wait;
};

#define PEER_ALLOC _IOWR('p', 0, struct peer_alloc)
#define PEER_RUN _IOW('p', 1, struct peer_run)
/* Raises the file's priority. Before any job is submitted. */
#define PEER_URGENT _IO('p', 2)
#define PEER_JOB _IOW('p', 3, struct peer_job)
#define PEER_SUBMIT _IOW('p', 4, struct peer_submit)
/* The argument is a job's number. */
#define PEER_WAIT _IO('p', 5)

#endif
