// SPDX-License-Identifier: GPL-2.0-only
/* Hardware that hangs, dawdles, or gets its interrupts wrong. */
#include "selftests/harness/rig/machine_fixtures.h"

/* The least that sysfs takes, only to be quick. */
#define QUICK_TIMEOUT_MS 10

static bool can_reset(void)
{
	return board_get(rig->board, MOCK_CTL_CAN_RESET);
}

static void give_up_quickly(void)
{
	machine_set("outage_ms", QUICK_TIMEOUT_MS);
	machine_set("timeout_ms", QUICK_TIMEOUT_MS);
}

/* Lets all cores go, except that the start which @core is held in never ends. */
static void hang(unsigned int core)
{
	board_inject_hang(rig->board, core, 0);
	machine_release();
	give_up_quickly();
}

static bool fails_with(struct job *job, int error)
{
	return (EVENTUALLY(!job_in_flight(job)) && job->status == -error) ||
	       rig_fail("the job's status is %d, not %d", job->status, -error);
}

/* A job that only CORE may run is stranded if that cannot be reset. */
static bool survives_if_it_can(struct job *job)
{
	return can_reset() ? job_succeeds(job) : fails_with(job, ENODEV);
}

/* Jobs beside the one that hangs: one on each other core, and two that wait. */
struct crowd {
	struct job *running[ACCELQ_MAX_CORES];
	struct job *for_core, *for_any;
};

static void gather(struct crowd *crowd)
{
	struct client *client = client_spawn(NULL);

	machine_hold();
	for (unsigned int core = 0; core < CORE; core++) {
		crowd->running[core] = queue_job(client_queue(client, CRITICAL, 1U << core), NET_C);
		job_submit(crowd->running[core]);
	}
	crowd->for_core = queue_job(client_queue(client, NORMAL, ONLY_CORE), NET_C);
	crowd->for_any = queue_job(client_queue(client, NORMAL, 0), NET_C);
}

static unsigned int online_cores(void)
{
	struct accelq_info_args info;

	raw_must(raw_ioctl(raw_open(), ACCELQ_IOCTL_INFO, &info));
	return info.online_cores;
}

/* Hangs the start under way on CORE, which is @job's. */
static bool only_it_fails(struct job *job, struct crowd *crowd)
{
	unsigned int online = can_reset() ? rig->all_cores : rig->all_cores & ~ONLY_CORE;
	bool ok;

	job_submit(crowd->for_core);
	job_submit(crowd->for_any);
	hang(CORE);
	ok = fails_with(job, ETIMEDOUT) && survives_if_it_can(crowd->for_core) &&
	     (online ? job_succeeds(crowd->for_any) : fails_with(crowd->for_any, ENODEV));
	for (unsigned int core = 0; ok && core < CORE; core++)
		ok = job_succeeds(crowd->running[core]);
	if (!ok || online_cores() != online)
		return rig_fail("the cores online are %#x", online_cores());

	job_submit(job);
	return survives_if_it_can(job);
}

TEST_F(doors, hang_in_an_uncut_stream)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct crowd crowd;

	gather(&crowd);
	job_submit(job);
	ASSERT_TRUE(running(CORE, job, WHOLE));
	EXPECT_TRUE(only_it_fails(job, &crowd));
}

/* Leaves @job in the call before a cut with both stubs, and @urgent waiting. Returns that cut. */
static unsigned int claim(struct job *job, struct job *urgent, struct crowd *crowd)
{
	unsigned int cut = job_dirty_cut(job);

	gather(crowd);
	if (!submit_and_step_to(CORE, job, cut))
		rig_die("the job did not reach its cut");
	job_submit(urgent);
	return cut;
}

static struct job *urgent_job(const struct identity *identity)
{
	return queue_job(client_queue(client_spawn(identity), URGENT, ONLY_CORE), NET_B);
}

TEST_F(doors, hang_in_a_call)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE), *urgent = urgent_job(NULL);
	struct crowd crowd;

	claim(job, urgent, &crowd);
	EXPECT_TRUE(only_it_fails(job, &crowd));
	EXPECT_TRUE(survives_if_it_can(urgent));
}

TEST_F(doors, hang_in_a_save_stub)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE), *urgent = urgent_job(NULL);
	struct crowd crowd;
	unsigned int cut = claim(job, urgent, &crowd);

	ASSERT_TRUE(step(CORE, job, CALL(cut)) && running(CORE, job, SAVE(cut)));
	EXPECT_TRUE(only_it_fails(job, &crowd));
	EXPECT_TRUE(survives_if_it_can(urgent));
}

TEST_F(doors, hang_in_a_restore_stub)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE), *urgent = urgent_job(NULL);
	struct crowd crowd;
	unsigned int cut = claim(job, urgent, &crowd);

	ASSERT_TRUE(step_and_save(CORE, job, cut) && step(CORE, urgent, WHOLE));
	ASSERT_TRUE(job_succeeds(urgent) && running(CORE, job, RESTORE(cut)));
	EXPECT_TRUE(only_it_fails(job, &crowd));
}

TEST_F(doors, hang_in_a_clearing_spares_the_preempted_job)
{
	struct job *urgent = urgent_job(&(struct identity){ .uid = ALICE, .sys_nice = true });
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct crowd crowd;

	ASSERT_TRUE(step_and_save(CORE, job, claim(job, urgent, &crowd)));
	ASSERT_TRUE(running(CORE, urgent, CLEAR));
	EXPECT_TRUE(only_it_fails(urgent, &crowd));
	EXPECT_TRUE(survives_if_it_can(job));
}

/* With or without a reset, since it may move to another core. */
TEST_F(doors, hang_in_an_urgent_job_spares_the_preempted_one)
{
	struct job *job = lone_job(NET_A, NORMAL, 0), *urgent = urgent_job(NULL);
	struct crowd crowd;

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	ASSERT_TRUE(step_and_save(CORE, job, claim(job, urgent, &crowd)));
	ASSERT_TRUE(running(CORE, urgent, WHOLE));
	EXPECT_TRUE(only_it_fails(urgent, &crowd));
	EXPECT_TRUE(job_succeeds(job));
	EXPECT_EQ(1, job->stats.preemptions);
}

TEST_F(once, default_timeout_ends_a_hang)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);

	machine_set("outage_ms", QUICK_TIMEOUT_MS);
	board_inject_hang(rig->board, 0, 0);
	EXPECT_EQ(-ETIMEDOUT, raw_run(job));
	EXPECT_GE(raw_result(job)->run_ns, 500000000);
}

/* The start is only held, so it does its DMA after the driver has given up on it. */
TEST_F(doors, offline_core_keeps_its_memory)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	long used;

	if (can_reset())
		SKIP(return, "the cores can be reset");
	machine_hold();
	give_up_quickly();
	ASSERT_EQ(-ETIMEDOUT, raw_run(job));
	used = machine_cma_used();
	raw_close_all();

	/* Unbinding and probing again neither frees it nor puts the busy core to work. */
	board_hold(rig->board, 1);
	ASSERT_EQ(0, machine_unbind());
	if (rig->cores == 1) {
		EXPECT_EQ(-EIO, machine_bind());
		return;
	}
	ASSERT_EQ(0, machine_bind());
	EXPECT_EQ(rig->all_cores & ~1, online_cores());
	EXPECT_GE(machine_cma_used(), used);

	machine_set_traps();
	machine_release();
	EXPECT_TRUE(machine_traps_intact());

	/* This has the teardown accept the memory that stays out of use. */
	ASSERT_TRUE(EVENTUALLY(online_cores() == rig->all_cores));
	board_inject_hang(rig->board, 0, 0);
	give_up_quickly();
	EXPECT_EQ(-ETIMEDOUT, raw_run(hand_job(hand_copier(HAND_INPUT), NORMAL)));
}

TEST_F(once, soft_reset_ends_a_hang_where_there_is_no_reset_line)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct crowd crowd;

	board_set(rig->board, MOCK_CTL_SOFT_RESET, 1);
	gather(&crowd);
	job_submit(job);
	ASSERT_TRUE(running(CORE, job, WHOLE));
	EXPECT_TRUE(only_it_fails(job, &crowd));
	EXPECT_EQ(rig->all_cores, online_cores());
}

/* The settings are the defaults, so the watchdog tries to stop the start after half a second. */
TEST_F(once, a_late_start_and_the_jobs_behind_it_succeed)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE), *urgent = urgent_job(NULL);
	struct job *newcomer = lone_job(NET_C, NORMAL, ONLY_CORE);

	if (can_reset())
		SKIP(return, "the cores can be reset");
	board_hold(rig->board, ONLY_CORE);
	job_submit(job);
	job_submit(urgent);
	usleep(1500000);
	job_submit(newcomer);
	EXPECT_TRUE(job_in_flight(job));
	machine_release();
	EXPECT_TRUE(job_succeeds(urgent) && job_succeeds(job) && job_succeeds(newcomer));
	EXPECT_EQ(rig->all_cores, online_cores());
}

TEST_F(once, a_job_that_a_late_core_has_claimed_moves_to_another)
{
	struct job *urgent = queue_job(client_queue(client_spawn(NULL), URGENT, 0), NET_B);
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct crowd crowd;
	unsigned int cut;

	if (can_reset() || rig->cores < 2)
		SKIP(return, "needs two cores that cannot be reset");
	cut = claim(job, urgent, &crowd);
	ASSERT_TRUE(step(CORE, job, CALL(cut)) && running(CORE, job, SAVE(cut)));
	board_hold(rig->board, ONLY_CORE);
	ASSERT_TRUE(job_succeeds(crowd.running[0]));
	machine_set("outage_ms", 600000);
	machine_set("timeout_ms", QUICK_TIMEOUT_MS);
	EXPECT_TRUE(job_succeeds(urgent));
	machine_release();
	EXPECT_TRUE(job_succeeds(job));
}

/* The first time, the core ends its start at last. The second time, it is programmed anew. */
TEST_F(once, an_offline_core_comes_back_and_frees_its_memory)
{
	if (can_reset())
		SKIP(return, "the cores can be reset");
	for (int reprogram = 0; reprogram < 2; reprogram++) {
		long used = machine_cma_used();
		struct raw_file *file = raw_open();
		struct raw_job *job =
			hand_bind(file, raw_must(hand_load(file, hand_copier(HAND_INPUT))),
				  raw_queue(file, NORMAL, 0), HAND_BYTES);

		machine_hold();
		give_up_quickly();
		ASSERT_EQ(-ETIMEDOUT, raw_run(job));
		ASSERT_EQ(rig->all_cores & ~1, online_cores());
		/* No other core may run it, as the late one could still overwrite the result. */
		board_hold(rig->board, 1);
		EXPECT_EQ(rig->cores > 1 ? -ETIMEDOUT : -ENODEV, raw_run(job));
		raw_close_all();
		EXPECT_LT(used, machine_cma_used());

		if (reprogram)
			board_set(rig->board, MOCK_CTL_REPROGRAM, 0);
		machine_release();
		EXPECT_TRUE(EVENTUALLY(online_cores() == rig->all_cores));
		EXPECT_TRUE(EVENTUALLY(machine_cma_used() == used));
		job = hand_job(hand_copier(HAND_INPUT), NORMAL);
		EXPECT_TRUE(!raw_submit(job) && hand_copied(job));
		EXPECT_EQ(0U, raw_result(job)->core);
		raw_close_all();
		EXPECT_TRUE(EVENTUALLY(machine_cma_used() == used));
	}
}

TEST_F(once, a_start_that_a_new_bitstream_has_stopped_does_not_count_as_done)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);

	if (!board_get(rig->board, MOCK_CTL_VITIS))
		SKIP(return, "needs the Vitis flow");
	machine_hold();
	ASSERT_EQ(0, raw_submit(job));
	board_set(rig->board, MOCK_CTL_REPROGRAM, 0);
	machine_release();
	EXPECT_EQ(-ETIMEDOUT, raw_wait(job));
	EXPECT_TRUE(!raw_submit(job) && hand_copied(job));
}

/* They are cleared while the core is idle, and then while it runs. */
TEST_F(once, cleared_interrupt_enables_lose_no_job)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);

	board_set(rig->board, MOCK_CTL_CLEAR_ENABLES, 0);
	EXPECT_TRUE(!raw_submit(job) && hand_copied(job));

	memset(job->output->data, 0, HAND_BYTES);
	machine_hold();
	ASSERT_EQ(0, raw_submit(job));
	board_set(rig->board, MOCK_CTL_CLEAR_ENABLES, 0);
	machine_release();
	EXPECT_TRUE(hand_copied(job));
}

/* Were a start's allowance not to grow with its estimate, the long one would trip. */
TEST_F(once, ten_times_slower_trips_nothing)
{
	struct job *net = lone_job(NET_A, NORMAL, 0);
	struct raw_job *job = hand_job(hand_idler(80), NORMAL);

	board_set(rig->board, MOCK_CTL_SLOWDOWN, 10);
	job_submit(net);
	EXPECT_TRUE(job_succeeds(net));
	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	EXPECT_EQ(0, raw_run(job));
	EXPECT_GT(raw_result(job)->run_ns, 600000000);
}

static unsigned int interrupts_lost(uint64_t first)
{
	const struct start_record *starts;
	unsigned int lost = 0;

	for (size_t i = read_record(first, &starts); i--;)
		lost += !!(starts[i].flags & MOCK_START_IRQ_LOST);
	return lost;
}

/* In turn: the first call, the save stub, the urgent job, the restore stub, the last call. */
TEST_F(doors, lost_interrupt_fails_no_job)
{
	struct raw_job *urgent = hand_job(hand_copier(HAND_INPUT), URGENT);
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);

	for (unsigned int skip = 0; skip < 5; skip++) {
		uint64_t first = board_starts(rig->board);

		memset(job->output->data, 0, HAND_BYTES);
		machine_hold();
		ASSERT_EQ(0, raw_submit(job) ?: raw_submit(urgent));
		board_inject_lost_irq(rig->board, 0, skip);
		machine_release();
		EXPECT_TRUE(hand_copied(urgent) && hand_copied(job));
		EXPECT_EQ(1, interrupts_lost(first));
	}
}

static bool spurious_interrupt_is_taken(void)
{
	board_inject_spurious_irq(rig->board, 0);
	return EVENTUALLY(!board_get(rig->board, MOCK_CTL_IRQS));
}

TEST_F(doors, spurious_interrupt_is_ignored)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	uint64_t first = board_starts(rig->board);

	ASSERT_TRUE(spurious_interrupt_is_taken());
	machine_hold();
	ASSERT_EQ(0, raw_submit(job));
	for (int i = 0; i < 3; i++)
		ASSERT_TRUE(spurious_interrupt_is_taken());
	EXPECT_FALSE(raw_ended(job));
	machine_release();
	EXPECT_TRUE(hand_copied(job));
	EXPECT_EQ(first + 1, board_starts(rig->board));
}

TEST_HARNESS_MAIN
