// SPDX-License-Identifier: GPL-2.0-only
/* What a device tree may say of a DPU: the variants of dts/emulated-board.dts. */
#include "selftests/harness/rig/machine_fixtures.h"

#define POOL_NODE "/sys/firmware/devicetree/base/reserved-memory/pool@20000000"
#define POOL_BASE 0x20000000
#define POOL_BYTES 0x4000000

/* This is far below the watchdog's period, which would notice an end too. */
#define POLL_LATE_NS 250000

static bool runs_in_the_pool(struct raw_job *job)
{
	uint64_t number = board_starts(rig->board);
	struct start_record start;

	if (raw_submit(job) || !hand_copied(job) || board_wait_start(rig->board, number, &start))
		return false;
	return (start.code - POOL_BASE < POOL_BYTES &&
		start.base[HAND_OUTPUT] - POOL_BASE < POOL_BYTES) ||
	       rig_fail("the job's memory is outside the pool");
}

/* Memory that went back to another pool than its own would not pass the teardown. */
TEST_F(once, memory_region_outlives_the_device)
{
	struct raw_job *job;
	int old_buffer;

	if (access(POOL_NODE "/reusable", F_OK))
		SKIP(return, "needs --tree pool");
	job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	ASSERT_TRUE(runs_in_the_pool(job));
	EXPECT_TRUE(raw_refused(RAW_CREATE(job->file, ALLOC, alloc, .size = POOL_BYTES), ENOMEM,
				"memory-region"));
	old_buffer = dup(job->output->fd);
	raw_close_all();

	ASSERT_EQ(0, machine_unbind());
	ASSERT_EQ(0, machine_bind());
	close(old_buffer);
	ASSERT_TRUE(runs_in_the_pool(hand_job(hand_copier(HAND_INPUT), NORMAL)));

	ASSERT_EQ(0, machine_unbind());
	raw_close_all();
	ASSERT_EQ(0, machine_bind());
}

/* Needs --timed. */
TEST_F(doors, polling_notices_each_end)
{
	struct raw_job *job = hand_job(hand_idler(4), NORMAL);
	const struct start_record *starts;
	uint64_t first;

	if (!access(RIG_SYSFS "/device/of_node/interrupts", F_OK))
		SKIP(return, "needs --tree polled");
	raw_queue(job->file, URGENT, 1);
	for (unsigned int slowdown = 1; slowdown <= 10; slowdown += 9) {
		board_set(rig->board, MOCK_CTL_SLOWDOWN, slowdown);
		first = board_starts(rig->board);
		ASSERT_EQ(0, raw_run(job));
		ASSERT_EQ(4, read_record(first, &starts));
		for (int i = 1; i < 4; i++)
			EXPECT_LT(starts[i].start_ns - starts[i - 1].end_ns, POLL_LATE_NS);
	}
}

/* Needs --timed. */
TEST_F(once, polling_follows_a_dpu_that_changes_its_speed)
{
	static const unsigned int slowdowns[] = { 1, 3, 1 };
	struct job *job = lone_job(NET_A, NORMAL, 1);
	const struct start_record *start;

	if (!access(RIG_SYSFS "/device/of_node/interrupts", F_OK))
		SKIP(return, "needs --tree polled");
	for (size_t i = 0; i < ARRAY_SIZE(slowdowns); i++) {
		uint64_t busy_ns = 0, run_ns = 0;

		board_set(rig->board, MOCK_CTL_SLOWDOWN, slowdowns[i]);
		for (int run = 0; run < 40; run++) {
			uint64_t first = board_starts(rig->board);

			job_submit(job);
			ASSERT_TRUE(job_succeeds(job));
			ASSERT_EQ(1, read_record(first, &start));
			busy_ns += run < 30 ? 0 : start->duration_ns;
			run_ns += run < 30 ? 0 : job->stats.run_ns;
		}
		EXPECT_LT(run_ns, busy_ns + busy_ns / 10);
	}
}

TEST_HARNESS_MAIN
