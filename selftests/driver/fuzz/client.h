/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One process of the ioctl fuzzer. Its threads use and destroy each other's objects with no lock,
 * and each request is sound but for a field or so.
 */
#ifndef SELFTESTS_FUZZ_CLIENT_H
#define SELFTESTS_FUZZ_CLIENT_H

#include <liburing.h>
#include <stdatomic.h>

#include "selftests/harness/lib/random.h"
#include "uapi/accelq.h"

#define KITS 6
#define REGION_BYTES 32768
#define SQE_SLOTS 16
#define FENCES 4

enum {
	OUTPUT_REGION,
	INPUT_REGION,
	CONST_REGION,
	SCRATCH_REGION,
	REGIONS
};

/* In memory that the supervisor shares. */
struct counts {
	atomic_bool stop;
	atomic_ulong requests, refused, sqes, jobs, out_fences, admitted, not_admitted;
};

/* The objects that a job needs, unless some thread has destroyed one. */
struct kit {
	int device;
	atomic_uint program, queue, workspace, buffers[2], binding;
};

struct client {
	struct counts *counts;
	struct kit kits[KITS];
	int timeline, heaps[2];
	atomic_uint timeline_value;
	/* Whoever takes an fd out of these closes it. */
	atomic_int dmabufs[KITS], fences[FENCES];
};

struct thread {
	struct client *client;
	uint64_t random;
	bool careful; /* spoils nothing for now */
	int last_error;
	int fail_nth;
	char *fence_post; /* the end of this thread's memory for the driver's writes */

	struct io_uring ring;
	struct sqe_slot {
		struct accelq_job_desc desc;
		int in_fences[FENCES];
		bool busy;
	} slots[SQE_SLOTS];
};

#define SCRATCH_BYTES 32768
#define WORD(type, field) (1ull << offsetof(struct type, field) / sizeof(uint64_t))

static inline uint32_t below(struct thread *t, uint32_t n)
{
	return random_below(&t->random, n);
}

static inline bool one_in(struct thread *t, uint32_t n)
{
	return !below(t, n);
}

static inline struct kit *any_kit(struct thread *t)
{
	return &t->client->kits[below(t, KITS)];
}

/* Zeroed bytes of which the last is the last that is mapped. They last until the next call. */
void *scratch(struct thread *t, size_t size);

/* Now and then changes a field. @pointers has a bit for each 64-bit word that is an address. */
void spoil(struct thread *t, void *data, size_t size, uint64_t pointers);

/* Spoils and makes a request. Returns its result, or a negative errno that the ABI allows. */
int request(struct thread *t, int device, unsigned long cmd, void *args, uint64_t pointers);
void check_error(int err, unsigned long cmd);
void keep_fd(atomic_int *slot, int fd);

/* Each makes one or a few requests. */
void do_kit(struct thread *t, struct kit *kit);
void do_part(struct thread *t, struct kit *kit);
void do_destroy(struct thread *t, struct kit *kit);
void do_buffer(struct thread *t, struct kit *kit);
void do_file(struct thread *t, struct kit *kit);
void do_submit(struct thread *t, struct kit *kit);
void do_announce(struct thread *t, struct kit *kit);
void do_sqes(struct thread *t, struct kit *kit);
void do_collect(struct thread *t, struct kit *kit);
void do_fence(struct thread *t, struct kit *kit);

/* Closes the file under the other threads, which go on with a new one of the same number. */
void reopen(struct thread *t, int device);
void code_init(uint64_t fingerprint);
void ring_open(struct thread *t);
/* Waits up to @ms for a CQE and takes all. Returns how many SQEs still lack theirs. */
unsigned int ring_drain(struct thread *t, unsigned int ms);

#endif
