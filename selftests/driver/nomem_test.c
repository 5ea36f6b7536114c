// SPDX-License-Identifier: GPL-2.0-only
/* Each allocation and each copy from or to the client fails in turn. Needs the debug kernel. */
#include <fcntl.h>
#include <glob.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define DEBUGFS "/sys/kernel/debug"

static int nth_file;

/* Once set, the @n'th chance to fail is taken. */
static void fail_nth(unsigned int n)
{
	char text[16];

	if (pwrite(nth_file, text, snprintf(text, sizeof(text), "%u", n), 0) < 0)
		rig_die("cannot write fail-nth: %m");
}

/* Reading and writing the file take chances themselves, so one of them may be what fails. */
static bool it_failed(void)
{
	char text[16] = "";
	bool struck = pread(nth_file, text, sizeof(text) - 1, 0) < 0 || text[0] == '0';

	while (pwrite(nth_file, "0", 1, 0) < 0)
		;
	return struck;
}

static bool can_inject(void)
{
	nth_file = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	return nth_file >= 0 && !machine_write(DEBUGFS "/failslab/ignore-gfp-wait", "N") &&
	       !machine_write(DEBUGFS "/fail_page_alloc/ignore-gfp-wait", "N") &&
	       !machine_write(DEBUGFS "/fail_page_alloc/ignore-gfp-highmem", "N") &&
	       !machine_write(DEBUGFS "/fail_page_alloc/min-order", "0");
}

/* The requests of one client's life, in order. Each needs the results of those before. */
enum request {
	OPEN,
	ALLOC,
	ATTACH,
	IMPORT,
	EXPORT,
	LOAD,
	QUEUE,
	RESERVE,
	BIND,
	REQUESTS
};

struct life {
	int made[REQUESTS];
	int foreign;
	struct accelq_load_args *program;
};

static int request(struct life *life, enum request request)
{
	struct raw_file *file = &(struct raw_file){ .fd = life->made[OPEN] };
	const int *made = life->made;
	int fd;

	switch (request) {
	case OPEN:
		fd = open(RIG_DEVICE, O_RDWR | O_CLOEXEC);
		return fd < 0 ? -errno : fd;
	case ALLOC:
		return RAW_CREATE(file, ALLOC, alloc, .size = HAND_BYTES);
	case ATTACH:
		return RAW_CREATE(file, ATTACH, attach, .fd = made[ALLOC]);
	case IMPORT:
		return RAW_CREATE(file, ATTACH, attach, .fd = life->foreign);
	case EXPORT:
		return RAW_IOCTL(file, EXPORT, handle, .handle = made[ATTACH]);
	case LOAD:
		return raw_ioctl(file, ACCELQ_IOCTL_LOAD, life->program);
	case QUEUE:
		return RAW_CREATE(file, QUEUE, queue, .priority = URGENT);
	case RESERVE:
		return RAW_CREATE(file, RESERVE, reserve, .queue = made[QUEUE],
				  .program = made[LOAD]);
	default:
		return RAW_CREATE(
			file, BIND, bind, .program = made[LOAD],
			.ranges = { [HAND_INPUT] = { made[IMPORT], .size = HAND_BYTES },
				    [HAND_OUTPUT] = { made[ATTACH], .size = HAND_BYTES } });
	}
}

static void undo(struct life *life, enum request request)
{
	struct raw_file file = { .fd = life->made[OPEN] };

	if (request == OPEN || request == ALLOC || request == EXPORT)
		close(life->made[request]);
	else
		raw_must(RAW_IOCTL(&file, DESTROY, handle, .handle = life->made[request]));
}

static bool is_expected(int status)
{
	return status >= 0 || status == -ENOMEM || status == -EFAULT || status == -EAGAIN ||
	       rig_fail("a request failed with %d: %s", status, raw_reason);
}

static int heap_buffer(void)
{
	struct dma_heap_allocation_data made = { .len = HAND_BYTES, .fd_flags = O_RDWR };
	int heap = open("/dev/dma_heap/reserved", O_RDONLY | O_CLOEXEC);

	raw_must(ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &made));
	close(heap);
	return (int)made.fd;
}

TEST_F_TIMEOUT(once, in_each_request, LONG_TEST_S)
{
	struct life life = { .program = hand_describe(hand_copier(HAND_INPUT)) };
	unsigned int refusals = 0;
	struct raw_job *job;

	if (!can_inject())
		SKIP(return, "needs fault injection");
	life.foreign = heap_buffer();
	for (enum request r = 0; r < REQUESTS; r++) {
		unsigned int before = refusals;

		for (unsigned int n = 1;; n++) {
			bool struck;

			fail_nth(n);
			life.made[r] = request(&life, r);
			struck = it_failed();
			ASSERT_TRUE(is_expected(life.made[r]));
			if (!struck)
				break;
			if (life.made[r] >= 0)
				undo(&life, r);
			else
				refusals++;
		}
		ASSERT_GE(life.made[r], 0);
		EXPECT_GT(refusals, before);
	}
	TH_LOG("%u requests failed", refusals);

	/* No failed QUEUE is left half open: once the urgent one goes, jobs run uncut. */
	for (int r = REQUESTS; r--;)
		undo(&life, r);
	close(life.foreign);
	job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	rig->first_start = board_starts(rig->board);
	ASSERT_EQ(0, raw_submit(job));
	EXPECT_TRUE(hand_copied(job));
	EXPECT_EQ(rig->first_start + 1, board_starts(rig->board));
}

/* Returns how many submissions were refused. */
static unsigned int fail_submissions(struct __test_metadata *_metadata)
{
	unsigned int refusals = 0;
	bool struck = true;

	for (unsigned int n = 1; struck; n++) {
		/* A new ring has no requests cached. */
		struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
		int status;

		fail_nth(n);
		status = raw_submit(job);
		struck = it_failed();
		ASSERT_TRUE(is_expected(status));
		if (status) {
			refusals++;
			ASSERT_EQ(0, raw_submit(job));
		}
		ASSERT_TRUE(hand_copied(job));
		raw_close_all();
	}
	return refusals;
}

TEST_F_TIMEOUT(doors, in_a_submission, 2 * LONG_TEST_S)
{
	unsigned int refusals = 0;

	if (!can_inject())
		SKIP(return, "needs fault injection");
	/* The kernel's own allocations vary from turn to turn, so a sweep can step over ours. */
	for (int sweep = 0; sweep < 5 && !refusals; sweep++)
		refusals = fail_submissions(_metadata);
	EXPECT_GT(refusals, 0);
}

/* Leaves out the caches of kmemleak, sysfs and netlink, which would take most of the turns. */
static void fail_only_kmalloc(bool only)
{
	glob_t caches;

	if (glob("/sys/kernel/slab/kmalloc-*/failslab", 0, NULL, &caches))
		rig_die("cannot find the caches of kmalloc()");
	for (size_t i = 0; i < caches.gl_pathc; i++)
		raw_must(machine_write(caches.gl_pathv[i], "%d", only));
	globfree(&caches);
	raw_must(machine_write(DEBUGFS "/failslab/cache-filter", "%d", only));
}

TEST_F_TIMEOUT(once, in_the_probe, 2 * LONG_TEST_S)
{
	unsigned int refusals = 0;
	struct raw_job *job;
	bool struck = true;

	if (!can_inject())
		SKIP(return, "needs fault injection");
	fail_only_kmalloc(true);
	for (unsigned int n = 1; struck; n++) {
		machine_unbind();
		fail_nth(n);
		refusals += !!machine_bind();
		struck = it_failed();
	}
	fail_only_kmalloc(false);
	TH_LOG("%u probes failed", refusals);
	EXPECT_GT(refusals, 0);
	job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	ASSERT_EQ(0, raw_submit(job));
	EXPECT_TRUE(hand_copied(job));
}

TEST_HARNESS_MAIN
