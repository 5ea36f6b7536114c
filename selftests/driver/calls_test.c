// SPDX-License-Identifier: GPL-2.0-only
/* Which starts a job becomes: its uncut stream, or calls with or without stubs between them. */
#include "selftests/harness/rig/fixtures.h"
#include "selftests/harness/rig/trace.h"

TEST_F(held, unarmed_job_is_the_vendor_stream)
{
	static const int priorities[] = { 0, NORMAL, URGENT - 1, URGENT, CRITICAL };
	struct client *client = client_spawn(NULL);
	struct job *jobs[ARRAY_SIZE(priorities)];

	/* Each job runs with the queues below it open, and a second one of its own priority. */
	for (size_t i = 0; i < ARRAY_SIZE(priorities); i++) {
		client_queue(client, priorities[i], 0);
		jobs[i] = queue_job(client_queue(client, priorities[i], ONLY_CORE), NET_A);
		ASSERT_GT(job_calls(jobs[i]), 3);
		job_submit(jobs[i]);
		ASSERT_TRUE(finish_whole(CORE, jobs[i]));
		if (priorities[i] >= URGENT)
			continue;
		job_submit(jobs[0]);
		ASSERT_TRUE(finish_whole(CORE, jobs[0]));
	}
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, only_cores_in_the_preempting_mask_are_armed)
{
	struct queue *queue = client_queue(client_spawn(NULL), NORMAL, 0);
	struct job *jobs[ACCELQ_MAX_CORES];

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	client_queue(client_spawn(NULL), CRITICAL, ONLY_CORE);
	for (unsigned int core = 0; core < rig->cores; core++) {
		jobs[core] = queue_job(queue, NET_A);
		job_submit(jobs[core]);
	}
	ASSERT_TRUE(finish_calls(CORE, jobs[CORE], 0, 0));
	for (unsigned int core = 0; core < CORE; core++)
		ASSERT_TRUE(finish_whole(core, jobs[core]));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, armed_job_runs_its_calls_without_stubs)
{
	static const int pairs[][2] = { { 0, URGENT },
					{ URGENT - 1, CRITICAL },
					{ URGENT, CRITICAL } };
	struct client *owner = client_spawn(NULL), *other = client_spawn(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct job *job = queue_job(client_queue(owner, pairs[i][0], ONLY_CORE), NET_A);
		struct queue *above = client_queue(other, pairs[i][1], 0);

		job_submit(job);
		ASSERT_TRUE(finish_calls(CORE, job, 0, 0));
		queue_close(above);
		job_submit(job);
		ASSERT_TRUE(finish_whole(CORE, job));
	}
	ASSERT_TRUE(nothing_else_ran());
}

static void preempt_at_every_cut(struct __test_metadata *_metadata, int low, int high)
{
	struct job *job = lone_job(NET_A, low, ONLY_CORE);
	struct job *urgent = lone_job(NET_B, high, ONLY_CORE);
	unsigned int cuts = job_calls(job) - 1;

	ASSERT_TRUE(submit_and_step_to(CORE, job, 0));
	for (unsigned int cut = 0; cut < cuts; cut++) {
		ASSERT_TRUE(running(CORE, job, CALL(cut)));
		job_submit(urgent);
		ASSERT_TRUE(step_and_save(CORE, job, cut));
		ASSERT_TRUE(finish_whole(CORE, urgent));
		ASSERT_TRUE(step(CORE, job, RESTORE(cut)));
	}
	/* After the last call there is nothing to save. */
	ASSERT_TRUE(running(CORE, job, CALL(cuts)));
	job_submit(urgent);
	ASSERT_TRUE(finish_calls(CORE, job, cuts, cuts));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, waiting_job_runs_between_save_and_restore)
{
	preempt_at_every_cut(_metadata, NORMAL, URGENT);
}

TEST_F(held, critical_job_preempts_an_urgent_one)
{
	preempt_at_every_cut(_metadata, URGENT, CRITICAL);
}

TEST_F(held, saved_job_resumes_on_another_core)
{
	struct job *job, *blocker, *urgent;
	unsigned int cut;

	if (rig->cores < 2)
		SKIP(return, "needs two cores");
	job = lone_job(NET_A, NORMAL, 1U | ONLY_CORE);
	blocker = lone_job(NET_C, NORMAL, 1U);
	urgent = lone_job(NET_B, URGENT, ONLY_CORE);
	cut = job_dirty_cut(job);

	job_submit(blocker);
	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	ASSERT_TRUE(finish_whole(0, blocker));
	job_submit(urgent);
	ASSERT_TRUE(step(CORE, job, CALL(cut)));
	ASSERT_TRUE(running(CORE, job, SAVE(cut)));
	ASSERT_TRUE(busy_cores_are(ONLY_CORE));
	ASSERT_TRUE(step(CORE, job, SAVE(cut)));
	/* Nothing could preempt it on this core. */
	ASSERT_TRUE(step(0, job, RESTORE(cut)));
	ASSERT_TRUE(finish_in_spans(0, job, cut + 1, 1));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, restored_job_yields_without_saving)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct job *urgent = lone_job(NET_B, URGENT, ONLY_CORE);
	unsigned int cut = job_dirty_cut(job);

	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	job_submit(urgent);
	ASSERT_TRUE(step_and_save(CORE, job, cut));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(running(CORE, job, RESTORE(cut)));
	job_submit(urgent);
	ASSERT_TRUE(step(CORE, job, RESTORE(cut)));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(restore_and_finish(CORE, job, cut, 2));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, critical_job_overtakes_a_claim_during_the_save)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE);
	struct job *urgent = lone_job(NET_B, URGENT, ONLY_CORE);
	struct job *critical = lone_job(NET_C, CRITICAL, ONLY_CORE);
	unsigned int cut = job_dirty_cut(job);

	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	job_submit(urgent);
	ASSERT_TRUE(step(CORE, job, CALL(cut)));
	ASSERT_TRUE(running(CORE, job, SAVE(cut)));
	job_submit(critical);
	ASSERT_TRUE(step(CORE, job, SAVE(cut)));
	ASSERT_TRUE(finish_whole(CORE, critical));
	ASSERT_TRUE(finish_calls(CORE, urgent, 0, 0));
	ASSERT_TRUE(restore_and_finish(CORE, job, cut, 1));
	ASSERT_TRUE(nothing_else_ran());
}

static struct job *users_job(uid_t uid, enum net net, int priority)
{
	struct client *client = client_spawn(&(struct identity){ .uid = uid, .rtprio = 1 });

	return queue_job(client_queue(client, priority, ONLY_CORE), net);
}

/* Whatever the core's banks held before, they then hold this job's user's data. */
static void take_banks(struct __test_metadata *_metadata, struct job *job)
{
	board_hold(rig->board, 0);
	job_submit(job);
	ASSERT_TRUE(job_succeeds(job));
	board_hold(rig->board, BOARD_ALL_CORES);
	rig->known_starts = board_starts(rig->board) - rig->first_start;
}

TEST_F(held, another_users_job_waits_for_one_clearing_more)
{
	struct job *job = users_job(1000, NET_A, NORMAL), *urgent = users_job(1001, NET_B, URGENT);
	unsigned int cut = job_dirty_cut(job);

	take_banks(_metadata, job);
	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	job_submit(urgent);
	ASSERT_TRUE(step_and_save(CORE, job, cut));
	ASSERT_TRUE(step(CORE, urgent, CLEAR));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(step(CORE, job, CLEAR));
	ASSERT_TRUE(restore_and_finish(CORE, job, cut, 1));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, urgent_job_overtakes_during_a_clearing)
{
	struct job *first = users_job(1000, NET_SHORT, NORMAL);
	struct job *job = users_job(1001, NET_A, NORMAL), *urgent = users_job(1001, NET_B, URGENT);

	take_banks(_metadata, first);
	job_submit(job);
	ASSERT_TRUE(running(CORE, job, CLEAR));
	job_submit(urgent);
	ASSERT_TRUE(step(CORE, job, CLEAR));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(finish_calls(CORE, job, 0, 0));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, starts_grow_once_nothing_could_preempt)
{
	struct queue *queue = client_queue(client_spawn(NULL), NORMAL, ONLY_CORE);
	struct job *started = queue_job(queue, NET_A), *waiting = queue_job(queue, NET_B);
	struct queue *urgent = client_queue(client_spawn(NULL), URGENT, 0);

	ASSERT_TRUE(submit_and_step_to(CORE, started, 0));
	job_submit(waiting);
	queue_close(urgent);
	ASSERT_TRUE(step(CORE, started, CALL(0)));
	ASSERT_TRUE(finish_in_spans(CORE, started, 1, 0));
	ASSERT_TRUE(finish_whole(CORE, waiting));
	ASSERT_TRUE(nothing_else_ran());
}

static void open_waits(struct __test_metadata *_metadata, int low, int high)
{
	struct client *owner = client_spawn(NULL);
	struct job *uncut[ACCELQ_MAX_CORES], *next;
	struct queue *opening;

	for (unsigned int core = 0; core < rig->cores; core++) {
		uncut[core] = queue_job(client_queue(owner, low, 1U << core), NET_A);
		job_submit(uncut[core]);
	}
	next = queue_job(uncut[0]->queue, NET_B);
	job_submit(next);
	opening = client_queue_begin(client_spawn(NULL), high, 0);
	ASSERT_TRUE(queue_open_blocks(opening));
	ASSERT_TRUE(finish_whole(0, uncut[0]));
	/* A job that starts meanwhile is cut, so one core is enough, however busy the device is. */
	ASSERT_EQ(0, queue_opened(opening));
	for (unsigned int core = 1; core < rig->cores; core++)
		ASSERT_TRUE(finish_whole(core, uncut[core]));
	ASSERT_TRUE(finish_calls(0, next, 0, 0));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, opening_an_urgent_queue_waits_for_uncut_jobs)
{
	open_waits(_metadata, URGENT - 1, URGENT);
}

TEST_F(held, opening_a_critical_queue_waits_for_uncut_urgent_jobs)
{
	open_waits(_metadata, URGENT, CRITICAL);
}

TEST_F(held, opening_does_not_wait_for_what_it_could_not_preempt)
{
	static const int pairs[][2] = {
		{ 0, URGENT - 1 }, { URGENT, URGENT }, { CRITICAL, URGENT }, { CRITICAL, CRITICAL }
	};
	struct client *owner = client_spawn(NULL), *other = client_spawn(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct job *job = queue_job(client_queue(owner, pairs[i][0], ONLY_CORE), NET_A);

		job_submit(job);
		client_queue(other, pairs[i][1], 0);
		if (rig->cores > 1)
			client_queue(other, CRITICAL, rig->all_cores & ~ONLY_CORE);
		ASSERT_TRUE(finish_whole(CORE, job));
	}
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, opening_does_not_wait_for_a_cut_job)
{
	struct job *job = lone_job(NET_A, NORMAL, ONLY_CORE), *critical;
	unsigned int cut = job_dirty_cut(job);

	client_queue(client_spawn(NULL), URGENT, 0);
	ASSERT_TRUE(submit_and_step_to(CORE, job, cut));
	critical = lone_job(NET_B, CRITICAL, ONLY_CORE);
	job_submit(critical);
	ASSERT_TRUE(step_and_save(CORE, job, cut));
	ASSERT_TRUE(finish_whole(CORE, critical));
	ASSERT_TRUE(restore_and_finish(CORE, job, cut, 1));
	ASSERT_TRUE(nothing_else_ran());
}

TEST_F(held, without_lasting_banks_each_call_restores_and_saves)
{
	const struct rig_net *net = &rig->nets[NET_A];
	struct job *job;

	board_set(rig->board, MOCK_CTL_LOSE_BANKS, 1);
	rig_rebind();
	ASSERT_FALSE(rig->info.flags & ACCELQ_INFO_STUBS);

	/* The mock scrambles the banks before each start, so right outputs prove the rest. */
	job = lone_job(NET_A, NORMAL, ONLY_CORE);
	ASSERT_GT(job_calls(job), 3);
	for (unsigned int cut = 0; cut + 1 < job_calls(job); cut++)
		ASSERT_EQ(0,
			  start_code(net, SAVE(cut)).length + start_code(net, RESTORE(cut)).length);
	job_submit(job);
	ASSERT_TRUE(finish_whole(CORE, job));
	client_queue(client_spawn(NULL), URGENT, 0);
	job_submit(job);
	ASSERT_TRUE(finish_calls(CORE, job, 0, 0));
	preempt_at_every_cut(_metadata, NORMAL, URGENT);
}

TEST_HARNESS_MAIN
