// SPDX-License-Identifier: GPL-2.0-only
/* Which job a core takes next: priorities, classes, order keys and core masks. */
#include "selftests/harness/rig/fixtures.h"
#include "selftests/harness/rig/trace.h"

TEST_F(held, normal_priorities_order_jobs_and_never_preempt)
{
	/* In the order of arrival, then of their starts. */
	static const int priorities[] = { 1, NORMAL - 1, 0, URGENT - 1, NORMAL, NORMAL + 1 };
	static const int starts[] = { 3, 5, 4, 1, 0, 2 };
	struct client *clients[] = { client_spawn(NULL), client_spawn(NULL) };
	struct job *low = lone_job(NET_A, 0, ONLY_CORE), *jobs[ARRAY_SIZE(priorities)];

	/* With this open, the running job has cuts at which it could be preempted. */
	client_queue(clients[0], CRITICAL, 0);
	ASSERT_TRUE(submit_and_step_to(CORE, low, 0));
	for (size_t i = 0; i < ARRAY_SIZE(priorities); i++) {
		jobs[i] = queue_job(client_queue(clients[i % 2], priorities[i], ONLY_CORE),
				    NET_SHORT);
		job_submit(jobs[i]);
	}
	ASSERT_TRUE(finish_calls(CORE, low, 0, 0));
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		ASSERT_TRUE(finish_whole(CORE, jobs[starts[i]]));
	ASSERT_TRUE(nothing_else_ran());
}

/* Gives every core an uncut job, so that later jobs wait. */
static void occupy_cores(struct __test_metadata *_metadata, struct job *jobs[ACCELQ_MAX_CORES])
{
	struct client *client = client_spawn(NULL);

	for (unsigned int core = 0; core < rig->cores; core++) {
		jobs[core] = queue_job(client_queue(client, NORMAL, 1U << core), NET_SHORT);
		job_submit(jobs[core]);
		ASSERT_TRUE(running(core, jobs[core], WHOLE));
	}
}

TEST_F(held, default_priority_is_128)
{
	struct job *below = lone_job(NET_A, 127, 0), *unset = lone_job(NET_B, PRIORITY_UNSET, 0);
	struct job *above = lone_job(NET_C, 129, 0), *blockers[ACCELQ_MAX_CORES];

	occupy_cores(_metadata, blockers);
	job_submit(below);
	job_submit(unset);
	job_submit(above);
	ASSERT_TRUE(finish_whole(CORE, blockers[CORE]));
	ASSERT_TRUE(finish_whole(CORE, above));
	ASSERT_TRUE(finish_whole(CORE, unset));
	ASSERT_TRUE(finish_whole(CORE, below));
}

TEST_F(held, urgent_job_does_not_preempt_its_equal)
{
	struct job *first = lone_job(NET_A, URGENT, ONLY_CORE);
	struct job *second = lone_job(NET_B, URGENT, ONLY_CORE);

	client_queue(client_spawn(NULL), CRITICAL, 0);
	ASSERT_TRUE(submit_and_step_to(CORE, first, 0));
	job_submit(second);
	ASSERT_TRUE(finish_calls(CORE, first, 0, 0));
	ASSERT_TRUE(finish_calls(CORE, second, 0, 0));
	ASSERT_TRUE(nothing_else_ran());
}

/*
 * A job is preempted by an urgent one, and that by a critical one. Meanwhile a new job arrives in
 * each class, the normal one with a higher priority than the job that was saved.
 */
static void nest(struct __test_metadata *_metadata, struct client *a, struct client *b,
		 struct client *c)
{
	struct job *job = queue_job(client_queue(a, 0, ONLY_CORE), NET_A);
	struct job *urgent = queue_job(client_queue(b, URGENT, ONLY_CORE), NET_B);
	struct job *critical = queue_job(client_queue(c, CRITICAL, ONLY_CORE), NET_C);
	struct job *late = queue_job(client_queue(c, URGENT - 1, ONLY_CORE), NET_SHORT);
	struct job *late_urgent = queue_job(client_queue(a, URGENT, ONLY_CORE), NET_SHORT);
	struct job *late_critical = queue_job(critical->queue, NET_SHORT);
	unsigned int cut = job_dirty_cut(job), urgent_cut = job_dirty_cut(urgent);

	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	job_submit(late);
	job_submit(urgent);
	ASSERT_TRUE(step_and_save(CORE, job, cut));
	ASSERT_TRUE(step_to(CORE, urgent, 0, urgent_cut));
	job_submit(late_urgent);
	job_submit(critical);
	ASSERT_TRUE(step_and_save(CORE, urgent, urgent_cut));
	job_submit(late_critical);

	ASSERT_TRUE(finish_whole(CORE, critical));
	ASSERT_TRUE(finish_whole(CORE, late_critical));
	ASSERT_TRUE(restore_and_finish(CORE, urgent, urgent_cut, 1));
	ASSERT_TRUE(finish_whole(CORE, late_urgent));
	ASSERT_TRUE(restore_and_finish(CORE, job, cut, 1));
	ASSERT_TRUE(finish_whole(CORE, late));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, preemption_nests_and_saved_jobs_head_their_class)
{
	nest(_metadata, client_spawn(NULL), client_spawn(NULL), client_spawn(NULL));
}

TEST_F(held, preemption_nests_within_one_process_too)
{
	struct client *client = client_spawn(NULL);

	nest(_metadata, client, client, client);
}

TEST_F(held, jobs_start_by_order_key_then_by_arrival)
{
	static const uint64_t keys[] = { 7, UINT64_MAX, 3, 7, 1ULL << 32, 0, 3, 7 };
	static const int starts[] = { 5, 2, 6, 0, 3, 7, 4, 1 };
	struct job *first = lone_job(NET_A, NORMAL, ONLY_CORE), *jobs[ARRAY_SIZE(keys)];

	first->order = 100;
	job_submit(first);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		jobs[i] = queue_job(first->queue, NET_SHORT);
		jobs[i]->order = keys[i];
		job_submit(jobs[i]);
	}
	ASSERT_TRUE(finish_whole(CORE, first));
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		ASSERT_TRUE(finish_whole(CORE, jobs[starts[i]]));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, jobs_fill_the_cores_of_their_mask_and_no_other)
{
	struct client *client = client_spawn(NULL);

	for (unsigned int mask = 0; mask <= rig->all_cores; mask += mask < 5 ? 1 : 5) {
		struct queue *queue = client_queue(client, NORMAL, mask);
		struct job *jobs[ACCELQ_MAX_CORES] = {}, *extra = queue_job(queue, NET_SHORT);
		unsigned int allowed = mask ?: rig->all_cores, busy = 0, core = 0;

		while (busy != allowed) {
			struct job *job = queue_job(queue, NET_SHORT);

			job_submit(job);
			core = __builtin_ffsll(board_get(rig->board, MOCK_CTL_BUSY) & ~busy) - 1;
			ASSERT_LT(core, rig->cores);
			ASSERT_TRUE(allowed & 1U << core);
			busy |= 1U << core;
			jobs[core] = job;
		}
		job_submit(extra);
		ASSERT_TRUE(busy_cores_are(allowed));
		ASSERT_TRUE(finish_whole(core, jobs[core]));
		jobs[core] = extra;
		for (core = 0; core < rig->cores; core++)
			ASSERT_TRUE(!jobs[core] || finish_whole(core, jobs[core]));
	}
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, idle_core_takes_an_urgent_job)
{
	struct job *job, *urgent;

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	job = lone_job(NET_A, NORMAL, 1U);
	urgent = lone_job(NET_B, URGENT, 1U | ONLY_CORE);
	ASSERT_TRUE(submit_and_step_to(0, job, 0));
	job_submit(urgent);
	ASSERT_TRUE(busy_cores_are(1U | ONLY_CORE));
	ASSERT_TRUE(finish_calls(0, job, 0, 0));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(nothing_else_ran());
}

/* Leaves a job on each core, in the call before the cut that this returns. */
static unsigned int approach_cuts(struct __test_metadata *_metadata,
				  struct job *jobs[ACCELQ_MAX_CORES])
{
	struct client *client = client_spawn(NULL);
	unsigned int cut = 0;

	for (unsigned int core = 0; core < rig->cores; core++) {
		jobs[core] = queue_job(client_queue(client, NORMAL, 1U << core), NET_A);
		cut = job_dirty_cut(jobs[core]);
		ASSERT_TRUE(submit_and_step_to(core, jobs[core], cut));
	}
	return cut;
}

TEST_F(held, first_core_at_a_cut_claims_the_job_and_no_other_saves)
{
	struct job *urgent, *jobs[ACCELQ_MAX_CORES];

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	urgent = lone_job(NET_B, URGENT, 0);
	for (unsigned int first = 0; first < rig->cores; first += CORE) {
		unsigned int cut = approach_cuts(_metadata, jobs);

		job_submit(urgent);
		ASSERT_TRUE(step(first, jobs[first], CALL(cut)));
		ASSERT_TRUE(running(first, jobs[first], SAVE(cut)));
		/* The others neither save for it, nor take it when they fall idle. */
		for (unsigned int core = 0; core < rig->cores; core++)
			ASSERT_TRUE(core == first || finish_calls(core, jobs[core], cut, 0));
		ASSERT_TRUE(step(first, jobs[first], SAVE(cut)));
		ASSERT_TRUE(running(first, urgent, WHOLE));
		ASSERT_TRUE(busy_cores_are(1U << first));
		ASSERT_TRUE(finish_whole(first, urgent));
		ASSERT_TRUE(restore_and_finish(first, jobs[first], cut, 1));
	}
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, as_many_cores_are_preempted_as_jobs_wait)
{
	struct queue *queue = client_queue(client_spawn(NULL), URGENT, 0);
	struct job *jobs[ACCELQ_MAX_CORES], *urgent[ACCELQ_MAX_CORES];
	unsigned int cut = approach_cuts(_metadata, jobs);

	for (unsigned int core = 0; core < rig->cores; core++) {
		urgent[core] = queue_job(queue, NET_B);
		job_submit(urgent[core]);
	}
	for (unsigned int core = 0; core < rig->cores; core++)
		ASSERT_TRUE(step_and_save(core, jobs[core], cut));
	for (unsigned int core = 0; core < rig->cores; core++) {
		ASSERT_TRUE(finish_whole(core, urgent[core]));
		ASSERT_TRUE(restore_and_finish(core, jobs[core], cut, 1));
	}
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, core_outside_the_mask_does_not_claim_a_job)
{
	struct job *urgent, *jobs[ACCELQ_MAX_CORES];
	unsigned int cut;

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	urgent = lone_job(NET_B, CRITICAL, ONLY_CORE);
	client_queue(client_spawn(NULL), URGENT, 0);
	cut = approach_cuts(_metadata, jobs);
	job_submit(urgent);
	for (unsigned int core = 0; core < CORE; core++)
		ASSERT_TRUE(finish_calls(core, jobs[core], cut, 0));
	ASSERT_TRUE(step_and_save(CORE, jobs[CORE], cut));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(restore_and_finish(CORE, jobs[CORE], cut, 1));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, saved_job_takes_the_first_of_its_cores_to_come_free)
{
	struct job *job, *blocker, *waiting, *urgent;
	unsigned int cut;

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	job = lone_job(NET_A, 0, 1U | ONLY_CORE);
	blocker = lone_job(NET_C, NORMAL, 1U);
	waiting = queue_job(blocker->queue, NET_SHORT);
	urgent = lone_job(NET_B, URGENT, ONLY_CORE);
	cut = job_dirty_cut(job);

	job_submit(blocker);
	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	job_submit(waiting);
	job_submit(urgent);
	ASSERT_TRUE(step_and_save(CORE, job, cut));
	ASSERT_TRUE(finish_whole(0, blocker));
	ASSERT_TRUE(step(0, job, RESTORE(cut)));
	ASSERT_TRUE(finish_in_spans(0, job, cut + 1, 1));
	ASSERT_TRUE(finish_whole(0, waiting));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(nothing_else_ran());
}

static int open_status(struct client *client, int priority, unsigned int cores)
{
	return queue_opened(client_queue_begin(client, priority, cores));
}

TEST_F(live, above_128_needs_sys_nice_or_rtprio)
{
	static const struct identity identities[] = {
		{ .uid = 1000 },
		{ .uid = 0 },
		{ .uid = 1000, .sys_nice = true },
		{ .uid = 1000, .rtprio = 1 },
	};
	static const int priorities[] = { 0, NORMAL, NORMAL + 1, URGENT, CRITICAL };

	if (geteuid())
		SKIP(return, "needs root");
	for (size_t i = 0; i < ARRAY_SIZE(identities); i++) {
		struct client *client = client_spawn(&identities[i]);
		struct job *job = queue_job(client_queue(client, PRIORITY_UNSET, 0), NET_SHORT);
		bool may = identities[i].sys_nice || identities[i].rtprio;

		for (size_t k = 0; k < ARRAY_SIZE(priorities); k++) {
			struct queue *queue = client_queue_begin(client, priorities[k], 0);

			EXPECT_EQ(may || priorities[k] <= NORMAL ? 0 : -EPERM, queue_opened(queue));
			if (queue->status)
				EXPECT_NE(NULL, strstr(queue->error, "CAP_SYS_NICE"));
		}
		job_submit(job);
		EXPECT_TRUE(job_succeeds(job));
	}
}

TEST_F(live, priority_and_mask_must_exist)
{
	struct client *client = client_spawn(NULL);

	EXPECT_EQ(-EINVAL, open_status(client, CRITICAL + 1, 0));
	EXPECT_EQ(-EINVAL, open_status(client, NORMAL, 1U << rig->cores));
	EXPECT_EQ(-EINVAL, open_status(client, NORMAL, 1U << 31 | 1));
	EXPECT_EQ(0, open_status(client, NORMAL, rig->all_cores));
}

TEST_HARNESS_MAIN
