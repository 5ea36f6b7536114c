// SPDX-License-Identifier: GPL-2.0-only
/* Every accepted job runs once and completes once, with figures that the record bears out. */
#include "selftests/harness/rig/fixtures.h"
#include "selftests/harness/rig/raw.h"
#include "selftests/harness/rig/trace.h"

#define RAW_JOBS 12
#define WANTED_PREEMPTIONS 12

struct raw_test {
	struct raw_file *file;
	struct raw_net net;
	uint32_t queue;
	struct raw_job *jobs[RAW_JOBS];
	unsigned int completions[RAW_JOBS];
};

static struct raw_test open_raw_test(void)
{
	struct raw_test test = { .file = raw_open() };

	test.net = raw_load_net(test.file, rig->nets[NET_SHORT].model);
	test.queue = raw_queue(test.file, NORMAL, 0);
	return test;
}

/* The index of the next job to complete, with its @status; or -1 if none does in time. */
static int next_index(struct raw_test *test, int timeout_s, int *status)
{
	const struct raw_job *job = raw_next(test->file, timeout_s, status);

	for (int i = 0; job && i < RAW_JOBS; i++)
		if (test->jobs[i] == job)
			return i;
	return -1;
}

static bool is_cancelled(int index)
{
	return index >= ACCELQ_MAX_CORES && index % 3 == 0;
}

static void collect(struct __test_metadata *_metadata, struct raw_test *test)
{
	int status, index = next_index(test, RIG_WAIT_NS / 1000000000, &status);
	const struct accelq_result *result;

	ASSERT_GE(index, 0);
	result = raw_result(test->jobs[index]);
	EXPECT_EQ(0, test->completions[index]++);
	EXPECT_EQ(test->jobs[index]->desc.tag, result->tag);
	EXPECT_EQ(is_cancelled(index) ? -ECANCELED : 0, status);
	EXPECT_EQ(status, result->status);
	EXPECT_EQ(is_cancelled(index), !result->start_ns);
	EXPECT_EQ(!is_cancelled(index), raw_output_matches(test->jobs[index], &test->net));
	rig->known_starts += !status;
}

TEST_F(held, each_completes_exactly_once)
{
	struct raw_test test = open_raw_test();
	int status;

	for (unsigned int i = 0; i < RAW_JOBS; i++) {
		test.jobs[i] = raw_bind_net(test.file, &test.net, test.queue);
		test.jobs[i]->desc.tag = 1000 + i;
		ASSERT_EQ(1, raw_send(test.jobs[i]));
	}
	ASSERT_EQ(-1, next_index(&test, 0, &status));

	/* A job in flight is not accepted again, and cancelling twice ends it once. */
	status = raw_send(test.jobs[0]);
	if (rig->door == ACCELQ_DOOR_URING)
		ASSERT_EQ(0, next_index(&test, 1, &status));
	ASSERT_EQ(-EBUSY, status);
	for (int i = 0; i < 2 * RAW_JOBS; i++) {
		struct accelq_handle_args args = { .handle = test.jobs[i / 2]->desc.binding };

		if (is_cancelled(i / 2))
			ASSERT_EQ(0, raw_ioctl(test.file, ACCELQ_IOCTL_CANCEL, &args));
	}

	board_hold(rig->board, 0);
	for (unsigned int i = 0; i < RAW_JOBS; i++)
		collect(_metadata, &test);
	EXPECT_EQ(-1, next_index(&test, 0, &status));
	EXPECT_TRUE(nothing_else_ran());
}

TEST_F(held, an_sqe_may_be_detached_or_spin)
{
	struct accelq_wait_args wait = { .deadline_ns = ACCELQ_WAIT_FOREVER };
	struct raw_test test = open_raw_test();
	int status = 1;

	test.jobs[0] = raw_bind_net(test.file, &test.net, test.queue);
	test.jobs[0]->flags = ACCELQ_SUBMIT_DETACH;
	if (rig->door == ACCELQ_DOOR_IOCTL) {
		EXPECT_EQ(-EINVAL, raw_send(test.jobs[0]));
		return;
	}

	/* The CQE tells of acceptance or refusal, while the job is still held. */
	for (int again = 0; again < 2; again++) {
		ASSERT_EQ(1, raw_send(test.jobs[0]));
		ASSERT_EQ(0, next_index(&test, 0, &status));
		EXPECT_EQ(again ? -EBUSY : 0, status);
	}
	board_hold(rig->board, 0);
	wait.binding = test.jobs[0]->desc.binding;
	ASSERT_EQ(0, raw_ioctl(test.file, ACCELQ_IOCTL_WAIT, &wait));
	EXPECT_TRUE(raw_output_matches(test.jobs[0], &test.net));
	EXPECT_EQ(-1, next_index(&test, 0, &status));
	rig->known_starts++;

	/* The spin gives up on a job that does not end. */
	board_hold(rig->board, BOARD_ALL_CORES);
	test.jobs[1] = raw_bind_net(test.file, &test.net, test.queue);
	test.jobs[1]->flags = ACCELQ_SUBMIT_WAIT;
	ASSERT_EQ(1, raw_send(test.jobs[1]));
	EXPECT_EQ(-1, next_index(&test, 0, &status));
	board_hold(rig->board, 0);
	collect(_metadata, &test);
	EXPECT_TRUE(nothing_else_ran());
}

/* One run of a job, replayed from the record. */
struct replay {
	struct job *job;
	unsigned int next_call, starts, preemptions, core;
	bool saved, loaded;
};

/* Accepts only a start that is right for what the banks and the spill area hold. */
static bool replay_start(struct replay *run, const struct start_record *start)
{
	const struct rig_net *net = run->job->net;
	struct code_id restore = start_code(net, (struct start){ START_RESTORE, run->next_call });
	bool first = !run->starts++;

	run->core = start->core;
	if (first && record_has_code(start, net->whole)) {
		run->next_call = job_calls(run->job);
		return true;
	}
	if (!run->loaded) {
		run->loaded = true;
		if (restore.length)
			return run->saved && record_has_code(start, restore);
	}
	if (!run->saved && record_has_code(start, start_code(net, SAVE(run->next_call - 1)))) {
		run->saved = true;
		return true;
	}
	run->saved = !start_code(net, SAVE(run->next_call)).length;
	return record_has_code(start, start_code(net, CALL(run->next_call++)));
}

/* Returns how often the record shows that the job lost a core. */
static unsigned int replay(struct __test_metadata *_metadata, struct job *job,
			   const struct start_record *starts, size_t count)
{
	struct replay run = { .job = job, .saved = true };

	for (const struct start_record *start = starts; start < starts + count; start++) {
		bool own = record_job_base(start, job->net) == job->base;
		bool same_core = start->core == run.core;

		ASSERT_EQ(MOCK_START_DONE, start->outcome);
		if (run.loaded && run.next_call < job_calls(job) && own != same_core) {
			ASSERT_TRUE(run.saved);
			run.loaded = false;
			run.preemptions++;
		}
		if (own) {
			ASSERT_LT(run.next_call, job_calls(job));
			ASSERT_TRUE(replay_start(&run, start));
			rig->known_starts++;
		}
	}
	EXPECT_EQ(job_calls(job), run.next_call);
	EXPECT_EQ(run.core, job->stats.core);
	EXPECT_EQ(run.preemptions, job->stats.preemptions);
	return run.preemptions;
}

/* The record of a run alone shows the job's address. */
static struct job *known_job(struct __test_metadata *_metadata, struct queue *queue, enum net net)
{
	struct job *job = queue_job(queue, net);
	uint64_t first = board_starts(rig->board);
	const struct start_record *starts;

	job_submit(job);
	ASSERT_TRUE(job_succeeds(job));
	rig->known_starts += read_record(first, &starts);
	job->base = record_job_base(starts, job->net);
	return job;
}

/* Nothing is held here: interrupts and submissions race as they do in use. */
TEST_F(held, record_of_free_running_classes_adds_up)
{
	static const int priorities[] = { NORMAL, URGENT, CRITICAL };
	struct job *jobs[ARRAY_SIZE(priorities) * ACCELQ_MAX_CORES];
	unsigned int count = 0, preemptions = 0;

	board_hold(rig->board, 0);
	for (size_t i = 0; i < ARRAY_SIZE(priorities); i++) {
		struct queue *queue = client_queue(client_spawn(NULL), priorities[i], 0);

		for (unsigned int core = 0; core < rig->cores; core++)
			jobs[count++] = known_job(_metadata, queue, NET_A + i);
	}
	/* Jobs grow longer until they meet, however slowly this machine submits them. */
	for (unsigned int round = 1; round <= 4 || preemptions < WANTED_PREEMPTIONS; round++) {
		uint64_t first = board_starts(rig->board);
		const struct start_record *starts;
		size_t length;

		board_set(rig->board, MOCK_CTL_SLOWDOWN, 15ULL * round);
		for (unsigned int i = 0; i < count; i++)
			job_submit(jobs[i]);
		for (unsigned int i = 0; i < count; i++)
			ASSERT_TRUE(job_succeeds(jobs[i]));
		length = read_record(first, &starts);
		for (unsigned int i = 0; i < count; i++)
			preemptions += replay(_metadata, jobs[i], starts, length);
		ASSERT_TRUE(nothing_else_ran());
	}
}

TEST_HARNESS_MAIN
